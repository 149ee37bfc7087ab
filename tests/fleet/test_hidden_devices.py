"""A device that a cgroup hides is told from one that is broken."""

from types import SimpleNamespace

import pytest

from gpuprov.verify.fixtures import skip_if_hidden


def outcome(stderr):
    host = SimpleNamespace(run=lambda *_: SimpleNamespace(stderr=stderr))
    try:
        skip_if_hidden(host, None)("/dev/nvidia0")
    except pytest.skip.Exception as skipped:
        return str(skipped)
    return "goes on"


def test_only_a_device_that_root_may_not_open_is_hidden():
    assert "srun" in outcome("sh: 1: cannot open /dev/nvidia0: Operation not permitted")
    assert outcome("sh: 1: cannot open /dev/nvidia0: No such file") == outcome("") == "goes on"
