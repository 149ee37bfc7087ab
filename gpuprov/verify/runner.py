"""Runs the checks of a host's roles."""

import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import pytest
from testinfra.host import Host

from gpuprov.core.findings import Finding
from gpuprov.steps.context import Context
from gpuprov.transport.shell import Runner
from gpuprov.verify.backend import Batcher, testinfra_host
from gpuprov.verify.check import Check
from gpuprov.verify.collect import Test, tests_of
from gpuprov.verify.fixtures import FIXTURES
from gpuprov.verify.shells import ShellSurvey

_LOOKUPS = {"which": "gp_find_program", "loader": "gp_find_library"}
_COMPILERS = {"cuda": "nvcc", "rocm": "hipcc"}


def run_checks(shell: Runner, name: str, context: Context) -> tuple[list[Check], list[Finding]]:
    batcher, survey = Batcher(shell), ShellSurvey(context)
    new_host = partial(testinfra_host, batcher, name, context.facts)
    tests = tests_of(context.roles())
    outcomes: list[list[Check]] = [[] for _ in tests]

    def fixture(name: str, host: Host) -> Any:
        made = FIXTURES[name](host, context)
        return survey.watching(_LOOKUPS[name], made) if name in _LOOKUPS else made

    def run(test: Test, checks: list[Check]) -> None:
        host = new_host()
        own = {
            "host": host,
            "check_each": lambda part, work: checks.append(attempt(f"{test.title}: {part}", work)),
        }
        whole = attempt(
            test.title, lambda: test.function(**{n: own.get(n) or fixture(n, host) for n in test.arguments})
        )
        if not checks or whole.result != "passed":
            checks.append(whole)

    def find(compiler: str) -> None:
        """Looks the compiler up only so that the survey sees it. The checks report a login that fails."""
        attempt(compiler, lambda: fixture("which", new_host())(compiler))

    def ask_shells() -> None:
        survey.ask(new_host())

    jobs = [partial(run, test, checks) for test, checks in zip(tests, outcomes, strict=True)]
    jobs += [partial(find, compiler) for role, compiler in _COMPILERS.items() if role in context.stack.roles]
    # The survey runs last, to share the checks' first round trip; and again, for their later look-ups.
    batcher.run_all([*jobs, ask_shells])
    batcher.run_all([ask_shells])
    results = [
        check
        for test, checks in zip(tests, outcomes, strict=True)
        for check in checks or [Check(test.title, "failed", "the check ended without a result")]
    ]
    return results, survey.findings()


def attempt(title: str, work: Callable[[], object]) -> Check:
    try:
        if work() is False:
            return Check(title, "failed", "it returned False")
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
