"""The lab's mirror by HTTPS, as the vendors serve theirs."""

import ssl
from datetime import datetime, timedelta, timezone

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.lab.mirror import Server


class TlsMirror(Server):
    """`certificate` is the file that a client must trust."""

    def __init__(self, mirror, directory):
        self.answer, self.certificate = mirror.answer, directory / "mirror.pem"
        key_file, context = directory / "mirror.key", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        _write_self_signed(self.certificate, key_file)
        context.load_cert_chain(self.certificate, key_file)
        super().__init__()
        self._listener.socket = context.wrap_socket(self._listener.socket, server_side=True)

    @property
    def url(self):
        return f"https://localhost:{self.port}"


def _write_self_signed(certificate, key_file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(timezone.utc)
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    builder = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    pem = serialization.Encoding.PEM
    certificate.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    key_file.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
