"""A connection that the system's `ssh` holds as a ControlMaster. Each session is a further `ssh`."""

import shlex
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.process import ProcessStream
from gpuprov.transport.ssh import sockets
from gpuprov.transport.ssh.config import ssh_program
from gpuprov.transport.ssh.endpoint import Endpoint


def is_listening(control_path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.settimeout(1)
        probe.connect(str(control_path))
        return True
    return False


def escape_tokens(text: object) -> str:
    """For a value in which ssh expands % tokens."""
    return str(text).replace("%", "%%")


class OpenSshClient:
    def __init__(self, endpoint: Endpoint, control_path: Path) -> None:
        self._endpoint = endpoint
        self._control_path = control_path

    def is_active(self) -> bool:
        return is_listening(self._control_path)

    def launch(self, command: str, *, terminal: bool) -> "_Session":
        try:
            return _Session(f"exec {self._ssh('-tt' if terminal else '-T')} {shlex.quote(command)}", self)
        except OSError as error:
            message = f"cannot run ssh: {error.strerror}"
            raise UnreachableError("unreachable", message, "Lower --forks, or raise `ulimit -n`.") from error

    def proxy_command(self, target: Endpoint) -> str:
        return self._ssh("-W", f"[{target.hostname}]:{target.port}")

    def forward(self, attempt: Attempt, target: Endpoint) -> sockets.Socket:
        return sockets.command(attempt, self.proxy_command(target), f"the bastion {self._endpoint.alias}")

    def upload(self, data: bytes, path: str, collect: Callable[[], bool]) -> bool:
        return False

    def _ssh(self, *flags: str) -> str:
        # Where the master has gone, ssh would log in by itself. A ProxyCommand that fails prevents that.
        options = ["-F", "/dev/null", "-e", "none", "-o", "ProxyCommand=false", "-o", "LogLevel=ERROR"]
        master = ["-S", escape_tokens(self._control_path)]
        return shlex.join([ssh_program() or "ssh", *options, *master, *flags, "--", self._endpoint.hostname])


class _Session(ProcessStream):
    def __init__(self, command: str, client: OpenSshClient) -> None:
        self._client = client
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)
        super().__init__(command, errors=self._errors)

    def error_output(self) -> bytes:
        """Nothing once the master has gone, since that is a lost connection and no refusal by the host."""
        with suppress(ValueError):  # Closed by another thread.
            self._errors.seek(0)
            return self._errors.read() if self._client.is_active() else b""
        return b""

    def close(self) -> None:
        super().close()
        self._errors.close()
        # A terminal on the host does not see the end of input, so ssh is ended to close the channel.
        if self._process:
            self._process.terminate()
