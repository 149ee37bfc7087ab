"""What keeps a GPU's kernel module from loading: now, for `status`, and after the next boot, for `plan`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.wording import listed
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Driver

# The role amd_driver removes this file, so it is no obstacle.
_AMDGPU_BLACKLIST = "/etc/modprobe.d/blacklist-amdgpu.conf"
_ON_COMMAND_LINE = re.compile(r"(?:modprobe\.blacklist|module_blacklist|rd\.driver\.blacklist)=(.*)")
_QUOTED_LINES = 3


class Obstacle(NamedTuple):
    cause: str
    remedy: str


def settings_against(host: HostState, module: str) -> Iterator[Obstacle]:
    facts = host.facts
    for file, line, text in (rule.split(":", 2) for rule in facts.modprobe_rules):
        if text.split()[1] == module:
            yield Obstacle(f"line {line} of {file} says `{text.strip()}`", f"Remove that line from {file}.")
    # These stop amdgpu alone: NVIDIA's module computes without modesetting.
    modesetting = ("nomodeset", "amdgpu.modeset=0") if module == "amdgpu" else ()
    for word in facts.kernel_command_line:
        if word in modesetting or (
            (names := _ON_COMMAND_LINE.fullmatch(word)) and module in names[1].split(",")
        ):
            yield Obstacle(
                f"the kernel's command line has `{word}`", f"Take `{word}` out of the boot loader's settings."
            )


def orphans(host: HostState) -> Iterator[Obstacle]:
    for path in host.facts.dkms_orphans:
        yield Obstacle(
            f"{path} has lost its source, which makes DKMS fail for every module", f"Delete {path}."
        )


def other_driver(host: HostState, vendor: str, module: str) -> Iterator[Obstacle]:
    slots = {gpu.slot for gpu in host.gpus_of(vendor)}
    for driver in sorted({each.driver for each in host.facts.pci if each.slot in slots} - {"", module}):
        yield Obstacle(f"the driver {driver} has the card", f"Keep {driver} from taking it, and reboot.")


def kernel_log(host: HostState, module: str) -> Iterator[Obstacle]:
    """Quotes the kernel's log, for when no other cause is found."""
    other = "amdgpu|kfd" if module == "nvidia" else "nvidia|NVRM"
    if lines := [
        line.partition("] ")[2] or line for line in host.facts.kernel_log if not re.search(other, line)
    ]:
        quoted = " / ".join(list(dict.fromkeys(lines))[-_QUOTED_LINES:])
        yield Obstacle(f"the kernel's log says: {quoted}", f"Mend that, and run `modprobe {module}`.")


def obstacles_ahead(host: HostState, driver: Driver) -> list[Finding]:
    """What would keep a driver that gpuprov sets up from loading, reported before the reboot."""
    facts, module = host.facts, driver.module
    if driver.mode == "keep":
        return []
    findings = []
    settings = [each for each in settings_against(host, module) if _AMDGPU_BLACKLIST not in each.cause]
    if settings and module not in facts.modules:
        message = f"{module} will not load at boot: {listed([each.cause for each in settings])}."
        findings.append(
            warning("module-blocked", message, " ".join(dict.fromkeys(each.remedy for each in settings)))
        )
    if driver.mode == "dkms" and (driver.replace or not host.has_module(module, facts.kernel)):
        findings += [blocker("dkms-orphan", f"{each.cause}.", each.remedy) for each in orphans(host)]
    return findings
