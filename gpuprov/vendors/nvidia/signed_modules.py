"""Ubuntu's own builds of NVIDIA's modules, which Canonical signs for each of its kernels."""

from gpuprov.catalog.rows import Level
from gpuprov.catalog.span import leading
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.hardware import has_nvswitch
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.kernels import flavour
from gpuprov.vendors.secure_boot import rejects_dkms
from gpuprov.vendors.verdict import DriverChoice, Verdict


def wants_signed(constraints: Constraints, is_there: bool) -> bool:
    """`auto` keeps an installed DKMS driver, even one whose key is not enrolled yet."""
    host = constraints.host
    if constraints.modules != "auto":
        return constraints.modules == "signed"
    has_dkms = is_there and not host.nvidia_driver.precompiled
    return rejects_dkms(host.facts) and not has_dkms and not judge_signed(constraints)


def judge_signed(constraints: Constraints) -> list[Verdict]:
    host, system = constraints.host, constraints.system
    if system and not system.signed_modules:
        text = f"gpuprov knows no signed modules for {system.title}"
    elif has_nvswitch(host.facts, host.catalog):
        text = "The fabric manager must stay at the driver's version, and signed modules move with the kernel"
    else:
        return []
    remedy = "Use --nvidia-modules dkms, with --signing-key and --signing-certificate under Secure Boot."
    return [Verdict("driver", Level.BROKEN, text, "", "not-published", remedy)]


def signed_packages(host: HostState, choice: DriverChoice) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Required packages, then optional ones: Ubuntu drops the builds for older kernels."""
    facts, branch = host.facts, leading(choice.version, 1)
    series = f"{branch}-server{'-open' * choice.open}"
    glob = f"{choice.version}[.-]*" if "." in choice.version else f"{branch}.*"
    # The meta package follows the kernel's own, such as that of the HWE line.
    line = f"linux-image-{flavour(facts.kernel)}"
    metas = [name for name in facts.packages if name == line or name.startswith(f"{line}-hwe-")]
    meta = max(metas, default=line).removeprefix("linux-image-")
    required = (
        f"nvidia-headless-no-dkms-{series}={glob}",
        f"nvidia-utils-{branch}-server={glob}",
        f"linux-modules-nvidia-{series}-{meta}",
    )
    kernels = dict.fromkeys([facts.kernel, host.next_kernel])
    return required, tuple(f"linux-modules-nvidia-{series}-{kernel}" for kernel in kernels)
