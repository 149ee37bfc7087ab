"""One request, from its image to its row."""

import json
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click

from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import InputError
from gpuprov.core.outfile import write_text
from gpuprov.facts.os_release import parse_os_release
from tools.check_live.command import flags_of, run_gpuprov
from tools.check_live.containers import Container, Engine
from tools.check_live.requests import Request
from tools.check_live.verdicts import NotPassedError, Row, judge


@dataclass(frozen=True)
class Check:
    engine: Engine
    images: Mapping[str, str]
    catalog: Catalog
    flags: Mapping[str, Any]
    """The settings that every request gets: mirrors, keys and the like."""
    apply: bool
    time_limit: int
    reports: Path | None

    def run(self, request: Request) -> Row:
        started, system = time.monotonic(), ""
        try:
            image = self.engine.image(self.images[request.os], self.time_limit)
            with self.engine.container(image) as container:
                system = self._system_of(container, request)
                container.lend_certificates()
                verdict, detail = self._ask(request, container)
        except NotPassedError as error:
            verdict, detail = error.verdict, error.detail
        return Row(request.name, verdict, detail, system, time.monotonic() - started)

    def _system_of(self, container: Container, request: Request) -> str:
        found, wanted = parse_os_release(container.os_release()), self.catalog.systems[request.os]
        if not any(fnmatchcase(f"{found.id}-{found.version}", glob) for glob in wanted.releases):
            message = f"{self.images[request.os]} is {found.pretty_name}, not {wanted.title}"
            raise NotPassedError("no-image", message)
        return f"{found.id} {found.version}"

    def _ask(self, request: Request, container: Container) -> tuple[str, str]:
        deadline = time.monotonic() + self.time_limit
        if request.before:
            try:
                self._gpuprov(request, request.before, container, deadline, f"{request.name}.before")
            except NotPassedError as error:
                first = " ".join(flags_of(request.before))
                raise NotPassedError(error.verdict, f"at {first}: {error.detail}") from None
        summary = self._gpuprov(request, request.settings, container, deadline, request.name)
        if request.before and not self.apply:
            return "partial", "each release plans on the bare image; the change itself needs --apply"
        return "passed", summary

    def _gpuprov(
        self, request: Request, asked: Mapping[str, Any], container: Container, deadline: float, stem: str
    ) -> str:
        command, settings = "apply" if self.apply else "plan", {**asked, **self.flags}
        if not self.apply:
            # A plan installs nothing, so a small disk must not stop it.
            settings["allow"] = (*settings.get("allow", ()), "disk-space")
        seconds = deadline - time.monotonic()
        try:
            code, document = run_gpuprov(command, request.name, container, settings, seconds, self.reports)
        except subprocess.TimeoutExpired:
            message = f"`gpuprov {command}` was stopped at the time limit of {self.time_limit} s"
            raise NotPassedError("timeout", message) from None
        if not document or "hosts" not in document:
            cause = document["error"] if document else "it printed no JSON"
            raise NotPassedError("failed", f"gpuprov exited {code}: {cause}")
        self._keep(f"{stem}.{command}.json", document)
        summary = judge(document["hosts"][request.name], applied=self.apply, may_lack=request.may_lack)
        if code:
            raise NotPassedError("failed", f"gpuprov exited {code}")
        return summary

    def _keep(self, name: str, document: object) -> None:
        try:
            if self.reports:
                write_text(self.reports / name, json.dumps(document, indent=1) + "\n")
        except InputError as error:  # A full disk must not cost the table.
            click.echo(f"Warning: {error}", err=True)
