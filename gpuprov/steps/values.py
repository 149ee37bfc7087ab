"""The kinds of value that a task's arguments take. Each parser raises ValueError with the reason."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from gpuprov.core.packages import NAME

Parser = Callable[[Any], Any]

_GLOB = r"([A-Za-z0-9_.+~:@*?-]|\[!?[A-Za-z0-9_.+~-]+\])+"


def text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        kind = "nothing" if value is None else "a map" if isinstance(value, Mapping) else repr(value)
        raise ValueError(f"expected text, not {kind}")
    if "\0" in str(value):
        raise ValueError("holds a NUL character")
    return str(value)


def matching(pattern: str, meaning: str) -> Parser:
    def parse(value: Any) -> str:
        if not re.fullmatch(pattern, result := text(value)):
            raise ValueError(f"{value!r} is not {meaning}")
        return result

    return parse


def choice(*words: str) -> Parser:
    return matching("|".join(words), f"one of {', '.join(words)}")


def many(parse_one: Parser) -> Parser:
    def parse(value: Any) -> tuple[Any, ...]:
        several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        return tuple(dict.fromkeys(parse_one(item) for item in (value if several else [value])))

    return parse


def maybe(parse_one: Parser) -> Parser:
    return lambda value: "" if value == "" else parse_one(value)


def path(value: Any) -> str:
    result = re.sub("/+", "/", text(value)).rstrip("/")
    if not result.startswith("/") or not result.isprintable() or {".", ".."} & set(result.split("/")):
        raise ValueError(f"{value!r} is not an absolute path below /, without . or .. in it")
    return result


def mode(value: Any) -> str:
    """As `stat` prints it: octal, with no leading zero."""
    return f"{int(matching('0?o?[0-7]{3,4}', 'an octal mode such as 0644')(value).replace('o', ''), 8):o}"


def url(value: Any) -> str:
    # The message leaves the URL out, because it may hold a password.
    if not re.fullmatch(r"""(https?://|file:/)[^\s"#\\]+""", text(value)):
        raise ValueError("expected an http, https or file URL without blanks or quotes")
    try:
        urlsplit(text(value))
    except ValueError:
        raise ValueError("expected a URL with brackets around an IPv6 address, and nowhere else") from None
    return text(value).rstrip("/")


def fingerprint(value: Any) -> str:
    digits = text(value).replace(" ", "").lower()
    return str(matching("[0-9a-f]{40}", "a full fingerprint of 40 hexadecimal digits")(digits))


name = matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", "a name of letters, digits, dots, dashes and underscores")
label = matching(r"[A-Za-z0-9_][A-Za-z0-9_.:+~-]*", "a label without blanks")
account = matching(r"@login|[A-Za-z0-9_][A-Za-z0-9_.@-]*\$?", "an account or a group")
unit = matching(r"[A-Za-z0-9_][A-Za-z0-9_.:@-]*", "the name of a systemd unit")
package = matching(NAME, "the name of a package")
glob = matching(_GLOB, "a name or a glob")
wanted = matching(rf"{NAME}(={_GLOB}(\|{_GLOB})*)?", "a package, as NAME or NAME=VERSION")
limit = matching(rf"{_GLOB}={_GLOB}(\|{_GLOB})*", "a limit, as NAME=VERSION")
device = matching(r"/dev/[\w/*?\[\].-]+", "a device node or a glob of them")
url_part = matching(r"[\w./:%~+=\[\]-]{4,}", "a part of a URL")
suite = matching(r"[\w./-]+( [\w.-]+)*", "a suite and its components")
requirement = matching(r"[A-Za-z0-9][\w.-]*(\[[\w,-]+\])?(===?[\w.+!*]+)?", "NAME or NAME==VERSION")
