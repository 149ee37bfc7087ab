"""How the built-in checks end early. pytest's own two would load all of pytest into every run."""

from typing import NoReturn


class Skipped(BaseException):
    """Not an Exception, as in pytest, so that a check's own `except Exception` lets it through."""


def skip(reason: str) -> NoReturn:
    raise Skipped(reason)


def fail(reason: str) -> NoReturn:
    __tracebackhide__ = True
    raise AssertionError(reason)
