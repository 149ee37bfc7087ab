"""Hosts as people really leave them."""

import pytest

from tests.export.exporting import export, run_script
from tests.hosts.support import (
    apply,
    as_user,
    assert_package_manager_works,
    both_managers,
    mirror_off,
    read_until,
    refused,
    run,
    status_of,
    target_of,
    trees,
    unchanged,
    write_roles,
)
from tests.lab import Package, key


def test_duplicate_sources_that_have_disabled_apt_are_backed_up_and_disabled(lab):
    host = lab.host("ubuntu20.04")
    url = f"{lab.mirror.nvidia}/compute/cuda/repos/ubuntu2004/x86_64"
    host.add_vendor_sources(cuda=True)
    host.write("/etc/apt/sources.list.d/old.sources", f"Types: deb\r\nURIs: {url}/\r\nSuites: /\r\n")
    host.run(f"echo 'deb [signed-by=/etc/apt/gone.gpg] {url} /' >>/etc/apt/sources.list")
    original = host.read("/etc/apt/sources.list")
    assert host.run("apt-get update", check=False).code

    with unchanged(host):
        plan = run(lab, host, "plan", "--cuda", "11.8")
    assert any(
        "+# disabled by gpuprov: deb [signed-by=/etc/apt/gone.gpg]" in each["diff"] for each in plan.changes
    )
    apply(lab, host, "--cuda", "11.8")

    host.run("apt-get update")
    assert host.run("cat /var/lib/gpuprov/changes/*/backup/etc/apt/sources.list").stdout == original

    host.add_vendor_sources(cuda=True)
    with mirror_off(lab):
        assert run(lab, host, "apply", "--cuda", "11.8").status == "changed"
    host.run("apt-get update")


@pytest.mark.remedy("source-failed")
def test_an_expired_copy_of_the_key_and_a_dead_source_do_not_get_in_the_way(lab):
    host = lab.host("ubuntu20.04")
    host.add_vendor_sources(rocm="3.5.1")
    host.write("/etc/apt/trusted.gpg.d/rocm.asc", key("amd").expired)
    host.run("rm /etc/apt/trusted.gpg.d/rocm.gpg")
    host.write("/etc/apt/sources.list.d/ppa.list", f"deb {lab.mirror.url}/os/gone focal main\n")

    assert "/os/gone" in apply(lab, host, "--rocm", "3.5.1").said("source-failed")

    host.write("/etc/apt/keyrings/gpuprov-rocm.gpg", key("amd").expired)
    assert apply(lab, host, "--rocm", "3.5.1").packages == []
    host.run("rm /etc/apt/sources.list.d/ppa.list; apt-get update")


@both_managers
@pytest.mark.remedy("foreign-removal", "package-held", "user-unknown")
def test_all_blockers_come_at_once_and_are_overridden_one_by_one(lab, system):
    host = lab.host(system)
    host.install_by_hand(rocm="6.1")
    host.install_perl_modules("6.0")
    host.add_packages(
        Package("solver", depends=["rocprofiler-register"]), Package("viewer", depends=["rocblas"])
    )
    host.install(*([] if host.system.apt else ["python3-dnf-plugin-versionlock"]), "make")
    host.run("apt-mark hold rocblas" if host.system.apt else "dnf versionlock add rocblas")

    outcome = refused(lab, host, "--rocm", "6.0", "--users", "ops,nosuch")
    assert outcome.blockers.keys() == {"foreign-removal", "package-held", "user-unknown"}
    assert "rocblas is held, not by gpuprov" in outcome.said("package-held")
    assert "solver" in outcome.said("foreign-removal")
    assert "viewer" not in outcome.said("foreign-removal")
    assert refused(lab, host, "--rocm", "6.0", "--allow", "package-held").blockers.keys() == {
        "foreign-removal"
    }

    apply(lab, host, "--rocm", "6.0", "--allow", "package-held,foreign-removal")
    assert {"solver", "viewer"} & host.packages().keys() == {"viewer"}
    assert_package_manager_works(host)
    host.upgrade()


@both_managers
def test_a_package_that_depends_on_the_stack_stays_and_keeps_what_it_needs(lab, system):
    host = lab.host(system)
    host.install_by_hand(rocm="6.0")
    host.add_packages(Package("viewer", depends=["rocblas", "migraphx"]))

    apply(lab, host, "--rocm", "6.1")

    assert "viewer" in host.packages()
    assert "60100" in host.packages()["migraphx"]
    assert_package_manager_works(host)


@pytest.mark.remedy("mixed-releases")
def test_versioned_packages_are_swapped_and_unowned_files_are_kept(lab):
    host = lab.host("ubuntu20.04")
    host.install_by_hand(rocm="5.4.1", packages=["rocm-dev5.4.1"])
    host.install_by_hand(rocm="6.0", packages=["rocm-dev6.0.0"])
    host.write("/opt/rocm-6.0.0/notes.txt", "mine")
    host.run("rm /opt/rocm; mkdir /opt/rocm; echo also mine >/opt/rocm/notes.txt")
    assert "mixed-releases" in [each["code"] for each in status_of(lab, host).findings]

    done = apply(lab, host, "--rocm", "5.4.1")

    assert not [name for name in host.packages() if name.endswith(("5.4.1", "6.0.0"))]
    assert target_of(host, "/opt/rocm") == "/opt/rocm-5.4.1"
    assert host.run("find /opt/rocm-6.0.0 -type f").stdout == "/opt/rocm-6.0.0/notes.txt\n"
    assert host.read("/opt/rocm.before-gpuprov/notes.txt") == "also mine\n"
    assert "notes.txt" in done.said("files-left")


def test_a_hand_install_that_died_in_its_module_build_is_replaced(lab):
    host = lab.host("ubuntu20.04", gpus=["rx580"], kernel="5.4.0-88-generic")
    assert host.install_by_hand(rocm="3.5.1", amd_driver=True, check=False).code
    assert host.run("dpkg --audit", check=False).stdout

    apply(lab, host, "--rocm", "3.5.1", "--reboot")

    assert_package_manager_works(host)
    assert "gfx803" in as_user(host, "rocminfo")


def test_what_would_stop_a_module_is_refused_up_front(lab):
    second_kernel = lab.host(
        "ubuntu20.04", gpus=["mi100"], kernel="5.4.0-42-generic", kernels=["5.8.0-43-generic"], headers=True
    )
    outcome = refused(lab, second_kernel, "--rocm", "4.0", "--amd-driver", "dkms")
    assert "5.8.0-43" in outcome.said("kernel-unsupported")

    no_headers = lab.host("ubuntu20.04", gpus=["t4"], kernel="5.15.0-999-generic")
    assert "linux-headers-5.15.0-999-generic" in refused(lab, no_headers, "--cuda", "11.8").said(
        "package-missing"
    )


@pytest.mark.remedy("secure-boot")
def test_secure_boot_refuses_a_module_until_the_console_has_had_its_say(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"], secure_boot=True)
    request = ("--nvidia-driver", "535", "--nvidia-modules", "dkms")
    assert "secure-boot" in refused(lab, host, *request).blockers

    host.write("/var/lib/shim-signed/mok/MOK.der", "a certificate")
    host.write("/var/lib/shim-signed/mok/MOK.priv", "its key")
    host.run("mokutil --import /var/lib/shim-signed/mok/MOK.der")
    assert "secure-boot" in refused(lab, host, *request).blockers

    host.write("/.lab/mok-enrolled", "")
    assert run(lab, host, "plan", *request).packages

    # Or the console has confirmed mokutil --disable-validation.
    validation = "/sys/firmware/efi/efivars/MokSBStateRT-605dab50-e046-4300-abb6-3dd810dd8b23"
    host.run(rf"rm /.lab/mok-*; printf '\6\0\0\0\1' >{validation}")
    assert run(lab, host, "plan", *request).packages


def test_a_runfile_driver_is_never_written_over(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    for program in ("nvidia-uninstall", "nvidia-smi"):
        host.write(f"/usr/bin/{program}", "#!/bin/sh\n", mode=0o755)

    assert "runfile" in refused(lab, host, "--cuda", "11.8", "--nvidia-driver", "535").said("driver-runfile")


@pytest.mark.parametrize("exported", [False, True])
def test_the_module_is_built_with_the_kernels_compiler(lab, exported):
    host = lab.host("ubuntu22.04", gpus=["t4"], kernel="6.5.0-28-generic")
    task = "- command: {test: test -f /srv/flags, run: 'printf %s \"$MAKEFLAGS\" >/srv/flags'}\n"
    request = ("--nvidia-driver", "535", "--roles", "site", *write_roles(lab, {"site/tasks/main.yml": task}))
    if exported:
        result = run_script(host, export(lab, "script", "--os", "ubuntu22.04", "--gpu", "t4", *request))
        assert result.code == 0, result
        host.reboot()

    done = run(lab, host, "apply", *request, "--reboot")

    assert done.status == ("ok" if exported else "changed")
    assert "gcc-12" in host.packages()
    assert target_of(host, "/usr/bin/gcc").endswith("gcc-11")
    assert host.read("/srv/flags") == "", "a role's own make must not have its PATH overridden"
    assert done.results("skipped") == []


def test_a_host_that_stays_on_an_older_kernel_gets_that_initramfs_rebuilt_too(lab):
    kernels = ("5.4.0-42-generic", "5.8.0-43-generic")
    host = lab.host("ubuntu20.04", gpus=["t4"], kernel=kernels[0], kernels=kernels[1:], headers=True)

    run(lab, host, "apply", "--nvidia-driver", "535", "--no-verify")

    for kernel in kernels:
        assert "nouveau modeset=0" in host.read(f"/boot/initrd.img-{kernel}")


def test_a_slot_without_pcie_atomics_is_named(lab):
    host = lab.host("ubuntu18.04", gpus=["rx580", "rx580"], no_atomics=[1])

    outcome = run(lab, host, "apply", "--rocm", "3.5.1", code=1)

    assert "pcie-atomics" in {**outcome.blockers, **outcome.warnings}
    assert "atomics" in status_of(lab, host).said("pcie-atomics")


@pytest.mark.remedy("repository-disabled", "solver-failed")
def test_a_disabled_repository_is_used_only_with_consent_and_only_once(lab):
    host = lab.host("rhel9", gpus=["t4"])
    said = refused(lab, host, "--cuda", "11.8").said("solver-failed")
    assert "nothing provides dkms" in said
    assert "EPEL" in said

    host.install("epel-release")
    host.run("sed -i s/enabled=1/enabled=0/ /etc/yum.repos.d/epel*.repo")
    said = refused(lab, host, "--cuda", "11.8").said("repository-disabled")
    assert "epel" in said
    assert "dkms" in said

    apply(lab, host, "--cuda", "11.8", "--allow", "repository-disabled")
    assert "dkms" in host.packages()
    assert "epel" not in host.run("dnf repolist").stdout


@both_managers
def test_a_proxy_and_a_mirror_with_passwords_leak_them_nowhere(lab, system):
    host = lab.host(system)
    lab.mirror.require_login("reader", "m1rror-s3cret")
    proxy = lab.proxy(user="out", password="pr0xy-s3cret")
    flags = ("--rocm", "6.1", "-v")
    variables = {
        "gpuprov_proxy": proxy.url
        if "s3cret" in proxy.url
        else proxy.url.replace("://", "://out:pr0xy-s3cret@"),
        "gpuprov_amd_mirror": proxy.amd.replace("://", "://reader:m1rror-s3cret@"),
    }
    # The pattern does not match itself.
    watcher = host.spawn(
        "while :; do cat /proc/[0-9]*/cmdline | grep -a 's3cre[t]' >>/tmp/seen; sleep 0.02; done"
    )

    with lab.mirror.missing("/amd/*rocblas[_-]4*"):
        failed = run(lab, host, "apply", *flags, code=1, **variables)
    done = run(lab, host, "apply", *flags, **variables)
    locked = run(lab, host, "lock", "-o", lab.directory / "gpu.lock", **variables)

    host.run(f"kill {watcher}")
    assert any(request.endswith("rocm.gpg.key") for request in proxy.requests)
    assert any("rocblas" in request for request in proxy.requests)
    kept = [path.read_text() for path in (*lab.directory.rglob("*.log"), lab.directory / "gpu.lock")]
    assert "s3cret" not in "".join([*kept, *(each.result.output for each in (failed, done, locked))])
    assert host.run("cat /tmp/seen; grep -rs s3cret /var/log /var/lib/gpuprov", check=False).stdout == ""
    assert host.run("grep -rsl s3cret /etc", user=host.user, check=False).stdout == ""


@pytest.mark.remedy("gpu-busy")
def test_a_change_under_running_jobs_is_refused_or_waits(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    host.install_by_hand(rocm="6.0")
    pid = host.spawn("exec sleep 300 </dev/kfd")

    assert f"sleep (pid {pid}, user root)" in refused(lab, host, "--rocm", "6.1").said("gpu-busy")
    assert "still in use" in refused(lab, host, "--rocm", "6.1", "--wait", "1s").said("gpu-busy")

    process = lab.popen("apply", "-i", lab.inventory(host), "--rocm", "6.1", "--wait", "5m")
    read_until(process, "the GPUs are in use")
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.0.0"]
    host.run(f"kill {pid}")
    assert lab.finish(process).code == 0
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]


@pytest.mark.remedy("reboot-required")
def test_a_reboot_happens_only_when_asked_and_owed_and_is_remembered(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    request = ("--cuda", "11.8", "--cudnn", "none")

    assert apply(lab, host, *request).reboot_required
    assert run(lab, host, "verify", *request).reboot_required
    assert status_of(lab, host).reboot_required
    assert "reboot is owed" in run(lab, host, "verify", *request, "--compute", code=1).checks[-1]["detail"]
    assert host.boots == 1

    rebooted = run(lab, host, "apply", *request, "--reboot")
    assert (rebooted.status, rebooted.reboot_required, host.boots) == ("changed", False, 2)
    assert rebooted.results("skipped") == []
    assert (run(lab, host, "apply", *request, "--reboot").status, host.boots) == ("ok", 2)


@pytest.mark.parametrize("is_published", [True, False])
def test_a_desktops_32_bit_libraries_follow_a_change_of_driver_or_are_named(lab, is_published):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    host.install_by_hand(nvidia_driver="470")
    host.run("dpkg --add-architecture i386")
    old, new = "libnvidia-compute-470:i386", "libnvidia-compute-535:i386"

    def build(name, version):
        control = (
            f"Package: {name.partition(':')[0]}\nVersion: {version}\nArchitecture: i386\nMulti-Arch: same\n"
        )
        host.write("/tmp/i386/DEBIAN/control", f"{control}Maintainer: none\nDescription: none\n")
        host.run("mkdir -p /srv/i386 && dpkg-deb -b /tmp/i386 /srv/i386/library.deb")

    build(old, host.packages()["libnvidia-compute-470"])
    host.run("dpkg -i /srv/i386/library.deb")
    apply(lab, host, "--nvidia-driver", "470")
    assert old in host.run("apt-mark showhold").stdout
    if is_published:
        planned = run(lab, host, "plan", "--nvidia-driver", "535").packages
        build(new, next(each["to"] for each in planned if each["name"] == "libnvidia-compute-535"))
        host.run(
            "cd /srv/i386 && { dpkg-deb -f library.deb; echo Filename: ./library.deb;"
            "stat -c 'Size: %s' library.deb; echo SHA256: $(sha256sum <library.deb | cut -c-64); } >Packages;"
            "echo 'deb [trusted=yes] file:/srv/i386 ./' >/etc/apt/sources.list.d/i386.list"
        )

    done = apply(lab, host, "--nvidia-driver", "535")

    assert "470" not in host.run("dpkg --get-selections '*nvidia*'").stdout
    assert (new in host.run("apt-mark showhold").stdout) == is_published
    assert is_published or new in done.said("components-dropped")
    assert_package_manager_works(host)


def test_a_package_database_that_cannot_be_read_is_not_taken_for_an_empty_one(lab):
    host = lab.host("ubuntu20.04")
    host.run("echo 'not a field' >>/var/lib/dpkg/status")

    assert "probe-failed" in run(lab, host, "remove", "rocm", code=1).blockers


def test_firmware_that_a_driver_took_along_is_back_before_any_reboot(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    firmware = "/lib/firmware/amdgpu/polaris10_mec.bin"
    host.install("linux-firmware")
    host.install_by_hand(rocm="6.0", amd_driver=True)
    host.run(
        f"echo 'rm -f {firmware}' >/tmp/line; sed -i '1r /tmp/line' /var/lib/dpkg/info/amdgpu-dkms.prerm"
    )
    host.run("rm -f /var/lib/apt/lists/*_* /var/cache/apt/archives/*.deb")

    done = run(lab, host, "remove", "rocm")

    assert "Restore the distribution's firmware" in [change["step"] for change in done.changes]
    assert host.exists(firmware)


def test_users_join_the_group_that_really_owns_the_device_and_an_unknown_system_is_refused(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"], container=True)
    host.run("groupadd compute; chgrp compute /dev/kfd")

    apply(lab, host, "--rocm", "6.1")
    as_user(host, "test -w /dev/kfd")

    host.run("rm /etc/os-release; printf 'ID=pop\\nID_LIKE=ubuntu\\nVERSION_ID=19.10\\n' >/etc/os-release")
    assert "os-unsupported" in refused(lab, host, "--rocm", "6.1").blockers
