"""Every ROCm release of the catalog is planned, and every full stand-in is installed and verified."""

import pytest

from gpuprov.catalog.load import load_catalog
from tests.hosts.support import as_user, run
from tests.lab import sketches
from tests.lab.standins import rocm_core, rocm_releases

FULL = rocm_releases.RELEASES | rocm_core.RELEASES
# A host on which AMD's own module builds, and a card that the release supports.
OLDEST = {"os_name": "ubuntu18.04", "kernel": "5.4.0-42-generic", "gpus": ["mi50"]}
JAMMY = {"os_name": "ubuntu22.04", "gpus": ["mi210"]}
# Between them the full stand-ins cover each system.
SYSTEMS = {
    "5.4.1": "ubuntu20.04",
    "5.7.1": "rocky9",
    "6.2.4": "ubuntu24.04",
    "6.4.2": "ubuntu24.04",
    "7.0.1": "ubuntu24.04",
    "7.2": "rhel10",
    "7.12": "rhel9",
    "7.13": "ubuntu24.04",
    "10.0": "ubi10",
    "10.1": "ubuntu26.04",
}


def host_for(lab, release, **options):
    return lab.host(**(OLDEST if release.numbers < (5, 3) else JAMMY) | options)


def test_the_lab_has_each_release_of_the_catalog():
    """A new release needs a row in tests/lab/sketches.py, or a full stand-in, from AMD's sources."""
    known = {release.full for release in (FULL | sketches.RELEASES).values()}
    published = {
        key for key, row in load_catalog().rocm.items() if row.supported or row.works or row.unproven
    }

    assert published - known == set()


@pytest.mark.parametrize("major", [3, 4, 5, 6, 7])
def test_each_release_without_a_full_stand_in_is_planned(lab, major):
    lab.mirror.serve("amd", sketches.tree())
    listed = load_catalog().rocm
    releases = [
        each for each in sketches.RELEASES.values() if each.numbers[0] == major and each.full in listed
    ]
    hosts = {host_for(lab, release, name=f"rocm{release.code}"): release for release in releases}
    wanted = {host.name: {"gpuprov_rocm": release.full} for host, release in hosts.items()}

    result = lab.gpuprov(
        "plan", "-i", lab.inventory(list(hosts), host_vars=wanted), "--amd-driver", "dkms", "--json"
    )

    assert hosts and result.code == 0, result
    for host, release in hosts.items():
        planned = {package["name"]: package["to"] for package in result.json["hosts"][host.name]["packages"]}
        assert planned["rocm-dev"].startswith(release.full), release
        assert planned["rocm-libs"] == planned["rocm-dev"], release
        assert {"rocblas", "miopen-hip", "rccl"} <= planned.keys(), release
        assert ("rock-dkms" if release.numbers < (4, 5) else "amdgpu-dkms") in planned, release


@pytest.mark.parametrize("name", FULL)
def test_each_full_stand_in_is_installed_and_passes_every_check(lab, name):
    release = FULL[name]
    host = host_for(lab, release, **({"os_name": SYSTEMS[name]} if name in SYSTEMS else {}))
    if not host.system.apt and not host.system.is_ubi:
        host.install("epel-release")
    # On 26.04 AMD's module would take dracut's place.
    driver = "auto" if host.system.is_ubi or host.system.codename == "resolute" else "dkms"

    request = ("--rocm", release.full, "--amd-driver", driver, "--allow", "repository-disabled")
    done = run(lab, host, "apply", *request, "--reboot")

    assert {check["result"] for check in done.checks} == {"passed"}, done
    assert {"rocm: hipcc compiles a kernel", "rocm: hip starts"} <= set(done.results("passed"))
    assert as_user(host, "readlink -f $(command -v rocminfo)") == f"{release.home}/bin/rocminfo"
    assert {v for name, v in host.packages().items() if "amdrocm" in name} <= {
        f"{release.full}-{release.build}"
    }
    assert host.exists("/sys/module/amdgpu/version") == (driver == "dkms")
