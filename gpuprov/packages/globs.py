"""Roles' globs as regular expressions."""

import re
from collections.abc import Iterable


def is_glob(text: str) -> bool:
    return bool(re.search(r"[*?\[]", text))


def any_of(globs: Iterable[str]) -> str:
    """An ERE that Python, grep and mawk 1.3.3 read alike. An empty list matches no name."""
    body = "|".join(re.sub(r"\[!?[^]]*\]|[*?.+]", _translate, glob) for glob in globs)
    return f"^({body})$" if body else "^$"


def _translate(match: re.Match[str]) -> str:
    return {"*": ".*", "?": ".", ".": "[.]", "+": "[+]"}.get(match[0], match[0].replace("[!", "[^"))
