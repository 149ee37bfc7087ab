"""The tier of `scripts/test --real`. Each test fetches what it needs, once, into the lab's cache."""

from pathlib import Path

import pytest

from tests.lab import Lab

TIME_LIMIT = 3600


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.real)
            item.add_marker(pytest.mark.timeout(TIME_LIMIT))


@pytest.fixture
def lab():
    with Lab(on_disk=True) as made:
        yield made
