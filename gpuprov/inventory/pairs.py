"""Ansible's `key=value key='a b'`, as in `-e` and in a task on one line."""

import re
from collections.abc import Callable

_WORD = re.compile(r"""(?:\{\{.*?\}\}|\{%.*?%\}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|\S)+""", re.S)
_QUOTED = re.compile(r"""(["'])(.*)\1""", re.S)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}


def split_pairs(text: str, is_key: Callable[[str], bool]) -> tuple[dict[str, str], str]:
    """The pairs, and the rest of the text as it was written."""
    pairs: dict[str, str] = {}

    def take(word: re.Match[str]) -> str:
        key, equals, value = word[0].partition("=")
        if not (equals and is_key(key)):
            return word[0]
        if quoted := _QUOTED.fullmatch(value):
            value = quoted[2]
        elif value.startswith(("'", '"')) and value.count(value[0]) == 1:
            raise ValueError(f"the quote after {key}= is never closed")
        pairs[key] = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), value)
        return ""

    rest = _WORD.sub(take, text).strip()
    return pairs, rest
