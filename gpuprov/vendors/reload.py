"""When a new driver's modules can take the place of the loaded ones without a reboot."""

from dataclasses import dataclass

from gpuprov.vendors.hardware import has_nvswitch
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.diagnosis import reboot_reason
from gpuprov.vendors.stack import CDI_ROLE, CDI_UNIT, Stack


@dataclass(frozen=True, kw_only=True)
class Reload:
    modules: tuple[str, ...]
    """In the order of unloading: each comes before those that it needs."""
    devices: tuple[str, ...]
    services: tuple[str, ...]
    """They have the devices open, and are stopped meanwhile."""
    programs: tuple[str, ...]
    """The services' process names, cut to the kernel's 15 characters."""
    wanted_services: tuple[str, ...]
    unless: str
    """A glob. A match forbids the reload: the driver has state, such as MIG instances, that would be lost."""


def reload_for(host: HostState, stack: Stack) -> Reload | None:
    """Only NVIDIA's, as amdgpu may drive the console. A fabric of NVSwitches is left to a reboot."""
    installed, driver = host.nvidia_driver, stack.nvidia_driver
    if not (driver and installed.packaged and installed.loaded and reboot_reason(host)):
        return None
    if not host.has_module("nvidia", host.facts.kernel) or has_nvswitch(host.facts, host.catalog):
        return None
    return Reload(
        modules=("nvidia_drm", "nvidia_modeset", "nvidia_peermem", "nvidia_uvm", "nvidia"),
        devices=("/dev/nvidia*",),
        services=("nvidia-dcgm", "nvidia-persistenced"),
        programs=("nv-hostengine", "nvidia-persiste"),
        wanted_services=(*driver.services, *([CDI_UNIT] if CDI_ROLE in stack.roles else [])),
        unless="/proc/driver/nvidia/capabilities/gpu*/mig/gi*",
    )
