"""`-e`: variables that win over every other, given as Ansible takes them."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.textfile import read_text
from gpuprov.inventory.jsonfile import parse_document
from gpuprov.inventory.layer import Layer, Variable
from gpuprov.inventory.pairs import split_pairs
from gpuprov.inventory.vault import Vault, is_encrypted

ExtraVars = Sequence[str | Mapping[str, Any]]
"""Each is `KEY=VALUE ...`, `@FILE`, a map in JSON or YAML, or a map itself. A later one wins."""

_FLAG = "-e"


def extra_layers(given: ExtraVars, vault: Vault) -> list[Layer]:
    return [_layer(each if isinstance(each, str) else _as_json(each), vault) for each in given]


def _as_json(variables: Mapping[str, Any]) -> str:
    return json.dumps(dict(variables), default=str)


def _layer(text: str, vault: Vault) -> Layer:
    layer = Layer()
    if text.startswith("@"):
        if text == "@":
            raise InputError("a file's name must follow the @", _FLAG)
        path = Path(os.path.expanduser(text[1:]))  # noqa: PTH111 - Path's raises for an unknown account
        content = read_text(path)
        content = vault.decrypt(content, str(path)) if is_encrypted(content) else content
        layer.update(parse_document(content, str(path)), "a file of variables", f"{path}:1")
    elif text.lstrip().startswith(("{", "[")):
        layer.update(parse_document(text, _FLAG), "its value", _FLAG)
    else:
        for name, value in _pairs(text).items():
            layer.set(name, Variable(value, _FLAG))
    return layer


def _pairs(text: str) -> dict[str, str]:
    """No message quotes the text, which may be a password."""
    try:
        pairs, rest = split_pairs(text, lambda name: bool(re.fullmatch(r"[A-Za-z_]\w*", name)))
    except ValueError as error:
        raise InputError(str(error), _FLAG) from None
    if rest:
        raise InputError("expected KEY=VALUE, @FILE or JSON. Quote a value with blanks: KEY='a b'", _FLAG)
    return pairs
