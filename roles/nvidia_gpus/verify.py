"""The loaded driver agrees with its libraries, sees every card, and lets CUDA start."""

import re
from collections.abc import Callable

import pytest
from testinfra.host import Host

from gpuprov.checks import Facts, Login, Stack, call_library, runtime_call

_VERSION = "/proc/driver/nvidia/version"
_LIBRARY = "libcuda.so.1"
_MOUNTED = "/usr/local/nvidia"

# The names are cuda.h's.
_INIT_ERRORS = {
    3: "CUDA_ERROR_NOT_INITIALIZED: see `dmesg | grep NVRM`",
    34: "CUDA_ERROR_STUB_LIBRARY: the loader takes a toolkit's stub for libcuda; take stubs/ off its path",
    46: "CUDA_ERROR_DEVICE_UNAVAILABLE: the GPUs are busy, or their compute mode forbids it",
    100: "CUDA_ERROR_NO_DEVICE: the account can use no GPU; see /dev/nvidia*, and MIG's instances",
    101: "CUDA_ERROR_INVALID_DEVICE: a GPU does not answer; see `dmesg | grep NVRM`",
    304: "CUDA_ERROR_OPERATING_SYSTEM: a system call failed or was denied",
    802: "CUDA_ERROR_SYSTEM_NOT_READY: the fabric manager is not running; see `systemctl status "
    "nvidia-fabricmanager`",
    803: "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: libcuda is not the loaded driver's",
    804: "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: the GPU cannot use a forward-compatibility libcuda",
    999: "CUDA_ERROR_UNKNOWN: often nvidia-uvm is not loaded, or /dev/nvidia-uvm cannot be opened",
}


def _driver_paths(facts: Facts) -> str:
    """Shell that finds a driver mounted into a container. A login drops the platform's own variables."""
    if f"{_MOUNTED}/lib64/{_LIBRARY}" not in facts.owners:
        return ""
    libraries = f"${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}{_MOUNTED}/lib64"
    return f'export PATH="$PATH:{_MOUNTED}/bin" LD_LIBRARY_PATH="{libraries}"\n'


def _require_driver(stack: Stack, facts: Facts) -> None:
    if not any(gpu.vendor == "nvidia" for gpu in stack.gpus):
        pytest.skip("the host has no NVIDIA GPU")
    if facts.container and not facts.libraries.get(_LIBRARY) and not _driver_paths(facts):
        pytest.skip("the driver is not passed into this container")
    if not stack.nvidia_driver and _VERSION not in facts.files:
        pytest.skip("no driver is loaded, and the driver is not gpuprov's to change")


def test_loaded_driver_agrees_with_its_libraries(
    host: Host, stack: Stack, facts: Facts, gpus_ready: None, login: Login
) -> None:
    _require_driver(stack, facts)
    found = login(_driver_paths(facts) + runtime_call("gp_find_library", _LIBRARY))
    assert found.rc == 0, f"there is no login shell: {found.said}"
    library = found.stdout.strip()
    loaded = re.search(r"\s([0-9]{3,}\.[0-9.]+)\s", host.run("cat %s", _VERSION).stdout)
    assert loaded, "NVIDIA's module is not loaded; see `dmesg | grep -i nvidia`"
    if "/compat/" in library:
        pytest.skip(f"{library} is a forward-compatibility library, whose version differs on purpose")
    assert library.endswith(f".so.{loaded[1]}"), (
        f"{loaded[1]} is loaded, and libcuda is {library or 'missing'}"
    )


def test_driver_sees_every_card(
    stack: Stack, facts: Facts, login: Login, gpus_ready: None, skip_if_hidden: Callable[[str], None]
) -> None:
    _require_driver(stack, facts)
    result = login(_driver_paths(facts) + "nvidia-smi --query-gpu=pci.bus_id --format=csv,noheader")
    # nvidia-smi writes the PCI domain with eight digits, and the kernel with four.
    seen = {line.strip().lower()[-12:] for line in result.stdout.splitlines()}
    slots = [gpu.slot for gpu in stack.gpus if gpu.vendor == "nvidia"]
    unseen = [slot for slot in slots if slot[-12:] not in seen]
    if result.rc or unseen:
        skip_if_hidden("/dev/nvidia0")
    assert result.rc == 0, f"nvidia-smi failed: {result.said}"
    # A container is shown the whole PCI bus, but may be given only some of the cards.
    assert not unseen or (facts.container and unseen != slots), f"nvidia-smi does not see {', '.join(unseen)}"


def test_cuda_starts(
    stack: Stack,
    facts: Facts,
    user: str,
    login: Login,
    reboot_done: None,
    skip_if_hidden: Callable[[str], None],
) -> None:
    """nvidia-smi needs neither nvidia-uvm nor the fabric manager, so it can succeed while cuInit fails."""
    # A sandbox may pass in a device and its library, and show neither the PCI bus nor the module.
    has_device = any(device.startswith("/dev/nvidia") for device in facts.device_groups)
    passed_in = _driver_paths(facts) or (facts.container and facts.libraries.get(_LIBRARY))
    if not (has_device and passed_in):
        _require_driver(stack, facts)
    # CUDA's cache is turned off, since it would be written to the account's home.
    setup = _driver_paths(facts) + "unset CUDA_VISIBLE_DEVICES; export CUDA_CACHE_DISABLE=1"
    if status := call_library(login, _LIBRARY, "cuInit", setup=setup):
        skip_if_hidden("/dev/nvidia0")
        pytest.fail(
            f"cuInit gives {user} error {status}, {_INIT_ERRORS.get(status, 'see CUresult in cuda.h')}"
        )
