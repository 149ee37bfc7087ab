"""The shell runtime under templates/runtime, and calls to it."""

import re
import shlex
from functools import cache
from pathlib import Path

from gpuprov.core.once import once
from gpuprov.core.resources import TEMPLATES

MANAGERS = ("apt", "dnf")

_FUNCTION = re.compile(r"^(gp_\w+)\(\) [{(]\n.*?^[})]$", re.M | re.S)
_NAME = re.compile(r"\b(?:gp_\w+|GP_(?:AWK|PY)_\w+)")


def call(function: str, *arguments: object) -> str:
    """One line of shell in which every argument is text."""
    return " ".join([function, *(shlex.quote(str(argument)) for argument in arguments)])


def in_one_write(script: str) -> str:
    """Holds back the output until the end: each line would otherwise be an SSH packet of its own."""
    return f"gp_batch() {{\n:\n{script}\n}}\nprintf '%s\\n' \"$(gp_batch)\"\n"


def mentioned(script: str) -> frozenset[str]:
    return frozenset(_NAME.findall(script))


@once
def library(manager: str, roots: frozenset[str]) -> str:
    """The shell functions in `roots` and all that they call, without comments, which no host needs."""
    definitions = _definitions(manager)
    needed: set[str] = set()
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        if name in definitions and name not in needed:
            needed.add(name)
            waiting += mentioned(definitions[name])
    return "".join(f"{text}\n" for name, text in definitions.items() if name in needed)


@once
def _definitions(manager: str) -> dict[str, str]:
    definitions = {}
    for path in sorted((TEMPLATES / "runtime").rglob("*")):
        if path.suffix in (".awk", ".py"):
            name = f"GP_{path.suffix[1:]}_{path.stem}".upper()
            definitions[name] = f"{name}={shlex.quote(_compact(path))}"
        elif path.suffix == ".sh" and path.stem.partition("_")[0] not in {*MANAGERS} - {manager}:
            definitions |= {match[1]: match[0] for match in _FUNCTION.finditer(_compact(path))}
    return {name: text if name.startswith("GP_") else _unindent(text) for name, text in definitions.items()}


@cache
def _compact(path: Path) -> str:
    lines = [line for line in path.read_text().splitlines() if line.strip()[:1] not in ("", "#")]
    text = "".join(f"{line}\n" for line in lines)
    return _unindent(text) if path.suffix == ".awk" else text


def _unindent(text: str) -> str:
    return re.sub(r"^ +", "", text, flags=re.M)
