"""The SSH connections of one run, and what they share: keys, known hosts and bastions."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt, Attempts
from gpuprov.transport.prompter import Questions
from gpuprov.transport.ssh import fabric_client, openssh_login, sockets
from gpuprov.transport.ssh.client import Client, OpenSshNeededError
from gpuprov.transport.ssh.credentials import Credentials
from gpuprov.transport.ssh.endpoint import config_error
from gpuprov.transport.ssh.host_keys import KnownHosts
from gpuprov.transport.ssh.keyring import Keyring
from gpuprov.transport.ssh.openssh_client import OpenSshClient
from gpuprov.transport.ssh.route import Hop


@dataclass
class _Bastion:
    lock: threading.Lock = field(default_factory=threading.Lock)
    clients: list[Client] = field(default_factory=list)
    """At most one through Fabric and one through `ssh`, since `ssh` cannot use Fabric's."""
    failure: UnreachableError | None = None
    retry_at: float = 0


class Network:
    def __init__(self, attempts: Attempts, questions: Questions | None, password: str) -> None:
        self._attempts = attempts
        self._questions = questions
        self._password = password
        self._keyring = Keyring()
        self._known = KnownHosts()
        self._bastions: dict[Hop, _Bastion] = {}
        self._control_paths: dict[Path, tuple[Hop, threading.Lock]] = {}

    def connect(self, attempt: Attempt, hop: Hop, password: str) -> Client:
        return self._log_in(attempt, hop, password or self._password, scope="", openssh=False)

    def _log_in(self, attempt: Attempt, hop: Hop, password: str, *, scope: str, openssh: bool) -> Client:
        endpoint = hop.endpoint
        questions = None if endpoint.enabled("batchmode") else self._questions
        credentials = Credentials(endpoint, questions, password, scope)
        try:
            if hop.connection is not None and hop.connection.is_connected:
                return fabric_client.borrow(attempt, hop, self._known)
            attempt.expect(f"the SSH configuration of {endpoint.alias}")
            if hop.connection is not None or not (openssh or openssh_login.is_needed(endpoint)):
                with suppress(OpenSshNeededError):
                    return fabric_client.connect(
                        attempt,
                        hop,
                        lambda: self._dial(attempt, hop),
                        credentials,
                        self._known,
                        self._keyring,
                    )
            with self._control_path(attempt, hop):
                if client := openssh_login.running_master(endpoint):
                    return client
                bastion = self._bastion(attempt, hop, openssh=True)
                assert bastion is None or isinstance(bastion, OpenSshClient)
                return openssh_login.connect(attempt, hop, credentials, bastion)
        except OSError as error:  # Out of descriptors or processes, most likely.
            message = f"cannot open a connection to {endpoint}: {error}"
            raise UnreachableError("unreachable", message, "Lower --forks, or raise `ulimit -n`.") from error

    @contextmanager
    def _control_path(self, attempt: Attempt, hop: Hop) -> Iterator[None]:
        """Reserves the user's ControlPath: two logins at once would both try to become its master."""
        if not (path := openssh_login.shared_control_path(hop.endpoint)):
            yield
            return
        owner, lock = self._control_paths.setdefault(path, (hop, threading.Lock()))
        # A master runs commands on its own server, whichever host they were meant for.
        if owner.address != hop.address:
            name = owner.endpoint.inventory_name or owner.endpoint.alias
            raise config_error(
                f"the ControlPath {path} is also that of {name}, which has another address or route",
                "Give each host a ControlPath of its own, or set ControlPath=none.",
            )
        with attempt.paused():
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _dial(self, attempt: Attempt, hop: Hop) -> sockets.Socket:
        if bastion := self._bastion(attempt, hop, openssh=False):
            return bastion.forward(attempt, hop.endpoint)
        if hop.endpoint.option("proxycommand"):
            return sockets.proxy_command(attempt, hop.endpoint)
        return sockets.tcp(attempt, hop.endpoint)

    def _bastion(self, attempt: Attempt, hop: Hop, *, openssh: bool) -> Client | None:
        """None for a hop that is reached directly, or by running its ProxyCommand."""
        if hop.via is None:
            return None
        try:
            with attempt.paused():
                return self._shared_client(hop.via, openssh)
        except UnreachableError as error:
            # The ProxyCommand names this bastion, and may have its own way to log in there.
            if hop.endpoint.option("proxycommand") and error.code == "auth-failed":
                return None
            raise

    def _shared_client(self, hop: Hop, openssh: bool) -> Client:
        bastion = self._bastions.setdefault(hop, _Bastion())
        with bastion.lock:
            bastion.clients = [client for client in bastion.clients if client.is_active()]
            for client in bastion.clients:
                if isinstance(client, OpenSshClient) or not openssh:
                    return client
            if bastion.failure is None or time.monotonic() >= bastion.retry_at:
                attempt, began, scope = self._attempts.begin(), time.monotonic(), str(hop.endpoint)
                try:
                    client = attempt.run(
                        lambda: self._log_in(attempt, hop, self._password, scope=scope, openssh=openssh)
                    )
                    bastion.clients.append(client)
                    return client
                except UnreachableError as error:
                    # A refusal is final. A timeout is remembered for as long as it took, so that the hosts
                    # which queued behind it do not each wait again.
                    is_transient = error.code in ("unreachable", "connection-lost")
                    bastion.failure = error
                    bastion.retry_at = 2 * time.monotonic() - began if is_transient else float("inf")
            failure = bastion.failure
            raise UnreachableError(
                failure.code, f"bastion {hop.endpoint.alias}: {failure.message}", failure.remedy
            )
