"""pytest's `skip` and `fail` for the built-in checks. pytest is slow to load, and most runs call neither."""

from typing import NoReturn


def skip(reason: str) -> NoReturn:
    __tracebackhide__ = True
    import pytest

    pytest.skip(reason)


def fail(reason: str) -> NoReturn:
    __tracebackhide__ = True
    import pytest

    pytest.fail(reason)
