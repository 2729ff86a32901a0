"""The Secret's layout. It is a stored format: later releases, and the Go operator, must open it."""

import base64
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from grove_api import labels
from grove_webhook.certificates import Certificate, KeyPair, join, read_certificates, read_pair

ROTATE = "grove.io/rotate-ca"
"""The annotation with which an administrator asks for a new CA."""

_LABELS = {labels.MANAGED_BY: labels.OPERATOR, labels.COMPONENT: "webhook", labels.PART_OF: "grove"}
_TIME = "%Y-%m-%dT%H:%M:%SZ"


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What a Secret holds. Whatever is missing or unreadable there is empty here."""

    authority: KeyPair | None = None
    server: KeyPair | None = None
    incoming: KeyPair | None = None
    outgoing: tuple[Certificate, ...] = ()
    outgoing_until: datetime | None = None
    rotation_requested: bool = False


@dataclass(frozen=True, kw_only=True)
class Material:
    """What a Secret should hold: always a server pair and the CA that signed it."""

    authority: KeyPair
    server: KeyPair
    incoming: KeyPair | None = None
    """The next CA, which is being added to the bundles and has signed nothing yet."""
    outgoing: tuple[Certificate, ...] = ()
    """Previous CAs, whose certificates some replica may still be serving."""
    outgoing_until: datetime | None = None

    @property
    def trusted(self) -> list[Certificate]:
        return [pair.certificate for pair in (self.authority, self.incoming) if pair] + list(self.outgoing)


def read(secret: dict[str, Any] | None) -> Contents:
    if secret is None:
        return Contents()

    def entry(key: str) -> bytes:
        return base64.b64decode((secret.get("data") or {}).get(key) or "")

    def pair(stem: str) -> KeyPair | None:
        return read_pair(entry(f"{stem}.crt"), entry(f"{stem}.key"))

    return Contents(
        authority=pair("ca"),
        server=pair("tls"),
        incoming=pair("next-ca"),
        outgoing=tuple(read_certificates(entry("previous-ca.crt"))),
        outgoing_until=_time(entry("previous-ca.until")),
        rotation_requested=ROTATE in (secret["metadata"].get("annotations") or {}),
    )


def filled(secret: dict[str, Any] | None, name: str, material: Material) -> dict[str, Any]:
    """Return `secret`, or a new Secret, with `material` in it. Other entries and the resourceVersion are
    kept.
    """
    secret = secret or {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/tls",
        "metadata": {"name": name, "labels": _LABELS},
    }
    ours = _entries(material)
    data = {key: value for key, value in (secret.get("data") or {}).items() if key not in ours}
    data |= {key: base64.b64encode(value).decode() for key, value in ours.items() if value}
    metadata = dict(secret["metadata"])
    # Keep another manager's label. Helm would put its own back, and a GitOps tool would report drift.
    metadata["labels"] = {labels.MANAGED_BY: labels.OPERATOR} | (metadata.get("labels") or {})
    if annotations := metadata.get("annotations"):
        metadata["annotations"] = {key: value for key, value in annotations.items() if key != ROTATE}
    return secret | {"metadata": metadata, "data": data}


def has_our_label(secret: dict[str, Any]) -> bool:
    return (secret["metadata"].get("labels") or {}).get(labels.MANAGED_BY) == labels.OPERATOR


def _entries(material: Material) -> dict[str, bytes]:
    until = material.outgoing_until
    entries = {
        "previous-ca.crt": join(material.outgoing),
        "previous-ca.until": until.strftime(_TIME).encode() if until else b"",
    }
    for stem, pair in (("ca", material.authority), ("tls", material.server), ("next-ca", material.incoming)):
        entries[f"{stem}.crt"] = pair.certificate.pem if pair else b""
        entries[f"{stem}.key"] = pair.key_pem if pair else b""
    return entries


def _time(text: bytes) -> datetime | None:
    try:
        return datetime.strptime(text.decode().strip(), _TIME).replace(tzinfo=UTC)
    except ValueError:
        return None
