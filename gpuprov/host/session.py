"""One session with one host: its root shell, what is asked of it, and the result so far."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import HostError, UnreachableError
from gpuprov.core.findings import Finding
from gpuprov.core.frames import Frames, parse_frame
from gpuprov.core.runtime import call, in_one_write, library, mentioned
from gpuprov.core.settings import Settings
from gpuprov.core.signing import load_pair
from gpuprov.downloads.access import Access, Login
from gpuprov.downloads.store import Store
from gpuprov.facts.model import Facts
from gpuprov.facts.parse import parse_facts
from gpuprov.facts.probe import probe_script
from gpuprov.host.failures import failure_in
from gpuprov.host.logs import HostLog
from gpuprov.host.options import Options
from gpuprov.host.outage import Outage
from gpuprov.host.result import HostResult
from gpuprov.host.supply import Supply
from gpuprov.inventory.model import Host
from gpuprov.steps.context import Context
from gpuprov.steps.facts import MACHINE_SCRIPT, machine_facts
from gpuprov.steps.program import Conditions
from gpuprov.steps.tags import Tags
from gpuprov.transport.connect import Connector
from gpuprov.transport.shell import Shell
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.reboot import reboot_reasons
from gpuprov.vendors.stack import Stack

# File contents, keepalives and long listings stay out of the log.
_UNLOGGED: tuple[str, ...] = (
    "old",
    "new",
    "differs",
    "lacks",
    "line",
    "alive",
    "relation",
    "state",
    "offer",
    "depends",
    "has",
    "intact",
)
# These may have a password.
_UNLOGGED += ("login", "source", "target", "wanted", "pip-index")


@dataclass
class Session:
    host: Host
    settings: Settings
    catalog: Catalog
    options: Options
    connector: Connector
    log: HostLog
    announce: Callable[[str], None]
    stopping: threading.Event
    result: HostResult
    supply: Supply
    outage: Outage = field(default_factory=Outage)
    kernel: str = ""
    """The release that the request wants running, once that is known."""
    changing: bool = False
    """Whether a change is running on the host, which it will finish whatever happens here."""
    _shell: Shell | None = None
    work_directory: str = field(default_factory=lambda: f"/tmp/gpuprov.{secrets.token_hex(8)}")
    _phase: str = ""
    _reboot_reasons: tuple[str, ...] | None = None

    @property
    def shell(self) -> Shell:
        if self._shell is None:
            self._shell = self.connector.open(self.host)
            work = self.work_directory
            self._shell.define(f"GP_WORK={work}\ntrap '[ ! -d {work} ] || rm -rf {work}' EXIT")
        return self._shell

    @property
    def facts(self) -> Facts:
        return self.result.facts or self.probe()

    @property
    def reboot_reasons(self) -> tuple[str, ...]:
        if self._reboot_reasons is None:
            self._reboot_reasons = reboot_reasons(HostState(self.facts, self.catalog))
        facts = self.facts
        is_waiting = self.kernel != facts.kernel and any(self.kernel == one.release for one in facts.kernels)
        new_kernel = [f"the kernel {facts.kernel} runs, and not {self.kernel}"] if is_waiting else []
        return (*self._reboot_reasons, *new_kernel)

    @property
    def conditions(self) -> Conditions:
        options, settings = self.options, self.settings
        return Conditions(
            settings.proxy,
            settings.no_proxy,
            options.timeout,
            options.lock_timeout,
            boot_kernel=self.facts.boot_kernel,
            download="bundle" if self.supply.bundle else settings.download,
        )

    def store(self, logins: tuple[Login, ...]) -> Store:
        """Where the controller gets this host's files."""
        return self.supply.store(Access(self.settings.proxy, self.settings.no_proxy, logins), self.warn)

    def warn(self, finding: Finding) -> None:
        if finding not in self.result.findings:
            self.result.findings.append(finding)

    def disconnect(self) -> None:
        shell, self._shell = self._shell, None
        if shell:
            shell.close()

    def phase(self, text: str) -> None:
        if text != self._phase:
            self._phase = text
            self.log.write(text)
            self.announce(self.log.scrub(text))

    def pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise UnreachableError("interrupted", "the run was interrupted")

    def probe(self) -> Facts:
        self._reboot_reasons = None
        settings = self.settings
        pair = load_pair(settings.signing_key, settings.signing_certificate) if settings.signing_key else None
        script = probe_script(self.catalog.watch, settings.venv, pair.certificate if pair else "")
        self.result.facts = parse_facts(self.shell.run(in_one_write(call("eval", script))).output)
        return self.result.facts

    def context(self, settings: Settings, stack: Stack) -> Context:
        login = self.shell.login_user
        users = settings.users or (() if login == "root" else (login,))
        known = self.facts, users, self.reboot_reasons, self.host.variables
        tags = Tags.of(self.options.tags, self.options.skip_tags)
        return Context(settings, stack, *known, tags, cache(self._machine_facts), self._note)

    def _machine_facts(self) -> dict[str, Any]:
        return machine_facts(self.ask(self.with_runtime(MACHINE_SCRIPT)))

    def _note(self, text: str) -> None:
        if text not in self.result.notes:
            self.result.notes.append(text)

    def ask(
        self, script: str, *, on_pulse: Callable[[str], None] | None = None, silence: int = 300
    ) -> Frames:
        """Runs a whole script, and raises the failure that it reports."""
        frames, status = self.attempt(script, on_pulse=on_pulse, silence=silence)
        if status:
            raise failure_in(frames)
        return frames

    def attempt(
        self, script: str, *, on_pulse: Callable[[str], None] | None = None, silence: int = 300
    ) -> tuple[Frames, int]:
        def on_line(line: str) -> None:
            kind, text = parse_frame(line)
            if kind == "waiting":
                self.phase(f"waiting: {text}")
            elif kind == "doing":
                self.phase(text[:1].lower() + text[1:])
            elif kind == "progress":
                words = " ".join(text.removesuffix("...").split())
                self.announce(self.log.scrub(f"{self._phase}: {words[:1].lower()}{words[1:]}"))
            elif kind == "change":
                self.changing = True
                self.log.note_change()
            elif kind == "alive" and on_pulse:
                on_pulse(text)

        completed = self.shell.run(script, silence=silence, on_line=on_line)
        frames = Frames(completed.output)
        self.log.write("\n  ".join(f"{kind} {text}" for kind, text in frames if kind not in _UNLOGGED))
        return frames, completed.status

    def with_runtime(self, body: str) -> str:
        """`body` as a whole script, for calls that need no Program."""
        if self.facts.manager not in ("apt", "dnf"):
            raise HostError("probe-failed", "the host has neither apt nor dnf")
        script = self.conditions.assignments() + body
        return library(self.facts.manager, mentioned(script)) + script

    def ask_runtime(self, function: str, *arguments: str) -> Frames:
        return self.ask(self.with_runtime(call(function, *arguments)))
