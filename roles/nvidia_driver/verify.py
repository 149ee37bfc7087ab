"""NVIDIA's driver is installed, pinned as one set, and has its services running."""

from collections.abc import Callable
from functools import partial

import pytest
from testinfra.host import Host

from gpuprov.checks import (
    Facts,
    PackageState,
    Settings,
    Stack,
    find_nvidia_driver,
    leading,
    load_catalog,
    skip_unless_managed,
    skip_unless_set_up,
)


def test_packages_are_installed_and_pinned(stack: Stack, facts: Facts, packages: PackageState) -> None:
    driver = stack.nvidia_driver
    assert driver, "the request has no NVIDIA driver"
    if not driver.members:
        packages.assert_installed(driver.needs)
        pytest.skip("the driver did not come from DKMS packages, so it is not pinned")
    packages.assert_installed(driver.packages)
    skip_unless_managed(facts, "nvidia_driver", "they are installed, and nothing pins them")
    packages.assert_pinned("nvidia_driver")


def test_driver_is_of_the_requested_branch(stack: Stack, facts: Facts, settings: Settings) -> None:
    """A transitional package has one branch's name and version, and installs another branch."""
    if not stack.nvidia_driver or stack.nvidia_driver.mode == "keep":
        pytest.skip("the driver is kept as it is")
    branch = leading(stack.versions["nvidia_driver"], 1)
    found = find_nvidia_driver(facts, load_catalog(settings.catalog))
    assert found.branch == branch, f"{found.version or 'no driver'} is installed, and {branch} is asked for"
    record = facts.sets.get("nvidia_driver")
    # Until the host has booted with the change, another loaded driver only means that a reboot is owed.
    if found.loaded and record and record.changed_in_boot not in ("", facts.boot_id):
        assert leading(found.loaded, 1) == branch, f"{found.loaded} is loaded, and {branch} is asked for"


def test_service_is_running(
    host: Host,
    stack: Stack,
    facts: Facts,
    gpus_ready: None,
    check_each: Callable[[str, Callable[[], None]], None],
) -> None:
    if not stack.nvidia_driver or not stack.nvidia_driver.services:
        pytest.skip("the driver's services are not gpuprov's to change")
    for name in stack.nvidia_driver.services:
        check_each(name, partial(_assert_active, host, facts, name))


def _assert_active(host: Host, facts: Facts, name: str) -> None:
    state = host.run("systemctl is-active %s", name)
    if state.rc:
        if name == "nvidia-persistenced":
            skip_unless_set_up(facts, "nvidia_driver", "it does not run")
        journal = host.run("journalctl --unit=%s --boot --lines=5 --output=cat", name).stdout
        pytest.fail(
            f"it is {state.stdout.strip() or 'unknown'}; its journal ends: {' '.join(journal.split()) or '-'}"
        )
