"""The SSH connections of one run, and what they share: keys, known hosts and bastions."""

import threading
import time
from dataclasses import dataclass, field

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt, Attempts
from gpuprov.transport.prompter import Questions
from gpuprov.transport.ssh import carriers
from gpuprov.transport.ssh.keyring import Keyring
from gpuprov.transport.ssh.link import Link, establish
from gpuprov.transport.ssh.route import Hop
from gpuprov.transport.ssh.trust import KnownHosts
from gpuprov.transport.ssh.tunnel import tunnel
from gpuprov.transport.ssh.userauth import Credentials


@dataclass
class _Bastion:
    lock: threading.Lock = field(default_factory=threading.Lock)
    link: Link | None = None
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

    def connect(self, attempt: Attempt, hop: Hop, password: str, dialled: carriers.Carrier | None) -> Link:
        return self._establish(attempt, hop, password or self._password, "", dialled)

    def _establish(
        self,
        attempt: Attempt,
        hop: Hop,
        password: str,
        password_scope: str,
        dialled: carriers.Carrier | None = None,
    ) -> Link:
        unused = [dialled] if dialled else []

        def dial() -> carriers.Carrier:
            return unused.pop() if unused else self._dial(attempt, hop)

        questions = None if hop.endpoint.enabled("batchmode") else self._questions
        credentials = Credentials(self._keyring, questions, password, password_scope)
        try:
            return establish(attempt, hop.endpoint, dial, self._known, credentials)
        except OSError as error:  # Out of descriptors or processes, most likely.
            message = f"cannot open a connection to {hop.endpoint}: {error}"
            raise UnreachableError("unreachable", message, "Lower --forks, or raise `ulimit -n`.") from error

    def _dial(self, attempt: Attempt, hop: Hop) -> carriers.Carrier:
        has_command = bool(hop.endpoint.option("proxycommand"))
        if hop.via is None:
            return (carriers.proxy_command if has_command else carriers.tcp)(attempt, hop.endpoint)
        try:
            with attempt.paused():
                link = self._shared_link(hop.via)
        except UnreachableError as error:
            if not (has_command and error.code == "auth-failed"):
                raise
            # OpenSSH itself may still get in, by Kerberos or through a ControlMaster.
            return carriers.proxy_command(attempt, hop.endpoint)
        return tunnel(attempt, hop.endpoint, link.endpoint, link.transport)

    def _shared_link(self, hop: Hop) -> Link:
        bastion = self._bastions.setdefault(hop, _Bastion())
        with bastion.lock:
            if bastion.link and bastion.link.transport.is_active():
                return bastion.link
            name = hop.endpoint.alias
            if bastion.failure is None or time.monotonic() >= bastion.retry_at:
                attempt, began = self._attempts.begin(), time.monotonic()
                scope = str(hop.endpoint)
                try:
                    bastion.link = attempt.run(lambda: self._establish(attempt, hop, self._password, scope))
                    return bastion.link
                except UnreachableError as error:
                    # A refusal stands. A timeout stands for as long as it took, so the hosts that queue
                    # behind it do not each wait again.
                    passing = error.code in ("unreachable", "connection-lost")
                    bastion.failure = error
                    bastion.retry_at = 2 * time.monotonic() - began if passing else float("inf")
            failure = bastion.failure
            raise UnreachableError(failure.code, f"bastion {name}: {failure.message}", failure.remedy)
