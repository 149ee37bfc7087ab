"""Runs Slurm's commands: on the node itself, or on the host that `slurm_controller` names."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from gpuprov.core.errors import HostError, UnreachableError
from gpuprov.core.runtime import call, library
from gpuprov.host.session import Session
from gpuprov.inventory.model import Host
from gpuprov.transport.shell import Completed, Shell

_RUNTIME = frozenset({"gp_slurm"})


class SlurmController:
    """One connection, which all of its nodes share."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self._lock = threading.Lock()
        self._shell: Shell | None = None

    def run(self, session: Session, script: str, silence: float) -> Completed:
        with self._lock:
            try:
                self._shell = self._shell or session.connector.open(self.host)
                return self._shell.run(script, silence=silence)
            except UnreachableError as error:
                self._shell = None
                raise UnreachableError(error.code, f"{self.host.name}: {error.message}") from error

    def close(self) -> None:
        if self._shell:
            self._shell.close()


@dataclass(frozen=True)
class Client:
    session: Session
    controller: SlurmController | None

    def attempt(self, *command: str, stdin: str = "", silence: float = 120) -> Completed:
        """Reconnects once, since the connection may have dropped during hours of waiting."""
        feed = f"{call('printf', '%s', stdin)} | " if stdin else ""
        script = library("", _RUNTIME) + feed + call("gp_slurm", *command)
        try:
            return self._run(script, silence)
        except UnreachableError:
            self.session.pause(0)
        try:
            return self._run(script, silence)
        except UnreachableError as error:
            if not self.controller:
                raise
            raise HostError("slurm-failed", f"Slurm's controller is out of reach: {error.message}") from error

    def ask(self, *command: str) -> str:
        done = self.attempt(*command)
        if done.status:
            raise HostError("slurm-failed", f"`{' '.join(command[:3])}` failed: {last_lines(done)}")
        return done.output

    def _run(self, script: str, silence: float) -> Completed:
        if self.controller:
            return self.controller.run(self.session, script, silence)
        try:
            return self.session.shell.run(script, silence=silence)
        except UnreachableError:
            self.session.disconnect()
            raise


@dataclass(frozen=True)
class JobShell:
    """Runs each script as a job on the node, where no cgroup hides the GPUs."""

    client: Client
    srun: Sequence[str]

    def run(self, script: str, *, silence: float = 120) -> Completed:
        shell = ("/bin/sh", "-c", 'eval "$(cat)" </dev/null')
        return self.client.attempt(*self.srun, *shell, stdin=script, silence=silence)


def last_lines(done: Completed) -> str:
    return " ".join(done.output.strip().splitlines()[-2:]) or f"exit {done.status}"
