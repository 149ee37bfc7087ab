"""NVIDIA's driver on Debian 12, with Debian's index, packages, DKMS and systemd, and a one-file module."""

import pytest

from tests.hosts.support import run, unchanged
from tests.lab import debian

pytestmark = pytest.mark.timeout(900)

MODULES = "/lib/modules/*/updates/dkms"
DRIVER = ("apply", "--nvidia-driver", "535")


def debian_host(lab, gpu="t4"):
    host = lab.host("debian12", gpus=[gpu], headers=True)
    debian.DRIVERS_12.add_to(host)
    debian.build_one_file(host)
    return host


def modules(host):
    return host.run(f"cd {MODULES} 2>/dev/null && ls || :").stdout.split()


@pytest.mark.remedy("next-kernel-no-module")
def test_install_mend_and_remove(lab):
    host = debian_host(lab)
    before = host.packages()

    done = run(lab, host, *DRIVER)

    assert (done.status, done.reboot_required, done.results("failed")) == ("changed", True, [])
    assert len(modules(host)) == 5 and debian.builds(host) == 1
    version = host.run(f"modinfo -F version {MODULES}/nvidia-current.ko").stdout.strip()
    assert version.startswith("535.") and host.packages()["libcuda1"].startswith(f"{version}-")
    held = host.run("apt-mark showhold").stdout.split()
    assert {"nvidia-kernel-dkms", "libcuda1", "nvidia-persistenced", "firmware-nvidia-gsp"} <= set(held)
    host.run("systemctl is-enabled nvidia-persistenced")
    with unchanged(host, ignoring=("/var/log/journal",)):
        assert run(lab, host, *DRIVER).status == "ok"

    # nvidia-kernel-common has a date for its version.
    host.write("/sys/module/nvidia/version", f"{version}\n")
    status = run(lab, host, "status")
    assert (status.stack, status.findings, status.pinned) == ({"nvidia_driver": version}, [], True)
    host.run("rm -r /sys/module/nvidia")

    host.run(f"rm {MODULES}/nvidia-current.ko && dkms autoinstall")
    assert len(modules(host)) == 4, "DKMS alone does not notice"
    status = run(lab, host, "status", code=1)
    assert "`gpuprov apply --nvidia-driver 535`" in status.said("next-kernel-no-module")
    assert run(lab, host, *DRIVER).status == "changed" and len(modules(host)) == 5
    host.run(f"rm {MODULES}/nvidia-current-uvm.ko")
    assert run(lab, host, *DRIVER).status == "changed" and len(modules(host)) == 5
    host.run(f"dkms remove nvidia-current/{version} --all")
    assert run(lab, host, *DRIVER).status == "changed" and len(modules(host)) == 5

    run(lab, host, "remove", "cuda")

    assert modules(host) == [] and host.run("dkms status; apt-mark showhold; dpkg --audit").stdout == ""
    assert before.items() <= host.packages().items()
    assert [name for name in host.packages() if "nvidia" in name] == ["nvidia-installer-cleanup"]
    assert host.run("modprobe --showconfig | grep -c 'blacklist nouveau' || :").stdout == "0\n"
    assert run(lab, host, "status").stack == {}


def test_a_build_that_fails_after_a_power_cut_runs_once_and_names_the_compilers_error(lab):
    host = debian_host(lab, "k80")
    host.pause_script("dkms", "build")
    process = lab.popen("apply", "--nvidia-driver", "470", "-i", lab.inventory(host))
    host.wait_for_pause(timeout=600)
    host.power_cut()
    assert lab.finish(process).code == 1
    host.run(f"echo 'int broken = no_such_name;' >>{debian.ONE_FILE}/nvidia.c")

    failed = run(lab, host, "apply", "--nvidia-driver", "470", code=1)

    assert debian.builds(host) == 2, "the one that was cut short, and one more"
    said = failed.blockers["package-failed"]["message"]
    assert "nvidia-tesla-470-kernel-dkms: " in said and "nvidia.c:4:" in said and "no_such_name" in said
    assert "restored" in failed.warnings and "package-failed" not in failed.warnings
    assert host.run("dkms status; dpkg --audit; apt-get -qq check").stdout == ""


def test_a_host_without_non_free_is_told_what_to_enable(lab):
    host = lab.host("debian12", gpus=["t4"], headers=True)
    debian.DRIVERS_12.add_to(host, ["main", "non-free-firmware"])

    with unchanged(host, ignoring=("/var/log/journal",)):
        refused = run(lab, host, *DRIVER, code=1)

    (blocker,) = [each for each in refused.findings if each["severity"] == "blocker"]
    assert blocker["code"] == "package-missing" and "nvidia-kernel-dkms 535.*" in blocker["message"]
    assert "contrib, non-free and non-free-firmware" in blocker["remedy"]
