"""Uses a toolkit as an ordinary user would: compiles a source, or calls a library."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pytest
from testinfra.host import Host

from gpuprov.core.resources import TEMPLATES
from gpuprov.core.state import state_directory
from gpuprov.core.textfile import read_text
from gpuprov.verify.fixtures import Login, Output, PackageState, runtime_call

_ERROR = re.compile(
    r"\b(error|fatal)( #[0-9]+(-D)?)? *:|cannot find|undefined reference"
    r"|No such file|not found|Permission denied",
    re.I,
)
_HARMLESS = re.compile(r"\b(warning|note)\b|^ ", re.I)
_DIGEST = re.compile(r"[0-9a-f]{64}")


def compile_error(
    host: Host, login: Login, packages: PackageState, toolkit: str, source: Path, command: Sequence[str]
) -> str:
    """Builds a program in a login shell, and returns the compiler's first error or nothing.

    The controller keeps the digest of the last success, and a host that still has that digest builds nothing.
    """
    text, name = read_text(source), _digest(host.backend.get_pytest_id(), command[0], toolkit)
    inputs = _digest(sorted(packages.versions.items()), text, *command)
    output = login(runtime_call("gp_compile", _recall(name), inputs, toolkit, source.name, text, *command))
    digest, _, log = output.stdout.partition("\n")
    if output.rc or not _DIGEST.fullmatch(digest):
        return first_error(Output(output.rc, log, output.stderr))
    _remember(name, digest)
    return ""


def first_error(output: Output) -> str:
    """Warnings and quoted source come before the cause, and the compiler driver's summary after it."""
    lines = (output.stdout + output.stderr).splitlines()
    errors = (
        line for line in lines if (found := _ERROR.search(line)) and not _HARMLESS.search(line[: found.end()])
    )
    return " ".join(next(errors, output.said).split())[:400]


def call_library(login: Login, soname: str, function: str, *, account: str = "", setup: str = "") -> int:
    """What `function(0)` returns in a login shell, after the commands in `setup`."""
    source = read_text(TEMPLATES / "compute/call_library.c")
    output = login(f"{setup}\n{runtime_call('gp_call_library', soname, function, source)}", account)
    if reason := re.match(r"unable (.*)", output.stdout):
        pytest.skip(
            f"{function} takes Python or a C program to call: the host has no Python, and {reason[1]}"
        )
    returned = re.search(r"^returned (-?[0-9]+)$", output.stdout, re.M)
    if not returned:
        last = (output.stdout + output.stderr).strip().rpartition("\n")[2]
        pytest.fail(f"{function} did not return: {output.said if output.rc == 124 or not last else last}")
    return int(returned[1])


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _recall(name: str) -> str:
    with suppress(OSError, RuntimeError, ValueError):
        if _DIGEST.fullmatch(digest := (state_directory() / "compiled" / name).read_text()):
            return digest
    return ""


def _remember(name: str, digest: str) -> None:
    """Where nothing can be written, the next run compiles again."""
    with suppress(OSError, RuntimeError):
        directory = state_directory() / "compiled"
        directory.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(digest)
