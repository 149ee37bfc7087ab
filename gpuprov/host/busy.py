"""Whether jobs are running that a change or a reboot would disturb."""

import time
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from gpuprov.core.findings import Finding, blocker, overridden, warning
from gpuprov.core.runtime import call
from gpuprov.host.session import Session
from gpuprov.steps.transaction import PackageSet

_POLL_SECONDS = 2
_NAMED = 8


def take_out(
    session: Session, sets: Sequence[PackageSet], trees: Sequence[str] = (), *, rebooting: bool
) -> bool:
    """Takes the host out of service, to change these sets or to reboot. False if a blocker is in the way."""

    def in_the_way(wait: int) -> list[Finding]:
        return overridden(
            busy_findings(session, sets, trees, rebooting=rebooting, wait=wait), session.settings.allow
        )

    result = session.result
    found = session.outage.begin(session, in_the_way)
    result.findings += [finding for finding in found if finding not in result.findings]
    return not result.blocked


def will_reboot(session: Session, sets: Sequence[PackageSet]) -> bool:
    """Whether a change of these sets is likely to end in a reboot."""
    is_owed = bool(session.reboot_reasons) or any(each.rules.is_driver for each in sets)
    return is_owed and session.settings.reboot and not session.host.login.local


def busy_findings(
    session: Session, sets: Sequence[PackageSet], trees: Sequence[str], *, rebooting: bool, wait: int = 0
) -> list[Finding]:
    """`trees` are directories whose files the change takes away."""
    deadline = time.monotonic() + wait
    while True:
        is_last = time.monotonic() >= deadline or session.outage.is_called_off
        still = "still " if wait and is_last else ""
        found = [*_look(session, sets, rebooting, still), *_users_of(session, trees, still)]
        jobs = next((finding for finding in found if finding.blocks), None)
        if not jobs or is_last:
            return found
        session.phase(f"waiting: {jobs.message}")
        session.pause(_POLL_SECONDS)


def _look(session: Session, sets: Sequence[PackageSet], rebooting: bool, still: str) -> Iterator[Finding]:
    devices = sorted({device for each in sets for device in each.packages.devices})
    if not devices and not rebooting:
        return
    idle = [program for each in sets for program in each.packages.idle_programs]
    calls = [call("gp_report_device_users", *devices)]
    if rebooting and session.settings.drain != "slurm":
        calls += ["gp_report_slurm_jobs", "gp_report_slurm_allocations"]
    frames = session.ask(session.with_runtime("\n".join(calls)))
    processes = [
        _process(pid, user, program)
        for pid, user, program in frames.rows("job", 3)
        if not any(fnmatchcase(program, pattern) for pattern in idle)
    ]
    if processes:
        yield blocker("gpu-busy", f"the GPUs are {still}in use by {_some(processes)}")
    elif "devices" in frames and session.facts.container:
        yield warning("gpu-use-unknown", "whether the GPUs are in use is unknown inside a container")
    if jobs := sorted(set(frames.texts("slurm-job")), key=int):
        yield blocker("slurm-busy", f"a reboot would {still}kill Slurm's jobs {_some(jobs)}")
    elif "slurm-silent" in frames:
        said = frames.texts("slurm-silent")[0]
        yield blocker(
            "slurm-busy", f"slurmd runs, and Slurm cannot say whether a reboot would kill a job: {said}"
        )


def _users_of(session: Session, trees: Sequence[str], still: str) -> Iterator[Finding]:
    for tree in dict.fromkeys(trees):
        jobs = session.ask_runtime("gp_report_tree_users", tree).rows("job", 3)
        if processes := [_process(*job) for job in jobs]:
            yield blocker("gpu-busy", f"{tree} is {still}in use by {_some(processes)}")


def _process(pid: str, user: str, program: str) -> str:
    return f"{program} (pid {pid}, user {user})"


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
