"""The common ones of Ansible's facts, as `ansible_NAME` and in `ansible_facts`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from gpuprov.core.frames import Frames
from gpuprov.facts.model import Facts

MACHINE_SCRIPT = """\
gp_say machine nodename "$(uname -n)"
gp_say machine processor_vcpus "$(grep -c ^processor /proc/cpuinfo)"
gp_say machine memtotal_mb "$(awk '$1 == "MemTotal:" { print int($2 / 1024) }' /proc/meminfo)"
"""
"""For what the probe does not read. It runs only if a role uses one of these."""

_OF_MACHINE = ("hostname", "nodename", "processor_vcpus", "memtotal_mb")
_DISTRIBUTIONS = {"rhel": "RedHat", "centos": "CentOS", "almalinux": "AlmaLinux", "ol": "OracleLinux"}
_OF_PROBE: Mapping[str, Callable[[Facts], str]] = {
    "architecture": lambda facts: facts.arch,
    "distribution": lambda facts: _DISTRIBUTIONS.get(facts.os.id, facts.os.id.capitalize()),
    "distribution_major_version": lambda facts: facts.os.version.partition(".")[0],
    "distribution_release": lambda facts: facts.os.codename,
    "distribution_version": lambda facts: facts.os.version,
    "kernel": lambda facts: facts.kernel,
    "machine": lambda facts: facts.arch,
    "os_family": lambda facts: "Debian" if facts.manager == "apt" else "RedHat",
    "pkg_mgr": lambda facts: facts.manager,
    "service_mgr": lambda facts: "" if facts.container else "systemd",
    "system": lambda facts: "Linux",
}
FACT_VARIABLES = frozenset(f"ansible_{name}" for name in ("facts", *_OF_PROBE, *_OF_MACHINE))


def machine_facts(frames: Frames) -> dict[str, Any]:
    found = frames.pairs("machine")
    numbers = {name: int(text) for name, text in found.items() if text.isdigit() and name != "nodename"}
    return {**found, **numbers, "hostname": found["nodename"].partition(".")[0]}


class AnsibleFacts(Mapping[str, Any]):
    """A fact that is unknown, as much is in an export, is undefined. Each name begins with `prefix`."""

    def __init__(self, facts: Facts, machine: Callable[[], Mapping[str, Any]], prefix: str = "") -> None:
        self._facts = facts
        self._machine = machine
        self._names = {prefix + name: name for name in (*_OF_PROBE, *_OF_MACHINE)}

    def __getitem__(self, key: str) -> Any:
        name = self._names[key]
        return (name in _OF_PROBE and _OF_PROBE[name](self._facts)) or self._machine()[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
