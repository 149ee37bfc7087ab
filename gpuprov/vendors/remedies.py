"""Commands for remedies. Each names its versions, since the inventory may name none."""

from gpuprov.catalog.span import leading
from gpuprov.vendors.constraints import DRIVERS, Constraints, as_setting
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import CUDA_EXTRAS


def apply_again(host: HostState, role: str) -> str:
    """A command that runs `role` again, with the release that the host has."""
    role = next((name for name in ("rocm", "cuda", "cudnn") if role in host.sets_of(name)), role)
    if role in ("rocm", "amd_driver"):
        return _apply(_installed_rocm(host))
    release = installed_cuda(host)
    toolkit = f"--cuda {release}" if release else ""
    if release and not host.cudnn and not host.sets_of("cudnn"):
        toolkit += " --cudnn none"
    if role == "nvidia_driver":
        branch = host.nvidia_driver.branch or leading(host.pinned_release(role), 1)
        return _apply(toolkit or f"--nvidia-driver {branch or 'BRANCH'}")
    if role in ("cuda", "cudnn"):
        return _apply(toolkit or "--cuda VERSION")
    return _apply(toolkit if role in CUDA_EXTRAS else "", f"--roles {role}")


def apply_to_rebuild(host: HostState, module: str) -> str:
    """A command that builds the module. It names the driver, since `auto` keeps someone else's as it is."""
    if module == "nvidia":
        return _apply(f"--nvidia-driver {host.nvidia_driver.branch}")
    return _apply(_installed_rocm(host), "--amd-driver dkms")


def apply_with_nvidia_driver(host: HostState) -> str:
    return f"{apply_again(host, 'cuda')} with --nvidia-driver auto"


def _installed_rocm(host: HostState) -> str:
    releases = host.pinned_releases("rocm") or filter(None, [host.in_use("rocm")])
    return f"--rocm {as_setting('rocm', releases) or 'auto'}"


def installed_cuda(host: HostState) -> str:
    """The setting that drops none of the host's toolkits."""
    return as_setting("cuda", host.pinned_releases("cuda")) or host.cuda


def apply_as_asked(constraints: Constraints) -> str:
    version = constraints.version
    if version[:1].isdigit():
        version = as_setting(constraints.toolkit, constraints.releases or [version])
    others = {"cudnn": constraints.cudnn, DRIVERS[constraints.toolkit].replace("_", "-"): constraints.driver}
    return _apply(
        f"--{constraints.toolkit} {version}" if version else "",
        f"--profile {constraints.profile}" if constraints.profile != "full" else "",
        *(f"--{flag} {value}" for flag, value in others.items() if value not in ("", "auto")),
    )


def _apply(*flags: str) -> str:
    return f"`gpuprov apply {' '.join(filter(None, flags))}`"
