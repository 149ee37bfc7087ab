"""An exported script on Debian's real index and packages."""

import pytest

from tests.export.exporting import assert_apply_finds_nothing, export, run_script, write_role
from tests.hosts.support import run
from tests.lab import debian
from tests.lab.debian_archive import Archive


def test_a_script_pins_real_packages_from_an_index_of_real_size(lab):
    host = lab.host("ubuntu22.04", container=True)
    Archive("bookworm", ("make zstd xz-utils",)).add_to(host)
    pinned = {
        "pin": "tools",
        "name": ["make=4.*", "zstd"],
        "needs": "xz-utils",
        "optional": "no-such-package",
    }
    write_role(lab, [{"packages": pinned}])
    request = ("--roles", "motd", "--roles-path", "roles")

    result = run_script(host, export(lab, "script", "--os", "ubuntu22.04", *request))

    assert result.code == 0, result
    assert host.run("make --version").stdout.startswith("GNU Make 4.")
    assert host.run("apt-mark showhold").stdout == "make\nzstd\n"
    assert_apply_finds_nothing(lab, host, *request)


@pytest.mark.timeout(900)
def test_a_script_installs_debians_driver_with_real_dkms_and_systemd(lab):
    host = lab.host("debian12", gpus=["t4"], headers=True)
    debian.build_one_file(host)
    script = export(lab, "script", "--os", "debian12", "--gpu", "t4", "--nvidia-driver", "535")
    debian.DRIVERS_12.add_to(host, ["main", "non-free-firmware"])
    assert "contrib, non-free and non-free-firmware" in run_script(host, script).stderr
    debian.DRIVERS_12.add_to(host)

    result = run_script(host, script, timeout=800)

    assert result.code == 0 and "a reboot is owed" in result.stdout, result
    host.run("rm /lib/modules/*/updates/dkms/nvidia-current.ko")
    assert "Require a built nvidia module" in run_script(host, script).stdout
    assert run(lab, host, "apply", "--nvidia-driver", "535").status == "ok"
