"""The job's hosts, and the proof from their own state that a tool has done it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TypeVar

from benchmarks.supplies import PEERS, python_apt
from tests.lab import SYSTEMS, Host, Lab

OS, GPU, ROCM = "ubuntu20.04", "mi210", "6.1"
PACKAGES = ["rocm-dev", "rocm-libs", "file", "kmod", "g++"]
_BUILD = "60100-"
# Merely reading apt's database can rewrite these.
_CACHES = "/var/cache/apt/*.bin"
# What verification leaves open. The tools name their files differently.
_CONFIGURED = r"""
set -ex
apt-cache policy rocm-core | grep -q '\*\*\* .* 1001$'
grep -rqx /opt/rocm/lib64 /etc/ld.so.conf.d
grep -rq '"kfd".*GROUP="render"' /etc/udev/rules.d
id -nG "$SUDO_USER" | grep -w video | grep -qw render
"""
_SOURCE = f"grep -rq '^deb .*signed-by=.*/rocm/apt/{ROCM}' /etc/apt/sources.list.d\n"

State = dict[str, str]
_T = TypeVar("_T")


class BenchError(Exception):
    """A tool failed or did other work than the job, so its times would mean nothing."""


def each(work: Callable[[Host], _T], hosts: Sequence[Host]) -> list[_T]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(work, hosts))


def state_of(host: Host) -> State:
    return {path: what for path, what in host.snapshot().items() if not fnmatchcase(path, _CACHES)}


def differing(before: State, after: State) -> list[str]:
    return sorted({name for name, _ in before.items() ^ after.items()})


def boot(lab: Lab, count: int, prefix: str = "node") -> list[Host]:
    hosts: list[Host] = lab.hosts(count, OS, prefix, gpus=[GPU], python=True)
    files = python_apt(SYSTEMS[OS].suite)
    each(lambda host: host.run("tar -C / -xp", stdin=files), hosts)
    return hosts


def copy_changes(model: Host, before: State, hosts: Sequence[Host]) -> None:
    """Gives fresh hosts what `model` has gained since `before`: far quicker than installing on each."""
    changed = differing(before, state_of(model))
    model.run("tar -cf /tmp/changes.tar --no-recursion -T -", stdin="\n".join(changed))
    files = model.run("base64 /tmp/changes.tar && rm /tmp/changes.tar").stdout
    each(lambda host: host.run("base64 -d | tar -C / -xp", stdin=files), hosts)


class Judge:
    """Looks at hosts through the lab, and never through the tool that is being timed."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    @cached_property
    def expected(self) -> State:
        """The packages of a host on which plain apt-get has installed the job."""
        (host,) = boot(self._lab, 1, "reference")
        host.add_vendor_sources(rocm=ROCM)
        host.install("--no-install-recommends", *PACKAGES)
        packages: State = host.packages()
        host.close()
        return packages

    def confirm_installed(self, tool: str, hosts: Sequence[Host], *, with_source: bool = True) -> None:
        expected = self.expected
        held = sorted(name for name, version in expected.items() if _BUILD in version)
        script = f"SUDO_USER={Host.user}\n{(PEERS / 'files/verify.sh').read_text()}{_CONFIGURED}"
        script += _SOURCE if with_source else ""

        def confirm(host: Host) -> None:
            if wrong := differing(expected, host.packages()):
                raise BenchError(f"{tool} left other packages than apt-get on {host.name}: {wrong}")
            result = host.run(f"{script}apt-mark showhold", check=False)
            if result.code:
                raise BenchError(f"{tool} did not do the job on {host.name}:\n{result.stderr}")
            if sorted(result.stdout.split()) != held:
                raise BenchError(f"{tool} holds other packages than ROCm's on {host.name}")

        each(confirm, hosts)

    def confirm_unchanged(self, tool: str, hosts: Sequence[Host], before: Sequence[State]) -> None:
        for host, old, new in zip(hosts, before, each(state_of, hosts), strict=True):
            if changed := differing(old, new):
                raise BenchError(f"a converged run of {tool} changed {host.name}: {changed}")
