"""Taking a kernel, and holding it."""

import pytest

from tests.hosts.support import assert_package_manager_works, refused, run, status_of, unchanged
from tests.lab import Package

OLD, NEW, HWE = "5.15.0-105-generic", "5.15.0-139-generic", "6.8.0-45-generic"
EL_OLD, EL_NEW = "5.14.0-427.13.1.el9_4.x86_64", "5.14.0-427.42.1.el9_4.x86_64"
DRIVER = ("--nvidia-driver", "535")


def meta(release):
    return Package("linux-image-generic", f"{release.rpartition('-')[0]}.1", [f"linux-image-{release}"])


def with_driver(lab, system="ubuntu22.04"):
    host = lab.host(system, gpus=["t4"])
    if not host.system.apt:
        host.install("epel-release")
    run(lab, host, "apply", *DRIVER, "--reboot")
    return host


def assert_runs(host, kernel):
    assert host.run("uname -r").stdout == f"{kernel}\n"
    assert "535" in host.run("nvidia-smi").stdout


@pytest.mark.parametrize(
    ("system", "asked", "old", "new"),
    [("ubuntu22.04", "newest", OLD, NEW), ("rhel9", EL_NEW.removesuffix(".x86_64"), EL_OLD, EL_NEW)],
)
def test_a_kernel_arrives_with_its_module_or_not_at_all(lab, system, asked, old, new):
    host = with_driver(lab, system)
    request, before = (*DRIVER, "--upgrade-kernel", asked), host.packages()
    with unchanged(host):
        assert run(lab, host, "plan", *request).stack["kernel"] == new

    host.fail_script("dkms", "build")
    run(lab, host, "apply", *request, "--reboot", code=1)
    assert host.packages() == before and not host.exists(f"/boot/vmlinuz-{new}")
    assert_package_manager_works(host)
    host.clear_faults()
    host.reboot()
    assert_runs(host, old)

    assert new in run(lab, host, "apply", *request).said("reboot-required")
    assert host.run(f"modinfo -k {new} -F version nvidia").stdout.startswith("535")
    assert run(lab, host, "apply", *request, "--reboot").results("skipped") == []
    assert_runs(host, new)
    assert run(lab, host, "apply", *request, "--reboot").status == "ok"
    assert host.exists(f"/boot/vmlinuz-{old}")
    if host.system.apt:
        assert f"linux-modules-extra-{new}" in host.run("apt-mark showauto").stdout


def test_a_driver_that_gpuprov_does_not_manage_follows_and_stays_unpinned(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"])
    host.install_by_hand(nvidia_driver="535")
    host.reboot()
    host.add_packages(meta(OLD))
    host.add_packages(meta(HWE), install=False)

    done = run(lab, host, "apply", "--upgrade-kernel", "newest", "--reboot")

    assert_runs(host, HWE)
    assert host.run("apt-mark showhold").stdout == ""
    assert "nvidia_gpus: cuda starts" in done.results("passed")


@pytest.mark.parametrize(
    ("gpu", "stack", "module", "check"),
    [
        ("t4", {"nvidia_driver": "535"}, "nvidia", "nvidia_gpus: driver sees every card"),
        ("mi210", {"rocm": "6.1"}, "amdgpu", "amd_driver: module is loaded"),
    ],
)
def test_a_kernel_alone_fails_a_host_whose_driver_does_not_come_back(lab, gpu, stack, module, check):
    host = lab.host("ubuntu22.04", gpus=[gpu])
    host.install_by_hand(**stack)
    host.reboot()
    host.write("/etc/modprobe.d/site.conf", f"blacklist {module}\n")

    done = run(lab, host, "apply", "--upgrade-kernel", NEW, "--reboot", code=1)

    assert host.run("uname -r").stdout == f"{NEW}\n"
    assert check in done.results("failed"), done


def test_plan_says_that_a_driver_cannot_take_a_kernel(lab):
    nvidia, amd = lab.host("ubuntu24.04", gpus=["t4"]), lab.host("ubuntu22.04", gpus=["mi210"])
    nvidia.install_by_hand(nvidia_driver="570")
    run(lab, amd, "apply", "--rocm", "6.0", "--amd-driver", "dkms", "--no-verify")

    said = run(lab, nvidia, "plan", "--upgrade-kernel", "7.0.0-28-generic", code=1).said("kernel-unsupported")
    assert "on the new kernel 7.0.0-28-generic" in said and "Use --nvidia-driver" in said
    assert HWE in refused(lab, amd, "--rocm", "6.0", "--upgrade-kernel", HWE).said("kernel-unsupported")
    assert "uname -r" in refused(lab, amd, "--upgrade-kernel", "5.15.0-999-generic").said("package-missing")


@pytest.mark.remedy("kernel-not-default")
def test_the_boot_loaders_choice_gets_the_module_and_is_never_changed(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"], kernels=[NEW, HWE])
    menu = "".join(
        f"menuentry '{each}' {{\n\tlinux /boot/vmlinuz-{each} ro\n}}\n" for each in (HWE, NEW, OLD)
    )
    host.write("/boot/grub/grub.cfg", f'set default="1"\n{menu}')

    run(lab, host, "apply", *DRIVER)
    host.reboot(kernel=NEW)

    assert_runs(host, NEW)
    assert "next-kernel-no-module" not in status_of(lab, host).warnings
    assert NEW in refused(lab, host, "--upgrade-kernel", HWE).said("kernel-not-default")
    host.write("/boot/grub/grub.cfg", f'set default="0"\n{menu}')
    run(lab, host, "apply", "--upgrade-kernel", HWE, "--reboot")
    assert_runs(host, HWE)


@pytest.mark.parametrize("system", ["ubuntu22.04", "rhel9"])
def test_a_held_kernel_moves_only_through_gpuprov(lab, system):
    host = lab.host(system)
    new, last = (NEW, HWE) if host.system.apt else (EL_NEW, host.system.kernels[-1])
    if host.system.apt:
        host.add_packages(meta(OLD))
        host.add_packages(meta(HWE), install=False)

    def kernels_after_an_upgrade():
        host.upgrade() if host.system.apt else host.run("dnf -y --refresh upgrade")
        return [name.partition("-")[2] for name in host.run("cd /boot && ls -v vmlinuz-*").stdout.split()[1:]]

    run(lab, host, "apply", "--hold-kernel")
    assert kernels_after_an_upgrade() == []
    run(lab, host, "apply", "--upgrade-kernel", new)
    assert run(lab, host, "apply", "--hold-kernel").status == "ok"
    assert kernels_after_an_upgrade() == [new]
    run(lab, host, "apply", "--no-hold-kernel")
    assert kernels_after_an_upgrade() == [new, last]


@pytest.mark.parametrize("obstacle", ["", "desktop", "mig"])
def test_a_new_driver_is_loaded_without_a_reboot_where_nothing_holds_the_old(lab, obstacle):
    host = with_driver(lab)
    if obstacle == "desktop":
        host.run("cp /bin/sleep /tmp/Xorg")
        host.wait_until(f"ls -l /proc/{host.spawn('exec /tmp/Xorg 600 </dev/nvidia0')}/fd | grep -q nvidia0")
    elif obstacle == "mig":
        host.run("mkdir -p /proc/driver/nvidia/capabilities/gpu0/mig/gi1")

    done = run(lab, host, "apply", "--nvidia-driver", "570", "--allow", "gpu-busy")

    assert (done.reboot_required, bool(done.results("skipped"))) == (bool(obstacle), bool(obstacle))
    assert host.read("/sys/module/nvidia/version")[:3] == ("535" if obstacle else "570")
    assert host.run("systemctl is-active nvidia-persistenced").code == 0 and host.boots == 2
    assert run(lab, host, "apply", "--nvidia-driver", "570").status == "ok"


def test_a_default_that_names_the_old_kernel_stops_the_reboot(lab):
    host = lab.host("ubuntu22.04")
    menu = f"menuentry 'Linux {OLD}' {{\n\tlinux /boot/vmlinuz-{OLD}\n}}\n"
    host.write("/boot/grub/grub.cfg", f'set default="Linux {OLD}"\n{menu}')

    done = run(lab, host, "apply", "--upgrade-kernel", NEW, "--reboot", code=1)

    assert (list(done.blockers), done.reboot_required, host.boots) == (["kernel-not-default"], False, 1)
