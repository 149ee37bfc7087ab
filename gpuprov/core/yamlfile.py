"""Strict YAML: versions keep their text, duplicate keys are errors, and every value knows its line."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.textfile import read_text

MAX_DEPTH = 100
MAX_VALUES = 5_000_000

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in ((True, "true yes on"), (False, "false no off"), (None, "null ~"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}


@dataclass(frozen=True)
class Tagged:
    """A scalar with a tag of the application's own, such as `!vault`."""

    tag: str
    text: str


class Map(dict[str, Any]):
    """A mapping that knows where it and its keys were written. Keys are always text."""

    def __init__(self, file: str = "", line: int = 1) -> None:
        super().__init__()
        self.file = file
        self.line = line
        self.lines: dict[str, int] = {}

    def where(self, key: str = "") -> str:
        return f"{self.file}:{self.lines.get(key, self.line)}"

    def refuse_unknown(self, known: Sequence[str], instead: Mapping[str, str] | None = None) -> None:
        """`instead` maps other tools' words to known ones. A prefix such as `ansible.builtin.` is ignored."""
        for key in self:
            if key not in known:
                word = key.rpartition(".")[2]
                ours = (instead or {}).get(word)
                hint = f" Use {ours}." if ours in known else suggest(word, known)
                hint = hint or f" Known: {', '.join(known)}."
                raise InputError(f"unknown key {key!r}.{hint}", self.where(key))


def load_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, file: str) -> Any:
    """One document as Map, list, str, int, bool, None and Tagged. `3.10` and `0644` stay text."""
    try:
        return _Builder(yaml.parse(text, Loader=_LOADER), file).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = " ".join(filter(None, (error.context, error.problem)))
        line = mark.line if mark else 0
        if "nesting depth" in problem:  # libyaml looks ahead, and may meet its own limit first
            raise InputError(_TOO_DEEP, f"{file}:{line + 1}") from error
        written = "".join(text.split("\n")[line : line + 1])
        if "\t" in written:
            problem += " (this line has a tab; YAML indents with spaces)"
        elif written.startswith("```"):
            problem = "this line is a Markdown fence; remove it"
        elif "\xa0" in written:
            problem += " (this line has a no-break space; use plain ones)"
        elif culprit := _line_with_bad_space(text, line):
            problem += f" (line {culprit} has a no-break space beside its colon or dash; use a plain one)"
        raise InputError(f"broken YAML: {problem}", f"{file}:{line + 1}") from error
    except yaml.reader.ReaderError as error:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0)
        raise InputError("broken YAML: this line has a control character", f"{file}:{line + 1}") from error


def _line_with_bad_space(text: str, line: int) -> int:
    """The last earlier line with a no-break space after its key. YAML reports the error on a later line."""
    earlier = enumerate(text.split("\n")[:line], 1)
    return max((number for number, each in earlier if re.match(r"\s*-\xa0|[^#:]*:\xa0", each)), default=0)


class _Builder:
    """Builds from events, not nodes: the C composer overflows its stack on deep nesting."""

    def __init__(self, events: Iterator[Any], file: str) -> None:
        self._events = events
        self._file = file
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each with its size and its height
        self._values = 0
        self._deepest = 0

    def document(self) -> Any:
        result = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), 0)
                if result is not None and value is not None:
                    raise self._error("a second YAML document begins here; one is expected", event)
                result = result if value is None else value
        return result

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        before, deepest, self._deepest = self._values, self._deepest, 0
        self._count(1, depth, event)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(f"the alias *{event.anchor} has no finished anchor before it", event)
        value, size, height = self._anchors[event.anchor]
        self._count(size, depth + height, event)
        return value

    def _mapping(self, start: Any, depth: int) -> Map:
        result = Map(self._file, _line(start))
        merged: list[Any] = []
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error("a key must be plain text; quote a value that begins with {{", event)
            if not event.style and event.value[:1].isspace():
                raise self._error("this line is indented with no-break spaces; use plain ones", event)
            key, value = event.value, self._value(next(self._events), depth + 1)
            if key == "<<" and not event.style:
                merged += value if isinstance(value, list) else [value]
            elif key in result:
                raise self._error(f"duplicate key {key!r}; it is also on line {result.lines[key]}", event)
            else:
                result[key] = value
                result.lines[key] = _line(event)
        for source in merged:
            if not isinstance(source, Map):
                raise self._error("<< merges mappings only", start)
            for key in [key for key in source if key not in result]:
                result[key] = source[key]
                result.lines[key] = source.lines[key]
        return result

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _count(self, values: int, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            raise self._error(_TOO_DEEP, event)
        self._deepest = max(self._deepest, depth)
        self._values += values
        if self._values > MAX_VALUES:
            raise self._error(f"expands to more than the limit of {MAX_VALUES:,} values", event)

    def _error(self, message: str, event: Any) -> InputError:
        return InputError(message, f"{self._file}:{_line(event)}")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(event: Any) -> Any:
    text = event.value
    if event.tag and event.tag.startswith("!") and event.tag != "!":
        return Tagged(event.tag, text)
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if text in _WORDS:
        return _WORDS[text]
    return int(text) if _INTEGER.fullmatch(text) else text
