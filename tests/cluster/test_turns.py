"""Without a scheduler: idle hosts go first, and hooks stand in for a drain."""

import signal

import pytest

from tests.hosts.support import Outcome, read_until, refused, run, trees

ROCM = ("--rocm", "6.1", "--amd-driver", "kernel")


def fleet(lab, count):
    return [lab.host("ubuntu20.04", name=f"gpu0{number}", gpus=["mi210"]) for number in range(1, count + 1)]


def occupy(host):
    job = host.spawn("exec sleep 600 </dev/kfd")
    host.wait_until(f"ls -l /proc/{job}/fd | grep -q kfd")
    return job


def test_a_busy_host_neither_stops_a_rollout_nor_holds_it_up(lab):
    first, second, _ = hosts = fleet(lab, 3)
    jobs = [occupy(first), occupy(second)]
    request = ("apply", "-i", lab.inventory(hosts), *ROCM, "--serial", "1", "--canary", "1", "--json")

    hurried = lab.gpuprov(*request)
    assert [Outcome(hurried, host.name).status for host in hosts] == ["refused", "refused", "changed"]

    process = lab.popen(*request, "--wait", "1h")
    read_until(process, "gpu02: waiting: the GPUs are in use")
    second.run(f"kill {jobs[1]}")
    second.wait_until("test -e /opt/rocm")
    assert trees(first) == []
    first.run(f"kill {jobs[0]}")

    result = lab.finish(process)
    assert [Outcome(result, host.name).status for host in hosts] == ["changed", "changed", "ok"]


def test_a_failure_calls_off_the_hosts_that_still_wait(lab):
    waiting, failing = hosts = fleet(lab, 2)
    _, job = occupy(waiting), occupy(failing)
    failing.fail_script("rocblas")
    process = lab.popen("apply", "-i", lab.inventory(hosts), *ROCM, "--serial", "2", "--wait", "1h", "--json")

    read_until(process, "gpu02: waiting: the GPUs are in use")
    failing.run(f"kill {job}")

    result = lab.finish(process)
    assert Outcome(result, failing.name).status == "failed"
    assert "rollout-stopped" in Outcome(result, waiting.name).warnings and trees(waiting) == []


@pytest.mark.remedy("hook-failed")
def test_hooks_surround_a_change_and_a_failing_first_one_prevents_it(lab):
    (host,) = fleet(lab, 1)
    job, calls = occupy(host), lab.directory / "calls"
    after = ("--after-change", 'echo "after $GPUPROV_HOST $GPUPROV_STATUS" >>calls')

    outcome = refused(lab, host, *ROCM, "--before-change", "echo cannot evict >&2; exit 3", *after)
    assert "exited 3: cannot evict" in outcome.said("hook-failed")
    assert calls.read_text() == "after gpu01 refused\n"
    calls.unlink()

    before = ("--before-change", 'echo "before $GPUPROV_HOST" >>calls')
    process = lab.popen("apply", "-i", lab.inventory(host), *ROCM, *before, *after, "--wait", "1h")
    read_until(process, "waiting: the GPUs are in use")
    assert calls.read_text() == "before gpu01\n" and host.run("ls /var/cache/gpuprov/*/rocblas_*").stdout
    host.run(f"kill {job}")
    assert lab.finish(process).code == 0

    assert run(lab, host, "apply", *ROCM, *before, *after).status == "ok"
    assert calls.read_text() == "before gpu01\nafter gpu01 changed\n"
    assert "hook-failed" in run(lab, host, "remove", "rocm", "--after-change", "false", code=1).blockers


def test_ctrl_c_ends_the_first_hook_and_still_runs_the_second(lab):
    (host,) = fleet(lab, 1)
    hooks = ("--before-change", "sleep 600", "--after-change", "echo $GPUPROV_STATUS >calls")
    process = lab.popen("apply", "-i", lab.inventory(host), *ROCM, *hooks)

    read_until(process, "running --before-change")
    process.send_signal(signal.SIGINT)

    assert lab.finish(process, timeout=60).code == 130
    assert (lab.directory / "calls").read_text() == "refused\n" and trees(host) == []


def test_an_inventory_can_set_no_hook_and_name_no_unknown_controller(lab):
    (host,) = fleet(lab, 1)

    hooked = lab.gpuprov("apply", "-i", lab.inventory(host, gpuprov_before_change="touch ran"), *ROCM)
    lost = lab.gpuprov(
        "apply", "-i", lab.inventory(host), *ROCM, "--drain", "slurm", "--slurm-controller", "x"
    )

    assert (hooked.code, lost.code) == (2, 2)
    assert not (lab.directory / "ran").exists() and "slurm_controller" in lost.stderr
