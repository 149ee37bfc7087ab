"""Rollouts on a real Slurm cluster with running jobs."""

import signal

import pytest

from tests.hosts.support import Outcome, read_until, run, write_roles
from tests.lab.slurm import Cluster

DRAIN = ("--drain", "slurm")
NEW_KERNEL = "5.15.0-139-generic"
SITE = {
    "site/tasks/main.yml": "- file: {path: /etc/site, content: x}\n",
    "site/verify.py": "def test_health(host):\n    assert host.run('test ! -e /etc/sick').rc == 0, 'sick'\n",
}


def with_driver(host):
    host.install_by_hand(nvidia_driver="535")
    host.reboot()


def site(lab):
    return ("--roles", "site", *write_roles(lab, SITE))


def outcomes(result, cluster):
    return [Outcome(result, node.name) for node in cluster.nodes]


def test_patch_day_kills_no_job_starts_none_early_and_keeps_a_foreign_drain(lab):
    cluster = Cluster(lab, 3, with_driver)
    busy, idle, foreign = cluster.nodes
    running = cluster.occupy(busy)
    queued = cluster.submit(busy, "{ uname -r; nvidia-smi; } >/var/tmp/seen")
    cluster.update(foreign, "state=drain", "reason=bad DIMM")
    inventory = lab.inventory(cluster.controller, {"gpu": cluster.nodes})
    change = ("--nvidia-driver", "570", "--update", "--upgrade-kernel", "newest", "--reboot")
    request = ("-i", inventory, "-l", "gpu", *change, *DRAIN, "--json")

    process = lab.popen("apply", *request, "--serial", "1", "--wait", "12h", "--slurm-controller", "ctl")

    assert f"{running} (ops, up to 30m left)" in read_until(process, "waiting for Slurm's jobs")
    assert (cluster.reason(idle), idle.boots, busy.boots) == ("", 3, 2)
    assert cluster.reason(busy) == "gpuprov: waiting for its jobs"
    assert busy.run("ls /var/cache/gpuprov/*/nvidia-dkms-570_*").stdout
    cluster.release(busy)
    result = lab.finish(process)
    assert result.code == 0, result
    for job in (running, queued):
        cluster.await_job(job, "COMPLETED")
    assert all(words in busy.read("/var/tmp/seen") for words in (NEW_KERNEL, "Driver Version: 570"))
    assert [cluster.reason(node) for node in cluster.nodes] == ["", "", "bad DIMM"]
    first, second, third = outcomes(result, cluster)
    assert first.out_of_service_seconds > 0 and second.status == third.status == "changed"
    assert "bad DIMM" in third.said("node-drained")

    cluster.occupy(busy)
    again = lab.gpuprov("apply", *request)
    assert [each.status for each in outcomes(again, cluster)] == ["ok"] * 3
    assert (
        cluster.controller.run("journalctl -u slurmctld | grep -c 'gpu01 reason set to: .*waiting'").stdout
        == "1\n"
    )


@pytest.mark.remedy("node-drained")
def test_a_failed_node_stays_drained_and_counts_against_serial_until_a_rerun_mends_it(lab):
    cluster = Cluster(lab, 2)
    other, sick = cluster.nodes
    sick.write("/etc/sick", "")
    request = ("apply", "-i", lab.inventory(cluster.nodes), *site(lab), *DRAIN, "--json")
    queued_behind = ("--serial", "1", "--max-fail", "5")

    failed = Outcome(lab.gpuprov(*request, "-l", sick.name), sick.name)
    queued = cluster.submit(sick, "test ! -e /etc/sick")
    assert cluster.reason(sick) == "gpuprov: failed: site: health" and "node-drained" in failed.warnings
    stuck = outcomes(lab.gpuprov(*request, *queued_behind), cluster)
    assert "gpu02 did not come back" in stuck[0].said("rollout-stopped") and not other.exists("/etc/site")

    sick.run("rm /etc/sick")
    mended = lab.gpuprov(*request, *queued_behind)

    assert [each.status for each in outcomes(mended, cluster)] == ["changed", "ok"]
    assert [cluster.reason(node) for node in cluster.nodes] == ["", ""]
    cluster.await_job(queued, "COMPLETED")


@pytest.mark.remedy("slurm-busy", "slurm-failed")
def test_an_unchanged_node_goes_back_into_service_however_the_wait_ends(lab):
    cluster = Cluster(lab, 1)
    (node,) = cluster.nodes
    job, request = cluster.occupy(node), (*site(lab), *DRAIN)

    def waiting():
        process = lab.popen("apply", "-i", lab.inventory(node), *request, "--wait", "1h", "--json")
        read_until(process, "waiting for Slurm's jobs")
        return process

    assert f"its jobs waited for: {job} (ops" in run(lab, node, "plan", *request).notes[-1]
    for wait in ("0", "1s"):
        assert job in run(lab, node, "apply", *request, "--wait", wait, code=1).said("slurm-busy")
        assert cluster.reason(node) == ""

    process = waiting()
    process.send_signal(signal.SIGINT)
    assert (lab.finish(process).code, cluster.reason(node)) == (130, "")

    cluster.controller.run("systemctl stop slurmctld")
    assert list(run(lab, node, "apply", *request, code=1).blockers) == ["slurm-failed"]
    cluster.controller.run("systemctl start slurmctld")
    cluster.controller.wait_until("scontrol ping")

    process = waiting()
    process.kill()
    lab.finish(process)
    assert cluster.reason(node) == "gpuprov: waiting for its jobs" and not node.exists("/etc/site")
    process = waiting()
    cluster.controller.run("systemctl stop slurmctld")
    read_until(process, "waiting for Slurm: ")
    cluster.controller.run("systemctl start slurmctld")
    cluster.release(node)
    assert (lab.finish(process).code, cluster.reason(node)) == (0, "")
    assert node.exists("/etc/site")
    cluster.await_job(job, "COMPLETED")


def test_a_drain_that_someone_sets_during_the_change_survives_and_a_dead_slurmd_is_a_failure(lab):
    cluster = Cluster(lab, 2)
    taken, dead = cluster.nodes
    dead.write("/etc/systemd/system/slurmd.service.d/broken.conf", "[Service]\nExecStartPre=/bin/false\n")
    dead.run("systemctl daemon-reload")
    task = """
    - command:
        test: test -e /etc/site
        run: |
          [ $(uname -n) != gpu01 ] || scontrol update nodename=n-gpu01 state=drain reason="NHC: disk"
          touch /etc/site
    """
    roles = write_roles(lab, {"site/tasks/main.yml": task})
    inventory = lab.inventory(cluster.controller, cluster.nodes)

    result = lab.gpuprov("apply", "-i", inventory, "--roles", "site", *roles, *DRAIN, "--json")

    assert [each["status"] for each in result.json["hosts"].values()] == ["changed", "changed", "failed"]
    assert cluster.reason(taken) == "NHC: disk"
    assert cluster.reason(dead).startswith("gpuprov: failed: slurmd did not restart")


def test_no_reboot_kills_a_job_and_a_node_that_owes_one_or_is_unhealthy_stays_drained(lab):
    cluster = Cluster(lab, 1, with_driver)
    (node,) = cluster.nodes
    job, request = cluster.occupy(node), ("--nvidia-driver", "570", "--upgrade-kernel", NEW_KERNEL)

    for command in ("plan", "apply"):
        assert job in run(lab, node, command, *request, "--reboot", code=1).said("slurm-busy")
    cluster.release(node)
    cluster.await_job(job, "COMPLETED")
    # An allocation starts no process on its node.
    held = cluster.controller.run("salloc --no-shell -t 30 2>&1", user=node.user).stdout.split()[4]
    assert f"jobs {held} " in run(lab, node, "plan", *request, "--reboot", code=1).said("slurm-busy")
    cluster.controller.run(f"scancel {held}")
    cluster.await_job(held, "CANCELLED")

    assert run(lab, node, "apply", *request, *DRAIN, "--wait", "1m").reboot_required
    assert cluster.reason(node) == "gpuprov: a reboot is owed"

    node.reboot()
    node.run(
        "echo '[ 9.1] NVRM: Xid (PCI:0000:03:00): 79, pid=1, GPU has fallen off the bus.' >>/run/lab/dmesg"
    )
    assert list(run(lab, node, "apply", *request, *DRAIN, code=1).blockers) == ["gpu-xid"]
    assert "Xid 79" in cluster.reason(node)

    node.reboot()
    run(lab, node, "apply", *request, *DRAIN)
    assert cluster.reason(node) == ""


def test_gpus_that_a_cgroup_hides_from_ssh_are_verified_in_a_job(lab):
    cluster = Cluster(lab, 1, with_driver)
    (node,) = cluster.nodes
    group = f"/mnt/gpuprov-lab-{node.machine.pid}"
    if node.run("unshare --cgroup mount -t cgroup -o devices lab /mnt", check=False).code:
        pytest.skip("this kernel has no cgroup v1 controller for devices")
    # The stand-in's node is /dev/null's device, which nothing can do without.
    node.run(f"rm /dev/nvidia0; mknod -m 666 /dev/nvidia0 c 1 7; mkdir {group}")
    try:
        node.run(f"echo c 1:7 rwm >{group}/devices.deny; cat /run/sshd.pid >{group}/cgroup.procs")
        request = ("--nvidia-driver", "535", *DRAIN)

        assert run(lab, node, "apply", *request).results("skipped") == []
        assert cluster.reason(node) == ""
        assert "No reservations" in cluster.controller.run("scontrol show reservation").stdout
        assert run(lab, node, "verify", *request).results("skipped") != []

        # As a run leaves it that is killed during those checks.
        cluster.controller.run(
            "scontrol create reservation reservationname=gpuprov-n-gpu01 nodes=n-gpu01 users=root "
            "starttime=now duration=infinite flags=maint,ignore_jobs"
        )
        queued = cluster.submit(node, "true")
        node.run("mv $(readlink -f /usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1) /tmp/nvml; ldconfig")
        run(lab, node, "apply", *request, code=1)
        assert cluster.reason(node).startswith("gpuprov: failed: nvidia_gpus: driver sees every card")
        cluster.await_job(queued, "PENDING")
    finally:
        node.run(
            f"for pid in $(cat {group}/cgroup.procs); do echo $pid >/mnt/cgroup.procs; done; rmdir {group}"
        )
