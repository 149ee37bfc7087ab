"""NVIDIA's driver, as NVIDIA packages it for apt and dnf and as Ubuntu does."""

from tests.lab.package import Package, library, program, says
from tests.lab.standins import kernels
from tests.lab.standins.cuda import LDCONFIG, NVML_SONAME, system_libraries
from tests.lab.standins.runtimes import runtime

# Each branch's versions, oldest first. The last of each has no fabric manager yet.
BRANCHES = {
    450: ("450.51.06", "450.80.02", "450.236.01", "450.248.02"),
    460: ("460.32.03", "460.91.03", "460.106.00"),
    470: ("470.82.01", "470.239.06", "470.256.02"),
    535: ("535.104.05", "535.183.01", "535.216.01"),
    570: ("570.124.06", "570.211.01"),
    580: ("580.95.05", "580.142"),
    590: ("590.44.01", "590.48.01"),
    595: ("595.71.05", "595.91.07"),
    610: ("610.57.04",),
    615: ("615.71.09",),
}
# The last kernel series that a version builds on; unconfirmed for the early ones.
# Linux 6.19 broke all that are older than 580.142, and 590.
NEWEST_KERNEL = {"450.51.06": "5.8", "450.80.02": "5.8", "460.32.03": "5.11", "470.82.01": "5.15"}
NEWEST_KERNEL |= dict.fromkeys(("580.142", *BRANCHES[595], *BRANCHES[610], *BRANCHES[615]), "7.0")
# By the first branch that has the name. Up to 555 only the soname leads to it.
NVML_RPMS = {0: "nvidia-driver-NVML", 560: "libnvidia-ml", 610: "nvidia-driver-common"}
BLACKLIST = {"/lib/modprobe.d/nvidia-graphics-drivers.conf": "blacklist nouveau\nalias nouveau off\n"}


def _module(version, flavour):
    terms = "Dual MIT/GPL" if flavour else "NVIDIA"
    return kernels.module_source("nvidia", version, version, NEWEST_KERNEL.get(version, "6.18"), terms=terms)


def _libcuda(version, rpm):
    return runtime(system_libraries(rpm), "libcuda.so.1", version, "cuInit")


def _nvml(version, rpm):
    return library(system_libraries(rpm), "libnvidia-ml.so.1", version)


def libraries(version, rpm):
    return _libcuda(version, rpm) | _nvml(version, rpm)


def smi(rpm):
    return {"/usr/bin/nvidia-smi": program("nvidia-smi", LIBRARIES=system_libraries(rpm))}


def _service(name, script, static=False):
    unit = f"[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/{name}\n\n"
    unit += "[Unit]\nStopWhenUnneeded=true\n" if static else "[Install]\nWantedBy=multi-user.target\n"
    return {f"/lib/systemd/system/{name}.service": unit, f"/usr/bin/{name}": script}


def _persistenced(static=False):
    """In Ubuntu's packaging the unit cannot be enabled, and runs only while something wants it."""
    return _service(
        "nvidia-persistenced", "#!/bin/sh\ntest -d /sys/module/nvidia || modprobe nvidia\n", static
    )


def _fabric_manager(name, version, revision, **fields):
    files = _service("nvidia-fabricmanager", program("nvidia-fabricmanager", VERSION=version))
    files["/usr/bin/nv-fabricmanager"] = says(f"Fabric Manager version is : {version}")
    return Package(name, f"{version}-{revision}", files=files, **fields)


def subnet_manager():
    """No fabric manager depends on it, and its versions are its own."""
    return Package("nvlsm", "2025.10.14-1", files={"/opt/nvidia/nvlsm/sbin/nvlsm": says("")})


def _only_one(stem):
    return {"provides": [f"{stem}-any"], "conflicts": [f"{stem}-any"], "replaces": [f"{stem}-any"]}


def _driver_debs(version, revision, suffix, flavours):
    """One branch's packages, each of which conflicts with its like from any other."""
    full = f"{version}-{revision}"

    def part(stem, needs=(), flavour="", **fields):
        depends = [f"{need.name} (= {full})" if isinstance(need, Package) else need for need in needs]
        return Package(f"{stem}{suffix}{flavour}", full, depends, **_only_one(stem), **fields)

    common = part("nvidia-kernel-common", files=BLACKLIST)
    compute = part("libnvidia-compute", files=libraries(version, rpm=False), multi_arch="same", **LDCONFIG)
    utils = part("nvidia-utils", [compute], files=smi(rpm=False))
    daemon = part(
        "nvidia-compute-utils" if suffix else "nvidia-persistenced",
        [compute],
        files=_persistenced(bool(suffix)),
    )
    daemon.provides = daemon.conflicts = daemon.replaces = ["nvidia-compute-utils-any"]
    graphics = part("libnvidia-gl")
    yield from (common, compute, utils, daemon, graphics)
    for flavour in flavours:
        module = _module(version, flavour)
        source = part("nvidia-kernel-source", flavour=flavour, files=module.pop("files"))
        dkms = part("nvidia-dkms", ["dkms", source, common], flavour, **module)
        yield from (source, dkms, part("nvidia-headless", [dkms, compute, daemon], flavour))
        yield part("nvidia-driver", [dkms, source, common, compute, utils, daemon, graphics], flavour)


def _flavours(branch):
    return ("-open",) if branch >= 615 else ("", "-open") if branch >= 560 else ("",)


def debs(branch):
    suffix = f"-{branch}" if branch < 590 else ""
    for version in BRANCHES[branch]:
        yield from _driver_debs(version, "0ubuntu1", suffix, _flavours(branch))
        unbranched = ("nvidia-modprobe", "nvidia-settings", "libxnvctrl0")
        yield from (Package(name, f"{version}-0ubuntu1") for name in unbranched)
        if "" not in _flavours(branch):
            yield Package("cuda-drivers", f"{version}-1")
        for flavour in _flavours(branch):
            meta = "nvidia-open" if flavour else "cuda-drivers"
            needs = [f"{name} (>= {version})" for name in (f"nvidia-driver{suffix}{flavour}", *unbranched)]
            yield Package(f"{meta}{suffix}", f"{version}-1", needs)
            if suffix:
                yield Package(meta, f"{version}-1", [f"{meta}{suffix} (= {version}-1)"])
    for version in BRANCHES[branch][:-1]:
        name = f"nvidia-fabricmanager{suffix if branch < 580 else ''}"
        yield _fabric_manager(name, version, "1", **_only_one("nvidia-fabricmanager"))
        needs = [f"{name} (= {version}-1)", f"cuda-drivers{suffix} (= {version}-1)"]
        yield Package(f"cuda-drivers-fabricmanager{suffix}", f"{version}-1", needs)
    if branch >= 590:
        pin = f"Package: *nvidia* cuda-drivers* libxnvctrl*\nPin: version {branch}*\nPin-Priority: 1000\n"
        files = {"/etc/apt/preferences.d/nvidia-driver-pin": pin}
        yield Package(f"nvidia-driver-pinning-{branch}", f"{branch}-1", files=files)


def _pointers(version, revision, successor):
    """A branch ends as empty packages that lead to another, under a later revision of its last version."""
    branch = version[:3]
    for real in _driver_debs(version, revision, f"-{branch}", _flavours(int(branch))):
        yield Package(real.name, real.version, [real.name.replace(branch, successor)])


def ubuntu_debs(system):
    """The same names as NVIDIA's, at versions that may be higher; and 460, which is 470 by now."""
    revision = f"0ubuntu0.{system.version}.1"
    if system.codename == "resolute":
        yield from _driver_debs("595.84", revision, "-595", _flavours(595))
        return
    for version in ("470.256.02", "535.230.02"):
        branch = version[:3]
        for suffix in (f"-{branch}", f"-{branch}-server"):
            yield from _driver_debs(version, revision, suffix, ("",))
        yield _fabric_manager(
            f"nvidia-fabricmanager-{branch}", version, revision, **_only_one("nvidia-fabricmanager")
        )
    yield Package("nvidia-driver-460", f"470.256.02-{revision}", ["nvidia-driver-470"])
    yield from _pointers("470.256.02", f"0ubuntu0.{system.version}.5", "535")
    if system.codename in ("jammy", "noble"):
        # This revision is above that of NVIDIA's own last 570.
        yield from _pointers("570.211.01", f"0ubuntu1.{system.version}.1", "580")
        yield from _driver_debs("580.142", revision, "-580", _flavours(580))


def signed_modules(system, kernel, version):
    """What comes with a kernel of Ubuntu's: meta packages, modules, and the driver that those need."""
    suffix, build = f"-{version[:3]}-server", f"{kernel.rpartition('-')[0]}.1"
    exactly = [f"nvidia-kernel-common{suffix} ({bound})" for bound in (f">= {version}", f"<= {version}-1")]
    module = f"version={version}\0license=NVIDIA\0signer=Canonical\0vermagic={kernel} SMP\0"
    modules = Package(
        f"linux-modules-nvidia{suffix}-{kernel}",
        build,
        [f"linux-image-{kernel}", *exactly],
        {f"/lib/modules/{kernel}/kernel/nvidia-{version[:3]}srv/nvidia.ko": module},
        postinst=f"depmod {kernel}",
    )
    full = f"{version}-0ubuntu0.{system.version}.1"
    parts = ("nvidia-kernel-common", "libnvidia-compute", "nvidia-compute-utils")
    return [
        modules,
        Package(f"linux-modules-nvidia{suffix}-generic", build, [f"{modules.name} (= {build})", *exactly]),
        Package("linux-image-generic", build, [f"linux-image-{kernel}"]),
        Package(f"nvidia-headless-no-dkms{suffix}", full, [f"{part}{suffix} (= {full})" for part in parts]),
        *_driver_debs(version, f"0ubuntu0.{system.version}.1", suffix, ("",)),
    ]


def _driver_rpms(version, tag, streams):
    full, every = f"3:{version}-1{tag}", " ".join(streams.values()).strip()

    def part(name, needs=(), stream=every, **fields):
        return Package(name, full, [f"{need} (= 3:{version})" for need in needs], stream=stream, **fields)

    yield part("nvidia-kmod-common", ["nvidia-kmod"], files=BLACKLIST)
    yield part("nvidia-driver-libs")
    # Each of NVML's names obsoletes those before it; for the last, that is inferred.
    branch = int(version[:3])
    *older, nvml = [name for first, name in NVML_RPMS.items() if first <= branch]
    yield part(
        nvml,
        files=_nvml(version, rpm=True),
        provides=[NVML_SONAME, *(f"{name} = {full}" for name in older)],
        replaces=[f"{name} (<< {full})" for name in older],
        **LDCONFIG,
    )
    yield part(
        "nvidia-driver-cuda-libs", [nvml] if older else [], files=_libcuda(version, rpm=True), **LDCONFIG
    )
    yield part("nvidia-persistenced", files=_persistenced())
    yield part("nvidia-modprobe")
    yield part("nvidia-driver", ["nvidia-driver-libs", "nvidia-kmod-common"])
    needs = ["nvidia-driver-cuda-libs", "nvidia-persistenced", "nvidia-modprobe", "nvidia-kmod-common"]
    tools = part("nvidia-driver-cuda", needs, files=smi(rpm=True))
    tools.depends.append(NVML_SONAME)
    yield tools
    for flavour, stream in streams.items():
        name, other = (
            f"kmod-nvidia-{kind}-dkms" for kind in (("open", "latest") if flavour else ("latest", "open"))
        )
        fields = {
            "provides": [f"nvidia-kmod = 3:{version}"],
            "conflicts": [other],
            **_module(version, flavour),
        }
        module = part(name, ["nvidia-kmod-common"], stream, **fields)
        module.depends.append("dkms")
        meta = part(
            "nvidia-open" if flavour else "cuda-drivers",
            [name, "nvidia-driver", "nvidia-driver-cuda"],
            stream,
        )
        meta.version = f"{version}-1"
        yield from (module, meta)


def rpms(branch, tag, latest):
    """Before EL10, a package can be installed only while one of its module streams is enabled."""
    streams = {"": f"{branch}-dkms" + " latest-dkms" * latest} if branch < 615 else {}
    if branch >= 515:
        streams["-open"] = f"{branch}-open" + " open-dkms" * latest
    if tag == ".el10":
        streams = dict.fromkeys(streams, "")
    for version in BRANCHES[branch][-3:]:
        yield from _driver_rpms(version, tag, streams)
    name = "nvidia-fabric-manager" if branch < 580 else "nvidia-fabricmanager"
    for version in BRANCHES[branch][-3:-1]:
        yield _fabric_manager(name, version, "1", stream=" ".join(streams.values()).strip())
