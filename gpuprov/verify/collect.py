"""Finds the checks in a role's verify.py as pytest would, and warns of features that need pytest."""

import ast
import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import TestCase

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.findings import Finding
from gpuprov.core.once import once
from gpuprov.core.textfile import read_text
from gpuprov.steps.roles import Role
from gpuprov.steps.unread import ignored, unread_in
from gpuprov.verify.fixtures import FIXTURES

_ARGUMENTS = ("host", "check_each", *FIXTURES)
_NO_MARKS = "a check is a plain function; use pytest.skip and check_each, not marks"
_OF_MODULES = ("pytestmark", "setup_module", "teardown_module", "setup_function", "teardown_function")
_OF_CLASSES = ("pytestmark", "setup_class", "teardown_class", "setup_method", "teardown_method")


@dataclass(frozen=True)
class Test:
    title: str
    function: Callable[..., object]
    arguments: tuple[str, ...]


def tests_of(roles: Iterable[Role]) -> list[Test]:
    return [test for role in roles for test in _load(role.path / "verify.py")[0]]


def role_warnings(roles: Iterable[Role]) -> list[Finding]:
    """Warnings for what has no effect in these roles. Raises InputError for a mistake in a verify.py."""
    return [each for role in roles for each in (*unread_in(role), *_load(role.path / "verify.py")[1])]


@once
def _load(path: Path) -> tuple[tuple[Test, ...], tuple[Finding, ...]]:
    if not path.is_file():
        return (), ()
    namespace: dict[str, Any] = {"__name__": f"{path.parent.name}_verify", "__file__": str(path)}
    try:
        tree = ast.parse(read_text(path), str(path))
        # Compiled here so that `python -O` cannot turn every assertion into a pass.
        exec(compile(tree, str(path), "exec", optimize=0), namespace)
    except SyntaxError as error:
        raise InputError(error.msg, f"{path}:{error.lineno}") from error
    except Exception as error:
        line = next(
            (f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)), 1
        )
        raise InputError(f"{type(error).__name__}: {error}", f"{path}:{line}") from error
    tests = tuple(_collect(path, namespace, f"{path.parent.name}: "))
    return tests, (*_redefined(path, tree.body), *_only_for_pytest(path, namespace))


def _collect(path: Path, members: Mapping[str, Any], prefix: str, owner: Any = None) -> Iterator[Test]:
    for name, item in members.items():
        if _is_test_class(name, item):
            if _has_tests(item):
                _check_class(path, item)
            yield from _collect(path, _members(item), f"{prefix}{name.removeprefix('Test') or name}: ", item)
        elif _is_test(name, item):
            yield _test(path, name, item, prefix, owner)


def _is_test(name: str, item: Any) -> bool:
    is_code = callable(item) and not inspect.isclass(item) and not _is_fixture(item)
    return name.startswith("test") and is_code and getattr(item, "__test__", True)


def _is_test_class(name: str, item: Any) -> bool:
    named = inspect.isclass(item) and (name.startswith("Test") or issubclass(item, TestCase))
    return named and getattr(item, "__test__", True)


def _is_fixture(item: Any) -> bool:
    return _fixture_options(item) is not None


def _fixture_options(item: Any) -> Any:
    """pytest 8.4 renamed the attribute."""
    return getattr(item, "_fixture_function_marker", None) or getattr(item, "_pytestfixturefunction", None)


def _members(owner: type) -> dict[str, Any]:
    """A class's members, inherited ones included, in the order of their definition."""
    return {name: getattr(owner, name, None) for base in owner.__mro__[-2::-1] for name in vars(base)}


def _has_tests(owner: type) -> bool:
    return any(_is_test(name, item) for name, item in _members(owner).items())


def _check_class(path: Path, owner: type) -> None:
    members = _members(owner)
    unusable = [name for name in members if name in (*_OF_CLASSES, "__init__") or _is_autouse(members[name])]
    if unusable:
        what = "unittest's TestCase" if issubclass(owner, TestCase) else unusable[0]
        raise InputError(f"{owner.__name__}: a class of checks is plain, and cannot use {what}", str(path))


def _is_autouse(item: Any) -> bool:
    return callable(item) and getattr(_fixture_options(item), "autouse", False) is True


def _test(path: Path, name: str, item: Any, prefix: str, owner: Any) -> Test:
    code = getattr(inspect.unwrap(item), "__code__", None)
    where = f"{path}:{code.co_firstlineno}" if code else str(path)
    deferring = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    if hasattr(item, "pytestmark") or any(defers(item) for defers in deferring):
        raise InputError(_NO_MARKS, where)
    # As in pytest, each test method gets a new instance; here also on each host.
    function = (lambda **given: getattr(owner(), name)(**given)) if owner else item
    parameters = inspect.signature(getattr(owner(), name) if owner else item).parameters.values()
    names = tuple(each.name for each in parameters if each.name in _ARGUMENTS or each.default is each.empty)
    for argument in names:
        if argument not in _ARGUMENTS:
            hint = suggest(argument, _ARGUMENTS) or f" There are: {', '.join(_ARGUMENTS)}."
            raise InputError(f"a check cannot take the argument {argument!r}.{hint}", where)
    return Test(prefix + name.removeprefix("test").strip("_").replace("_", " "), function, names)


def _redefined(path: Path, body: list[ast.stmt]) -> Iterator[Finding]:
    """Checks that a later one of the same name replaces."""
    lines: dict[str, int] = {}
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name.lower().startswith("test"):
            if node.name in lines:
                reason = f"{node.name} never runs: line {node.lineno} defines that name again"
                yield ignored(f"{path}:{lines[node.name]}", reason)
            lines[node.name] = node.lineno
        if isinstance(node, ast.ClassDef):
            yield from _redefined(path, node.body)


def _only_for_pytest(path: Path, namespace: Mapping[str, Any]) -> Iterator[Finding]:
    collected = [item for name, item in namespace.items() if _is_test_class(name, item)]
    for name, item in namespace.items():
        if name in _OF_MODULES or _is_autouse(item):
            yield ignored(path, f"{name} counts only under plain pytest")
        is_own = inspect.isclass(item) and item.__module__ == namespace["__name__"]
        is_meant = is_own and _has_tests(item) and getattr(item, "__test__", True)
        if is_meant and not any(item in each.__mro__ for each in collected):
            yield ignored(path, f"the checks in {name} never run: its name does not begin with Test")
