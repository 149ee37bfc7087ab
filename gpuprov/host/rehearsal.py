"""Runs the real solver in scratch state on the host, and reads what it would do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from gpuprov.core.codes import caution, finding_of, refusal
from gpuprov.core.errors import HostError
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import call
from gpuprov.core.versions import version_key
from gpuprov.host.failures import failure_in
from gpuprov.host.session import Session
from gpuprov.steps.program import RIVALS, Program
from gpuprov.steps.transaction import PackageSet, Transaction, settle_retirement

CACHE = "/var/cache/gpuprov"
BOOT = "/boot"
DKMS = "/var/lib/dkms"
MODULES = "/lib/modules"
_LISTED_VERSIONS = 12
_SPARE_HINT = (
    "It may be in EPEL or CRB, and no such repository that this host knows has it. Install epel-release "
    "(on RHEL, https://dl.fedoraproject.org/pub/epel/epel-release-latest-9.noarch.rpm), which may stay "
    "disabled; or use a subscribed host: UBI's repositories lack some of RHEL's packages."
)


@dataclass(frozen=True)
class Row:
    name: str
    version: str
    origin: str
    """For an arrival its repository: `-` for the host's, `+ID` for a disabled one. Else `purge` or `lost`."""
    download_bytes: int
    installed_bytes: int


@dataclass(frozen=True)
class Rehearsal:
    program: Program
    frames: Frames
    arriving: Mapping[str, Row]
    leaving: Mapping[str, Row]
    members: Mapping[str, Mapping[str, str]]
    """By set, what will be pinned."""
    drifted: tuple[str, ...]
    """The sets whose pins or record change."""

    @property
    def changing_sets(self) -> list[PackageSet]:
        transaction = self.program.transaction
        purged_from = {transaction.purge.get(name) for name in self.leaving}
        return [
            each
            for each in transaction.sets
            if each.name in purged_from
            or self.arriving.keys() & {*self.members.get(each.name, ()), *each.named}
        ]


class RehearsalError(Exception):
    def __init__(self, findings: list[Finding], missing: list[str]) -> None:
        super().__init__()
        self.findings = findings
        self.missing = missing
        """The pinned packages that no repository has in the wanted version."""


def rehearse(session: Session, program: Program, *, solve: bool) -> Rehearsal:
    """Leaves the scratch state open for the change. Without `solve`, no repository is contacted."""
    if solve:
        session.phase("rehearsing")
        program = program.superseding()
    frames, status = session.attempt(_script(program, solve))
    if status and program.transaction.manager == "dnf" and _lacks_a_package(frames):
        spare = replace(program, conditions=replace(program.conditions, spare_repositories=True))
        spare_frames, spare_status = session.attempt(_script(spare, solve))
        if not spare_status or _lacks_a_package(spare_frames):
            program, frames, status = spare, spare_frames, spare_status
    problems = [caution(code, message) for code, message in frames.rows("problem", 2)]
    if status or "staged" not in frames:
        missing = [text.split()[2] for text in frames.texts("pick") if text.startswith("missing want ")]
        raise RehearsalError([*_refusals(frames, program.transaction), *problems], missing)
    session.result.findings += [*problems, *_missing(frames, program.transaction)]
    rows = [text.split() for text in frames.texts("row")]
    members: dict[str, dict[str, str]] = {}
    for row in rows:
        if row[0] == "record" and row[2] == "package":
            members.setdefault(row[1], {})[row[3]] = row[4]
    arriving, leaving = (
        {row[1]: Row(row[1], row[2], row[3], int(row[4]), int(row[5])) for row in rows if row[0] == kind}
        for kind in ("install", "remove")
    )
    return Rehearsal(
        program, frames, arriving, leaving, members, tuple(r[1] for r in rows if r[0] == "drift")
    )


def settled(session: Session, program: Program) -> Program:
    """Decides which retiring packages leave, from what the host's other packages need."""
    if not program.transaction.retiring:
        return program
    relations = session.ask(session.with_runtime("gp_pm_relations | gp_relay relation")).texts("relation")
    transaction, kept = settle_retirement(program.transaction, relations)
    # What the new release shares with the old is pinned again, and needs no remark.
    kept = {
        name: user for name, user in kept.items() if not any(each.claims(name) for each in transaction.sets)
    }
    if kept and (transaction.purge or all(each.packages.state == "absent" for each in transaction.sets)):
        users = ", ".join(sorted(set(kept.values())))
        session.result.findings.append(
            caution("package-kept", f"kept for {users}: {', '.join(sorted(kept))}")
        )
    return replace(program, transaction=transaction)


def _script(program: Program, solve: bool) -> str:
    lines = ["set -e", "gp_open_scratch"]
    if solve:
        locations = {CACHE, BOOT, DKMS, MODULES, "/usr"}
        locations |= {each.packages.location for each in program.transaction.sets}
        lines += [f"gp_patiently {program.rehearsal()}", call("gp_report_space", *sorted(locations))]
        lines += ["set +e", "gp_pm_remarks", program.test(RIVALS), "set -e"]
    return program.standalone(
        program.logins() + program.transaction.means() + "\n".join([*lines, "gp_stage"])
    )


def _lacks_a_package(frames: Frames) -> bool:
    needs = [text for text in frames.texts("pick") if text.startswith("missing need ")]
    return bool(needs) or failure_in(frames).code == "solver-failed"


def _refusals(frames: Frames, transaction: Transaction) -> list[Finding]:
    error = failure_in(frames)
    if error.code == "package-missing":
        return list(_missing(frames, transaction))
    if error.code == "solver-failed" and "nothing provides" in error.message:
        error = HostError(error.code, error.message, _SPARE_HINT)
    return [finding_of(error)]


def _missing(frames: Frames, transaction: Transaction) -> Iterator[Finding]:
    wanted = {
        name: globs
        for each in transaction.sets
        for name, _, globs in (spec.partition("=") for spec in (*each.packages.name, *each.packages.needs))
    }
    missing = [text.split()[1:] for text in frames.texts("pick")]
    for each in transaction.sets:
        if each.packages.remedy and (names := [name for _, name, *_ in missing if name in each.named]):
            listed = ", ".join(f"{name} {wanted[name].partition('|')[0]}".strip() for name in names)
            yield blocker("package-missing", f"no repository has {listed}", each.packages.remedy)
            missing = [row for row in missing if row[1] not in names]
    for kind, name, *versions in missing:
        asked = f"{name} {wanted[name].replace('|', ' or ')}" if wanted.get(name) else name
        newest = sorted(versions, key=version_key)[-_LISTED_VERSIONS:]
        others = (
            f"; they have {'..., ' if len(versions) > len(newest) else ''}{', '.join(newest)}"
            if versions
            else ""
        )
        if kind == "optional":
            yield caution("package-unavailable", f"no repository has {name}")
        elif kind == "need" and ("headers" in name or name.startswith("kernel-")):
            remedy = (
                "Upgrade the kernel and reboot, so that its headers can be had; or keep the driver as it is."
            )
            yield blocker("package-missing", f"no repository has the running kernel's {name}{others}", remedy)
        elif kind == "need" and transaction.manager == "dnf":
            yield blocker("package-missing", f"no repository has {asked}{others}", _SPARE_HINT)
        elif not versions and (steps := [each.step for each in transaction.sets if name in each.named]):
            remedy = f"Check the name at {steps[0].where}, and that the mirror is complete."
            yield blocker(
                "package-missing", f"no repository has {name}, for the role {steps[0].role}", remedy
            )
        else:
            yield refusal("package-missing", f"the repositories have no {asked}{others}")
