"""Batches, canaries, dead hosts, logs, the cost of a converged run, and the Python API."""

import os
import socket

import pytest

from gpuprov import api
from gpuprov.transport.connect import Connector
from tests.hosts.support import trees

# A role that is quick to apply, and whose check a test can make fail.
TASKS = "- file: {path: /etc/site, content: x}\n"
CHECK = "def test_health(host):\n    assert host.run('test ! -e /etc/sick').rc == 0, 'sick'\n"


@pytest.fixture
def fleet(lab, monkeypatch):
    for name, value in lab.environment.items():
        monkeypatch.setenv(name, str(value))
    (lab.directory / "site/tasks").mkdir(parents=True)
    (lab.directory / "site/tasks/main.yml").write_text(TASKS)
    (lab.directory / "site/verify.py").write_text(CHECK)
    return [lab.host("ubuntu20.04", name=f"gpu0{number}", gpus=["mi210"]) for number in range(1, 5)]


@pytest.mark.parametrize(
    ("options", "sick", "reached"),
    [
        ({}, [0], 4),
        ({"serial": "2"}, [1], 2),
        ({"serial": "25%", "max_fail": "1"}, [0, 2], 3),
        ({"canary": 1, "max_fail": "2"}, [0], 1),
        ({"canary": 1}, [3], 4),
        ({"forks": 1, "max_fail": "0"}, [1], 2),
    ],
)
@pytest.mark.remedy("rollout-stopped")
def test_a_rollout_stops_where_a_batch_fails_to_verify(lab, fleet, options, sick, reached):
    for index in sick:
        fleet[index].write("/etc/sick", "")

    report = api.apply(lab.inventory(*fleet), roles="site", roles_path=str(lab.directory), **options)

    assert [host.exists("/etc/site") for host in fleet] == [index < reached for index in range(4)]
    assert report.exit_code == 1
    for host in fleet[reached:]:
        assert [finding.code for finding in report.hosts[host.name].findings] == ["rollout-stopped"]

    for index in sick:
        fleet[index].run("rm /etc/sick")
    assert (
        api.apply(lab.inventory(*fleet), roles="site", roles_path=str(lab.directory), **options).exit_code
        == 0
    )


def test_later_batches_download_while_the_first_is_at_work(lab, fleet):
    first, second = fleet[:2]
    first.pause_script("rocblas")
    process = lab.popen(
        "apply",
        "-i",
        lab.inventory(first, second),
        "--rocm",
        "6.1",
        "--amd-driver",
        "kernel",
        "--serial",
        "1",
    )

    first.wait_for_pause()
    second.wait_until("ls /var/cache/gpuprov/*/rocblas_*.deb")
    assert trees(second) == []
    first.clear_faults()

    result = lab.finish(process)
    assert result.code == 0, result
    assert result.stdout.startswith("gpu[01-02]  changed  rocm 6.1;")
    assert sum("/rocblas_" in path for path in lab.mirror.requests) == 2
    assert "\x1b" not in result.output
    assert "changed" in next(lab.directory.rglob("gpu02.log")).read_text()


def test_a_silent_host_holds_up_nobody(lab, fleet):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        inventory = lab.inventory(*fleet, host_vars={"gpu01": {"ansible_port": silent.getsockname()[1]}})
        report = api.status(inventory, timeout=2)

    assert [result.status for result in report.hosts.values()] == ["unreachable", "ok", "ok", "ok"]


def test_a_converged_run_costs_one_connection_and_few_round_trips(lab, fleet, monkeypatch):
    inventory, request = lab.inventory(fleet[0]), {"rocm": "6.1", "amd_driver": "kernel"}
    assert api.plan(inventory, **request).hosts["gpu01"].status == "pending"
    assert api.apply(inventory, **request).hosts["gpu01"].status == "changed"
    shells, open_shell = [], Connector.open
    monkeypatch.setattr(Connector, "open", lambda *args: shells.append(open_shell(*args)) or shells[-1])

    result = api.apply(inventory, **request).hosts["gpu01"]

    assert (result.status, {check.result for check in result.checks}) == ("ok", {"passed"})
    # The probe, the steps' tests, and the checks.
    assert [shell.round_trips for shell in shells] == [3]
    assert api.lock(inventory, lab.directory / "gpu.lock").exit_code == 0
    assert api.plan(inventory, lock=lab.directory / "gpu.lock").hosts["gpu01"].status == "ok"
    assert api.remove("rocm", inventory).exit_code == api.rollback(inventory).exit_code == 0
    assert api.verify(inventory).to_json()["hosts"]["gpu01"]["stack"]["rocm"] == "6.1"
    with pytest.raises(api.InputError, match="Did you mean rocm"):
        api.apply(inventory, rocn="6.1")


def test_a_script_pays_for_no_library_and_no_download_that_it_does_not_need(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    arguments = ("apply", "-i", lab.inventory(host), "--rocm", "6.1", "--amd-driver", "kernel", "--json")

    result = lab.finish(lab.popen(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}))

    assert result.code == 0, result
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert loaded & {"testinfra", "rich"} == {"testinfra"}
    vendors = [path for path in lab.mirror.requests if path.startswith("/amd/")]
    assert len(vendors) == len(set(vendors)) > 0


def test_a_closed_standard_error_stops_nothing(lab, fleet):
    process = lab.popen(
        "status", "-i", lab.inventory(fleet[0]), "--json", "-v", preexec_fn=lambda: os.close(2)
    )

    assert lab.finish(process).json["hosts"]["gpu01"]["status"] == "ok"
