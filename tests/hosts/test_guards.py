"""Every place that a change writes to is measured beforehand, and nothing that a site has is taken away."""

import pytest

from tests.hosts.support import apply, refused, run, status_of

REQUEST = ("--rocm", "6.1")


@pytest.mark.parametrize(
    ("mount", "undo", "code", "named"),
    [
        ("-t tmpfs -o size=4k tmpfs /var/log", "/var/log", "disk-space", "/var/log has"),
        ("-t tmpfs -o nr_inodes=5 tmpfs /opt", "/opt", "disk-space", "free inodes"),
        ("-t tmpfs -o size=300k,mode=1777 tmpfs /tmp", "/tmp", "disk-space", "rehearsal in /tmp"),
        ("-o bind,ro /etc /etc", "/etc", "read-only", "read-only: /etc"),
        ("-o bind,ro /var/lib/dpkg /var/lib/dpkg", "/var/lib/dpkg", "read-only", "/var/lib/dpkg"),
    ],
)
@pytest.mark.remedy("disk-space", "read-only")
def test_a_place_that_cannot_take_the_change_is_named_beforehand(lab, mount, undo, code, named):
    host = lab.host("ubuntu20.04")
    before = host.packages()
    host.run(f"mount {mount}")

    assert named in run(lab, host, "apply", *REQUEST, code=1).blockers[code]["message"]
    assert host.packages() == before and not host.exists("/var/lib/gpuprov")

    host.run(f"umount --lazy {undo}")
    assert run(lab, host, "plan", *REQUEST).status == "pending"


def test_a_change_of_files_alone_is_measured_too(lab):
    host = lab.host("ubuntu20.04")
    run(lab, host, "apply", *REQUEST, "--no-verify")
    host.run("rm /etc/profile.d/zz-gpuprov-rocm.sh; mount -o bind,ro /etc/profile.d /etc/profile.d")

    assert "/etc/profile.d" in refused(lab, host, *REQUEST).said("read-only")


def test_boot_must_have_room_for_the_initramfs_at_its_real_size(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"])
    host.small_disk("/boot", free_kb=120_000)
    assert run(lab, host, "plan", "--nvidia-driver", "535").status == "pending"

    host.run("truncate -s 150M /boot/initrd.img-$(uname -r)")

    assert "needs 197 MB for /boot" in run(lab, host, "plan", "--nvidia-driver", "535", code=1).said(
        "disk-space"
    )


@pytest.mark.parametrize(
    "opening",
    [
        """echo 'KERNEL=="kfd", MODE="0666"' >/etc/udev/rules.d/70-amdgpu.rules""",
        """echo 'KERNEL=="kfd", GROUP="student"' >/etc/udev/rules.d/60-site.rules""",
    ],
)
def test_a_user_whom_the_site_let_in_keeps_the_gpu(lab, opening):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    host.run(f"useradd -m student; mkdir -p /etc/udev/rules.d; {opening}")
    host.reboot()

    apply(lab, host, *REQUEST, "--amd-driver", "kernel")

    host.run("rocminfo", user="student")
    host.reboot()
    host.run("rocminfo", user="student")


def test_a_card_that_belongs_to_a_virtual_machine_is_passed_over(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"])
    host.run(
        "rmmod nouveau; cd /sys/bus/pci; mkdir -p drivers/vfio-pci;"
        "ln -sfn /sys/bus/pci/drivers/vfio-pci devices/0000:03:00.0/driver"
    )

    done = run(lab, host, "apply", "--cuda", "12.2", "--reboot")

    assert (host.boots, "dkms" in host.packages()) == (1, False)
    assert "T4 at 0000:03:00.0" in done.said("gpu-passed-through")
    assert "gpu-passed-through" in status_of(lab, host).warnings


@pytest.mark.remedy("sources-broken")
def test_sources_that_apt_cannot_read_are_named(lab):
    host = lab.host("ubuntu20.04")
    url, directory = f"{lab.mirror.url}/tools/stable/", "/etc/apt/sources.list.d"
    host.write(f"{directory}/new.list", f"deb [signed-by=/usr/share/keyrings/tools.gpg] {url} /\n")
    host.write(f"{directory}/old.list", f"deb {url} /\n")
    assert f"in {directory}/new.list and {directory}/old.list" in refused(lab, host, *REQUEST).said(
        "sources-broken"
    )

    host.write(f"{directory}/old.list", "deb\n")
    assert " old.list" in refused(lab, host, *REQUEST).said("sources-broken")

    host.run(f"rm {directory}/old.list")
    assert run(lab, host, "plan", *REQUEST).status == "pending"
