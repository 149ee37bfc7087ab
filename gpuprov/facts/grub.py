"""The kernel that GRUB boots next, from the lines of grub.cfg and grubenv that the probe picks out."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

_ID_OPTIONS = ("--id", "$menuentry_id_option")


@dataclass
class _Entry:
    names: tuple[str, ...]
    """Its title and its id."""
    kernel: str = ""
    children: list["_Entry"] = field(default_factory=list)


def default_kernel(lines: Sequence[str], releases: Sequence[str]) -> str:
    """One of `releases`, which are oldest first. Empty where there is no GRUB, or it boots something else."""
    choice = _choice(lines)
    if any(line.strip() == "blscfg" for line in lines):
        # Each kernel has a file in /boot/loader/entries. Its id and title hold the release.
        menu = [_Entry((choice,) if release in choice else (), release) for release in reversed(releases)]
    else:
        menu = _menu(lines)
    entry = _find(menu, choice.split(">")) or _find(menu, ["0"])
    return entry.kernel if entry and entry.kernel in releases else ""


def _choice(lines: Sequence[str]) -> str:
    variables = dict(line.split("=", 1) for line in lines if re.match("(saved|next)_entry=", line))
    defaults = [match[1] for line in lines if (match := re.fullmatch(r'\s*set default="?(.*?)"?\s*', line))]
    default = next((each for each in reversed(defaults) if "next_entry" not in each), "0")
    saved = variables.get("saved_entry") or "0"
    return variables.get("next_entry") or (saved if "saved_entry" in default else default)


def _menu(lines: Sequence[str]) -> list[_Entry]:
    top: list[_Entry] = []
    level = top
    for line in lines:
        words: list[str] = []
        with suppress(ValueError):
            words = shlex.split(line)
        if line.startswith("}"):
            level = top
        elif len(words) > 1 and words[0] in ("menuentry", "submenu"):
            ids = (after for word, after in pairwise(words) if word in _ID_OPTIONS)
            level.append(_Entry((words[1], *ids)))
            level = level[-1].children if words[0] == "submenu" else level
        elif len(words) > 1 and words[0].startswith("linux") and level:
            level[-1].kernel = words[1].rpartition("vmlinuz-")[2].removesuffix(".efi.signed")
    return top


def _find(menu: Sequence[_Entry], path: Sequence[str]) -> _Entry | None:
    part, *rest = path
    entry = next((each for index, each in enumerate(menu) if part in (str(index), *each.names)), None)
    return _find(entry.children, rest or ["0"]) if entry and entry.children else entry
