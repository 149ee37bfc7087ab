"""The commands of `--before-change` and `--after-change`, which run on the controller."""

import os
import signal
import subprocess
from contextlib import suppress

from gpuprov.core.findings import Finding, blocker
from gpuprov.host.session import Session

_POLL_SECONDS = 0.2


def before_change(session: Session) -> list[Finding]:
    return _run(session, "--before-change", session.options.before_change, {}, is_stoppable=True)


def after_change(session: Session, status: str) -> list[Finding]:
    """Ctrl-C does not stop this hook, since it returns the host to service."""
    variables = {"GPUPROV_STATUS": status}
    return _run(session, "--after-change", session.options.after_change, variables, is_stoppable=False)


def _run(
    session: Session, flag: str, command: str, variables: dict[str, str], *, is_stoppable: bool
) -> list[Finding]:
    if not command:
        return []
    session.phase(f"running {flag}")
    with subprocess.Popen(
        ["sh", "-c", command],
        env={**os.environ, "GPUPROV_HOST": session.host.name, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    ) as process:
        output = None
        while output is None:
            with suppress(subprocess.TimeoutExpired):
                output = process.communicate(timeout=_POLL_SECONDS)[0]
            if output is None and is_stoppable and session.stopping.is_set():
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
    session.log.write(output)
    if process.returncode == 0:
        return []
    said = " ".join(output.strip().splitlines()[-3:])
    return [blocker("hook-failed", f"{flag} exited {process.returncode}{said and f': {said}'}")]
