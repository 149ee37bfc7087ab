"""The rehearse phase: the host's real solver runs in the scratch directory, and says what it would do."""

from collections.abc import Mapping
from dataclasses import dataclass

from gpuprov.core.errors import HostError
from gpuprov.core.findings import Finding, finding_of
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import call
from gpuprov.facts.model import PinnedSet
from gpuprov.host.failures import failure_in
from gpuprov.host.pick import Picked, RehearsalError, pick_nothing, put_files, warnings_in
from gpuprov.host.session import Session
from gpuprov.packages import lists
from gpuprov.packages.convergence import drifted
from gpuprov.packages.judge import EXTRA_REPOSITORY_HINT, judge_missing
from gpuprov.packages.ownership import recorded_unavailable, records_after
from gpuprov.packages.solution import Solution, parse_solution
from gpuprov.steps.program import RIVALS, Program
from gpuprov.steps.transaction import PackageSet


@dataclass(frozen=True)
class Rehearsal:
    """Its scratch directory stays open on the host, for the download and the commit."""

    picked: Picked
    solution: Solution
    records: Mapping[str, PinnedSet]
    """By set, what will be pinned and recorded."""
    frames: Frames
    warnings: tuple[Finding, ...] = ()

    @property
    def program(self) -> Program:
        return self.picked.program

    @property
    def drifted(self) -> tuple[str, ...]:
        """The sets whose pins or record change."""
        return drifted(self.picked.rules, self.picked.facts, self.records)

    @property
    def members(self) -> dict[str, Mapping[str, str]]:
        return {owner: record.packages for owner, record in self.records.items() if record.packages}

    @property
    def _changing_trees(self) -> set[str]:
        old = self.picked.facts.sets
        moved = {
            name for name, record in self.records.items() if name in old and old[name].tree != record.tree
        }
        return moved | self.solution.unpacking.keys()

    @property
    def disturbed_trees(self) -> list[str]:
        """The `trees` of the sets that lose or replace files. One that only gains some disturbs no job."""
        old, purge = self.picked.facts.sets, self.program.transaction.purge
        moving = self.solution.moving & self.picked.facts.packages.keys()
        owners = {purge.get(name) for name in moving} | (self._changing_trees & old.keys())
        owners |= {owner for owner, members in self.members.items() if moving & members.keys()}
        return [
            tree
            for each in self.program.transaction.sets
            if each.name in owners
            for tree in each.packages.trees
        ]

    @property
    def changing_sets(self) -> list[PackageSet]:
        transaction, members = self.program.transaction, self.members
        purged_from = {transaction.purge.get(name) for name in self.solution.leaving}
        return [
            each
            for each in transaction.sets
            if each.name in purged_from | self._changing_trees
            or self.solution.arriving.keys()
            & {*members.get(each.name, ()), *each.named, *each.rules.unpinned_parts}
            # On dnf, a kernel arrives under other names than it is asked for by.
            or (each.packages.kernel and not self.picked.facts.packages.keys() >= {*each.named})
        ]


def rehearse(session: Session, picked: Picked) -> Rehearsal:
    program, rules, facts, picks = picked.program, picked.rules, picked.facts, picked.picks
    lines = [
        "set -e",
        "gp_use_scratch",
        put_files(lists.for_solver(rules, picks, picked.transitional)),
        *(call("gp_check_trees", rules.by_name[owner].tree) for owner in picks.unpack),
        "gp_with_keepalive gp_pm_solve",
        "gp_relay plan <plan",
        "[ ! -s unpacking ] || gp_relay unpacking <unpacking",
        "[ ! -s wanted ] || gp_relay wanted <wanted",
        "gp_report_sizes",
        "set +e",
        "gp_pm_warnings",
        "! grep -q ^remove plan || gp_pm_essential | gp_relay essential",
        program.test(RIVALS),
        "gp_say rehearsed",
    ]
    frames, status = session.attempt(program.standalone("\n".join(lines)))
    warnings = (*picked.warnings, *warnings_in(frames))
    if status or "rehearsed" not in frames:
        error = failure_in(frames)
        unsolved = error.code == "solver-failed"
        if unsolved and "nothing provides" in error.message:
            error = HostError(error.code, error.message, EXTRA_REPOSITORY_HINT)
        raise RehearsalError([finding_of(error), *warnings], lacks_dependency=unsolved)
    solution = parse_solution(frames.texts("plan"), frames.texts("unpacking"))
    records = records_after(rules, facts, solution, [each.spec.name for each in picks.missing])
    warnings += tuple(judge_missing(rules, facts.manager, picks.missing))
    return Rehearsal(picked, solution, records, frames, warnings)


def rehearse_without_packages(session: Session, program: Program) -> Rehearsal:
    """For a change of pins, records and other steps alone."""
    picked = pick_nothing(session, program)
    records = records_after(picked.rules, picked.facts, Solution(), recorded_unavailable(picked.facts))
    return Rehearsal(picked, Solution(), records, Frames(""))
