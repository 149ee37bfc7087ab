"""The stages of `vagrant test`, on lab hosts."""

import pytest

from gpuprov import api


@pytest.fixture
def trial(lab, vagrant, gpuprov):
    def run(host, *flags):
        vagrant.serve(lab, host)
        return gpuprov("test", *lab.mirror_flags, "--json", *flags)

    return run


def failure(result):
    assert result.code == 1, result
    *_, failed, destroyed = result.json["stages"]
    assert (failed["result"], destroyed["name"], destroyed["result"]) == ("failed", "destroy", "passed")
    (blocker,) = [each for each in failed["host"]["findings"] if each["severity"] == "blocker"]
    return failed["name"], blocker["code"], blocker["message"]


def test_a_downgrade_passes_and_the_kept_machine_is_an_inventory(lab, vagrant, gpuprov, trial, monkeypatch):
    host = lab.host("ubuntu20.04")

    result = trial(host, "--os", "focal", "--rocm", "3.5.1", "--from", "rocm=3.8", "--keep")

    assert result.code == 0, result
    stages = {stage["name"]: stage["host"] for stage in result.json["stages"]}
    assert list(stages) == ["up", "identify", "apply --from", "apply", "apply again", "upgrade", "verify"]
    assert stages["apply --from"]["stack"] == {"rocm": "3.8"}
    assert (host.packages()["rocm-dev"], host.packages()["tzdata"]) == ("3.5.1-34", "2024b-1")
    assert result.json["kept"] == str(vagrant.machines / "ubuntu20.04")

    (lab.directory / "vms.yml").write_text(gpuprov("inventory").stdout)
    monkeypatch.setenv("HOME", str(lab.home))
    monkeypatch.setenv("XDG_STATE_HOME", str(lab.home))
    assert api.status(lab.directory / "vms.yml").hosts["ubuntu20.04"].stack == {"rocm": "3.5.1"}
    assert not (lab.home / ".ssh").exists()


@pytest.mark.remedy("stack-moved")
def test_an_upgrade_that_moves_the_stack_fails(lab, trial):
    host = lab.host("ubuntu20.04")
    overrides = 'APT { Ignore-Hold "1"; Get::allow-change-held-packages "1"; };'
    host.write("/etc/apt/apt.conf.d/reckless", f'Dir::Etc::PreferencesParts "/srv"; {overrides}\n')

    stage, code, message = failure(trial(host, "--os", "ubuntu20.04", "--cuda", "11.2", "--cudnn", "8.1"))

    assert (stage, code) == ("upgrade", "stack-moved"), message
    assert "libcudnn8 8.1" in message

    host.run("rm /etc/apt/apt.conf.d/reckless")
    assert trial(host, "--os", "ubuntu20.04", "--cuda", "11.2", "--cudnn", "8.1").code == 0


@pytest.mark.remedy("not-idempotent")
def test_a_step_that_changes_every_time_fails(lab, trial, tmp_path):
    (tmp_path / "restless/tasks").mkdir(parents=True)
    (tmp_path / "restless/tasks/main.yml").write_text(
        '- name: Count\n  file: {path: /etc/count, content: "{{ facts.packages | length }}"}\n'
        "- name: Install\n  packages: {name: [pciutils]}\n"
    )

    result = trial(lab.host("ubuntu20.04"), "--os", "focal", "--roles", "restless", "--roles-path", tmp_path)

    assert failure(result) == ("apply again", "not-idempotent", "it changed again: Count")

    (tmp_path / "mended/tasks").mkdir(parents=True)
    (tmp_path / "mended/tasks/main.yml").write_text("- file: {path: /etc/count, content: '1'}\n")
    result = trial(lab.host("ubuntu20.04"), "--os", "focal", "--roles", "mended", "--roles-path", tmp_path)
    assert result.code == 0, str(result)


@pytest.mark.remedy("upgrade-failed")
def test_an_upgrade_without_an_index_is_no_pass(lab, trial, tmp_path):
    (tmp_path / "idle/tasks").mkdir(parents=True)
    (tmp_path / "idle/tasks/main.yml").write_text("- name: Mark\n  file: {path: /etc/mark, content: x}\n")
    host = lab.host("ubuntu20.04")
    host.write("/etc/apt/apt.conf.d/once", 'Acquire::Retries "0";\n')
    lab.mirror.stop()

    result = trial(host, "--os", "focal", "--roles", "idle", "--roles-path", tmp_path)

    stage, code, message = failure(result)
    assert (stage, code) == ("upgrade", "upgrade-failed")
    assert "Failed to fetch" in message

    lab.mirror.start()
    assert trial(host, "--os", "focal", "--roles", "idle", "--roles-path", tmp_path).code == 0


@pytest.mark.remedy("wrong-box")
def test_a_box_of_another_system_is_left_unchanged(lab, vagrant, trial):
    host = lab.host("ubuntu20.04")
    vagrant.set("on-lvm")

    result = trial(host, "--os", "rocky9", "--rocm", "6.1")

    assert result.json["warnings"] == ["cannot grow the root file system: it is on LVM or encrypted"]
    assert failure(result) == ("identify", "wrong-box", "the box runs ubuntu20.04, not rhel9")
    assert host.snapshot().keys().isdisjoint({"/opt/rocm", "/var/lib/gpuprov"})

    assert trial(host, "--os", "focal", "--rocm", "6.1").code == 0
