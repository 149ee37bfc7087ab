"""What a role's check can take as an argument. Each is made from the testinfra host and the Context."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Protocol

import pytest
from testinfra.host import Host

from gpuprov.catalog.span import without_epoch
from gpuprov.core.runtime import call, library
from gpuprov.facts.model import Facts
from gpuprov.steps.context import Context
from gpuprov.verify.backend import in_login
from gpuprov.verify.check import HIDDEN
from gpuprov.verify.logins import LoginCommand


@dataclass(frozen=True)
class Output:
    rc: int
    stdout: str
    stderr: str

    @property
    def said(self) -> str:
        """The last lines, for a message."""
        lines = (self.stdout + self.stderr).strip().splitlines()[-3:]
        return "no answer in time" if self.rc == 124 else " ".join(map(str.strip, lines)) or f"exit {self.rc}"


class Login(Protocol):
    def __call__(self, command: str, account: str = "", seconds: int = 120) -> Output: ...


@dataclass(frozen=True)
class PackageState:
    """Installed versions, holds and pins, from the probe that follows any change."""

    versions: Mapping[str, str]
    held: frozenset[str]
    pins: Mapping[str, str]
    members: Mapping[str, Mapping[str, str]]
    """By set, what gpuprov recorded."""

    def assert_installed(self, wanted: Iterable[str]) -> None:
        for spec in wanted:
            name, _, globs = spec.partition("=")
            version = self.versions.get(name)
            if version is None:
                pytest.fail(f"{name} is not installed")
            if not any(fnmatchcase(without_epoch(version), glob) for glob in (globs or "*").split("|")):
                pytest.fail(f"{name} is at {version}, not {globs}")

    def assert_pinned(self, name: str) -> None:
        if not self.members.get(name):
            pytest.fail("its packages are not pinned")
        for package, version in self.members[name].items():
            if self.versions.get(package) != version:
                pytest.fail(f"{package} was pinned at {version} and is {self.versions.get(package, 'gone')}")
            if package not in self.held or self.pins.get(package) != version:
                pytest.fail(f"{package} is no longer pinned")


def skip_unless_wanted(wanted: Iterable[str], *prefixes: str) -> None:
    """A profile or a lock may describe a part of a stack, such as its runtime alone."""
    if not any(spec.startswith(prefixes) for spec in wanted):
        pytest.skip(f"the profile or the lock leaves out {prefixes[0]}")


def skip_unless_managed(facts: Facts, role: str, absent: str) -> None:
    """Skips a check of pins on a stack that someone else installed."""
    if role not in facts.sets:
        pytest.skip(f"{absent}, as gpuprov did not install this")


def skip_unless_set_up(facts: Facts, role: str, absent: str) -> None:
    """Skips a check of what a role sets up, on a stack that gpuprov did not install or only adopted."""
    skip_unless_managed(facts, role, absent)
    if facts.sets[role].is_only_pinned:
        pytest.skip(f"{absent}, as gpuprov has only pinned this")


def user(host: Host, context: Context) -> str:
    return context.ordinary_user


def login(host: Host, context: Context) -> Login:
    def run(command: str, account: str = "", seconds: int = 120) -> Output:
        status, *streams = in_login(host, LoginCommand(command, account or user(host, context), seconds))
        return Output(status, *(stream.decode(errors="replace") for stream in streams))

    return run


def _said_in_login(host: Host, context: Context, command: str) -> str:
    output = login(host, context)(command)
    if output.rc:
        pytest.fail(f"no login shell for {user(host, context)}: {output.said}")
    return output.stdout.removesuffix("\n")


def login_environment(host: Host, context: Context) -> dict[str, str]:
    lines = _said_in_login(host, context, "exec env").splitlines()
    return {name: value for name, _, value in (line.partition("=") for line in lines)}


def packages(host: Host, context: Context) -> PackageState:
    facts = context.facts
    return PackageState(
        versions={name: package.version for name, package in facts.packages.items() if package.configured},
        held=facts.holds,
        pins=facts.pins,
        members={name: record.packages for name, record in facts.sets.items()},
    )


def which(host: Host, context: Context) -> Callable[[str], str]:
    """The real file that a login shell runs for a program; empty when none."""
    return lambda program: _said_in_login(host, context, runtime_call("gp_find_program", program))


def loader(host: Host, context: Context) -> Callable[[str], str]:
    """The real file that a login's loader takes for a soname, or for a glob of them; empty when none."""
    return lambda soname: _said_in_login(host, context, runtime_call("gp_find_library", soname))


def runtime_call(function: str, *arguments: str) -> str:
    """A command that calls the runtime in a new shell, which has only what the profile exports."""
    return call("exec /bin/sh -c", library("", frozenset({function})) + call(function, *arguments))


def skip_if_hidden(host: Host, context: Context) -> Callable[[str], None]:
    def check(device: str) -> None:
        """Only a cgroup denies root a device: Slurm does it to sessions outside a job."""
        if "not permitted" in host.run("true <%s", device).stderr:
            pytest.skip(f"{HIDDEN} {device} from this session; run `srun gpuprov verify --local`")

    return check


def reboot_done(host: Host, context: Context) -> None:
    if context.reboot_reasons:
        pytest.skip(f"a reboot is owed: {context.reboot_reasons[0]}")


def gpus_ready(host: Host, context: Context) -> None:
    reboot_done(host, context)
    if not context.stack.gpus:
        pytest.skip("the host has no GPU")


FIXTURES: Mapping[str, Callable[[Host, Context], Any]] = {
    "stack": lambda _, context: context.stack,
    "settings": lambda _, context: context.settings,
    "facts": lambda _, context: context.facts,
    "variables": lambda _, context: context.variables,
    "gpu_users": lambda _, context: context.users,
    **{make.__name__: make for make in (user, login, login_environment, packages, which, loader)},
    **{make.__name__: make for make in (skip_if_hidden, reboot_done, gpus_ready)},
}
