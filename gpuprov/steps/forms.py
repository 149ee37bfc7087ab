"""Which kind or module a task's keyword means, and its arguments however they are written."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.yamlfile import Map
from gpuprov.inventory.pairs import split_pairs
from gpuprov.steps.ansible import MODULES
from gpuprov.steps.ansible.module import AnsibleModule
from gpuprov.steps.blame import blamed_on
from gpuprov.steps.kinds import KINDS
from gpuprov.steps.step import Action

_PREFIXES = ("ansible.builtin.", "ansible.legacy.")
# The words of a command line that Ansible takes for arguments.
_OF_COMMANDS = ("creates", "removes", "chdir", "executable", "stdin", "stdin_add_newline")


def short_name(key: str) -> str:
    return next((key.removeprefix(prefix) for prefix in _PREFIXES if key.startswith(prefix)), key)


def is_known(key: str) -> bool:
    return key in KINDS or short_name(key) in MODULES


def form_of(key: str, given: Mapping[str, Any]) -> type[Action]:
    """`file`, `service` and `command` are both. They are gpuprov's own wherever that takes the arguments."""
    module = MODULES.get(short_name(key))
    if module is None or key not in KINDS:
        return module or KINDS[key]
    own, theirs = KINDS[key].arguments().keys(), {*module.arguments(), *module.aliases}
    if given.keys() & (own - theirs):
        return KINDS[key]
    if others := given.keys() - own:
        is_slip = not others & theirs and any(get_close_matches(name, own, cutoff=0.8) for name in others)
        return KINDS[key] if is_slip else module
    if set(str(given.get("mode"))) & set("+-="):
        return module
    state = given.get("state", "file")
    # With no content, Ansible's `file` sets the mode and the owner of what is there.
    is_theirs = state in ("file", "link", "hard", "touch") if key == "file" else state == "stopped"
    return module if is_theirs and (key != "file" or len(given) > 1) else KINDS[key]


def written_arguments(source: Map, key: str) -> Map | str:
    """Text is an expression that gives all the arguments."""
    value, where = source[key], source.where(key)
    more = source.get("args") or Map()
    if not isinstance(more, Map):
        raise InputError("args takes a map of arguments", source.where("args"))
    if isinstance(value, Map) and not more:
        return value
    if isinstance(value, Map):
        return _merged(source, key, more, value)
    with blamed_on(where):
        pairs = _one_line(key, value, has_more=bool(more))
    if pairs is not None:
        return _merged(source, key, more, pairs)
    if not isinstance(value, str) or not value.startswith("{{") or more:
        raise InputError(f"{key} takes a map of arguments, one to a line", where)
    return value


def _one_line(key: str, value: Any, *, has_more: bool) -> dict[str, Any] | None:
    module = MODULES.get(short_name(key))
    if not module:
        return None
    if not isinstance(value, str):
        return (
            {} if value is None else {"run" if key == "command" else "cmd": value} if _runs(module) else None
        )
    is_key = (
        _OF_COMMANDS.__contains__ if _runs(module) else lambda name: name.replace("-", "_").isidentifier()
    )
    pairs, rest = split_pairs(value, is_key)
    if key == "command" and not (pairs or has_more):
        return {"run": value}
    if rest and module.free_form:
        return {module.free_form: rest, **pairs}
    return None if rest else pairs


def _runs(module: type[AnsibleModule]) -> bool:
    return module.free_form == "cmd"


def _merged(source: Map, key: str, *parts: Mapping[str, Any]) -> Map:
    result = Map(source.file, source.lines[key])
    for part in parts:
        result.update(part)
        result.lines.update(part.lines if isinstance(part, Map) else {})
    return result


def own_name(form: type[Action], name: str) -> str:
    """The argument that `name` is, or is another name for."""
    return form.aliases.get(name, name) if issubclass(form, AnsibleModule) else name


def is_verbatim(form: type[Action], name: str) -> bool:
    return issubclass(form, AnsibleModule) and name in form.verbatim_arguments()
