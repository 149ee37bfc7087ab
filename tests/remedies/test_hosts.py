"""Remedies that are carried out on a host. A command that a finding quotes is run as it stands."""

import re
import shlex
import socket

import pytest

from tests.export.exporting import export, run_script
from tests.hosts.support import run, status_of, write_roles
from tests.lab import Package, elf, key

remedy = pytest.mark.remedy

ROCM = ("apply", "--rocm", "6.1", "--no-verify")
MARK = "- file: {path: /etc/mark, content: x}\n"


def quoted(outcome, code, program):
    return re.search(rf"`({program} [^`]*)`", outcome.said(code))[1]


def run_quoted(lab, host, outcome, code):
    return run(lab, host, *shlex.split(quoted(outcome, code, "gpuprov"))[1:], "--no-verify")


def found(outcome):
    return {finding["code"] for finding in outcome.findings}


def site(lab, tasks, **files):
    files = {"site/tasks/main.yml": tasks} | {f"site/{name}/main.yml": text for name, text in files.items()}
    return "apply", "--roles", "site", *write_roles(lab, files)


@remedy("cudnn-unowned", "cudnn-duplicate", "cudnn-mismatch", "drift", "link-wrong", "other-toolkits")
def test_a_cuda_host_is_brought_back_finding_by_finding(lab):
    host, stray = lab.host("ubuntu20.04"), "/usr/local/cuda-11.2/lib64/libcudnn.so.8.0.4"
    host.install_by_hand(cuda="11.2")
    host.write(stray, elf("libcudnn.so.8"))
    host.run("ldconfig")
    assert "Remove it" in status_of(lab, host).said("cudnn-unowned")
    host.install("libcudnn8")
    status = status_of(lab, host)
    assert "libcudnn.so.8.0.4 (no package owns it)" in status.said("cudnn-duplicate")

    host.run(f"rm {stray} && ldconfig")
    run_quoted(lab, host, status, "cudnn-mismatch")
    assert found(status_of(lab, host)) == set()

    for damage, code in (
        ("apt-mark unhold libcudnn8", "drift"),
        ("ln -sfn /usr /usr/local/cuda", "link-wrong"),
    ):
        host.run(damage)
        run_quoted(lab, host, status_of(lab, host), code)
        assert found(status_of(lab, host)) == set()

    assert "Remove by hand" in run(lab, host, "apply", "--cuda", "11.8", "--no-verify").said("other-toolkits")
    host.run("apt-get purge -y '*-11-2'")
    assert "other-toolkits" not in found(run(lab, host, "plan", "--cuda", "11.8"))


@remedy("dkms-orphan", "module-blocked", "driver-not-loaded")
def test_what_keeps_a_module_from_building_and_loading_is_removed(lab):
    host, request = lab.host("ubuntu22.04", gpus=["t4"]), ("apply", "--nvidia-driver", "535", "--no-verify")
    host.run("mkdir -p /var/lib/dkms/old/1; ln -s /usr/src/old-1 /var/lib/dkms/old/1/source")
    host.write("/etc/modprobe.d/off.conf", "blacklist nvidia\n")
    refusal = run(lab, host, *request, code=1)

    host.run("rm -r " + re.search(r"Delete (\S+)\.", refusal.said("dkms-orphan"))[1])
    run(lab, host, *request)
    host.run("mv /lib/systemd/system/nvidia-persistenced.service /root")  # it would load the module by hand
    host.reboot()

    advice = "Remove that line from /etc/modprobe.d/off.conf."
    assert advice in refusal.said("module-blocked") and advice in status_of(lab, host).said(
        "driver-not-loaded"
    )
    host.run("sed -i 1d /etc/modprobe.d/off.conf")
    host.reboot()
    assert found(status_of(lab, host)) == set()


@remedy("driver-foreign")
def test_another_packagers_driver_is_taken_off_and_replaced(lab):
    host, request = lab.host("ubuntu22.04", gpus=["t4"]), ("apply", "--nvidia-driver", "570", "--reboot")
    host.run("rm /etc/os-release; printf 'ID=pop\\nVERSION_ID=22.04\\n' >/etc/os-release")
    version = "510.54-1pop0~1645719405~22.04~10b5fec"
    host.add_packages(
        Package("nvidia-driver-510", version, ["libnvidia-compute-510"]),
        Package("libnvidia-compute-510", version),
        Package("system76-driver-nvidia", depends=["nvidia-driver-510"]),
    )
    assert "System76" in status_of(lab, host).said("other-packager")

    host.run(quoted(run(lab, host, *request, code=1), "driver-foreign", "apt") + " -y")
    run(lab, host, *request)

    assert " 570." in host.run("nvidia-smi").stdout


@remedy(
    "key-expired", "key-untrusted", "path-owned", "distribution-stack", "lock-mismatch", "sibling-differs"
)
def test_a_rocm_host_is_refused_until_each_cause_is_gone(lab):
    host, sibling, other = *lab.hosts(2, "ubuntu20.04"), lab.host("ubuntu22.04")
    host.add_packages(
        Package("our-plugin", files={"/opt/rocm/plugins/ours.so": ""}), Package("hipcc", "5.2.3-8")
    )
    with lab.mirror.substitute("/amd/rocm/rocm.gpg.key", key("amd").expired):
        assert "renewed key" in run(lab, host, *ROCM, code=1).said("key-expired")
    untrusted = run(lab, host, *ROCM, code=1, gpuprov_trusted_keys=None).said("key-untrusted")
    assert "--trusted-keys" in untrusted
    trust = ("--trusted-keys", re.search(r"[0-9A-F]{40}", untrusted)[0])
    assert "our-plugin" in run(lab, host, *ROCM, *trust, code=1, gpuprov_trusted_keys=None).said("path-owned")
    host.run("dpkg --purge our-plugin")
    run(lab, host, *ROCM, *trust, gpuprov_trusted_keys=None)

    host.add_packages(Package("libamdhip64-dev", "5.2.3-8"))
    assert "Remove those packages" in status_of(lab, host).said("distribution-stack")
    host.run("dpkg --purge libamdhip64-dev")

    def codes_in_group():
        result = lab.gpuprov("status", "-i", lab.inventory({"train": [host, sibling]}), "--json")
        return {finding["code"] for each in result.json["hosts"].values() for finding in each["findings"]}

    sibling.install_by_hand(rocm="6.0")
    other.install_by_hand(rocm="6.0", packages=["rocm-core"])
    assert codes_in_group() == {"sibling-differs"}
    lock = lab.directory / "gpu.lock"
    run(lab, other, "lock", "-o", lock)
    assert "the same OS" in run(lab, sibling, "apply", "--lock", lock, code=1).said("lock-mismatch")
    run(lab, host, "lock", "-o", lock)
    run(lab, sibling, "apply", "--lock", lock, "--no-verify")
    assert codes_in_group() == set()


@remedy("probe-failed", "role-error", "role-ignored", "path-in-the-way", "essential-removal", "unreachable")
def test_a_role_runs_once_it_and_its_host_are_mended(lab):
    host = lab.host("ubuntu20.04")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        wrong = lab.inventory(host, host_vars={host.name: {"ansible_port": closed.getsockname()[1]}})
        assert "port" in str(
            lab.gpuprov("status", "-i", wrong, "--json").json["hosts"][host.name]["findings"]
        )
    host.run("echo 'not a field' >>/var/lib/dpkg/status; mkdir /etc/mark")
    assert "dpkg-query -W" in run(lab, host, "status", code=1).said("probe-failed")
    host.run("sed -i '$d' /var/lib/dpkg/status")

    misspelt = site(lab, '- file: {path: /etc/mark, content: "{{ facts.kernal }}"}\n')
    assert "site/tasks/main.yml:1" in run(lab, host, *misspelt, code=2).said("role-error")
    fatal = MARK + "- packages: {name: [openssh-server], state: absent}\n"
    refusal = run(lab, host, *site(lab, fatal, handlers=2 * "- {name: Twice, command: 'true'}\n"), code=1)
    assert {"essential-removal", "path-in-the-way", "role-ignored"} <= found(refusal)

    host.run("mv /etc/mark /etc/mark.old")
    assert found(run(lab, host, *site(lab, MARK, handlers="[]\n"))) == set()
    assert host.read("/etc/mark") == "x"


@remedy("package-unavailable", "locks-enabled")
def test_an_optional_package_arrives_once_a_repository_has_it(lab):
    host = lab.host("ubi9")
    host.add_packages(Package("site-tool"), install=False)
    host.write("/etc/dnf/plugins/versionlock.conf", "[main]\nenabled = 0\nlocklist = /etc/locks\n")
    host.write("/etc/locks", "openssl-1:3.0.7-1.*\n")
    request = site(lab, "- packages: {name: [site-tool], optional: [site-docs], pin: site}\n")
    assert "/etc/locks" in run(lab, host, *request, "--check").said("locks-enabled")
    host.write("/etc/locks", "")

    done = run(lab, host, *request)
    assert found(done) == {"package-unavailable"} and "apply --update" in done.said("package-unavailable")
    host.add_packages(Package("site-docs"), install=False)

    assert found(run(lab, host, *request, "--update")) == set() and "site-docs" in host.packages()


@remedy("stack-failed")
def test_a_module_that_was_not_built_is_built_by_a_rerun(lab):
    host, request = lab.host("ubuntu22.04", gpus=["t4"]), ("apply", "--nvidia-driver", "535", "--no-verify")
    run(lab, host, *request)
    host.run("dkms remove nvidia/$(ls /var/lib/dkms/nvidia | grep ^5) --all")
    host.fail_script("dkms", "build")
    assert "mend the cause and run again" in run(lab, host, *request, code=1).said("stack-failed")
    host.clear_faults()

    run(lab, host, *request, "--reboot")

    assert " 535." in host.run("nvidia-smi").stdout


@remedy("os-mismatch", "gpu-mismatch", "no-own-kernel", "other-release")
def test_an_export_is_made_again_for_its_host(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"], container=True)
    host.install_by_hand(rocm="6.0", packages=["rocm-core"])
    for code, flags in (
        ("os-mismatch", "--os ubuntu22.04 --gpu mi100"),
        ("no-own-kernel", "--os ubuntu20.04 --gpu mi100"),
        ("gpu-mismatch", "--os ubuntu20.04 --gpu mi100 --container"),
        ("other-release", "--os ubuntu20.04 --gpu mi210 --container"),
    ):
        script = export(lab, "script", "--rocm", "6.1", *flags.split())
        assert code in run_script(host, script).stderr

    run(lab, host, *ROCM)

    assert run_script(host, script).code == 0
