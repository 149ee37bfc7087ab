"""The forms of scontrol and squeue that the lab's cluster does not bring about."""

import pytest

from gpuprov.fleet.slurm.state import parse_jobs, parse_node


def shown(state, reason="", gres="(null)"):
    lines = ["NodeName=n1 Arch=x86_64", f"Gres={gres}", f"State={state} ThreadsPerCore=1", "Partitions=a,b "]
    lines += [f"Reason={reason} [root@2026-01-05T10:00:00]"] * bool(reason)
    return "\n   ".join([*lines, "Comment=Reason=other"])


@pytest.mark.parametrize(
    ("state", "reason", "true"),
    [
        ("IDLE", "", "is_in_service"),
        ("IDLE+COMPLETING", "", "is_in_service is_occupied"),
        ("MIXED+DRAIN", "gpuprov: waiting for its jobs", "is_ours is_occupied"),
        ("DOWN+DRAIN", "gpuprov: failed: [x]", "is_ours"),
        ("IDLE+DRAIN+INVALID_REG", "gres/gpu count reported lower than configured (0 < 1)", "is_foreign"),
        ("DOWN", "Node unexpectedly rebooted", "is_foreign"),
        ("DOWN+NOT_RESPONDING", "Not responding", ""),
        ("IDLE*", "", ""),
    ],
)
def test_a_nodes_state(state, reason, true):
    node = parse_node(shown(state, reason))

    names = ("is_in_service", "is_ours", "is_foreign", "is_occupied")
    assert (node.reason, [name for name in names if getattr(node, name)]) == (reason, true.split())


@pytest.mark.parametrize(
    ("gres", "count"),
    [("(null)", 0), ("gpu:8", 8), ("gpu:a100:4(S:0-1)", 4), ("gpu:t4:1(S:0,1),gpu:v100:2,mps:200", 3)],
)
def test_a_nodes_gpus(gres, count):
    assert parse_node(shown("IDLE", gres=gres)).gpus == count


def test_jobs_come_longest_first_with_their_time_left():
    jobs = parse_jobs("7|ada|4:59\n8_1|bob|1-02:00:01\n9|ada|UNLIMITED\n10|eve|INVALID\n11|eve|1:01:00\n")

    assert list(map(str, jobs)) == [
        "9 (ada, no time limit)",
        "8_1 (bob, up to 27h left)",
        "11 (eve, up to 70m left)",
        "7 (ada, up to 5m left)",
        "10 (eve, up to 0m left)",
    ]
