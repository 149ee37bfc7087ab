"""A private key on disk, parsed once and unlocked only when a server wants it."""

import base64
import io
import threading
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from paramiko import ECDSAKey, Ed25519Key, Message, PKey, RSAKey

from gpuprov.transport.attempt import Attempt
from gpuprov.transport.prompter import Questions
from gpuprov.transport.ssh import blobs

_OPENSSH_HEADER = b"-----BEGIN OPENSSH PRIVATE KEY-----"
_OPENSSH_MAGIC = b"openssh-key-v1\0"
_PASSPHRASE_TRIES = 3


class KeyFile:
    """`public` is None when the file does not tell; `problem` says why it cannot sign."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""
        self.locked = False
        self.needs_openssh = False
        self.key: PKey | None = None
        self._data = b""
        self._unlocking = threading.Lock()
        self.public = blobs.read_public(path)
        if self.public:
            self.problem = "is a public key, and no agent holds its private key"
            return
        try:
            self._data = path.read_bytes().replace(b"\r\n", b"\n")
            self._load(None)
        except OSError as error:
            self.problem = f"cannot be read: {error.strerror}"
        except TypeError:
            self.locked, self.problem = True, "needs a passphrase: add it to ssh-agent, or run at a terminal"
        except UnsupportedAlgorithm:
            self._leave_to_openssh()
        except ValueError:
            self.problem = "is not an Ed25519, ECDSA or RSA private key"
        self.public = self.public or _public_half(self._data) or blobs.read_public(Path(f"{path}.pub"))
        if self.public and blobs.kind_of(self.public).startswith("sk-"):  # A FIDO key.
            self._leave_to_openssh()

    def unlock(self, attempt: Attempt, questions: Questions) -> None:
        with attempt.paused(), self._unlocking:
            for tries in range(_PASSPHRASE_TRIES if self.locked else 0):
                question = f"{'Wrong passphrase. ' if tries else ''}Passphrase for {self.path}"
                if not (passphrase := questions.one_time_secret(attempt, question)):
                    break
                try:
                    self._load(passphrase.encode(errors="surrogateescape"))
                except UnsupportedAlgorithm:
                    self._leave_to_openssh()
                except ValueError:
                    continue
                break
            if self.locked:
                self.locked, self.problem = False, "was not unlocked: wrong passphrase, or none"

    def _leave_to_openssh(self) -> None:
        self.locked, self.needs_openssh = False, True
        self.problem = "is of a kind that works only through ssh or ssh-agent"

    def _load(self, passphrase: bytes | None) -> None:
        # `PKey.from_path` reads no PKCS#8 file, which OpenSSH does, and decrypts any other file twice.
        is_openssh = _OPENSSH_HEADER in self._data
        load = serialization.load_ssh_private_key if is_openssh else serialization.load_pem_private_key
        self.key = _paramiko_key(load(self._data, passphrase, unsafe_skip_rsa_key_validation=True))
        self.public, self.locked, self.problem = self.key.asbytes(), False, ""


def _paramiko_key(key: object) -> PKey:
    if isinstance(key, rsa.RSAPrivateKey):
        return RSAKey(key=key)
    if isinstance(key, ec.EllipticCurvePrivateKey):
        return ECDSAKey(vals=(key, key.public_key()))
    if isinstance(key, ed25519.Ed25519PrivateKey):
        form = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
        return Ed25519Key.from_private_key(io.StringIO(key.private_bytes(*form).decode()))
    raise UnsupportedAlgorithm(type(key).__name__)


def _public_half(data: bytes) -> bytes | None:
    """OpenSSH keeps the public key in the clear, after the cipher, the KDF, its options and a count."""
    with suppress(ValueError):
        body = base64.b64decode(data.partition(_OPENSSH_HEADER)[2].partition(b"-----")[0])
        if body.startswith(_OPENSSH_MAGIC):
            fields = Message(body[len(_OPENSSH_MAGIC) :])
            for _ in range(3):
                fields.get_binary()
            fields.get_int()
            return fields.get_binary()
    return None
