"""NVIDIA's driver from Debian's archive. The lab supplies only a PCI id and the kernel's name."""

import re

from gpuprov.core import sizes
from tests.hosts.support import Outcome, run
from tests.lab import debian
from tests.lab.debian_archive import Archive

MODULES = "/lib/modules/*/updates/dkms"
FIVE = ["nvidia-drm", "nvidia-modeset", "nvidia-peermem", "nvidia-uvm", "nvidia"]
OPEN = "nvidia-open-kernel-dkms"
TESLA_535 = debian.TESLA_470.replace("470", "535")
WATCH_DISK = "while sleep 2; do du -sk /var/lib/dkms 2>/dev/null; done >/run/dkms-sizes"


def slowly(lab, host, *arguments):
    result = lab.gpuprov(*arguments, "-i", lab.inventory(host), "--json", timeout=3000)
    assert result.code == 0, result
    return Outcome(result, host.name)


def modules(host, field):
    """What the real modinfo reads in each installed module."""
    return host.run(
        f"for file in {MODULES}/*.ko*; do [ ! -e $file ] || modinfo -F {field} $file; done"
    ).stdout.split()


def driver(host, package="nvidia-kernel-dkms"):
    return host.packages()[package].partition("-")[0]


def test_install_pin_upgrade_rollback_and_remove_with_nvidias_own_modules(lab):
    host = lab.host("debian12", gpus=["t4"])
    debian.DRIVERS_12.add_to(host)
    before = host.packages()
    host.spawn(WATCH_DISK)

    done = slowly(lab, host, "apply", "--nvidia-driver", "535")

    first = driver(host)
    assert (done.status, done.reboot_required, done.results("failed")) == ("changed", True, [])
    assert [name.replace("_", "-") for name in modules(host, "name")] == FIVE
    assert modules(host, "version") == [first] * 5 and first.startswith("535.")
    assert re.search(r"changing packages: building initial module .*\(at \d+:\d\d\)", done.result.stderr)
    peak = 1024 * max(int(line.split()[0]) for line in host.read("/run/dkms-sizes").splitlines())
    kept = 1024 * int(host.run(f"du -sk {MODULES}").stdout.split()[0])
    print(f"DKMS's peak: {peak >> 20} MiB; the modules: {kept >> 20} MiB")
    assert kept <= sizes.MODULE_BYTES and kept < peak <= sizes.BUILD_BYTES + sizes.MODULE_BYTES
    assert run(lab, host, "apply", "--nvidia-driver", "535").status == "ok"

    # No module can load here, and gpuprov must say so.
    host.reboot()
    assert "driver-not-loaded" in run(lab, host, "status", code=1).blockers
    failed = run(lab, host, "verify", code=1).results("failed")
    assert {
        "nvidia_gpus: driver sees every card",
        "nvidia_driver: service is running: nvidia-persistenced",
    } <= set(failed)

    Archive("bookworm", (debian.HEADERS, debian.DRIVER), security=True).add_to(host)
    host.run("apt-get update")
    offered = re.findall(r"\| +(535[\d.]+)-", host.run("apt-cache madison nvidia-kernel-dkms").stdout)
    assert offered[0] != first, "Debian's security archive has no later driver just now"
    assert "nvidia" not in host.run("apt-get -s dist-upgrade | grep -E '^(Inst|Remv)' || :").stdout

    slowly(lab, host, "apply", "--nvidia-driver", "535", "--update", "--no-verify")
    assert modules(host, "version") == [offered[0]] * 5 and driver(host, "libcuda1") == offered[0]

    slowly(lab, host, "rollback", "--no-verify")
    assert modules(host, "version") == [first] * 5 and driver(host, "libcuda1") == first
    assert host.run("dkms status").stdout.count("installed") == 1

    slowly(lab, host, "remove", "cuda")
    assert (
        modules(host, "name") == [] and host.run("dkms status; apt-mark showhold; dpkg --audit").stdout == ""
    )
    assert before.keys() <= host.packages().keys() and "libcuda1" not in host.packages()


def test_a_change_of_branch_on_debian_12_and_back(lab):
    host = lab.host("debian12", gpus=["t4"], headers=True)
    debian.DRIVERS_12.add_to(host)
    debian.build_one_file(host)
    slowly(lab, host, "apply", "--nvidia-driver", "470")
    old = host.packages()

    slowly(lab, host, "apply", "--nvidia-driver", "535")
    assert modules(host, "version") == [driver(host)] * 5
    assert [name for name in host.packages() if "tesla" in name] == []

    slowly(lab, host, "rollback")
    assert (
        old.items() <= host.packages().items()
        and modules(host, "version") == [driver(host, "nvidia-tesla-470-kernel-dkms")] * 5
    )


def test_debian_13_with_apt_3_adopts_open_modules_and_changes_branch(lab):
    host = lab.host("debian13", gpus=["t4"], headers=True)
    by_hand = debian.DRIVER.replace("nvidia-kernel-dkms", OPEN)
    Archive("trixie", (debian.HEADERS, by_hand, TESLA_535)).add_to(host)
    debian.build_one_file(host)
    host.install(*by_hand.split())
    assert run(lab, host, "status", code=1).stack == {"nvidia_driver": driver(host, OPEN)}

    adopted = slowly(lab, host, "apply", "--nvidia-driver", "550", "--no-verify")
    assert adopted.packages == [] and OPEN in host.run("apt-mark showhold").stdout.split()

    slowly(lab, host, "apply", "--nvidia-driver", "535")
    assert modules(host, "version") == [driver(host, "nvidia-tesla-535-kernel-dkms")] * 5
    assert OPEN not in host.packages() and run(lab, host, "apply", "--nvidia-driver", "535").status == "ok"

    slowly(lab, host, "rollback")
    assert modules(host, "version") == [driver(host, OPEN)] * 5


def test_a_desktop_gets_the_graphics_too(lab):
    host = lab.host("debian12", gpus=["t4"], headers=True)
    Archive("bookworm", ("xserver-xorg-core",)).add_to(host)
    headless = run(lab, host, "plan", "--nvidia-driver", "535")
    host.install("xserver-xorg-core")

    for branch, wanted in (
        ("535", "xserver-xorg-video-nvidia"),
        ("470", "xserver-xorg-video-nvidia-tesla-470"),
    ):
        assert wanted in [each["name"] for each in run(lab, host, "plan", "--nvidia-driver", branch).packages]
    assert not [each for each in headless.packages if "xserver" in each["name"]]
