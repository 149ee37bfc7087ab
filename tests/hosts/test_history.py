"""Who changed what, and the way back past more than one change."""

import getpass
import socket
from datetime import datetime, timezone

import pytest

from gpuprov import api
from gpuprov.host.history import id_prefix
from tests.hosts.support import both_managers, run, trees, unchanged, write_roles
from tests.release.released import run_released

pytestmark = pytest.mark.timeout(600)


def history_of(lab, host):
    with unchanged(host):
        return run(lab, host, "history").history


@both_managers
def test_each_change_is_listed_and_rollback_goes_back_past_several(lab, system):
    host = lab.host(system, container=True)
    assert history_of(lab, host) == []
    run(lab, host, "apply", "--cuda", "11.8")
    first = host.packages()
    run(lab, host, "apply", "--cuda", "12.2,11.8")
    run(lab, host, "apply", "--rocm", "6.1")
    run(lab, host, "remove", "cuda")

    history = history_of(lab, host)
    assert [each["command"] for each in history] == [
        "apply --cuda 11.8",
        "apply --cuda 12.2,11.8",
        "apply --rocm 6.1",
        "remove cuda",
    ]
    assert [each["to"].get("cuda") for each in history] == ["11.8", "12.2", "12.2", None]
    assert [each["from"] for each in history] == [{}, *(each["to"] for each in history[:-1])]
    assert history[0]["to"]["cudnn"] == first["libcudnn8"].partition("-")[0]
    assert {(each["user"], each["controller"], each["outcome"]) for each in history} == {
        (getpass.getuser(), socket.gethostname(), "ok")
    }
    began = datetime.strptime(history[0]["time"], "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=timezone.utc)
    assert began <= datetime.now(timezone.utc) and history[0]["id"].startswith(f"{began:%Y%m%dT%H%M%SZ}")

    to = history[1]["id"]
    assert run(lab, host, "rollback", "--to", to).installed == history[0]["to"]
    assert first.items() <= host.packages().items()
    assert trees(host, "/opt/rocm* /usr/local/cud*-*.*") == ["/usr/local/cuda-11.8"]
    assert run(lab, host, "rollback", "--to", to).status == "ok"
    assert history_of(lab, host)[-1]["command"] == f"rollback --to {to}"

    run(lab, host, "rollback", "--to", history[0]["time"][:10])
    assert trees(host, "/usr/local/cud*") == []


def test_the_changes_of_the_release_are_listed_and_can_be_gone_back_to(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    run_released(lab, host, "apply", "--rocm", "6.0", "--no-verify")
    run_released(lab, host, "apply", "--rocm", "6.1", "--no-verify")
    run(lab, host, "apply", "--rocm", "5.7.1", "--no-verify")

    _, second, _ = history_of(lab, host)
    assert (second["from"]["rocm"], second["to"]["rocm"], second["outcome"]) == ("6.0.0", "6.1.0", "ok")
    assert (second["user"], second["controller"], second["command"]) == (None, None, None)

    run(lab, host, "rollback", "--to", second["id"], "--no-verify")
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.0.0"]


def test_failures_are_listed_as_what_they_were(lab):
    host = lab.host("ubuntu20.04", container=True)
    run(lab, host, "apply", "--cuda", "11.8")
    host.fail_script("cuda-cudart-12-2", once=True)
    run(lab, host, "apply", "--cuda", "12.2", code=1)
    files = {
        "odd/tasks/main.yml": "- file: {path: /etc/odd, content: x}",
        "odd/verify.py": "def test_it(): assert 0",
    }
    run(lab, host, "apply", "--roles", "odd", *write_roles(lab, files), code=1)
    host.pause_script("cuda-cudart-12-2")
    process = lab.popen("apply", "-i", lab.inventory(host), "--cuda", "12.2")
    host.wait_for_pause()
    assert run(lab, host, "history").history[-1]["outcome"] == "running"
    host.power_cut()
    lab.finish(process)

    history = history_of(lab, host)
    assert [each["outcome"] for each in history] == ["ok", "failed", "ok", "check-failed", "unfinished"]
    assert history[2]["command"] == "restore"
    shown = lab.gpuprov("history", "-i", lab.inventory(host)).stdout
    assert (
        f"  {history[1]['id']}  failed by " in shown
        and "    apply --cuda 12.2\n    cuda 11.8 -> 12.2\n" in shown
    )


def test_an_id_that_the_host_lacks_is_refused_and_one_that_is_none_is_bad_input(lab):
    host = lab.host("ubuntu20.04", container=True)

    assert "has no change 19990101" in run(lab, host, "rollback", "--to", "19990101", code=1).said(
        "no-rollback"
    )
    for wrong in ("", "3", "20260101; reboot"):
        with pytest.raises(api.InputError, match="is not an id"):
            api.rollback(lab.inventory(host), to=wrong)


@pytest.mark.parametrize(
    ("given", "prefix"),
    [
        ("2026-03-01", "20260301"),
        ("2026-03-01T09:12", "20260301T0912"),
        ("2026-03-01T09:12:00Z", "20260301T091200Z"),
        ("20260301T091200Z-x7Qa", "20260301T091200Z-x7Qa"),
    ],
)
def test_a_date_or_a_time_stands_for_the_beginning_of_an_id(given, prefix):
    assert id_prefix(given) == prefix


def test_a_default_toolkit_that_was_there_before_is_not_listed_as_new(lab):
    host = lab.host("ubuntu20.04", container=True)
    host.install_by_hand(cuda="12.2")
    host.install("cuda-toolkit-11-8")
    host.run("ln -sfn /usr/local/cuda-11.8 /usr/local/cuda")

    run(lab, host, "adopt")

    (change,) = history_of(lab, host)
    assert change["from"] == change["to"] == {"cuda": "11.8", "also_cuda": "12.2"}
