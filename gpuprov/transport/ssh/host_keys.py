"""Decides whether a server's key is the right one."""

import shlex
import subprocess
import threading
import time
from pathlib import Path

import paramiko
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import SSHCertificate, SSHCertificateType

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.prompter import Questions
from gpuprov.transport.ssh import blobs
from gpuprov.transport.ssh.endpoint import Endpoint, config_error
from gpuprov.transport.ssh.known_hosts import Entry, KnownHostsFile, matches

_AUTHORITY = "@cert-authority"


class KnownHosts:
    """The known_hosts files of one run."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.adopted: dict[str, bytes] = {}
        """By host, the key of a fabfile's open connection. It is trusted again after a reboot."""
        self._files: dict[Path, KnownHostsFile] = {}

    def file(self, path: Path) -> KnownHostsFile:
        with self.lock:
            if path not in self._files:
                self._files[path] = KnownHostsFile(path)
            return self._files[path]


class HostKeyPolicy(paramiko.MissingHostKeyPolicy):
    """Takes the place of Fabric's policy, which accepts every key."""

    def __init__(
        self, attempt: Attempt, known: KnownHosts, endpoint: Endpoint, questions: Questions | None
    ) -> None:
        self._attempt = attempt
        self._known = known
        self._endpoint = endpoint
        self._questions = questions
        self._host = (endpoint.option("hostkeyalias") or endpoint.hostname).lower()
        self._name = endpoint.known_hosts_name
        self._own_files = endpoint.user_known_hosts
        shared_files = endpoint.known_hosts_files("globalknownhostsfile", "/etc/ssh/ssh_known_hosts")
        self._files = [known.file(path) for path in (*self._own_files, *shared_files)]
        self._entries = self._lookup(self._name)
        if self._name != self._host and not any(entry.marker != "@revoked" for entry in self._entries):
            # As in OpenSSH, lines without the port can vouch for a key, but do not make another one wrong.
            self._portless = self._lookup(self._host)
        else:
            self._portless = []

    def order(self, algorithms: list[str]) -> list[str]:
        """Host key algorithms, with those first whose keys are known: a server shows one key only."""
        entries = self._entries + self._portless
        kinds = {blobs.kind_of(entry.key) for entry in entries if not entry.marker}
        if adopted := self._known.adopted.get(self._name):
            kinds.add(blobs.kind_of(adopted))
        has_authority = any(entry.marker == _AUTHORITY for entry in entries)

        def rank(algorithm: str) -> int:
            if algorithm.endswith(blobs.CERTIFICATE_SUFFIX):
                return 0 if has_authority else 3
            return 1 if ("ssh-rsa" if algorithm.startswith("rsa-") else algorithm) in kinds else 2

        return sorted(algorithms, key=rank)

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        self._verify(key.public_blob.key_blob if key.public_blob else key.asbytes())

    def adopt(self, key: paramiko.PKey) -> None:
        """Trusts the key of a fabfile's open connection, unless known_hosts revokes or contradicts it."""
        blob = key.asbytes()
        self._refuse_revoked(blob, {blob})
        self._is_listed(
            blob, [entry for entry in self._entries if blobs.kind_of(entry.key) == key.get_name()]
        )
        self._known.adopted[self._name] = blob

    def _verify(self, shown: bytes) -> None:
        """`shown` is a key or a certificate whose private half the server has proved that it holds."""
        certificate = blobs.parse_certificate(shown)
        key = blobs.plain_key(shown)
        signer = blobs.blob_of(certificate.signature_key()) if certificate else b""
        self._refuse_revoked(shown, {shown, key, signer})
        trusted = {(entry.marker, entry.key) for entry in self._entries + self._portless}
        doubt = ""
        if certificate and (_AUTHORITY, signer) in trusted:
            if not (fault := _certificate_fault(certificate, shown.rpartition(signer)[2], self._host)):
                return
            doubt = f", and its certificate {fault}"
        if (
            ("", key) in trusted
            or key == self._known.adopted.get(self._name)
            or self._is_listed(key, self._entries)
        ):
            return
        self._get_consent(key, doubt)
        with self._known.lock:
            # Another connection to the same server may have recorded a key meanwhile.
            if self._own_files and not self._is_listed(key, self._lookup(self._name)):
                hashed = self._endpoint.enabled("hashknownhosts")
                self._files[0].record(self._name, blobs.kind_of(key), key, hashed=hashed)

    def _lookup(self, name: str) -> list[Entry]:
        return [entry for file in self._files for entry in file.lookup(name)]

    def _is_listed(self, key: bytes, entries: list[Entry]) -> bool:
        """Raises when the entries list only other keys."""
        listed = [entry for entry in entries if not entry.marker]
        if not listed or any(entry.key == key for entry in listed):
            return bool(listed)
        old = next((entry for entry in listed if blobs.kind_of(entry.key) == blobs.kind_of(key)), listed[0])
        raise changed_key_error(self._endpoint, _describe(key), old.file, old.line)

    def _refuse_revoked(self, shown: bytes, keys: set[bytes]) -> None:
        places = [
            f"{entry.file}:{entry.line}"
            for entry in self._entries + self._portless
            if entry.marker == "@revoked" and entry.key in keys
        ]
        places += [str(path) for path in self._endpoint.paths("revokedhostkeys") if _lists(path, shown, keys)]
        if places:
            raise revoked_key_error(self._endpoint, places[0])

    def _get_consent(self, key: bytes, doubt: str) -> None:
        endpoint = self._endpoint
        if endpoint.accepts_new_keys:
            return
        if endpoint.asks_about_new_keys and self._questions:
            question = trust_question(endpoint, _describe(key), doubt)
            if self._questions.confirm(self._attempt, question, (self._name, blobs.fingerprint(key))):
                return
            doubt += ", and you did not accept it"
        raise unknown_key_error(endpoint, _describe(key), doubt)


def trust_question(endpoint: Endpoint, key: str, doubt: str = "") -> str:
    name, who = endpoint.inventory_name or endpoint.alias, endpoint.known_hosts_name
    if name.lower() != (endpoint.option("hostkeyalias") or endpoint.hostname).lower():
        who = f"{name} ({who})"
    return f"The host key of {who} is not known{doubt}:\n  {key}\nTrust it?"


def unknown_key_error(endpoint: Endpoint, key: str, doubt: str = "") -> UnreachableError:
    return UnreachableError(
        "host-key-unknown",
        f"the host key of {endpoint.known_hosts_name} is not known ({key}){doubt}",
        "Check the fingerprint and add the key to known_hosts, for example by connecting once with ssh. "
        "To trust new hosts on first use, set StrictHostKeyChecking=accept-new.",
    )


def changed_key_error(endpoint: Endpoint, key: str, file: Path, line: int) -> UnreachableError:
    name = endpoint.known_hosts_name
    forget = shlex.join(["ssh-keygen", "-R", name, "-f", str(file)])
    return UnreachableError(
        "host-key-changed",
        f"the host key of {name} has changed: it shows {key}, which is not the key at {file}:{line}",
        f"Someone may be intercepting the connection. If the host was reinstalled, run: {forget}",
    )


def revoked_key_error(endpoint: Endpoint, place: str) -> UnreachableError:
    message = f"the host key of {endpoint.known_hosts_name} is revoked by {place}"
    return UnreachableError("host-key-changed", message, "Give the host a new key; do not trust this one.")


def _describe(key: bytes) -> str:
    return f"{blobs.kind_of(key)} {blobs.fingerprint(key)}"


def _certificate_fault(certificate: SSHCertificate, signature: bytes, host: str) -> str:
    try:
        certificate.verify_cert_signature()
    except (InvalidSignature, UnsupportedAlgorithm, ValueError):
        return "has a bad signature"
    principals = [name.decode(errors="replace") for name in certificate.valid_principals]
    faults = {
        "is signed with SHA-1": blobs.kind_of(signature[4:]) == "ssh-rsa",
        "is not a host certificate": certificate.type is not SSHCertificateType.HOST,
        "has critical options": bool(certificate.critical_options),
        "is not valid yet": time.time() < certificate.valid_after,
        "has expired": time.time() >= certificate.valid_before,
        f"does not name {host}": bool(principals) and not matches(host, principals),
    }
    return next((fault for fault, found in faults.items() if found), "")


def _lists(path: Path, shown: bytes, keys: set[bytes]) -> bool:
    """Whether a RevokedHostKeys file, a list of keys or a binary revocation list, covers the server's key."""
    try:
        data = path.read_bytes()
        if not data.startswith(b"SSHKRL"):
            return any(blobs.line_of(key).split()[1] in data.split() for key in keys if key)
        query = ["ssh-keygen", "-Q", "-f", str(path), "/dev/stdin"]
        return subprocess.run(query, input=blobs.line_of(shown) + b"\n", capture_output=True).returncode != 0
    except OSError as error:
        raise config_error(f"cannot check RevokedHostKeys {path}: {error.strerror}") from error
