"""Patterns, which are text with placeholders such as {release}, and globs of package names."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import translate
from functools import cache

from gpuprov.core.errors import suggest

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Syntax:
    """What a field of the catalog accepts."""

    placeholders: tuple[str, ...]
    form: str
    """A regular expression for the whole pattern."""
    meaning: str

    def check(self, pattern: str) -> None:
        for name in _PLACEHOLDER.findall(pattern):
            if name not in self.placeholders:
                known = ", ".join(f"{{{each}}}" for each in self.placeholders) or "none"
                hint = suggest(name, self.placeholders)
                raise ValueError(f"there is no placeholder {{{name}}} here.{hint} Known: {known}.")
        if not re.fullmatch(self.form, pattern, re.ASCII):
            raise ValueError(f"{pattern!r} is not {self.meaning}")


def fill(pattern: str, **values: str) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), pattern)


def fill_all(patterns: Iterable[str], **values: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(fill(pattern, **values) for pattern in patterns))


def find(pattern: str, texts: Iterable[str], **forms: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each text that fits the pattern, with its placeholders' values. `forms` are regular expressions."""
    parts = _PLACEHOLDER.split(pattern)
    literals, names = [re.escape(part) for part in parts[::2]], parts[1::2]
    groups = [f"({forms[name]})" for name in names]
    expression = re.compile("".join(a + b for a, b in zip(literals, [*groups, ""], strict=True)))
    for text in texts:
        if text.startswith(parts[0]) and (match := expression.fullmatch(text)):
            yield text, dict(zip(names, match.groups(), strict=True))


@cache
def glob_matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """The matcher caches its answers, since the hosts of a run have thousands of names in common."""
    # Plain names stay out of the expression, which is slow to compile.
    wild = [glob for glob in globs if re.search(r"[*?[]", glob)]
    plain = frozenset(globs).difference(wild)
    expression = re.compile("|".join(map(translate, wild)) or "(?!)")
    return cache(lambda name: name in plain or expression.match(name) is not None)


def matching(globs: Iterable[str], names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(filter(glob_matcher(tuple(globs)), names)))
