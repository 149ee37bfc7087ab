"""Python's regular expressions, which roles are written with, for `grep -P` on the host."""

import re
from typing import Any

from gpuprov.steps import values

# An escape or a set is matched whole, so that nothing inside one is taken for syntax.
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{,[0-9]+\}|\n", re.S)
_SPELLINGS = {r"\Z": r"\z", r"\v": r"\x0b", "\n": r"\n", "\\\n": r"\n"}
_REFERENCE = re.compile(r"\\g<(\w+)>|\\([1-9][0-9]?)|\\.|.", re.S)


def parse(value: Any) -> str:
    pattern = values.text(value)
    if re.search(r"\[:\w+:\]", pattern):
        raise ValueError(r"Python's regular expressions have no classes such as [:space:]; write \s or [a-z]")
    try:
        re.compile(pattern.encode())
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


def for_grep(pattern: str) -> str:
    """On one line, and never empty."""

    def respelt(token: re.Match[str]) -> str:
        return _SPELLINGS.get(token[0]) or re.sub(r"^\{,", "{0,", token[0]).replace("\n", r"\n")

    return _TOKEN.sub(respelt, pattern) or "(?:)"


def literal(text: str) -> str:
    return for_grep(re.escape(text))


def pieces(replacement: str, pattern: str) -> list[str]:
    """Text, and then in turn a group's number and more text."""
    compiled, nothing, result = re.compile(pattern), re.compile(""), [""]
    for token in _REFERENCE.finditer(replacement):
        if name := token[1] or token[2]:
            number = int(name) if name.isdigit() else compiled.groupindex.get(name, 0)
            if not 0 < number <= compiled.groups:
                raise ValueError(f"line refers to a group {name}, which regexp does not have")
            result += [str(number), ""]
        else:
            try:
                result[-1] += nothing.sub(token[0], "")
            except re.error as error:
                raise ValueError(f"with backrefs, line has a {error.msg}") from None
    return result
