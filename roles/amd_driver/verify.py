"""AMD's driver is installed and pinned where it is gpuprov's, and is the one that is loaded."""

import pytest
from testinfra.host import Host

from gpuprov.checks import Facts, PackageState, Stack, skip_unless_managed


def test_packages_are_as_asked(stack: Stack, facts: Facts, packages: PackageState) -> None:
    driver = stack.amd_driver
    assert driver, "the request has no AMD driver"
    packages.assert_installed(driver.packages)
    if driver.mode == "kernel":
        left = {"amdgpu-dkms", "rock-dkms"} & packages.versions.keys()
        assert not left, f"{', '.join(left)} is installed, and takes the place of the kernel's module"
    else:
        skip_unless_managed(facts, "amd_driver", "they are installed, and nothing pins them")
        packages.assert_pinned("amd_driver")


def test_module_is_loaded(host: Host, stack: Stack, gpus_ready: None) -> None:
    assert stack.amd_driver, "the request has no AMD driver"
    entries = host.run("cd /sys/module/amdgpu && echo *")
    if entries.rc:
        pytest.fail("amdgpu is not loaded; see `dmesg | grep amdgpu`")
    # Only a module that was built outside the kernel's tree has a version.
    loaded = "dkms" if "version" in entries.stdout.split() else "kernel"
    assert stack.amd_driver.mode in (loaded, "keep"), f"the {loaded} module is loaded, not the one asked for"
