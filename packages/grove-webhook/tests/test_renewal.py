"""What the Secret should hold and what is served, at a given time."""

import base64
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from cryptography.hazmat.primitives import serialization

from grove_webhook._tls import secret
from grove_webhook._tls.renewal import OVERLAP, may_switch, names_for, new_authority, new_server, renew
from grove_webhook._tls.secret import Contents, Material

pytestmark = pytest.mark.slow

NOW = datetime(2030, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
NAMES = names_for(service="grove-operator", namespace="ops", bind_address=None)

A, B = new_authority(NOW), new_authority(NOW)
AGING, EXPIRED = new_authority(NOW - 3561 * DAY), new_authority(NOW - 3651 * DAY)
OF_A, OF_B, OF_AGING = (new_server(authority, NAMES.required, NOW) for authority in (A, B, AGING))
LABELS = {
    pair.certificate: label
    for label, pair in {
        "A": A,
        "B": B,
        "aging": AGING,
        "of A": OF_A,
        "of B": OF_B,
        "of aging": OF_AGING,
    }.items()
}
FROM_A, FROM_B = Material(authority=A, server=OF_A), Material(authority=B, server=OF_B)
STEADY = Contents(authority=A, server=OF_A)
STAGED = replace(STEADY, incoming=B)
SWITCHED = Contents(authority=B, server=OF_B, outgoing=(A.certificate,), outgoing_until=NOW + OVERLAP)
A_ONLY, BOTH = [A.certificate], [A.certificate, B.certificate]

# What is stored, the circumstances, and the outcome: CA, server pair, next CA, previous CAs.
CASES = {
    "empty": (Contents(), {}, "new, new, -"),
    "good": (STEADY, {}, "A, of A, -"),
    "91 days left": (STEADY, {"now": NOW + 274 * DAY}, "A, of A, -"),
    "89 days left": (STEADY, {"now": NOW + 276 * DAY}, "A, new, -"),
    "server expired": (STEADY, {"now": NOW + 400 * DAY}, "A, new, -"),
    "server of another CA": (Contents(authority=A, server=OF_B), {}, "A, new, -"),
    "server blanked": (Contents(authority=A), {}, "A, new, -"),
    "server blanked, remembered": (Contents(authority=A), {"remembered": FROM_A}, "A, of A, -"),
    "deleted, remembered": (Contents(), {"remembered": FROM_A, "in_bundles": A_ONLY}, "A, of A, -"),
    "deleted in a change-over": (Contents(), {"remembered": replace(FROM_A, incoming=B)}, "A, of A, B"),
    "deleted, others still serving": (Contents(), {"in_bundles": A_ONLY}, "new, new, -, A"),
    "CA expired": (Contents(authority=EXPIRED), {"in_bundles": [EXPIRED.certificate]}, "new, new, -"),
    "CA is no CA": (Contents(authority=OF_A), {}, "new, new, -"),
    "CA near expiry": (Contents(authority=AGING, server=OF_AGING), {}, "aging, of aging, new"),
    "rotation requested": (replace(STEADY, rotation_requested=True), {}, "A, of A, new"),
    "requested again": (replace(STAGED, rotation_requested=True), {"settled": BOTH}, "A, of A, new"),
    "next CA not yet settled": (STAGED, {"in_bundles": BOTH, "settled": A_ONLY}, "A, of A, B"),
    "next CA settled": (STAGED, {"settled": BOTH}, "B, new, -, A"),
    "next CA itself near expiry": (replace(STEADY, incoming=AGING), {}, "A, of A, new"),
    "switched by another replica": (SWITCHED, {"remembered": FROM_A, "in_bundles": BOTH}, "B, of B, -, A"),
    "overlap almost over": (SWITCHED, {"now": NOW + OVERLAP * 0.99}, "B, of B, -, A"),
    "overlap over": (SWITCHED, {"now": NOW + OVERLAP, "in_bundles": BOTH}, "B, of B, -"),
    "overlap's end unreadable": (replace(SWITCHED, outgoing_until=None), {}, "B, of B, -, A"),
    "CA replaced by someone else": (
        Contents(authority=B, server=OF_B),
        {"remembered": FROM_A, "in_bundles": A_ONLY},
        "B, of B, -, A",
    ),
    "a stranger's CA in a bundle": (STEADY, {"remembered": FROM_A, "in_bundles": BOTH}, "A, of A, -"),
}


def stored(material):
    return secret.read(secret.filled(None, "certificates", material))


@pytest.mark.parametrize(("contents", "circumstances", "outcome"), CASES.values(), ids=CASES)
def test_renewal(contents, circumstances, outcome):
    circumstances = {"now": NOW} | circumstances
    material = renew(contents, names=NAMES, **circumstances)
    pairs = material.authority, material.server, material.incoming
    described = [LABELS.get(pair.certificate, "new") if pair else "-" for pair in pairs]
    assert ", ".join([*described, *(LABELS[each] for each in material.outgoing)]) == outcome
    assert material.server.certificate.issued_by(material.authority.certificate)
    # Neither this replica nor a newcomer has anything to add.
    for remembered in (material, None):
        assert renew(stored(material), names=NAMES, **circumstances | {"remembered": remembered}) == material


def test_replicas_that_want_different_names_settle():
    renamed = names_for(service="admit", namespace="ops", bind_address=None)
    material = renew(STEADY, names=renamed, now=NOW)
    assert material.server != OF_A
    assert renew(stored(material), names=NAMES, now=NOW, remembered=FROM_A) == material


@pytest.mark.parametrize(
    ("bind_address", "covered"),
    [
        (None, []),
        ("0.0.0.0", []),
        ("[::]", []),
        ("10.0.0.7", ["10.0.0.7"]),
        ("[0:0::1]", ["::1"]),
        ("LocalHost", ["localhost"]),
    ],
)
def test_names(bind_address, covered):
    names = names_for(service="s" * 63, namespace="ops", bind_address=bind_address)
    assert list(names.required) == [f"{'s' * 63}.ops.svc", *covered]
    assert new_server(A, names.required, NOW).certificate.names == list(names.required)


@pytest.mark.parametrize(
    ("served", "trusted", "settled", "now", "switches"),
    [
        (None, [], [], NOW, True),
        (FROM_B, BOTH, [], NOW, True),
        (FROM_A, A_ONLY, A_ONLY, NOW, False),
        (FROM_A, BOTH, A_ONLY, NOW, False),
        (FROM_A, BOTH, BOTH, NOW, True),
        (FROM_A, [B.certificate], [], NOW, True),
        (FROM_A, BOTH, A_ONLY, NOW + 400 * DAY, True),
    ],
)
def test_a_working_pair_is_kept_until_the_new_ca_has_settled(served, trusted, settled, now, switches):
    assert may_switch(served, FROM_B, trusted=trusted, settled=settled, now=now) is switches


def test_the_first_layout_opens_and_is_written_back_unchanged():
    entries = {
        "ca.crt": A.certificate.pem,
        "ca.key": A.key_pem,
        "tls.crt": OF_A.certificate.pem,
        "tls.key": OF_A.key_pem,
        "next-ca.crt": B.certificate.pem,
        "next-ca.key": B.key_pem,
        "previous-ca.crt": AGING.certificate.pem,
        "previous-ca.until": b"2030-01-01T00:15:00Z",
        "from-a-later-release": b"kept",
    }
    manifest = {
        "metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": {"a": "b"}},
        "data": {key: base64.b64encode(value).decode() for key, value in entries.items()},
    }
    contents = secret.read(manifest)
    assert contents == replace(
        STAGED, outgoing=(AGING.certificate,), outgoing_until=NOW + timedelta(minutes=15)
    )
    assert secret.filled(manifest, "certificates", renew(contents, names=NAMES, now=NOW)) == manifest


@pytest.mark.parametrize(
    ("key", "usable"),
    [
        (
            A.key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            ),
            True,
        ),
        (B.key_pem, False),
        (A.key_pem[:300], False),
        (b"\xff", False),
    ],
    ids=["PKCS#8", "another's", "cut short", "binary"],
)
def test_a_key_counts_only_if_it_is_the_certificates(key, usable):
    data = {"ca.crt": base64.b64encode(A.certificate.pem), "ca.key": base64.b64encode(key)}
    assert secret.read({"metadata": {}, "data": data}).authority == (A if usable else None)
