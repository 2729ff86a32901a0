"""Reading and issuing certificates, in the forms that the Go operator also reads and writes."""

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

AUTHORITY_NAME = "Grove-CA"

_AUTHORITY_LIFETIME = timedelta(days=3650)
_SERVER_LIFETIME = timedelta(days=365)
_CLOCK_SKEW = timedelta(hours=1)
_LONGEST_COMMON_NAME = 64
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")
# In DER: version 3, then a serial number of one byte.
_SERIAL = b"\xa0\x03\x02\x01\x02\x02\x01"
_UNREADABLE = (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)

_E = TypeVar("_E", bound=x509.ExtensionType)
_Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


@dataclass(frozen=True)
class Certificate:
    pem: bytes
    parsed: x509.Certificate = field(compare=False, repr=False)

    @property
    def expiry(self) -> datetime:
        return self.parsed.not_valid_after_utc

    @property
    def names(self) -> list[str]:
        """Its DNS names and IP addresses."""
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
    key: _Key = field(compare=False, repr=False)

    @property
    def key_pem(self) -> bytes:
        """PKCS#1: with a CA key in any other form, the Go operator never becomes ready."""
        return self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )


def read_certificates(pem: bytes) -> list[Certificate]:
    """Those that can be read."""
    found = []
    for body in _PEM.findall(pem):
        with suppress(*_UNREADABLE):
            der = base64.b64decode(body)
            # The Go operator's CA has serial 0, which `cryptography` has announced that it will refuse. So it
            # parses a copy with serial 1. Only the original is ever written or served.
            head = der[:20].replace(_SERIAL + b"\x00", _SERIAL + b"\x01")
            parsed = x509.load_der_x509_certificate(head + der[20:])
            found.append(Certificate(ssl.DER_cert_to_PEM_cert(der).encode(), parsed))
    return found


def read_pair(certificate_pem: bytes, key_pem: bytes) -> KeyPair | None:
    """None unless both can be read and belong together."""
    with suppress(IndexError, *_UNREADABLE):
        certificate = read_certificates(certificate_pem)[0]
        key = serialization.load_pem_private_key(key_pem, password=None)
        if isinstance(key, _Key) and key.public_key() == certificate.parsed.public_key():
            return KeyPair(certificate, key)
    return None


def join(certificates: Iterable[Certificate]) -> bytes:
    return b"".join(certificate.pem for certificate in dict.fromkeys(certificates))


def new_authority(now: datetime) -> KeyPair:
    key = _new_key()
    subject = x509.Name.from_rfc4514_string(f"CN={AUTHORITY_NAME},O=Grove")
    draft = _draft(subject, key, [AUTHORITY_NAME], now, _AUTHORITY_LIFETIME, is_authority=True)
    return _signed(draft.issuer_name(subject), key, signer=key)


def new_server(authority: KeyPair, names: Sequence[str], now: datetime) -> KeyPair:
    key = _new_key()
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, names[0][:_LONGEST_COMMON_NAME])])
    draft = (
        _draft(subject, key, names, now, _SERVER_LIFETIME, is_authority=False)
        .issuer_name(authority.certificate.parsed.subject)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )
    # The two CAs of a change-over have the same name, and this is how a client tells them apart.
    if identifier := authority.certificate.extension(x509.SubjectKeyIdentifier):
        issuer = x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(identifier)
        draft = draft.add_extension(issuer, critical=False)
    return _signed(draft, key, signer=authority.key)


def new_placeholder(now: datetime) -> KeyPair:
    """A pair that nobody trusts. It is enough for a kubelet's probes, and takes no time to make."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name.from_rfc4514_string("CN=grove-webhook has no certificate yet")
    draft = _draft(subject, key, ["not-issued.invalid"], now, _SERVER_LIFETIME, is_authority=False)
    return _signed(draft.issuer_name(subject), key, signer=key)


def _new_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _draft(
    subject: x509.Name,
    key: _Key,
    names: Sequence[str],
    now: datetime,
    lifetime: timedelta,
    *,
    is_authority: bool,
) -> x509.CertificateBuilder:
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
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + lifetime)
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
    )


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _signed(draft: x509.CertificateBuilder, key: _Key, *, signer: _Key) -> KeyPair:
    parsed = draft.sign(signer, hashes.SHA256())
    return KeyPair(Certificate(parsed.public_bytes(serialization.Encoding.PEM), parsed), key)
