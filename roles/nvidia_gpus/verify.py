"""The loaded driver agrees with its libraries, and sees every card."""

import re
from collections.abc import Callable

from testinfra.host import Host

from gpuprov.catalog.stack import Stack
from gpuprov.facts.model import Facts
from gpuprov.verify.fixtures import Login
from gpuprov.verify.outcomes import skip

_VERSION = "/proc/driver/nvidia/version"


def _require_driver(stack: Stack, facts: Facts) -> None:
    if not any(gpu.vendor == "nvidia" for gpu in stack.gpus):
        skip("the host has no NVIDIA GPU")
    if facts.container and not facts.libraries.get("libcuda.so.1"):
        skip("the driver is not passed into this container")
    if not stack.nvidia_driver and _VERSION not in facts.files:
        skip("no driver is loaded, and the driver is not gpuprov's to change")


def test_loaded_driver_agrees_with_its_libraries(
    host: Host, stack: Stack, facts: Facts, gpus_ready: None, loader: Callable[[str], str]
) -> None:
    _require_driver(stack, facts)
    library = loader("libcuda.so.1")
    loaded = re.search(r"\s([0-9]{3,}\.[0-9.]+)\s", host.run("cat %s", _VERSION).stdout)
    assert loaded, "NVIDIA's module is not loaded; see `dmesg | grep -i nvidia`"
    if "/compat/" in library:
        skip(f"{library} is a forward-compatibility library, whose version differs on purpose")
    assert library.endswith(f".so.{loaded[1]}"), (
        f"{loaded[1]} is loaded, and libcuda is {library or 'missing'}"
    )


def test_driver_sees_every_card(
    stack: Stack, facts: Facts, login: Login, gpus_ready: None, skip_if_hidden: Callable[[str], None]
) -> None:
    _require_driver(stack, facts)
    result = login("nvidia-smi --query-gpu=pci.bus_id --format=csv,noheader")
    # nvidia-smi writes the PCI domain with eight digits, and the kernel with four.
    seen = {line.strip().lower()[-12:] for line in result.stdout.splitlines()}
    slots = [gpu.slot for gpu in stack.gpus if gpu.vendor == "nvidia"]
    unseen = [slot for slot in slots if slot[-12:] not in seen]
    if result.rc or unseen:
        skip_if_hidden("/dev/nvidia0")
    assert result.rc == 0, f"nvidia-smi failed: {result.said}"
    # A container is shown the whole PCI bus, but may be given only some of the cards.
    assert not unseen or (facts.container and unseen != slots), f"nvidia-smi does not see {', '.join(unseen)}"
