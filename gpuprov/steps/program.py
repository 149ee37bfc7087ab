"""Everything that one host is to do, and the scripts that test it, rehearse it and carry it out."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpuprov.core.runtime import call, library, mentioned
from gpuprov.facts.model import Facts
from gpuprov.steps.kinds.file import File
from gpuprov.steps.kinds.repository import bare_url, drop_repository, keep_repository, logins
from gpuprov.steps.kinds.venv import relayed_call
from gpuprov.steps.step import Call, Step
from gpuprov.steps.transaction import Lock, PackageSet, Transaction, merge

RIVALS = 0
"""The index of the call that disables rival sources."""

_VERBS = {"gp_plan": ("test", "show"), "gp_apply": ("test", "fix"), "gp_apply_unlogged": ("test", "fix")}


@dataclass(frozen=True)
class Conditions:
    """What the runtime needs to know of the run."""

    proxy: str = ""
    no_proxy: tuple[str, ...] = ()
    timeout: int = 30
    """Seconds of silence after which a download has stalled."""
    patience: int = 900
    """Seconds to wait for another process's lock."""
    stall: int = 3600
    """Seconds without a line in its log after which a change is no longer waited for."""
    spare_repositories: bool = False
    """Whether the OS's disabled extra repositories may supply packages."""
    boot_kernel: str = ""
    """The boot loader's choice, which needs its modules whether or not it is the newest."""
    download: str = "host"
    """Who fetches: the `host`, the `controller`, or nobody, as there is a `bundle`."""
    only_bundled: bool = False
    """Whether the solver sees no package that the bundle lacks."""

    @property
    def is_relayed(self) -> bool:
        return self.download != "host"

    def assignments(self) -> str:
        spare = "yes" if self.spare_repositories else ""
        limits = f"GP_TIMEOUT={self.timeout:d} GP_LOCK_TIMEOUT={self.patience:d} GP_STALL={self.stall:d}"
        limits += f" GP_BOOT_KERNEL={shlex.quote(self.boot_kernel)}"
        limits += f" GP_RELAYED={self.download if self.is_relayed else ''}"
        return f"{limits} GP_SPARE={spare}\n{call('gp_environment', self.proxy, ','.join(self.no_proxy))}\n"


@dataclass(frozen=True)
class Program:
    transaction: Transaction
    calls: tuple[Call, ...]
    conditions: Conditions
    arch: str

    def superseding(self) -> "Program":
        """The program for a run that changes packages: it also disables other releases' sources."""
        transaction = self.transaction
        arguments = transaction.rival_urls(staying_only=True), transaction.rival_parts(staying_only=True)
        return replace(self, calls=(replace(self.calls[RIVALS], arguments=arguments), *self.calls[1:]))

    def functions(self, verbs: Sequence[str] = _VERBS["gp_apply"]) -> frozenset[str]:
        """The runtime's functions for the calls' kinds. gp_plan and gp_apply put their names together."""
        return frozenset(f"gp_{verb}_{each.kind}" for each in self.calls for verb in verbs)

    def test(self, index: int) -> str:
        return call("gp_plan", index, self.calls[index].kind, *self.calls[index].arguments)

    def all_tests(self) -> str:
        paths = [each.arguments[0] for each in self.calls if each.kind == "file"]
        paths += [f"{each.arguments[0]}/" for each in self.calls if each.kind == "directory"]
        attributes = f"{call('gp_read_attributes', *paths)}\n" if paths else ""
        return attributes + "\n".join(map(self.test, range(len(self.calls))))

    def logins(self) -> str:
        transaction = self.transaction
        urls = [url for _, each in transaction.repositories for url in (each.url, each.key_url)]
        text = "".join(dict.fromkeys(logins(url, transaction.manager) for url in urls))
        return f"GP_LOGINS={shlex.quote(text)}\n"

    def secret_urls(self) -> list[str]:
        """Those of repositories with no_log, which a package manager prints whenever it fails."""
        repositories = [each for step, each in self.transaction.repositories if step.secret]
        return [url for each in repositories for url in (each.url, each.key_url)]

    def open_sources(self) -> str:
        """The call that copies the host's own sources into the open scratch directory, without the rivals."""
        transaction = self.transaction
        rivals = transaction.rival_urls(staying_only=False), transaction.rival_parts(staying_only=False)
        return call("gp_open_sources", *rivals)

    def index(self) -> str:
        """The calls that then fetch the keys and indexes, and report the offers."""
        return f"{call('gp_put', 'declared', self.transaction.repository_rows())}\ngp_with_keepalive gp_index"

    def change(self, changing: Sequence[PackageSet]) -> str:
        """The body of a change's script."""
        sets = self.transaction.sets
        handlers = " ".join(dict.fromkeys(key for each in changing for key in each.step.notify))
        trees = (path for each in sets for path in each.packages.directories)
        preserved = [path for each in changing for path in each.packages.preserve]
        lines = [
            *(call("gp_use_compiler", each.packages.compiler) for each in sets if each.packages.compiler),
            *(self._apply(index) for index, each in enumerate(self.calls) if each.is_early),
            *([call("gp_preserve", *preserved)] if preserved else []),
            call("gp_change_packages", handlers, *trees),
            *(self._apply(index) for index, each in enumerate(self.calls) if not each.is_early),
        ]
        return "gp_steps() {\n" + "".join(f"{line}\n" for line in lines) + "}\ngp_run_change gp_steps\n"

    def _apply(self, index: int) -> str:
        each = self.calls[index]
        about = index, each.step.title, " ".join(each.step.notify), each.failure_code
        return call(
            "gp_apply_unlogged" if each.step.secret else "gp_apply", *about, each.kind, *each.arguments
        )

    def standalone(self, body: str) -> str:
        """`body`, after all that it needs."""
        script = self.conditions.assignments() + body
        roots = frozenset(name for name in mentioned(script) if not name.startswith("gp_value"))
        verbs = [verb for caller in roots & _VERBS.keys() for verb in _VERBS[caller]]
        return library(self.transaction.manager, roots | self.functions(verbs)) + script


def compile_steps(
    steps: Sequence[Step], facts: Facts, conditions: Conditions, *, lock: Lock, update: bool = False
) -> Program:
    transaction = merge(steps, facts, lock=lock, update=update)
    transaction = replace(transaction, relayed=_relayed(transaction, facts, conditions.download))
    manager = transaction.manager
    first = next((step.role for step in steps), "")
    owner = next((step.role for step, _ in transaction.repositories), first)
    rivals = Step(owner, "Disable the host's rival sources", "", File(path="/", state="absent"))
    # On apt, one URL under two keys stops every command, so that is mended even when no package changes.
    kept = [(step, each) for step, each in transaction.repositories if transaction.keeps(each)]
    duplicates = " ".join(bare_url(each.url) for _, each in kept) if manager == "apt" else ""
    calls = [Call(rivals, "sources", (duplicates, ""))]
    for name, role in _unused_repositories(transaction, facts).items():
        calls += drop_repository(role, name, manager)
    for step, repository in kept:
        calls += keep_repository(step, repository, manager, facts.arch)
    for handlers in (False, True):
        calls += [each for step in steps if bool(step.key) == handlers for each in step.calls()]
    if conditions.is_relayed:
        calls = [relayed_call(each) for each in calls]
    return Program(transaction, tuple(calls), conditions, facts.arch)


def _relayed(transaction: Transaction, facts: Facts, download: str) -> frozenset[str]:
    """An unreachable source breaks the host's own updates. Another `download` alone changes no source."""
    staying = frozenset(each.name for _, each in transaction.repositories if each.stays)
    if download == "bundle":
        return staying
    if download == "controller":
        return staying.difference(*(record.repositories for record in facts.sets.values()))
    return staying & {
        name
        for owner, record in facts.sets.items()
        if any(each.rules.continues(owner, record) for each in transaction.sets) and not transaction.update
        for name in record.relayed
    }


def _unused_repositories(transaction: Transaction, facts: Facts) -> dict[str, str]:
    """Those that the records name for the sets at hand, and that no set will use."""
    roles = {each.name: each.step.role for each in transaction.sets}
    used = {each.name for _, each in transaction.repositories if transaction.keeps(each)}
    used |= {
        name for owner, record in facts.sets.items() if owner not in roles for name in record.repositories
    }
    return {
        name: roles[owner]
        for owner, record in facts.sets.items()
        for name in record.repositories
        if name not in used
    }
