"""A task's keywords besides its kind: those that gpuprov has, and those that it leaves out."""

from collections.abc import Iterator, Sequence
from typing import Any

from gpuprov.core.errors import InputError
from gpuprov.core.settings import parse_boolean
from gpuprov.core.yamlfile import Map
from gpuprov.steps import templating
from gpuprov.steps.arguments import Place, check_templates
from gpuprov.steps.blame import blamed_on
from gpuprov.steps.loops import CONTROLS, LOOPS, Loop
from gpuprov.steps.scope import check_settable
from gpuprov.steps.tags import split_tags
from gpuprov.steps.task import Condition, Keywords

# Keywords that are accepted only with these values, which describe what gpuprov always does.
_AS_IT_IS = {
    "any_errors_fatal": (False,),
    "become": (True,),
    "become_method": ("sudo", "ansible.builtin.sudo"),
    "become_user": ("root",),
    "changed_when": (True,),
    "ignore_errors": (False,),
    "run_once": (False,),
}
_LEFT_OUT = (
    *("action", "always", "async", "check_mode", "collections", "connection", "debugger", "delay"),
    *("delegate_facts", "delegate_to", "diff", "failed_when", "ignore_unreachable", "local_action"),
    *(
        "module_defaults",
        "poll",
        "register",
        "remote_user",
        "rescue",
        "retries",
        "throttle",
        "timeout",
        "until",
    ),
)
INHERITED = ("name", "when", "no_log", "tags", "vars", "environment", *_AS_IT_IS)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def is_left_out(key: str) -> bool:
    return key in _LEFT_OUT or (key.startswith("with_") and key not in LOOPS)


def left_out_keywords(source: Map, *, is_handler: bool) -> Iterator[Place]:
    for key, value in source.items():
        if is_left_out(key):
            yield source.where(key), key
        elif key in _AS_IT_IS and _plain(value) not in _AS_IT_IS[key]:
            # Nothing depends on whether a handler has changed something.
            if not (is_handler and key == "changed_when" and value is False):
                yield source.where(key), f"{key}: {str(value).lower() if isinstance(value, bool) else value}"
        elif key == "loop_control":
            control = _map(source, key)
            yield from ((control.where(name), f"{key}: {name}") for name in control if name not in CONTROLS)


def _plain(value: Any) -> Any:
    try:
        return parse_boolean(value)
    except (ValueError, TypeError):
        return value


def keywords_of(source: Map) -> Keywords:
    with blamed_on(source.where("when"), "when"):
        texts = [templating.condition(each) for each in as_list(source.get("when"))]
    with blamed_on(source.where()):
        secret = parse_boolean(source.get("no_log", False))
    for key in ("name", "vars", "environment", *LOOPS):
        check_templates(source.get(key), source.where(key))
    return Keywords(
        tuple(Condition(text, source.where("when")) for text in texts),
        tuple(map(str, as_list(source.get("notify")))),
        secret,
        (split_tags(as_list(source.get("tags"))),),
        (check_settable(_map(source, "vars")),) if "vars" in source else (),
        (source,) if "environment" in source else (),
    )


def loop_of(source: Map) -> Loop | None:
    loops: Sequence[str] = [key for key in source if key in LOOPS]
    if loops[1:]:
        raise InputError(f"a task has one loop, and this has {' and '.join(loops)}", source.where(loops[1]))
    return Loop(source, loops[0], _map(source, "loop_control")) if loops else None


def _map(source: Map, key: str) -> Map:
    value = source.get(key) or Map()
    if not isinstance(value, Map):
        raise InputError(f"{key} takes a map", source.where(key))
    return value
