"""The keys and certificates to offer a server, best first."""

import copy
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import paramiko
from paramiko.pkey import PublicBlob

from gpuprov.transport.ssh import blobs
from gpuprov.transport.ssh.endpoint import Endpoint
from gpuprov.transport.ssh.keyfile import KeyFile


@dataclass(frozen=True, eq=False)
class Identity:
    public: bytes | None
    """The key or certificate that the server sees. An encrypted PEM file hides it until it is unlocked."""
    file: KeyFile | None
    agent_key: paramiko.AgentKey | None

    @property
    def is_locked(self) -> bool:
        return not (self.agent_key or (self.file and self.file.key))

    def signing_key(self) -> paramiko.PKey | None:
        """A copy with this identity's certificate, since hosts share the key itself."""
        key: paramiko.PKey
        if self.file and self.file.key:
            key = copy.copy(self.file.key)
        elif self.agent_key:
            key = paramiko.AgentKey(self.agent_key.agent, self.agent_key.blob)
        else:
            return None
        key.public_blob = None
        if self.public and blobs.is_certificate(self.public):
            key.public_blob = PublicBlob(blobs.kind_of(self.public), self.public)
        return key


@contextmanager
def agent_keys(endpoint: Endpoint) -> Iterator[Sequence[paramiko.AgentKey]]:
    """The keys at $SSH_AUTH_SOCK, the one agent that paramiko reaches. A broken agent counts as empty."""
    agent = None
    if endpoint.agent_socket and not endpoint.has_other_agent:
        with suppress(paramiko.SSHException, OSError, ValueError):
            agent = paramiko.Agent()
    try:
        yield agent.get_keys() if agent else ()
    finally:
        if agent:
            agent.close()


class Keyring:
    """Shared by the hosts of one run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._files: dict[Path, KeyFile] = {}
        self._accepted: set[bytes | None] = set()

    def identities(self, endpoint: Endpoint, in_agent: Sequence[paramiko.AgentKey]) -> list[Identity]:
        """Those that paramiko can sign with."""
        files = self.files(endpoint)
        paths = [*endpoint.paths("certificatefile"), *(Path(f"{file.path}-cert.pub") for file in files)]
        publics = dict.fromkeys([*map(blobs.read_public, paths), *(key.blob for key in in_agent)])
        certified = {blob: blobs.plain_key(blob) for blob in publics if blob and blobs.is_certificate(blob)}
        held = {key.blob: key for key in in_agent if key.blob not in certified}
        keys: list[tuple[bytes | None, KeyFile | None]] = [
            (file.public, file) for file in files if file.key or file.locked or file.public in held
        ]
        if not endpoint.enabled("identitiesonly"):
            keys += [(blob, None) for blob in held if all(blob != file.public for file in files)]
        found = [
            Identity(public, file, None if file and file.key else held.get(key or b""))
            for key, file in keys
            for public in (*(blob for blob, inner in certified.items() if inner == key), key)
        ]
        # Servers allow few tries, so what worked on another host goes first; what needs a person goes last.
        return sorted(found, key=lambda one: (one.is_locked, one.public not in self._accepted))

    def files(self, endpoint: Endpoint) -> list[KeyFile]:
        paths = [path for path in dict.fromkeys(endpoint.identity_files) if _exists(path)]
        with self._lock:
            for path in paths:
                if path not in self._files:
                    self._files[path] = KeyFile(path)
            return [self._files[path] for path in paths]

    def note_accepted(self, identity: Identity) -> None:
        self._accepted.add(identity.public)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # Reading it will say what is wrong.
        return True
