"""Containers that do not outlive this process, through podman's or docker's command line."""

import secrets
import select
import shutil
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gpuprov.transport.stream import last_words
from tools.check_live.verdicts import NotPassedError

_ENGINES = ("podman", "docker")
_ANSWER_SECONDS = 120
# PID 1 ends with its input, and `--rm` then removes the container: that holds even after a SIGKILL here.
# As a shell that waits, it also reaps the processes that a change detaches.
_INIT = "echo ready; cat >/dev/null; exit"
# Empty volumes hide this machine's GPUs and their modules, which would decide what is refused or skipped.
_HIDDEN = ("--volume=/sys/bus", "--volume=/sys/module")
_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
# apt 3 finds the bundle by itself only through links that the openssl package makes.
_LEND_BUNDLE = """
    bundle=/etc/ssl/certs/ca-certificates.crt
    if [ -s $bundle ] || ! command -v apt-get; then exec cat >/dev/null; fi
    umask 022 && mkdir -p /etc/ssl/certs && cat >$bundle &&
        printf 'Acquire::https::CaInfo "%s";\\n' $bundle >/etc/apt/apt.conf.d/check-live
"""


@dataclass(frozen=True)
class Container:
    engine: "Engine"
    name: str

    @property
    def shell(self) -> list[str]:
        """The command line that runs one more argument as a script."""
        return [self.engine.program, "exec", "--interactive", self.name, "/bin/sh", "-c"]

    def os_release(self) -> str:
        return _output([*self.shell, "cat /etc/os-release"], "no-image")

    def lend_certificates(self) -> None:
        """Ubuntu's images trust no certificate. Its package would bring others, such as OpenSSL, with it."""
        places = (Path(each) for each in (ssl.get_default_verify_paths().cafile, *_BUNDLES) if each)
        if bundle := next(filter(Path.is_file, places), None):
            _output([*self.shell, _LEND_BUNDLE], "engine-failed", stdin=bundle.read_bytes())


class Engine:
    def __init__(self, program: str | None, pull: str, run_options: Sequence[str]) -> None:
        """Raises NotPassedError unless the program is there and works."""
        found = next(filter(None, map(shutil.which, [program] if program else _ENGINES)), None)
        if not found:
            message = f"there is no {program or ' or '.join(_ENGINES)}; install it, or name one with --engine"
            raise NotPassedError("engine-failed", message)
        self.program = str(Path(found).absolute())
        self._pull, self._run_options = pull, run_options
        self._images: dict[str, str | NotPassedError] = {}
        _output([self.program, "ps", "--quiet"], "engine-failed")

    def image(self, name: str, seconds: float) -> str:
        """The local name of the image. Each is tried once, however many requests need it."""
        if name not in self._images:
            try:
                self._images[name] = self._fetch(name, seconds)
            except NotPassedError as error:
                self._images[name] = NotPassedError("no-image", f"{name}: {error.detail}")
        found = self._images[name]
        if isinstance(found, NotPassedError):
            raise found
        return found

    def _fetch(self, name: str, seconds: float) -> str:
        if self._pull != "always":
            try:
                _output([self.program, "image", "inspect", name], "no-image")
                return name
            except NotPassedError:
                if self._pull == "never":
                    raise
        command = [self.program, "pull", "--quiet", "--platform=linux/amd64", name]
        return [name, *_output(command, "no-image", seconds=seconds).split()][-1]

    @contextmanager
    def container(self, image: str) -> Iterator[Container]:
        name = f"gpuprov-live-{secrets.token_hex(6)}"
        options = ["--rm", "--interactive", "--pull=never", f"--name={name}", "--user=0", *_HIDDEN]
        command = [self.program, "run", *options, *self._run_options, "--entrypoint=/bin/sh", image]
        with tempfile.TemporaryFile() as errors:
            # In a session of its own, Ctrl-C cannot stop the engine with a container half made.
            process = subprocess.Popen(
                [*command, "-c", _INIT],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            try:
                if not _says_ready(process):
                    errors.seek(0)
                    cause = last_words(errors.read()) or "it printed nothing"
                    raise NotPassedError("engine-failed", f"the container did not start: {cause}")
                yield Container(self, name)
            finally:
                try:
                    self._remove(name, process)
                except KeyboardInterrupt:  # Only the first signal raises this.
                    self._remove(name, process)
                    raise

    def _remove(self, name: str, process: "subprocess.Popen[bytes]") -> None:
        for pipe in filter(None, (process.stdin, process.stdout)):
            pipe.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        deadline, cause = time.monotonic() + _ANSWER_SECONDS, "it is still listed"
        try:
            # docker refuses to remove a container whose gigabytes it is already deleting.
            while _output([self.program, "ps", "--all", "--quiet", f"--filter=name={name}"], "engine-failed"):
                if time.monotonic() > deadline:
                    raise NotPassedError("engine-failed", f"the container {name} was not removed: {cause}")
                try:
                    _output([self.program, "rm", "--force", "--volumes", name], "engine-failed")
                except NotPassedError as error:
                    cause = error.detail
                    time.sleep(1)
        finally:
            process.kill()
            process.wait()


def _says_ready(process: "subprocess.Popen[bytes]") -> bool:
    assert process.stdout
    readable, _, _ = select.select([process.stdout], [], [], _ANSWER_SECONDS)
    return bool(readable) and process.stdout.readline().strip() == b"ready"


def _output(
    command: Sequence[str], verdict: str, *, stdin: bytes = b"", seconds: float = _ANSWER_SECONDS
) -> str:
    """What one of the engine's commands prints. If it fails, the request ends with `verdict`."""
    title = f"`{Path(command[0]).name} {command[1]}`"
    try:
        done = subprocess.run(
            command, input=stdin, capture_output=True, timeout=seconds, start_new_session=True
        )
    except subprocess.TimeoutExpired:
        raise NotPassedError(verdict, f"{title} took more than {seconds:g} s") from None
    except OSError as error:
        raise NotPassedError(verdict, f"cannot run {title}: {error.strerror}") from None
    if done.returncode:
        raise NotPassedError(verdict, f"{title} exited {done.returncode}: {last_words(done.stderr)}")
    return done.stdout.decode(errors="replace").strip()
