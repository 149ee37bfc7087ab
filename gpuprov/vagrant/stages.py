"""What a trial does on its machine, and what it expects of each step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import HostError, InputError
from gpuprov.core.findings import blocker
from gpuprov.core.resources import VAGRANT
from gpuprov.core.runtime import call
from gpuprov.core.settings import REQUEST, Settings, parse_setting
from gpuprov.host import jobs
from gpuprov.host.jobs import Job
from gpuprov.host.options import Options
from gpuprov.host.result import PackageChange
from gpuprov.host.session import Session
from gpuprov.resolve.validate import check_settings
from gpuprov.vendors.installed import installed_stack

_NAMED = 8


@dataclass(frozen=True)
class Stage:
    name: str
    job: Job
    flags: Mapping[str, Any]
    options: Options


def parse_start(assignments: Sequence[str], catalog: Catalog) -> dict[str, Any]:
    """The settings in `--from rocm=3.8`."""
    start = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        name = name.strip().replace("-", "_")
        if not value.strip():
            raise InputError(f"{assignment!r} is not a setting with its value, such as rocm=3.8", "--from")
        if name in start:
            raise InputError(f"{name} is given twice", "--from")
        start[name] = parse_setting(name, value, "--from")
    if start and not any(name in start for name in ("rocm", "cuda", "framework", "roles")):
        raise InputError("it must name a stack, such as rocm=3.8 or cuda=10.1", "--from")
    check_settings(Settings().overlaid(start), catalog, dict.fromkeys(start, "--from"))
    return start


def stages_for(
    system: str, apply: Job, flags: Mapping[str, Any], start: Mapping[str, Any], options: Options
) -> list[Stage]:
    # Nobody else uses the machine, and a driver cannot be checked before its reboot.
    flags = {"reboot": True, **flags}
    common = {name: value for name, value in flags.items() if name not in REQUEST}
    plain = replace(options, compute=False)
    stages = [
        Stage("identify", Job("identify", partial(_identify, system)), common, plain),
        Stage("apply --from", jobs.apply_job(), {**common, **start}, plain),
        Stage("apply", apply, flags, plain),
        Stage(
            "apply again", replace(apply, work=partial(_again, apply)), flags, replace(plain, verify=False)
        ),
        Stage("upgrade", Job("upgrade", _upgrade), flags, plain),
        Stage("verify", jobs.VERIFY, flags, options),
    ]
    return [stage for stage in stages if start or stage.name != "apply --from"]


def _identify(system: str, visit: Session) -> None:
    found = installed_stack(visit.facts, visit.catalog)
    if found.os != system:
        raise HostError("wrong-box", f"the box runs {found.os}, not {system}")
    gpus = ", ".join(gpu.name for gpu in found.gpus) or "no GPU"
    visit.result.notes.append(f"{visit.facts.os.pretty_name}, kernel {visit.facts.kernel}, {gpus}")


def _again(apply: Job, visit: Session) -> None:
    apply.work(visit)
    result = visit.result
    if result.status == "changed":
        changed = [package.name for package in result.packages] + [change.step for change in result.changes]
        result.status = "failed"
        result.findings.append(
            blocker("not-idempotent", f"it changed again: {_some(changed or result.notes)}")
        )
    elif result.status == "ok":
        result.notes = ["nothing changed"]


def _upgrade(visit: Session) -> None:
    result, before = visit.result, visit.facts
    visit.phase("upgrading the system")
    script = (VAGRANT / "upgrade.sh").read_text()
    visit.ask(visit.with_runtime(script + call("upgrade_system", before.manager)))
    after = visit.probe()
    old, new = ({name: each.version for name, each in facts.packages.items()} for facts in (before, after))
    result.packages = [
        PackageChange(name, old.get(name), new.get(name))
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    ]
    stacks = [installed_stack(facts, visit.catalog) for facts in (before, after)]
    stack = {name for found in stacks for packages in found.packages.values() for name in packages}
    result.stack = stacks[-1].versions
    if moved := [package for package in result.packages if package.name in stack]:
        moves = [f"{each.name} {each.old or 'absent'} -> {each.new or 'absent'}" for each in moved]
        result.status = "failed"
        result.findings.append(blocker("stack-moved", f"the upgrade moved {_some(moves)}"))
    else:
        result.status = "changed" if result.packages else "ok"
        result.notes.append(
            f"the stack's {len(stack)} packages stayed; others changed: {len(result.packages)}"
        )


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return ", ".join(items[:_NAMED]) + more
