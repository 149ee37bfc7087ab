"""What the task does to hosts, and what it tells Ansible about that."""

import signal
import time

import pytest

from tests.ansible.support import needs_ansible, play, run, start, write
from tests.docs.pages import blocks, section

pytestmark = needs_ansible
ROCM = """
tasks:
  - name: stack
    gpuprov.gpu.stack: {rocm: "6.1", amd_driver: kernel}
"""


def test_check_then_change_then_nothing_on_apt_and_dnf(lab):
    apt, dnf = hosts = lab.host("ubuntu20.04", gpus=["mi210"]), lab.host("ubi9")
    assert apt.run("command -v python3 python", check=False).stdout == ""
    lab.mirror.require_login("reader", "s3cret-of-the-mirror")
    mirror = lab.mirror.amd.replace("://", "://reader:s3cret-of-the-mirror@")
    inventory = lab.inventory(hosts, gpuprov_amd_mirror=mirror, gpuprov_rocm="6.0")
    before = [host.snapshot() for host in hosts]

    checked = play(lab, inventory, ROCM, "--check", "--diff")

    assert [host.snapshot() for host in hosts] == before
    assert [checked.of("stack", host)["verdict"] for host in hosts] == ["changed", "changed"]
    assert "\n+ rocm-core 6.1.0" in checked.result.stdout
    assert "\n+ /opt/rocm -> /opt/rocm-6.1.0" in checked.result.stdout
    assert f"{dnf.name}: no-gpu: " in checked.result.stderr
    plan = lab.gpuprov("plan", "-i", inventory, "--rocm", "6.1", "--amd-driver", "kernel", "--json")
    expected = plan.json["hosts"][apt.name]
    assert {key: checked.of("stack", apt)[key] for key in expected} == expected

    again = "  - {name: again, gpuprov.gpu.stack: {rocm: '6.1', amd_driver: kernel}}\n"
    applied = play(lab, inventory, ROCM + again, "-vvvv")

    for host in hosts:
        assert applied.verdicts(host) == {"stack": "changed", "again": "ok"}, str(applied.result)
        assert host.packages()["rocm-core"].startswith("6.1.0")
        assert "passed" in {check["result"] for check in applied.of("stack", host)["checks"]}
        assert "diff" not in applied.of("stack", host)
    assert f"<{apt.name}> verifying" in applied.result.stdout
    assert "s3cret" not in checked.result.output + applied.result.output


def test_each_way_to_fail_says_whether_the_host_changed(lab):
    names = ("refused", "broken", "sick", "gone", "other")
    cards = ("rx580", "mi210", "mi210", "mi210", "t4")
    hosts = [lab.host("ubuntu20.04", name, [card]) for name, card in zip(names, cards, strict=True)]
    refused, broken, sick, gone, other = hosts
    broken.fail_script("rocblas")
    write(lab, "sick/health/tasks/main.yml", "[]")
    write(lab, "sick/health/verify.py", "def test_fans(host):\n    assert False, 'the fans stand still'\n")
    own = {
        "sick": {"gpuprov_roles": "health", "gpuprov_roles_path": "sick"},
        "gone": {"ansible_port": gone.port + 1000},
    }

    played = play(lab, lab.inventory(hosts, host_vars=own), ROCM)

    results = {host.name: played.of("stack", host) for host in hosts}
    assert {name: (each["verdict"], each["status"], each["changed"]) for name, each in results.items()} == {
        "refused": ("failed", "refused", False),
        "broken": ("failed", "failed", True),
        "sick": ("failed", "failed", True),
        "gone": ("unreachable", "unreachable", False),
        "other": ("skipped", "skipped", False),
    }
    assert results["refused"]["findings"][0]["remedy"] in results["refused"]["msg"]
    assert "is the argument" in results["refused"]["msg"]
    assert "package-failed: " in results["broken"]["msg"]
    assert "the fans stand still" in results["sick"]["msg"]
    assert ["rocm-core" in host.packages() for host in (refused, sick, other)] == [False, True, False]


def test_a_download_is_no_change_and_a_lock_in_a_vault_is_reproduced(lab):
    first, second = lab.host("ubuntu20.04"), lab.host("ubuntu20.04")
    first.install_by_hand(rocm="6.0")
    lock = write(lab, "plays/files/gpu.lock", "")
    assert lab.gpuprov("lock", "-i", lab.inventory(first), "-o", lock).code == 0
    vault = ("--vault-password-file", write(lab, "vault", "sesame"))
    run(lab, "ansible-vault", "encrypt", *vault, lock)
    body = """
    tasks:
      - {name: download, gpuprov.gpu.stack: {lock: gpu.lock, download_only: true}}
      - {name: both, gpuprov.gpu.stack: {lock: gpu.lock, rocm: "6.1"}, ignore_errors: true}
      - {name: install, gpuprov.gpu.stack: {lock: gpu.lock, verify: false}}
    """

    played = play(lab, lab.inventory(second), body, *vault)

    assert played.verdicts() == {"download": "ok", "both": "failed", "install": "changed"}
    assert (played.of("download")["status"], played.of("install")["checks"]) == ("pending", [])
    assert second.packages()["rocm-core"] == first.packages()["rocm-core"]


def test_the_manuals_play_works_and_the_next_task_has_the_new_groups(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"])
    book = blocks(section("docs/ansible.md"), "yaml")[0]
    ask = "- hosts: all\n  gather_facts: false\n  tasks: [{name: %s, raw: id -Gn}]\n"
    inventory = lab.inventory({"gpu": [host]}, ansible_control_path_dir=str(lab.directory))

    played = play(lab, inventory, ask % "before" + book + ask % "after", head="")

    assert played.result.code == 0, str(played.result)
    assert ["render" in played.of(task)["stdout"] for task in ("before", "after")] == [False, True]
    assert '"msg": "6.1"' in played.result.stdout


@pytest.mark.parametrize("how", ["ctrl-c", "timeout"])
def test_a_task_that_is_stopped_still_gives_its_host_back(lab, how):
    host, mark = lab.host("ubuntu20.04"), lab.directory / "hooks"
    body = f"""
    tasks:
      - timeout: {8 if how == "timeout" else 0}
        gpuprov.gpu.stack:
          roles: site
          roles_path: own
          before_change: echo out $GPUPROV_HOST >{mark}; sleep 60
          after_change: echo back >>{mark}
    """
    process = start(lab, lab.inventory(host), body)
    if how == "ctrl-c":
        while not mark.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)

    result = lab.finish(process, timeout=40)

    assert result.code != 0
    assert mark.read_text() == f"out {host.name}\nback\n"
    assert not host.exists("/etc/site")
