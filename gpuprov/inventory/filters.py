"""The common ones of Ansible's filters and tests, for inventories and for roles."""

import base64
import hashlib
import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import yaml

from gpuprov.core.budget import check_size
from gpuprov.core.settings import parse_boolean
from gpuprov.core.versions import version_key
from gpuprov.core.yamlfile import parse_yaml

_COMPARISONS = {
    name: results
    for names, results in {
        "< lt": (-1,),
        "<= le": (-1, 0),
        "== = eq": (0,),
        "!= <> ne": (-1, 1),
        ">= ge": (0, 1),
        "> gt": (1,),
    }.items()
    for name in names.split()
}
# What opens a comment, begins each of its lines, and closes it.
_COMMENTS = {
    "plain": ("", "# ", ""),
    "erlang": ("", "% ", ""),
    "c": ("", "// ", ""),
    "cblock": ("/*\n", " * ", "\n */"),
    "xml": ("<!--\n", " - ", "\n-->"),
}
_MAX_INDENT = 16


def _pattern(pattern: str, ignorecase: bool = False, multiline: bool = False) -> re.Pattern[str]:
    try:
        return re.compile(pattern, (re.I if ignorecase else 0) | (re.M if multiline else 0))
    except re.error as error:
        raise ValueError(f"a regular expression is wrong: {error}") from None


def _regex_replace(
    text: Any,
    pattern: str,
    replacement: str = "",
    ignorecase: bool = False,
    multiline: bool = False,
    count: int = 0,
) -> str:
    try:
        return _pattern(pattern, ignorecase, multiline).sub(replacement, str(text), count=count)
    except re.error as error:
        raise ValueError(f"a replacement is wrong: {error}") from None


def _regex_search(text: Any, pattern: str, *groups: str, **flags: bool) -> Any:
    if not (found := _pattern(pattern, **flags).search(str(text))):
        return None
    names = [re.sub(r"^\\(g<)?|>$", "", group) for group in groups]
    return [found[int(name) if name.isdigit() else name] for name in names] if groups else found[0]


def _plain(value: Any) -> Any:
    """Only built-in types, which is all that the writers of JSON and YAML take."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if value is None or isinstance(value, int | float):
        return value
    return str(value) if isinstance(value, str) or not isinstance(value, Iterable) else [*map(_plain, value)]


def _to_json(value: Any, indent: int | None = None, sort_keys: bool = False) -> str:
    return json.dumps(_plain(value), indent=indent and min(indent, _MAX_INDENT), sort_keys=sort_keys)


def _to_yaml(value: Any, default_flow_style: bool | None = None, **options: Any) -> str:
    text = yaml.safe_dump(_plain(value), allow_unicode=True, default_flow_style=default_flow_style, **options)
    return str(text).removesuffix("...\n")


def _combine(*maps: Any, recursive: bool = False) -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    for each in flatten(maps, 1):
        for key, value in each.items():
            merges = recursive and isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = _combine(result[key], value, recursive=True) if merges else value
    return result


def flatten(items: Iterable[Any], levels: int | None = None, skip_nulls: bool = True) -> list[Any]:
    result = []
    for item in items:
        if isinstance(item, list | tuple) and levels != 0:
            result += flatten(item, levels and levels - 1, skip_nulls)
        elif item is not None or not skip_nulls:
            result.append(item)
    return result


def dict2items(mapping: Mapping[Any, Any], key_name: str = "key", value_name: str = "value") -> list[Any]:
    return [{key_name: key, value_name: value} for key, value in mapping.items()]


def _items2dict(items: Iterable[Any], key_name: str = "key", value_name: str = "value") -> dict[Any, Any]:
    return {item[key_name]: item[value_name] for item in items}


def _identity(item: Any) -> str:
    """Text that equal items share, since lists and maps cannot be put in a set."""
    if isinstance(item, Mapping):
        return "{" + ",".join(sorted(f"{key!r}:{_identity(value)}" for key, value in item.items())) + "}"
    return f"[{','.join(map(_identity, item))}]" if isinstance(item, list | tuple) else repr(item)


def _distinct(items: Iterable[Any]) -> list[Any]:
    return list({_identity(item): item for item in items}.values())


def _filter_by_membership(items: Iterable[Any], others: Iterable[Any], *, shared: bool) -> list[Any]:
    known = set(map(_identity, others))
    return _distinct(item for item in items if (_identity(item) in known) == shared)


def _comment(text: Any, style: str = "plain", decoration: str = "") -> str:
    opening, mark, closing = _COMMENTS[style]
    mark, lines = decoration or mark, ["", *str(text).split("\n"), ""]
    check_size(len(mark) * len(lines))
    return opening + "\n".join(mark + line if line else mark.rstrip() for line in lines) + closing


def _hash(text: Any, hashtype: str = "sha1") -> str:
    return hashlib.new(hashtype, str(text).encode()).hexdigest()


def _ternary(test: Any, true_val: Any, false_val: Any, none_val: Any = None) -> Any:
    if test is None and none_val is not None:
        return none_val
    return true_val if test else false_val


def _version(value: Any, version: Any, operator: str = "==") -> bool:
    if operator not in _COMPARISONS:
        raise ValueError(f"version takes one of {', '.join(_COMPARISONS)}")
    left, right = version_key(str(value)), version_key(str(version))
    return (left > right) - (left < right) in _COMPARISONS[operator]


def _search(text: Any, pattern: str, **flags: bool) -> bool:
    return bool(_pattern(pattern, **flags).search(str(text)))


FILTERS: Mapping[str, Callable[..., Any]] = {
    "b64decode": lambda text: base64.b64decode(str(text)).decode(),
    "b64encode": lambda text: base64.b64encode(str(text).encode()).decode(),
    "basename": lambda path: posixpath.basename(str(path)),
    "bool": lambda value: value not in (None, "") and parse_boolean(value),
    "combine": _combine,
    "comment": _comment,
    "dict2items": dict2items,
    "difference": lambda items, others: _filter_by_membership(items, others, shared=False),
    "dirname": lambda path: posixpath.dirname(str(path)),
    "expanduser": lambda path: posixpath.expanduser(str(path)),
    "flatten": flatten,
    "from_json": lambda text: json.loads(str(text)),
    "from_yaml": lambda text: parse_yaml(str(text), "from_yaml"),
    "hash": _hash,
    "intersect": lambda items, others: _filter_by_membership(items, others, shared=True),
    "items2dict": _items2dict,
    "path_join": lambda parts: parts if isinstance(parts, str) else posixpath.join(*parts),
    "quote": lambda text: shlex.quote("" if text is None else str(text)),
    "regex_escape": lambda text: re.escape(str(text)),
    "regex_findall": lambda text, pattern, **flags: _pattern(pattern, **flags).findall(str(text)),
    "regex_replace": _regex_replace,
    "regex_search": _regex_search,
    "split": lambda text, *arguments: str(text).split(*arguments),
    "splitext": lambda path: list(posixpath.splitext(str(path))),
    "ternary": _ternary,
    "to_json": _to_json,
    "to_nice_json": lambda value, indent=4, sort_keys=True: _to_json(value, indent, sort_keys),
    "to_nice_yaml": lambda value, indent=4, **options: _to_yaml(value, False, indent=indent, **options),
    "to_yaml": _to_yaml,
    "union": lambda items, others: _distinct([*items, *others]),
    "zip": lambda *lists: [list(row) for row in zip(*lists, strict=False)],
}
TESTS: Mapping[str, Callable[..., bool]] = {
    "contains": lambda items, item: item in items,
    "match": lambda text, pattern, **flags: bool(_pattern(pattern, **flags).match(str(text))),
    "regex": _search,
    "search": _search,
    "subset": lambda items, others: set(items) <= set(others),
    "superset": lambda items, others: set(items) >= set(others),
    "version": _version,
    "version_compare": _version,
}


def with_full_names(functions: Mapping[str, Callable[..., Any]]) -> dict[str, Callable[..., Any]]:
    return {prefix + name: each for name, each in functions.items() for prefix in ("", "ansible.builtin.")}
