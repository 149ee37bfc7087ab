"""What the task takes: every setting, and the options that make sense for one host."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.settings import SETTINGS, parse_boolean
from gpuprov.host.options import Options, parse_duration, parse_size
from gpuprov.inventory.layer import PREFIX

HOOKS = ("before_change", "after_change")


class _Argument(NamedTuple):
    type: str
    parse: Callable[[str], Any]
    help: str


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"{text!r} is not a whole number")
    return int(text)


_OPTIONS = {
    "download_only": _Argument("bool", parse_boolean, "Only rehearse and download. That is no change."),
    "verify": _Argument("bool", parse_boolean, "Run the checks afterwards; on by default."),
    "update": _Argument("bool", parse_boolean, "Move to the newest versions that meet the request."),
    "compute": _Argument("bool", parse_boolean, "Also run known-answer work on every GPU."),
    "repeat": _Argument("int", _count, "Runs of that work."),
    "wait": _Argument("str", parse_duration, "How long to wait for jobs to end, as 90s, 10m or 1h30m."),
    "timeout": _Argument("str", parse_duration, "How long a host or a mirror may be silent."),
    "lock_timeout": _Argument("str", parse_duration, "How long to wait for another process's lock."),
    "reboot_timeout": _Argument("str", parse_duration, "How long to wait for a rebooted host."),
    "cache_limit": _Argument("str", parse_size, "What stays in the controller's cache, as 20GB."),
    "before_change": _Argument("str", str, "A command for the controller, run before the host's change."),
    "after_change": _Argument("str", str, "A command for the controller, run after it."),
}
FILES = {
    "lock": _Argument("path", str, "Reproduce the packages in this lock."),
    "bundle": _Argument("path", str, "Take the request and every file from this bundle."),
}
OWN = _OPTIONS | FILES
"""The arguments that are no settings, and so have no variable."""

_KEYWORDS = {
    "check": "check_mode",
    "serial": "serial",
    "canary": "serial, with a list",
    "max_fail": "max_fail_percentage",
    "forks": "throttle",
    "max_downloads": "throttle",
}


def check_names(arguments: Collection[str], own: Collection[str]) -> None:
    """`own` are those in the task's own text, and not from `module_defaults` or a variable's map."""
    for name in arguments:
        if name in _KEYWORDS:
            raise InputError(f"is for the play to decide; use Ansible's keyword {_KEYWORDS[name]}", name)
        if name not in SETTINGS and name not in OWN:
            hint = suggest(name.removeprefix(PREFIX), [*SETTINGS, *OWN])
            raise InputError(f"there is no argument {name!r}.{hint}")
        if name in HOOKS and name not in own:
            raise InputError("runs a command on the controller, so it must be written in the task", name)


def options_of(arguments: Mapping[str, Any], *, check: bool) -> Options:
    given = {name: _parsed(name, arguments[name]) for name in _OPTIONS if name in arguments}
    if "repeat" in given and not given.get("compute"):
        raise InputError("goes with compute", "repeat")
    return Options(check=check, **given)


def _parsed(name: str, value: Any) -> Any:
    if name in HOOKS and not isinstance(value, str):
        raise InputError("expected a command, as text", name)
    try:
        return _OPTIONS[name].parse(str(value))
    except (ValueError, InputError) as error:
        raise InputError(str(error), name) from None


def documented() -> dict[str, dict[str, Any]]:
    """In the form of a module's `options`."""
    options: dict[str, dict[str, Any]] = {}
    for name, setting in SETTINGS.items():
        about = setting.metadata["help"].replace("; repeatable.", ".")
        options[name] = {"description": [about, f"Its variable is C({PREFIX}{name})."]}
        if isinstance(setting.default, tuple):
            options[name] |= {"type": "list", "elements": "str"}
        else:
            options[name]["type"] = "str" if setting.metadata["metavar"] else "bool"
    return options | {name: {"description": [each.help], "type": each.type} for name, each in OWN.items()}
