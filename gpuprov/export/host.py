"""What an export asserts of a host before it changes anything, and what it checks at the end."""

from collections.abc import Iterable, Iterator

from gpuprov.core.textfile import read_text
from gpuprov.export.request import Resolved
from gpuprov.packages.globs import any_of
from gpuprov.vendors.kernels import BUILT_WITH, compiler_packages, newer_compilers
from gpuprov.vendors.stack import Driver, Toolkit


class ExpectedHost:
    """The templates know it as `host`. Patterns are extended regular expressions."""

    built_with = BUILT_WITH

    def __init__(self, resolved: Resolved) -> None:
        self._resolved = resolved
        context = resolved.context
        facts, parts = context.facts, context.stack.defaults
        self.os_title = f"{facts.os.pretty_name} on {facts.arch}"
        self.os_pattern = any_of(f"{release} {facts.arch}" for release in context.stack.os_releases)
        self.toolkits = [part for part in parts.values() if isinstance(part, Toolkit)]
        self.homes = [kit.home for kit in (*self.toolkits, *context.stack.further_toolkits)]
        self.drivers = {
            role: part for role, part in parts.items() if isinstance(part, Driver) and part.mode != "keep"
        }
        self.builds_modules = any(driver.mode == "dkms" for driver in self.drivers.values())
        has_groups = any(each.kind == "group" for each in resolved.program.calls)
        self.users = context.settings.users if has_groups else ()
        # An image may be built on a machine without the cards.
        self.may_lack_gpus = bool(self.drivers) and (
            "gpu-mismatch" in context.settings.allow or not context.stack.gpus
        )

    @property
    def gpus(self) -> list[tuple[str, str]]:
        """Each stated card, and a pattern for the `vendor:device` of those that take the same stack."""
        kinds = {gpu.alike or (gpu.pci_id,): gpu.name for gpu in self._resolved.context.stack.gpus}
        return [(name, _devices(ids)) for ids, name in kinds.items()]

    @property
    def vendors_pattern(self) -> str:
        resolved = self._resolved
        vendors = dict.fromkeys(
            resolved.catalog.vendors[gpu.vendor].pci for gpu in resolved.context.stack.gpus
        )
        return f"^({'|'.join(vendors)}):"

    @property
    def unstated_switches(self) -> Iterator[tuple[str, str]]:
        """GPUs behind a switch do not work without its manager, which comes only if the switch is stated."""
        resolved = self._resolved
        stated = {f"{device.vendor}:{device.device}" for device in resolved.context.facts.pci}
        for key in dict.fromkeys(gpu.vendor for gpu in resolved.context.stack.gpus):
            vendor = resolved.catalog.vendors[key]
            switches = [f"{vendor.pci}:{device}" for device in vendor.switches]
            if switches and self.drivers.keys() - resolved.lock.keys() and stated.isdisjoint(switches):
                yield switches[0], _devices(switches)

    @property
    def kernel_compilers(self) -> dict[str, tuple[str, ...]]:
        """Each gcc that a module may need in the place of the default, and its packages."""
        context = self._resolved.context
        system = self._resolved.catalog.systems[context.stack.os]
        newer = newer_compilers(context.facts, system) if self.builds_modules else []
        return {gcc: compiler_packages(gcc) for gcc in newer}

    @property
    def gpu_checks(self) -> list[str]:
        """The roles' gpu-check.sh, where the driver is the export's own."""
        files = [role.path / "gpu-check.sh" for role in self._resolved.context.roles() if self.drivers]
        return [_without_header(read_text(file)) for file in files if file.is_file()]

    @property
    def loaded_versions(self) -> dict[str, str]:
        """By module, a glob for its version with a dash after it; empty for the kernel's own module."""
        return {driver.module: _module_version(driver) for driver in self.drivers.values()}


def _module_version(driver: Driver) -> str:
    if driver.mode != "dkms":
        return ""
    # With no version asked for, any version will do: the kernel's own module has none.
    globs = [spec.partition("=")[2] for spec in driver.packages if "=" in spec]
    return globs[0] if globs else "[0-9]*"


def _devices(ids: Iterable[str]) -> str:
    """Such as 10de:(20b[01]|20f1). A target has dozens of devices, most of which differ in one digit."""
    vendors: dict[str, dict[str, str]] = {}
    for vendor, _, device in sorted(each.partition(":") for each in ids):
        endings = vendors.setdefault(vendor, {})
        endings[device[:-1]] = endings.get(device[:-1], "") + device[-1:]
    return "|".join(
        f"{vendor}:({'|'.join(stem + (f'[{end}]' if end[1:] else end) for stem, end in endings.items())})"
        for vendor, endings in vendors.items()
    )


def _without_header(script: str) -> str:
    lines = script.splitlines()
    while lines and lines[0].startswith("#"):
        del lines[0]
    return "\n".join(lines)
