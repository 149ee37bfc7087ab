"""Whether jobs are running on the GPUs that a change would disturb."""

import time
from collections.abc import Sequence
from fnmatch import fnmatchcase

from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.host.session import Session
from gpuprov.steps.transaction import PackageSet

_POLL_SECONDS = 2
_NAMED = 8


def busy_findings(session: Session, sets: Sequence[PackageSet], *, wait: int = 0) -> list[Finding]:
    devices = sorted({device for each in sets for device in each.packages.devices})
    idle = [program for each in sets for program in each.packages.idle_programs]
    deadline = time.monotonic() + wait
    while devices:
        frames = session.ask_runtime("gp_report_device_users", *devices)
        jobs = [
            f"{program} (pid {pid}, user {user})"
            for pid, user, program in frames.rows("job", 3)
            if not any(fnmatchcase(program, pattern) for pattern in idle)
        ]
        named = ", ".join(jobs[:_NAMED]) + (f" and {len(jobs) - _NAMED} more" if len(jobs) > _NAMED else "")
        if jobs and time.monotonic() < deadline:
            session.phase(f"waiting: the GPUs are in use by {named}")
            session.pause(_POLL_SECONDS)
        elif jobs:
            return [blocker("gpu-busy", f"the GPUs are {'still ' if wait else ''}in use by {named}")]
        elif "devices" in frames and session.facts.container:
            return [warning("gpu-use-unknown", "whether the GPUs are in use is unknown inside a container")]
        else:
            break
    return []
