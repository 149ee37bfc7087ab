"""Runs the `test_` functions of the roles' verify.py files."""

import inspect
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.once import once
from gpuprov.core.textfile import read_text
from gpuprov.steps.context import Context
from gpuprov.steps.roles import Role
from gpuprov.transport.shell import Shell
from gpuprov.verify.backend import Batcher, testinfra_host
from gpuprov.verify.check import Check
from gpuprov.verify.fixtures import FIXTURES

_ARGUMENTS = ("host", "check_each", *FIXTURES)

_Test = tuple[str, Callable[..., None], tuple[str, ...]]


def tests_of(roles: Iterable[Role]) -> list[_Test]:
    return [test for role in roles for test in _load(role.path / "verify.py")]


def run_checks(shell: Shell, name: str, context: Context) -> list[Check]:
    batcher = Batcher(shell)
    tests = tests_of(context.roles())
    outcomes: list[list[Check]] = [[] for _ in tests]

    def run(test: _Test, checks: list[Check]) -> None:
        title, function, names = test
        host = testinfra_host(batcher, name, context.facts)
        own = {
            "host": host,
            "check_each": lambda part, work: checks.append(attempt(f"{title}: {part}", work)),
        }
        whole = attempt(title, lambda: function(*(own.get(n) or FIXTURES[n](host, context) for n in names)))
        if not checks or whole.result != "passed":
            checks.append(whole)

    batcher.run_all([partial(run, test, checks) for test, checks in zip(tests, outcomes, strict=True)])
    return [
        check
        for (title, _, _), checks in zip(tests, outcomes, strict=True)
        for check in checks or [Check(title, "failed", "the check ended without a result")]
    ]


def attempt(title: str, work: Callable[[], None]) -> Check:
    try:
        work()
    except pytest.skip.Exception as skipped:
        return Check(title, "skipped", str(skipped))
    except (AssertionError, pytest.fail.Exception) as failure:
        return Check(title, "failed", str(failure) or _failing_line(failure))
    except Exception as error:
        return Check(title, "failed", f"{type(error).__name__}: {error} ({_failing_line(error)})")
    return Check(title, "passed")


def _failing_line(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if frame.filename.endswith("verify.py")), frames[-1])
    return f"{frame.filename}:{frame.lineno}: {frame.line}"


@once
def _load(path: Path) -> tuple[_Test, ...]:
    if not path.is_file():
        return ()
    namespace: dict[str, Any] = {"__name__": f"{path.parent.name}_verify", "__file__": str(path)}
    try:
        # Compiled here so that `python -O` cannot turn every assertion into a pass.
        exec(compile(read_text(path), str(path), "exec", optimize=0), namespace)
    except SyntaxError as error:
        raise InputError(error.msg, f"{path}:{error.lineno}") from error
    except Exception as error:
        line = next(
            (f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)), 1
        )
        raise InputError(f"{type(error).__name__}: {error}", f"{path}:{line}") from error
    functions = [
        item for name, item in namespace.items() if name.startswith("test") and inspect.isfunction(item)
    ]
    return tuple(_test(path, function) for function in functions)


def _test(path: Path, function: Any) -> _Test:
    where = f"{path}:{function.__code__.co_firstlineno}"
    names = tuple(inspect.signature(function).parameters)
    if (
        hasattr(function, "pytestmark")
        or inspect.isgeneratorfunction(function)
        or inspect.iscoroutinefunction(function)
    ):
        raise InputError("a check is a plain function; use pytest.skip and check_each, not marks", where)
    for name in names:
        if name not in _ARGUMENTS:
            hint = suggest(name, _ARGUMENTS) or f" There are: {', '.join(_ARGUMENTS)}."
            raise InputError(f"a check cannot take the argument {name!r}.{hint}", where)
    title = function.__name__.removeprefix("test").strip("_").replace("_", " ")
    return f"{path.parent.name}: {title}", function, names
