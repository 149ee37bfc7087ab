"""A site's key pair for kernel modules."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa


def write_pair(directory, name="site"):
    """The files of the key, in PEM, and of the certificate, in DER."""
    key = rsa.generate_private_key(65537, 2048)
    subject, today = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.datetime.now(datetime.timezone.utc)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(today - datetime.timedelta(1))
        .not_valid_after(today + datetime.timedelta(365))
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CODE_SIGNING]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    key_file, certificate_file = directory / f"{name}.key", directory / f"{name}.der"
    key_file.write_bytes(key.private_bytes(serialization.Encoding.PEM, *plain))
    certificate_file.write_bytes(certificate.public_bytes(serialization.Encoding.DER))
    return key_file, certificate_file


def flags(pair):
    return "--signing-key", pair[0], "--signing-certificate", pair[1]
