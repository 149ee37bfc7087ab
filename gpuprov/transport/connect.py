"""Opens root shells on the hosts of one run."""

import copy
import os
import threading
from typing import TYPE_CHECKING

from gpuprov.inventory.model import Host
from gpuprov.transport import local
from gpuprov.transport.attempt import Attempt, Attempts
from gpuprov.transport.become import Account, root_shell
from gpuprov.transport.prompter import Prompter, Questions
from gpuprov.transport.shell import Shell
from gpuprov.transport.ssh.route import Routes

if TYPE_CHECKING:
    from gpuprov.transport.ssh.network import Network


class Connector:
    """Thread-safe. A host's own passwords win over the ones given here."""

    def __init__(
        self,
        *,
        timeout: float = 30,
        prompter: Prompter | None = None,
        password: str = "",
        become_password: str = "",
    ) -> None:
        self._timeout = timeout
        self._attempts = Attempts(timeout)
        self._routes = Routes(timeout)
        self._questions = Questions(prompter) if prompter else None
        self._password = password
        self._become_password = become_password
        self._lock = threading.Lock()
        self._network: Network | None = None

    def open(self, host: Host) -> Shell:
        """A new connection each time. Raises UnreachableError."""
        attempt = self._attempts.begin()
        return attempt.run(lambda: self._open(attempt, host))

    def _shared_network(self) -> "Network":
        """The first call imports Fabric, which is slow, and which a local run never needs."""
        with self._lock:
            if self._network is None:
                from gpuprov.transport.ssh.network import Network

                self._network = Network(self._attempts, self._questions, self._password)
            return self._network

    def close(self) -> None:
        """End every shell and bastion connection, and every `open` or `run` that is waiting. Final."""
        self._attempts.close()

    def reopened(self) -> "Connector":
        """A new connector, for cleaning up after `close`. It keeps the passwords that were typed."""
        other = copy.copy(self)
        other._attempts, other._network = Attempts(self._timeout), None
        return other

    def _open(self, attempt: Attempt, host: Host) -> Shell:
        password = host.login.become_password or self._become_password
        if host.login.local:
            account = Account(local.current_user(), host.name, password, self._questions)
            shell = root_shell(attempt, local.launch, account)
            shell.login_user = os.environ.get("SUDO_USER") or shell.login_user
            return shell
        hop = self._routes.to(host)
        with attempt.paused():
            network = self._shared_network()
        client = network.connect(attempt, hop, host.login.password)
        account = Account(hop.endpoint.user, host.name, password, self._questions)
        return root_shell(attempt, client.launch, account, client.upload)
