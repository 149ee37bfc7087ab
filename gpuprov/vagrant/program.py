"""Runs the `vagrant` program and reads its machine-readable output."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpuprov.core.errors import GpuprovError, InputError
from gpuprov.core.redact import printable

PROVIDERS = ("libvirt", "virtualbox")

_HOW_TO_INSTALL = {
    "libvirt": "libvirt with the vagrant-libvirt plugin "
    "(`apt install libvirt-daemon-system vagrant-libvirt`, or `vagrant plugin install vagrant-libvirt`)",
    "virtualbox": "VirtualBox, with VBoxManage on the PATH",
}
_RECORD = re.compile(r"[0-9]+,([^,]*),([a-z_-]+),(.*)")
_SECONDS_TO_TIDY = 600


class VagrantError(GpuprovError):
    """A `vagrant` command failed."""


@dataclass(frozen=True)
class Record:
    machine: str
    kind: str
    text: str
    """The last field, which is the message where there are several."""


def parse_record(line: str) -> Record:
    """Output that is no record, such as Ruby's own errors, has an empty kind."""
    if not (match := _RECORD.fullmatch(line.rstrip("\r\n"))):
        return Record("", "", line.strip())
    text = match[3].rpartition(",")[2]
    for escape, character in (("%!(VAGRANT_COMMA)", ","), ("\\n", "\n"), ("\\r", "")):
        text = text.replace(escape, character)
    return Record(match[1], match[2], text)


def vagrant(
    directory: Path,
    *arguments: str,
    on_record: Callable[[Record], None] = lambda record: None,
    interruptible: bool = True,
) -> list[Record]:
    """Runs a command in a project. It has always ended by the time that this returns or raises."""
    records = []
    with _start(directory, arguments) as process:
        assert process.stdout
        while True:
            try:
                for line in process.stdout:
                    records.append(parse_record(line))
                    on_record(records[-1])
                process.wait()
                break
            except BaseException as error:
                if interruptible or not isinstance(error, KeyboardInterrupt):
                    _stop(process)
                    raise
    if process.returncode:
        raise VagrantError(f"`vagrant {arguments[0]}` failed: {_cause(records, process.returncode)}")
    return records


def _start(directory: Path, arguments: Sequence[str]) -> "subprocess.Popen[str]":
    # These variables would point every command, `destroy` too, at another project's machines.
    redirections = ("VAGRANT_CWD", "VAGRANT_DOTFILE_PATH", "VAGRANT_VAGRANTFILE")
    environment = {name: value for name, value in os.environ.items() if name not in redirections}
    try:
        # In a session of its own, Vagrant gets an interrupt only when we pass it on.
        return subprocess.Popen(
            [_program(), *arguments, "--machine-readable"],
            cwd=directory,
            env=environment | {"VAGRANT_CWD": str(directory), "VAGRANT_CHECKPOINT_DISABLE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise VagrantError(f"cannot run vagrant: {error}") from error


def _stop(process: "subprocess.Popen[str]") -> None:
    """One interrupt lets Vagrant remove what it has half made, such as a box on its way to libvirt."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGINT)
        try:
            process.communicate(timeout=_SECONDS_TO_TIDY)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)


def _cause(records: Sequence[Record], status: int) -> str:
    errors = [record.text for record in records if record.kind == "error-exit"]
    other = [record.text for record in records if not record.kind and not record.text.startswith("from /")]
    return printable(" ".join(" ".join(errors or other[-12:]).split())) or f"it exited with {status}"


def _program() -> str:
    if path := shutil.which("vagrant"):
        return str(Path(path).absolute())
    raise InputError(
        f"Vagrant is not installed. Install it (`apt install vagrant`), and {_either(PROVIDERS)}."
    )


def choose_provider(wanted: Sequence[str]) -> str:
    """The first of `wanted` that is installed."""
    _program()
    for provider in wanted:
        if _has_libvirt_plugin() if provider == "libvirt" else shutil.which("VBoxManage"):
            return provider
    raise InputError(f"Vagrant has no provider to use. Install {_either(wanted)}.")


def _has_libvirt_plugin() -> bool:
    return Record("", "plugin-name", "vagrant-libvirt") in vagrant(Path("/"), "plugin", "list")


def _either(providers: Sequence[str]) -> str:
    return "; or ".join(_HOW_TO_INSTALL[provider] for provider in providers)
