"""The pick phase: the host fetches the indexes into its scratch directory, and versions are chosen here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpuprov.core.findings import Finding, finding_of, warning
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import call
from gpuprov.downloads.store import UnavailableError
from gpuprov.facts.model import Facts
from gpuprov.facts.parse import with_package_state
from gpuprov.host.failures import failure_in
from gpuprov.host.relay import Staged, stage_indexes
from gpuprov.host.session import Session
from gpuprov.packages import lists
from gpuprov.packages.judge import judge_missing
from gpuprov.packages.managers import MANAGERS, Dependencies, Query, transitional, without_transitional
from gpuprov.packages.pick import Offer, Picks, pick
from gpuprov.packages.rules import Rules
from gpuprov.steps.program import Program, compile_steps


@dataclass(frozen=True)
class Picked:
    program: Program
    rules: Rules
    facts: Facts
    """With the packages as they were when the scratch directory was made. The commit insists on these."""
    picks: Picks = field(default_factory=Picks)
    transitional: tuple[tuple[str, str], ...] = ()
    warnings: tuple[Finding, ...] = ()
    staged: Staged = field(default_factory=Staged)


class RehearsalError(Exception):
    """The pick or the rehearsal failed."""

    def __init__(
        self, findings: list[Finding], missing: tuple[str, ...] = (), *, lacks_dependency: bool = False
    ) -> None:
        super().__init__()
        self.findings = findings
        self.missing = missing
        """The packages that a lock may name, and that no repository has in the wanted version."""
        self.lacks_dependency = lacks_dependency
        """Whether a further repository of the system's might help."""


def pick_versions(session: Session, program: Program) -> Picked:
    manager = MANAGERS[program.transaction.manager]
    rules, facts = program.transaction.rules_on(session.facts)
    try:
        calls, staged = _index_calls(session, program, lists.for_index(rules, manager.query(rules, facts)))
    except UnavailableError as error:
        raise RehearsalError([finding_of(error)]) from error
    frames, rules, facts = _run_in_scratch(session, program, calls)
    warnings = warnings_in(frames)
    retired = transitional(Dependencies(*row) for row in frames.rows("depends", 3))
    offers = without_transitional((Offer(*row) for row in frames.rows("offer", 3)), retired)
    picks = pick(rules, facts, offers, manager.order)
    if not picks.complete:
        raise RehearsalError(
            [*judge_missing(rules, facts.manager, picks.missing), *warnings],
            tuple(
                each.spec.name for each in picks.missing if each.spec.kind == "pinned" or each.spec.versions
            ),
            lacks_dependency=any(each.spec.kind == "needed" for each in picks.missing),
        )
    return Picked(program, rules, facts, picks, tuple(retired), warnings, staged)


def look_up(session: Session, query: Query) -> Frames:
    """The offers of the host's own repositories, for a question that comes before any Program."""
    program = compile_steps([], session.facts, session.conditions, lock={})
    calls, _ = _index_calls(session, program, lists.for_index(Rules(), query))
    return session.ask(program.standalone(f"set -e\n{calls}\ngp_close_scratch"))


def pick_nothing(session: Session, program: Program) -> Picked:
    """Opens the scratch directory for a change that moves no package. No repository is contacted."""
    _, rules, facts = _run_in_scratch(session, program, "gp_open_scratch")
    return Picked(program, rules, facts)


def _index_calls(session: Session, program: Program, files: Mapping[str, str]) -> tuple[str, Staged]:
    """The calls that report the offers. Where the controller fetches, it hands the indexes over first."""
    if program.conditions.only_bundled and session.supply.bundle:
        files = {**files, "bundled": "".join(f"{each}\n" for each in session.supply.bundle.checksums)}
    opening = f"{program.logins()}gp_open_scratch\n{put_files(files)}{program.open_sources()}"
    if not program.conditions.is_relayed:
        return f"{opening}\n{program.index()}", Staged()
    report = session.ask(program.standalone(f"set -e\n{opening}\ngp_pm_sources"))
    return f"gp_use_scratch\n{program.index()}", stage_indexes(session, program, report)


def _run_in_scratch(session: Session, program: Program, calls: str) -> tuple[Frames, Rules, Facts]:
    body = f"set -e\n{calls}\ngp_relay state <state"
    frames, status = session.attempt(program.standalone(body))
    if status:
        raise RehearsalError([finding_of(failure_in(frames)), *warnings_in(frames)])
    return frames, *program.transaction.rules_on(with_package_state(session.facts, frames.texts("state")))


def put_files(files: Mapping[str, str]) -> str:
    """The calls that write these files in the scratch directory."""
    return "".join(f"{call('gp_put', name, text)}\n" for name, text in files.items())


def warnings_in(frames: Frames) -> tuple[Finding, ...]:
    return tuple(warning(code, message) for code, message in frames.rows("problem", 2))
