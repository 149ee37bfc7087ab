"""The keys and certificates to offer a server, best first."""

import threading
from dataclasses import dataclass
from pathlib import Path

from gpuprov.transport.ssh import blobs
from gpuprov.transport.ssh.agent import Agent, agent_for
from gpuprov.transport.ssh.endpoint import Endpoint
from gpuprov.transport.ssh.keyfile import KeyFile

_DEFAULT_FILES = ("~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519")


@dataclass(frozen=True)
class Identity:
    public: bytes | None
    """The key or certificate that the server sees. An encrypted PEM file hides it until it is unlocked."""
    file: KeyFile | None = None
    agent: Agent | None = None
    agent_key: bytes = b""

    @property
    def signs_freely(self) -> bool:
        return bool(self.file and self.file.ready)

    def sign(self, data: bytes, algorithm: str) -> bytes | None:
        if self.agent and not self.signs_freely:
            return self.agent.sign(self.agent_key, data, algorithm)
        return self.file.sign(data, algorithm) if self.file else None


class Keyring:
    """Shared by the hosts of one run."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._files: dict[Path, KeyFile] = {}
        self._accepted: set[bytes | None] = set()

    def identities(self, endpoint: Endpoint) -> list[Identity]:
        agent = agent_for(endpoint)
        held = agent.keys() if agent else []
        files = self.files(endpoint)
        certificates = [
            *endpoint.paths("certificatefile"),
            *(Path(f"{file.path}-cert.pub") for file in files),
        ]
        on_disk = [blob for path in certificates if (blob := blobs.read_public(path))]
        certified = {blob: blobs.plain_key(blob) for blob in (*on_disk, *held)}

        def forms(key: bytes | None, file: KeyFile | None) -> list[Identity]:
            """A key's certificates, then the key itself."""
            publics = [*(blob for blob, inner in certified.items() if inner == key and blob != key), key]
            return [
                Identity(public, file, agent, signer) if signer else Identity(public, file)
                for public in publics
                for signer in [next((blob for blob in (public, key) if blob in held), None)]
                if signer or (file and (file.locked or file.ready))
            ]

        found = [identity for file in files for identity in forms(file.public, file)]
        if not endpoint.enabled("identitiesonly"):
            named = {file.public for file in files}
            others = dict.fromkeys(certified[blob] for blob in held if certified[blob] not in named)
            found += [identity for key in others for identity in forms(key, None)]
        # Servers allow few tries, so what worked on another host goes first; what needs a person goes last.
        return sorted(
            found, key=lambda one: (not (one.agent or one.signs_freely), one.public not in self._accepted)
        )

    def files(self, endpoint: Endpoint) -> list[KeyFile]:
        paths = [
            path for path in dict.fromkeys(endpoint.paths("identityfile", *_DEFAULT_FILES)) if _exists(path)
        ]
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
