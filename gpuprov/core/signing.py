"""The site's key pair for kernel modules, as files on the controller."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

from gpuprov.core.errors import InputError
from gpuprov.core.once import once
from gpuprov.core.textfile import decode, read_bytes


@dataclass(frozen=True)
class SigningPair:
    key: str = field(repr=False)
    """PEM."""
    certificate: str
    """DER, in base64."""


@once
def load_pair(key_file: str, certificate_file: str) -> SigningPair:
    # Imported here: it is slow to load, and few runs sign.
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization

    if not (key_file and certificate_file):
        raise InputError("signing_key and signing_certificate go together")
    key_data, data = (read_bytes(Path(file).expanduser()) for file in (key_file, certificate_file))
    try:
        # DER opens with the tag of a sequence.
        if data.startswith(b"\x30\x82"):
            certificate = x509.load_der_x509_certificate(data)
        else:
            certificate = x509.load_pem_x509_certificate(decode(data, certificate_file).encode())
    except ValueError:
        raise InputError("is no X.509 certificate in PEM or DER", certificate_file) from None
    try:
        key = serialization.load_pem_private_key(decode(key_data, key_file).encode(), None)
    except TypeError:
        raise InputError("has a passphrase, and DKMS must sign with nobody present", key_file) from None
    except ValueError:
        raise InputError("is no private key in PEM", key_file) from None
    if key.public_key() != certificate.public_key():
        raise InputError(f"is not the key of {certificate_file}", key_file)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    der = certificate.public_bytes(serialization.Encoding.DER)
    return SigningPair(pem.decode(), base64.b64encode(der).decode())


def signer_marks(certificate: str) -> tuple[str, str]:
    """The issuer's name and the serial number, in hex. A module's signature names its key by these two."""
    from cryptography import x509

    parsed = x509.load_der_x509_certificate(base64.b64decode(certificate))
    serial = parsed.serial_number
    return parsed.issuer.public_bytes().hex(), serial.to_bytes(serial.bit_length() // 8 + 1, "big").hex()
