"""Facts of hosts as the probe would report them, with package versions from users' logs."""

from dataclasses import replace

from gpuprov.catalog.load import load_catalog
from gpuprov.core.settings import Settings, parse_setting
from gpuprov.facts.model import Facts, Kernel, OsRelease, Package, PciDevice, PinnedSet
from gpuprov.resolve.resolver import resolve

CATALOG = load_catalog()

RX580, RADEON_VII, MI100, MI210 = "1002:67df", "1002:66af", "1002:738c", "1002:740f"
RX6700, RX6800, RENOIR = "1002:73df", "1002:73bf", "1002:1636"
K80, V100, T4, A100 = "10de:102d", "10de:1db5", "10de:1eb8", "10de:20b0"
RTX3090, RTX5090, NVSWITCH, BMC = "10de:2204", "10de:2b85", "10de:1af1", "1a03:2000"

AMDGPU_KO, FIRMWARE = "kernel/drivers/gpu/drm/amd/amdgpu/amdgpu.ko.zst", "/lib/firmware/amdgpu"

_KERNELS = {"18.04": "5.4.0-150-generic", "20.04": "5.15.0-91-generic", "22.04": "5.15.0-91-generic"}
_KERNELS |= {"24.04": "6.8.0-31-generic", "9.4": "5.14.0-427.el9.x86_64", "26.04": "7.0.0-28-generic"}
_KERNELS |= {"9.8": "5.14.0-687.el9.x86_64", "10.2": "6.12.0-211.el10.x86_64"}

ROCM_3_8 = {
    "rocm-dev": "3.8.0-30",
    "rocm-libs": "3.8.0-30",
    "rccl": "2.7.8.467-rocm-rel-3.8-30-391bbf3",
    "hsakmt-roct": "1.0.9-347-gd4b224f",
    "llvm-amdgpu": "11.0.dev",
}
ROCK_3_8 = {"rocm-dkms": "3.8.0-30", "rock-dkms": "1:3.8-30", "rock-dkms-firmware": "1:3.8-30"}
ROCM_6_1 = {
    "rocm-dev": "6.1.0.60100-82~22.04",
    "rocm-libs": "6.1.0.60100-82~22.04",
    "hip-dev": "6.1.40091.60100-82~22.04",
    "rocminfo": "1.0.0.60100-82~22.04",
}
AMDGPU_6_0 = dict.fromkeys(["amdgpu-dkms", "amdgpu-dkms-firmware"], "1:6.3.6.60000-1697589.22.04")
DESKTOP = {"libllvm10": "1:10.0.0-4ubuntu1", "whiptail": "0.52.21-4", "libdrm-amdgpu1": "2.4.107-8"}


def host(version, *gpus, kernel="", others=(), **fields):
    kernel = kernel or _KERNELS.get(version, "5.4.0-42-generic")
    is_el = version.startswith(("9", "10"))
    facts = Facts(
        os=OsRelease("rhel" if is_el else "ubuntu", version),
        manager="dnf" if is_el else "apt",
        boot_id="this-boot",
        kernel=kernel,
        kernels=tuple(Kernel(release, has_headers=True) for release in (kernel, *others)),
        owners={f"/lib/modules/{release}/{AMDGPU_KO}": () for release in (kernel, *others)} | {FIRMWARE: ()},
        pci=tuple(
            PciDevice(f"0000:0{n}:00.0", *gpu.split(":"), "0680" if gpu == NVSWITCH else "0300")
            for n, gpu in enumerate(gpus)
        ),
    )
    return replace(facts, **fields)


def install(facts, packages, tree="", pinned_as=None, boot=""):
    """`pinned_as` is the role and the release label of gpuprov's record."""
    facts = replace(facts, packages={**facts.packages, **{n: Package(n, v) for n, v in packages.items()}})
    if tree:
        facts = replace(facts, owners={**facts.owners, tree: (*facts.owners.get(tree, ()), *packages)})
    if pinned_as:
        record = PinnedSet(pinned_as[1], packages, changed_in_boot=boot)
        facts = replace(
            facts,
            sets={**facts.sets, pinned_as[0]: record},
            holds=facts.holds | set(packages),
            pins={**facts.pins, **packages},
        )
    return facts


def loaded(facts, module, version):
    """With the module built for every kernel, and loaded unless `version` is None."""
    kernels = tuple(replace(kernel, modules=(*kernel.modules, module)) for kernel in facts.kernels)
    return replace(
        facts, kernels=kernels, modules={**facts.modules, **({module: version} if version else {})}
    )


def nvidia_packages(version, flavour=""):
    branch = version.partition(".")[0]
    names = [
        f"nvidia-driver-{branch}{flavour}",
        f"nvidia-dkms-{branch}{flavour}",
        f"libnvidia-compute-{branch}",
    ]
    return dict.fromkeys([*names, "nvidia-settings"], f"{version}-0ubuntu1")


def with_nvidia(facts, version, flavour="", **record):
    return loaded(install(facts, nvidia_packages(version, flavour), **record), "nvidia", version)


def with_cuda(facts, update, **record):
    major, minor, _ = update.split(".")
    packages = {f"cuda-{part}-{major}-{minor}": f"{update}-1" for part in ("toolkit", "cudart")}
    return install(facts, packages, f"/usr/local/cuda-{major}.{minor}", **record)


def with_cudnn(facts, version, **record):
    return install(
        facts, dict.fromkeys([f"libcudnn{version[0]}", f"libcudnn{version[0]}-dev"], version), **record
    )


def settings(**values):
    return Settings().overlaid({name: parse_setting(name, value) for name, value in values.items()})


def ask(facts, update=False, remove=(), **values):
    return resolve(settings(**values), facts, CATALOG, update=update, remove=frozenset(remove))


def codes(findings, severity=None):
    findings = getattr(findings, "findings", findings)
    return [finding.code for finding in findings if severity in (None, finding.severity)]


def only(findings, code):
    (finding,) = [one for one in getattr(findings, "findings", findings) if one.code == code]
    return finding
