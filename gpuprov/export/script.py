"""The shell text that every export carries: the runtime, the Program, and what stands in for the judge."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from gpuprov.catalog.kernels import BUILT_WITH, compiler_packages, newer_compilers
from gpuprov.catalog.stack import Driver, Toolkit
from gpuprov.core.runtime import call, library, mentioned
from gpuprov.core.textfile import read_text
from gpuprov.export.request import Resolved
from gpuprov.steps.transaction import any_of

# Whatever --allow says, an export removes nothing and moves nobody's hold.
_OVERRIDABLE = ("os-mismatch", "gpu-mismatch", "no-own-kernel", "secure-boot", "disk-space", "user-unknown")
# An export removes nothing, records no lock to roll back to, and has no room for shortcuts.
_UNUSED = frozenset(
    {"gp_pm_remove", "gp_prune", "gp_report_leftovers", "gp_remember_whole_stack", "gp_settle_records"}
    | {"gp_apt_set_purged_aside", "gp_apt_keep_dependents", "gp_apt_back_up_configuration"}
    | {"gp_dnf_strike_purged", "gp_may_have_rival", "gp_apt_update_together"}
)


def definitions(resolved: Resolved, *, assert_gpus: bool = True, reboot: bool = False) -> str:
    """All that is particular to this export. Running it changes nothing."""
    program, context = resolved.program, resolved.context
    transaction = program.transaction
    homes = [PurePosixPath(kit.home).parent for kit in toolkits(resolved)]
    variables = {
        "GP_STACK": resolved.title,
        "GP_ALLOW": " ".join(code for code in context.settings.allow if code in _OVERRIDABLE),
        "GP_PLACE": str(homes[0]) if homes else "/usr",
        "GP_REBOOT": "yes" if reboot else "",
    }
    system = [*_system_assertions(resolved), *(_gpu_assertions(resolved) if assert_gpus else ())]
    compilers = _kernel_compilers(resolved)
    opening = [f"! {test} || {call('gp_use_compiler', f'gcc-{gcc}')}" for gcc, test in compilers.items()]
    return "".join(
        [
            program.preamble(),
            *_compiler_rules(resolved),
            transaction.means(),
            *(f"{name}={shlex.quote(value)}\n" for name, value in variables.items()),
            _function("gp_assert_system", system),
            _function("gp_assert_state", _state_assertions(resolved)),
            _function("gp_solve", [program.rehearsal()]),
            _function("gp_change", [program.change(transaction.sets, opening).rstrip("\n")]),
            _function("gp_check_gpus", _gpu_checks(resolved)),
        ]
    )


def runtime(resolved: Resolved, script: str) -> str:
    """What `script` needs of the runtime."""
    program = resolved.program
    needed = {
        "gp_use_compiler": any(each.packages.compiler for each in program.transaction.sets)
        or bool(_kernel_compilers(resolved)),
        "gp_silence_debian_prompts": program.transaction.manager == "apt",
    }
    idle = _UNUSED | {name for name, is_needed in needed.items() if not is_needed}
    return library(program.transaction.manager, mentioned(script) | program.functions(), idle)


def whole_script(resolved: Resolved, *, assert_gpus: bool = True, reboot: bool = False) -> str:
    """Nothing runs before the last line has been read, so a script that is cut short does nothing."""
    entry = "gp_script_and_reboot" if reboot else "gp_script"
    own = definitions(resolved, assert_gpus=assert_gpus)
    text, end = runtime(resolved, own + entry) + own, "GPUPROV_END"
    while end in text:
        end += "_"
    return (
        f"gp_text() {{\ncat <<'{end}'\n{text}{end}\n}}\n"
        f'{{ GP_TEXT=$(gp_text) && eval "$GP_TEXT" && {entry}; exit; }}\n'
    )


def _function(name: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{name}() {{", *(list(lines) or [":"]), "}\n"])


def toolkits(resolved: Resolved) -> list[Toolkit]:
    return [part for part in vars(resolved.context.stack).values() if isinstance(part, Toolkit)]


def _drivers(resolved: Resolved) -> dict[str, Driver]:
    """By role, those that the export manages."""
    parts = vars(resolved.context.stack).items()
    return {role: part for role, part in parts if isinstance(part, Driver) and part.mode != "keep"}


def _building_sets(resolved: Resolved) -> list[str]:
    building = [role for role, driver in _drivers(resolved).items() if driver.mode == "dkms"]
    return [each.name for each in resolved.program.transaction.sets if each.name in building]


def _kernel_compilers(resolved: Resolved) -> dict[str, str]:
    """Each gcc that a module may need in the place of the default, and the host's test for that."""
    if not _building_sets(resolved):
        return {}
    context = resolved.context
    newer = newer_compilers(context.facts, resolved.catalog.systems[context.stack.os])
    return {gcc: call("grep", "-Eq", f"{BUILT_WITH}{gcc}[.]", "/proc/version") for gcc in newer}


def _compiler_rules(resolved: Resolved) -> Iterator[str]:
    for gcc, test in _kernel_compilers(resolved).items():
        rules = [
            call("gp_rule", "need", owner, name, ".")
            for owner in _building_sets(resolved)
            for name in compiler_packages(gcc)
        ]
        yield f"if {test}; then {'; '.join(rules)}; fi\n"


def _system_assertions(resolved: Resolved) -> Iterator[str]:
    facts, stack = resolved.context.facts, resolved.context.stack
    pattern = any_of(f"{release} {facts.arch}" for release in stack.os_releases)
    yield call("gp_assert_os", f"{facts.os.pretty_name} on {facts.arch}", pattern)
    if _drivers(resolved):
        yield "gp_assert_own_kernel"
    if any(each.kind == "group" for each in resolved.program.calls):
        yield from (call("gp_assert_account", user) for user in resolved.context.settings.users)


def _gpu_assertions(resolved: Resolved) -> Iterator[str]:
    context = resolved.context
    for gpu in {gpu.alike or gpu.pci_id: gpu for gpu in context.stack.gpus}.values():
        refusal = call("gp_refuse", "gpu-mismatch", f"this is for the {gpu.name}, and the host has none")
        yield f"{_has_device(gpu.alike or (gpu.pci_id,))} || {refusal}"
    # GPUs behind a switch do not work without its manager, which comes only if the switch is stated.
    stated = {f"{device.vendor}:{device.device}" for device in context.facts.pci}
    for key in dict.fromkeys(gpu.vendor for gpu in context.stack.gpus):
        vendor = resolved.catalog.vendors[key]
        switches = [f"{vendor.pci}:{device}" for device in vendor.switches]
        if switches and _drivers(resolved).keys() - resolved.lock.keys() and stated.isdisjoint(switches):
            message = f"the host has a GPU switch: export with --gpu {switches[0]} too"
            yield f"! {_has_device(switches)} || {call('gp_refuse', 'gpu-mismatch', message)}"


def _has_device(ids: Iterable[str]) -> str:
    devices: dict[str, list[str]] = {}
    for vendor, _, device in sorted(each.partition(":") for each in ids):
        devices.setdefault(vendor, []).append(device)
    return call("gp_has_device", "|".join(f"{vendor}:({'|'.join(each)})" for vendor, each in devices.items()))


def _state_assertions(resolved: Resolved) -> Iterator[str]:
    for each in resolved.program.transaction.sets:
        if each.packages.pin and each.packages.release:
            yield call("gp_assert_release", each.name, each.packages.release)
    yield from (
        call("gp_assert_only", kit.exclusive, kit.home) for kit in toolkits(resolved) if kit.exclusive
    )
    for role, driver in _drivers(resolved).items():
        if driver.mode == "dkms":
            yield call("gp_assert_buildable", role, driver.module)


def _gpu_checks(resolved: Resolved) -> Iterator[str]:
    """Only where the driver is the export's own: another's may be loaded later, or never."""
    drivers, context = _drivers(resolved), resolved.context
    if not drivers:
        return
    if "gpu-mismatch" in context.settings.allow or not context.stack.gpus:
        vendors = [resolved.catalog.vendors[gpu.vendor].pci for gpu in context.stack.gpus]
        yield f"{call('gp_has_device', '^(' + '|'.join(vendors) + '):')} || return 0"
    for role, driver in drivers.items():
        loaded = (
            f"[ -d {shlex.quote(f'/sys/module/{driver.module}')} ] || " if driver.mode == "kernel" else ""
        )
        yield loaded + call("gp_stop_for_reboot", role)
    yield from (call("gp_check_gpu", script) for script in gpu_checks_of_roles(resolved))
    yield from (call("gp_check_module", driver.module) for driver in drivers.values())


def gpu_checks_of_roles(resolved: Resolved) -> list[str]:
    files = [role.path / "gpu-check.sh" for role in resolved.context.roles()]
    return [_without_header(read_text(file)) for file in files if file.is_file()]


def _without_header(script: str) -> str:
    lines = script.splitlines()
    while lines and lines[0].startswith("#"):
        del lines[0]
    return "\n".join(lines)
