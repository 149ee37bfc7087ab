"""Every test runs with loopback only; those that ask for a lab get real hosts."""

import os
import signal

import pytest

from tests.lab import Lab, isolation

pytest.register_assert_rewrite("tests.hosts.support")

# Under nohup or `&` these are ignored, which the commands that tests interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=12, help="how many rounds the sweep of interruptions has")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"lab", "module_lab"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.hosts)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    isolation.isolate()
    if item.get_closest_marker("hosts") and (reason := isolation.unavailable()):
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must run the host tests, but {reason}", pytrace=False)
        pytest.skip(reason)


@pytest.fixture
def lab():
    with Lab() as made:
        made.warm = True
        yield made


@pytest.fixture(scope="module")
def module_lab():
    """A lab for a module's tests to share, where they only read from its hosts."""
    with Lab() as made:
        made.warm = True
        yield made
