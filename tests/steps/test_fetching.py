"""apt 1.6 asks again for ever for a file that stalls. A script stands in for it: the lab's is newer."""

import subprocess

import pytest

from gpuprov.core.runtime import call, library


@pytest.mark.parametrize(
    ("behaviour", "status", "last_line"),
    [
        (
            "while :; do echo Get:2 http://m/b.deb; sleep 0.01; done",
            1,
            "E: Failed to fetch http://m/b.deb: it stalls",
        ),
        ("for n in 1 1 1 $(seq 300); do echo Get:$n http://m/$n.deb; done", 0, "Done"),
        ("for n in $(seq 7); do echo Get:4 file:/srv ./ Packages; done", 0, "Done"),
        ("echo Get:1 http://m/a.deb; exit 100", 1, "Get:1 http://m/a.deb"),
    ],
)
def test_only_an_apt_that_keeps_asking_is_ended(tmp_path, behaviour, status, last_line):
    apt = tmp_path / "apt-get"
    apt.write_text(f"#!/bin/sh\n{behaviour}\n")
    apt.chmod(0o755)
    script = library("apt", frozenset({"gp_apt_unless_stalled"})) + call(
        "gp_apt_unless_stalled", apt, "update"
    )

    result = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False, timeout=60)

    assert result.returncode == status
    assert last_line in result.stdout.splitlines()
