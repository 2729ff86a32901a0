"""Reads and issues X.509 certificates, in the forms that the Go operator also reads and writes.

The `grove` command shares this module with the webhook. It is not a public API.
"""

import base64
import ipaddress
import re
import ssl
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_CLOCK_SKEW = timedelta(hours=1)
_LONGEST_COMMON_NAME = 64
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")
# In DER: version 3, then a serial number of one byte.
_SERIAL = b"\xa0\x03\x02\x01\x02\x02\x01"
_UNREADABLE = (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)

_E = TypeVar("_E", bound=x509.ExtensionType)
Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


@dataclass(frozen=True)
class Certificate:
    pem: bytes
    parsed: x509.Certificate = field(compare=False, repr=False)

    @property
    def expiry(self) -> datetime:
        return self.parsed.not_valid_after_utc

    @property
    def names(self) -> list[str]:
        """The DNS names and IP addresses for which the certificate is valid."""
        listed = self.extension(x509.SubjectAlternativeName) or ()
        return [str(name.value) for name in listed if isinstance(name, x509.DNSName | x509.IPAddress)]

    def valid_at(self, now: datetime) -> bool:
        return self.parsed.not_valid_before_utc <= now < self.expiry

    def issued_by(self, authority: "Certificate") -> bool:
        try:
            self.parsed.verify_directly_issued_by(authority.parsed)
        except (InvalidSignature, *_UNREADABLE):
            return False
        return True

    def extension(self, kind: type[_E]) -> _E | None:
        try:
            return self.parsed.extensions.get_extension_for_class(kind).value
        except (x509.ExtensionNotFound, *_UNREADABLE):
            return None


@dataclass(frozen=True)
class KeyPair:
    certificate: Certificate
    key: Key = field(compare=False, repr=False)

    @property
    def key_pem(self) -> bytes:
        return private_pem(self.key)


def read_certificates(pem: bytes) -> list[Certificate]:
    """Return the certificates in a PEM text, and skip any that cannot be parsed."""
    found = []
    for body in _PEM.findall(pem):
        with suppress(*_UNREADABLE):
            der = base64.b64decode(body)
            # The Go operator's CA has serial 0, and `cryptography` has announced that it will refuse that. So we
            # parse a copy with serial 1. Only the original is ever written or served.
            head = der[:20].replace(_SERIAL + b"\x00", _SERIAL + b"\x01")
            parsed = x509.load_der_x509_certificate(head + der[20:])
            found.append(Certificate(ssl.DER_cert_to_PEM_cert(der).encode(), parsed))
    return found


def read_pair(certificate_pem: bytes, key_pem: bytes) -> KeyPair | None:
    """Return the key pair, or None unless both parts can be parsed and belong together."""
    with suppress(IndexError, *_UNREADABLE):
        certificate = read_certificates(certificate_pem)[0]
        key = serialization.load_pem_private_key(key_pem, password=None)
        if isinstance(key, Key) and key.public_key() == certificate.parsed.public_key():
            return KeyPair(certificate, key)
    return None


def join(certificates: Iterable[Certificate]) -> bytes:
    """Return the certificates as one PEM bundle, without duplicates."""
    return b"".join(certificate.pem for certificate in dict.fromkeys(certificates))


def new_rsa_key() -> rsa.RSAPrivateKey:
    """Return a key of the only kind that the Go operator accepts."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def new_ec_key() -> ec.EllipticCurvePrivateKey:
    """Return a P-256 key, which takes far less time to generate than an RSA key."""
    return ec.generate_private_key(ec.SECP256R1())


def private_pem(key: Key) -> bytes:
    """Encode a key, an RSA key as PKCS#1. With a CA key in any other form, the Go operator never gets ready."""
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )


def issue(
    key: Key,
    names: Sequence[str],
    *,
    now: datetime,
    lifetime: timedelta,
    issuer: KeyPair | None = None,
    is_authority: bool = False,
    server_only: bool = False,
    organization: str | None = None,
) -> KeyPair:
    """Issue a certificate for `key` that is valid for `names`, which are DNS names or IP addresses.

    The first name is also the common name. Without an `issuer`, the certificate is self-signed. With
    `server_only`, it cannot be used as a client certificate.
    """
    attributes = {
        NameOID.ORGANIZATION_NAME: organization,
        NameOID.COMMON_NAME: names[0][:_LONGEST_COMMON_NAME],
    }
    subject = x509.Name([x509.NameAttribute(oid, value) for oid, value in attributes.items() if value])
    usage = x509.KeyUsage(
        digital_signature=True,
        key_encipherment=isinstance(key, rsa.RSAPrivateKey),
        key_cert_sign=is_authority,
        content_commitment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer.certificate.parsed.subject if issuer else subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + lifetime)
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
        # Python 3.13 verifies strictly, and refuses a chain without the key usage and the key identifiers.
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
    )
    if server_only:
        builder = builder.add_extension(
            x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False
        )
    # The old and the new CA of a rotation have the same name, so a client tells them apart by this identifier.
    if issuer and (identifier := issuer.certificate.extension(x509.SubjectKeyIdentifier)):
        signer = x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(identifier)
        builder = builder.add_extension(signer, critical=False)
    parsed = builder.sign(issuer.key if issuer else key, hashes.SHA256())
    return KeyPair(Certificate(parsed.public_bytes(serialization.Encoding.PEM), parsed), key)


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
