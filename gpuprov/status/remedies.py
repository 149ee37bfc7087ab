"""Commands for remedies. Each names its versions, since the inventory may name none."""

from gpuprov.catalog.model import rocm_name
from gpuprov.resolve.request import CUDA_EXTRAS
from gpuprov.vendors.demands import DRIVERS, Demands
from gpuprov.vendors.host import Host


def apply_again(host: Host, role: str) -> str:
    """Asks for the release that the host has, so that `role` runs."""
    if role in ("rocm", "amd_driver"):
        return _apply(_installed_rocm(host))
    release = host.pinned_release("cuda") or host.cuda
    toolkit = f"--cuda {release}" if release else ""
    if release and not host.cudnn and not host.is_pinned("cudnn"):
        toolkit += " --cudnn none"
    if role == "nvidia_driver":
        branch = host.pinned_release(role) or host.nvidia_driver.branch
        return _apply(toolkit or f"--nvidia-driver {branch or 'BRANCH'}")
    if role in ("cuda", "cudnn"):
        return _apply(toolkit or "--cuda VERSION")
    return _apply(toolkit if role in CUDA_EXTRAS else "", f"--roles {role}")


def apply_to_rebuild(host: Host, module: str) -> str:
    """It names the driver, since `auto` would keep one that someone else installed as it is."""
    if module == "nvidia":
        return _apply(f"--nvidia-driver {host.nvidia_driver.branch}")
    return _apply(_installed_rocm(host), "--amd-driver dkms")


def _installed_rocm(host: Host) -> str:
    release = host.in_use("rocm")
    return f"--rocm {rocm_name(release) if release else 'auto'}"


def apply_as_asked(demands: Demands) -> str:
    version = demands.version
    if demands.toolkit == "rocm" and version[:1].isdigit():
        version = rocm_name(version)
    others = {"cudnn": demands.cudnn, DRIVERS[demands.toolkit].replace("_", "-"): demands.driver}
    return _apply(
        f"--{demands.toolkit} {version}" if version else "",
        *(f"--{flag} {value}" for flag, value in others.items() if value not in ("", "auto")),
    )


def _apply(*flags: str) -> str:
    return f"`gpuprov apply {' '.join(filter(None, flags))}`"
