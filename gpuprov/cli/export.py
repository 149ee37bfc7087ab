"""`gpuprov export`: the same roles for a fresh host, as user-data, a script or a Dockerfile."""

import base64
import functools
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click

from gpuprov.cli.console import cell, err, print_findings
from gpuprov.cli.help import SectionedCommand
from gpuprov.cli.json_output import print_json
from gpuprov.cli.options import (
    TAG_OPTIONS,
    Command,
    extra_vars_option,
    json_option,
    request_options,
    variable_files,
)
from gpuprov.core.codes import check_codes
from gpuprov.core.errors import InputError
from gpuprov.core.outfile import check_not_input, check_writable, write_bytes
from gpuprov.core.textfile import MAX_BYTES, read_text
from gpuprov.export.cloud_init import expanded, read_user_data
from gpuprov.export.gather import gather
from gpuprov.export.render import EC2_BYTES, Export, render
from gpuprov.steps.tags import Tags

_OUT_OF_STEP = 3
_FILE = click.Path(path_type=Path)
_OPTIONS = (
    click.option("--os", "system", default="", metavar="NAME", help="ubuntu20.04, ubi9, rhel9.4 and so on."),
    click.option("--gpu", "gpus", multiple=True, metavar="NAME", help="rx580, a100, 1002:67df; repeatable."),
    click.option("--kernel", default="", metavar="RELEASE", help="The host's kernel, where it is known."),
    click.option("--lock", "lock_file", type=_FILE, help="Reproduce the packages in this lock."),
    click.option(
        "-i", "--inventory", multiple=True, type=click.Path(), help="Take settings from a host here."
    ),
    click.option("-l", "--limit", default="", metavar="HOST", help="That host, or the lock's."),
    extra_vars_option,
    *TAG_OPTIONS.values(),
    request_options,
    click.option("-o", "--output", type=_FILE, help="The file to write [standard output]."),
    click.option("--check", type=_FILE, help="Write nothing; exit 3 if this file is not the export."),
    json_option,
)


@dataclass(frozen=True)
class _Invocation:
    system: str
    gpus: tuple[str, ...]
    kernel: str
    lock_file: Path | None
    inventory: tuple[str, ...]
    limit: str
    extra_vars: tuple[str, ...]
    tags: tuple[str, ...]
    skip_tags: tuple[str, ...]
    flags: dict[str, Any]
    output: Path | None
    check: Path | None
    as_json: bool

    def run(self, kind: str, container: bool = False, **options: Any) -> int:
        if self.output and self.check:
            raise InputError("writes nothing, so it cannot go with -o", "--check")
        if self.output:
            check_writable(self.output)
            check_not_input(
                self.output, [*self.inventory, self.lock_file, *variable_files(self.extra_vars)], "-o"
            )
        request = gather(
            self.flags,
            os=self.system,
            gpus=self.gpus,
            kernel=self.kernel,
            container=container,
            lock=self.lock_file,
            inventory=self.inventory,
            limit=self.limit,
            extra_vars=self.extra_vars,
            tags=Tags.of(self.tags, self.skip_tags),
        )
        check_codes(request.settings.allow, request.origins.get("allow", ""))
        if self.output:
            catalogs = [self.flags.get("catalog"), request.host.settings.get("catalog")]
            check_not_input(self.output, catalogs, "-o")
        return self._deliver(kind, render(kind, request, **options), options.get("gzip", False))

    def _deliver(self, kind: str, export: Export, binary: bool) -> int:
        document: dict[str, Any] = {
            "stack": dict(export.stack),
            "findings": list(map(asdict, export.findings)),
        }
        code = 0 if export.data else 1
        if not self.as_json:
            print_findings(export.findings, err())
        if export.data and self.check:
            document["in_step"] = _holds(self.check, export.data)
            code = 0 if document["in_step"] else _OUT_OF_STEP
            fault = "is out of step: export it again" if self.check.exists() else "does not exist: export it"
            verdict = f"{fault} with -o" if code else "is in step"
            err().print(cell(f"{self.check} {verdict}"), soft_wrap=True)
        elif export.data and self.output:
            write_bytes(self.output, export.data, executable=kind == "script")
            err().print(cell(f"Wrote {self.output} ({len(export.data):,} bytes)"), soft_wrap=True)
            if not binary and expanded(export.data) != export.data:
                err().print(
                    cell("Its script is compressed to fit. To read that, run `export script` likewise.")
                )
        elif export.data and self.as_json:
            document["base64" if binary else "text"] = (
                base64.b64encode(export.data) if binary else export.data
            ).decode()
        elif export.data:
            if binary and sys.stdout.isatty():
                raise InputError("is not for a terminal; pass -o FILE", "--gzip")
            sys.stdout.buffer.write(export.data)
        if self.as_json:
            print_json(document)
        return code


def _holds(path: Path, data: bytes) -> bool:
    """Compares bytes, not text: a script whose line ends were changed no longer runs."""
    try:
        with path.open("rb") as file:
            found = file.read(MAX_BYTES)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(path)) from error
    return expanded(found) == expanded(data)


def _export_options(function: Callable[..., int]) -> Command:
    @functools.wraps(function)
    def invoked(**arguments: Any) -> int:
        common = {name: arguments.pop(name) for name in _Invocation.__dataclass_fields__}
        return function(_Invocation(**common), **arguments)

    decorated: Command = invoked
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


@click.group("export")
def command() -> None:
    """Write user-data, a script or a Dockerfile that sets up a fresh host; offline.

    \b
      gpuprov export cloud-init --os ubuntu20.04 --gpu a100 --cuda 11.0 --cudnn 8.0.2
      gpuprov export dockerfile --lock gpu.lock -o Dockerfile
    """


@command.command("cloud-init", cls=SectionedCommand)
@_export_options
@click.option("--merge", type=_FILE, help="Your own #cloud-config, to add to.")
@click.option("--gzip", is_flag=True, help="Write it gzipped, which leaves more room.")
@click.option(
    "--max-bytes",
    type=click.IntRange(1, MAX_BYTES),
    default=EC2_BYTES,
    metavar="N",
    help="The cloud's limit [EC2's 16384]. Past it, the script is compressed.",
)
def cloud_init(export: _Invocation, merge: Path | None, gzip: bool, max_bytes: int) -> int:
    """User-data for a first boot. It reboots once for a driver, unless --no-reboot."""
    if export.output:
        check_not_input(export.output, [merge], "-o")
    own = read_user_data(read_text(merge), str(merge)) if merge else None
    return export.run("cloud-init", merge=own, gzip=gzip, max_bytes=max_bytes)


@command.command(cls=SectionedCommand)
@_export_options
@click.option("--container", is_flag=True, help="For a container: no driver.")
def script(export: _Invocation, container: bool) -> int:
    """One POSIX sh file, safe to run twice. It reboots only with --reboot."""
    return export.run("script", container)


@command.command(cls=SectionedCommand)
@_export_options
@click.option("--base", default="", metavar="IMAGE", help="The base image [the system's official one].")
def dockerfile(export: _Invocation, base: str) -> int:
    """A Dockerfile for the user space."""
    return export.run("dockerfile", base=base)
