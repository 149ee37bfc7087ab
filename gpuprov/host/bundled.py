"""A host and the bundle that serves it: what the bundle asks of it, and what the bundle lacks for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gpuprov.core.findings import Finding, blocker, finding_of, warning
from gpuprov.core.wording import first_few
from gpuprov.downloads.store import UnavailableError
from gpuprov.host.goal import Goal
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.host.relay import package_files, wheel_requests
from gpuprov.host.session import Session
from gpuprov.packages.locking import gpu_ids
from gpuprov.vendors.installed import installed_stack

_NAMED = 8


def bundled_goal(session: Session) -> Goal:
    """The session takes on the bundle's request, in the place of its own."""
    bundle, before = session.supply.bundle, session.settings
    assert bundle
    found = installed_stack(session.facts, session.catalog)
    gpus = gpu_ids(session.facts, session.catalog)
    order = bundle.order_for(session.host.name, found.os, gpus, session.catalog)
    session.settings = order.over(before)
    if session.settings.venv != before.venv:
        session.probe()
    session.options = replace(session.options, update=session.options.update or order.update)
    return Goal(session.settings, order.lock)


def lacking_packages(session: Session, rehearsal: Rehearsal) -> list[Finding]:
    """Empty unless a bundle serves the host, and lacks a file that the solver wants."""
    if not (bundle := session.supply.bundle):
        return []
    wanted = package_files(rehearsal.frames, rehearsal.picked.staged).values()
    lacking = sorted(file.name for file in wanted if not bundle.has(file))
    message = f"the host also needs {first_few(lacking, _NAMED, ', ')}, which the bundle lacks"
    return [blocker("bundle-incomplete", message)] if lacking else []


def judge_bundle(session: Session, rehearsal: Rehearsal, pending: Sequence[int]) -> Iterator[Finding]:
    if not (bundle := session.supply.bundle):
        return
    try:
        for request, _ in wheel_requests(session, rehearsal.program, pending):
            bundle.wheels(request, lambda _: None)
    except UnavailableError as error:
        yield finding_of(error)
    installed, rules = session.facts.packages, rehearsal.picked.rules
    pinned = {name for record in session.facts.sets.values() for name in record.packages}
    old = [
        f"{name} {installed[name].version}"
        for name in sorted(rehearsal.solution.moving & installed.keys())
        if name in pinned or name in rules.purge or any(each.claims(name) for each in rules.sets)
    ]
    for owner, record in rehearsal.records.items():
        unpacked = session.facts.sets[owner].unpacked if owner in session.facts.sets else {}
        old += [" ".join(row) for row in unpacked.items() if row not in record.unpacked.items()]
    if lost := [each for each in old if each not in bundle.packages]:
        yield warning(
            "no-way-back", f"this cannot be rolled back: the bundle lacks {first_few(lost, 3, ', ')}"
        )
    elif old and (note := f"The way back is in the bundle: rollback --bundle {bundle.path}") not in (
        notes := session.result.notes
    ):
        notes.append(note)
