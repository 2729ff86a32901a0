"""Decides what the Secret should hold and what a replica should serve, with no I/O and no clock.

A CA is replaced in three steps, each one write of the Secret, so any replica can take the next:

1. The new CA is stored as `incoming`, and so joins the bundles.
2. Once the bundles have had it for `SETTLE`, it signs a new server pair. The old CA becomes `outgoing`.
3. After `OVERLAP`, the old CA is dropped.

Material that needs nothing is returned as it is, whichever replica asks. That is why racing replicas settle.
"""

import ipaddress
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa

from grove_webhook._tls.secret import Contents, Material
from grove_webhook.certificates import Certificate, KeyPair, issue, new_rsa_key

RENEW_BEFORE = timedelta(days=90)
# Each API server learns of a new bundle through a watch of its own.
SETTLE = timedelta(seconds=5)
# This is longer than a replica takes to notice that its watch has silently died.
OVERLAP = timedelta(minutes=15)

_AUTHORITY_NAME = "Grove-CA"
_AUTHORITY_LIFETIME = timedelta(days=3650)
_SERVER_LIFETIME = timedelta(days=365)


@dataclass(frozen=True)
class Names:
    """A certificate is good if it has the `required` names. A new one also gets the `customary` ones."""

    required: tuple[str, ...]
    customary: tuple[str, ...]


def names_for(*, service: str, namespace: str, bind_address: str | None) -> Names:
    required = [f"{service}.{namespace}.svc"]
    if host := (bind_address or "").strip("[]").partition("%")[0]:
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            required.append(host.lower())
        else:
            required += [] if address.is_unspecified else [str(address)]
    return Names(tuple(required), (service, f"{service}.{namespace}", f"{required[0]}.cluster.local"))


def new_authority(now: datetime) -> KeyPair:
    return issue(
        new_rsa_key(),
        [_AUTHORITY_NAME],
        now=now,
        lifetime=_AUTHORITY_LIFETIME,
        is_authority=True,
        organization="Grove",
    )


def new_server(authority: KeyPair, names: Sequence[str], now: datetime) -> KeyPair:
    return issue(new_rsa_key(), names, now=now, lifetime=_SERVER_LIFETIME, issuer=authority, server_only=True)


def renew(
    stored: Contents,
    *,
    names: Names,
    now: datetime,
    remembered: Material | None = None,
    in_bundles: Sequence[Certificate] = (),
    settled: Collection[Certificate] = (),
) -> Material:
    """Return what the Secret should hold, with any CA or certificate replaced that is missing or due.

    `remembered` is this replica's last result. `in_bundles` are the CAs that some bundle has, and `settled`
    are those that every bundle has had for `SETTLE`.
    """
    source: Contents | Material = stored
    if remembered and not _signing(stored.authority, now):
        source = remembered
    authority, incoming = _signing(source.authority, now), _signing(source.incoming, now)
    retired: list[Certificate] = []

    if authority is None:
        # Other replicas may be serving from a CA whose key is lost.
        authority, incoming, retired = new_authority(now), None, list(in_bundles)
    elif stored.rotation_requested or _due(incoming or authority, now):
        incoming = new_authority(now)
    elif incoming and incoming.certificate in settled:
        authority, incoming, retired = incoming, None, [authority.certificate]

    kept = [pair.certificate for pair in (authority, incoming) if pair]
    if remembered and (last := remembered.authority.certificate) in in_bundles:
        # Someone else may have put another CA in the place of the one from which we serve.
        retired += [] if last in source.outgoing else [last]
    outgoing, until = _outgoing(source, [each for each in retired if each not in kept], now)
    candidates = [stored.server, remembered.server if remembered else None]
    return Material(
        authority=authority,
        server=_server(candidates, authority, names, now),
        incoming=incoming,
        outgoing=outgoing,
        outgoing_until=until,
    )


def may_switch(
    served: Material | None,
    wanted: Material,
    *,
    trusted: Collection[Certificate],
    settled: Collection[Certificate],
    now: datetime,
) -> bool:
    """Return whether to serve `wanted`. A pair that works is given up only for one that is sure to work too."""
    if served is None or served.authority == wanted.authority:
        return True
    works = served.authority.certificate in trusted and all(
        pair.certificate.valid_at(now) for pair in (served.authority, served.server)
    )
    return not works or wanted.authority.certificate in settled


def _signing(pair: KeyPair | None, now: datetime) -> KeyPair | None:
    """Return `pair` if it is a CA that can issue certificates now, else None."""
    if pair is None or not pair.certificate.valid_at(now):
        return None
    constraints = pair.certificate.extension(x509.BasicConstraints)
    return pair if constraints and constraints.ca else None


def _due(authority: KeyPair, now: datetime) -> bool:
    # After a rollback, the Go operator needs a CA with this name and an RSA key.
    return (
        _expiring(authority, now)
        or _AUTHORITY_NAME not in authority.certificate.names
        or not isinstance(authority.key, rsa.RSAPrivateKey)
    )


def _expiring(pair: KeyPair, now: datetime) -> bool:
    return not pair.certificate.valid_at(now) or pair.certificate.expiry - now < RENEW_BEFORE


def _outgoing(
    source: Contents | Material, retired: list[Certificate], now: datetime
) -> tuple[tuple[Certificate, ...], datetime | None]:
    until = source.outgoing_until
    outgoing = () if until and until <= now else source.outgoing
    retired = [certificate for certificate in retired if certificate.valid_at(now)]
    if retired or not until:
        until = now.replace(microsecond=0) + OVERLAP
    outgoing = tuple(dict.fromkeys([*outgoing, *retired]))
    return outgoing, until if outgoing else None


def _server(candidates: list[KeyPair | None], authority: KeyPair, names: Names, now: datetime) -> KeyPair:
    others: list[str] = []
    for pair in candidates:
        if pair and pair.certificate.issued_by(authority.certificate) and not _expiring(pair, now):
            # Replicas that want different names, as during an upgrade, would otherwise overwrite each other.
            others += pair.certificate.names
            if set(others) | set(names.required) <= set(pair.certificate.names):
                return pair
    return new_server(authority, list(dict.fromkeys([*names.required, *names.customary, *others])), now)
