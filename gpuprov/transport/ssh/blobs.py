"""Public keys and certificates in SSH's wire form."""

import base64
import hashlib
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PublicKeyTypes
from paramiko import Message
from paramiko.pkey import PublicBlob

CERTIFICATE_SUFFIX = "-cert-v01@openssh.com"


def kind_of(blob: bytes) -> str:
    return Message(blob).get_binary().decode(errors="replace")


def is_certificate(blob: bytes) -> bool:
    return kind_of(blob).endswith(CERTIFICATE_SUFFIX)


def fingerprint(blob: bytes) -> str:
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")


def blob_of(key: PublicKeyTypes) -> bytes:
    line = key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return base64.b64decode(line.split()[1])


def line_of(blob: bytes) -> bytes:
    return kind_of(blob).encode() + b" " + base64.b64encode(blob)


def parse_public(line: bytes) -> bytes | None:
    try:
        return PublicBlob.from_string(line.decode(errors="replace")).key_blob
    except ValueError:
        return None


def read_public(path: Path) -> bytes | None:
    """The key or certificate in a `.pub` file; None for any other file, or none."""
    try:
        return parse_public(path.read_bytes())
    except OSError:
        return None


def parse_certificate(blob: bytes) -> serialization.SSHCertificate | None:
    if not is_certificate(blob):
        return None
    try:
        parsed = serialization.load_ssh_public_identity(line_of(blob))
    except (ValueError, UnsupportedAlgorithm):
        return None
    return parsed if isinstance(parsed, serialization.SSHCertificate) else None


def plain_key(blob: bytes) -> bytes:
    """The key inside a certificate, or the key itself."""
    certificate = parse_certificate(blob)
    return blob_of(certificate.public_key()) if certificate else blob
