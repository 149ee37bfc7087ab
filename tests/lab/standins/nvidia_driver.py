"""NVIDIA's driver, as NVIDIA packages it for apt and dnf and as Ubuntu does."""

from tests.lab.package import Package, library, program, says
from tests.lab.standins import kernels
from tests.lab.standins.cuda import LDCONFIG, system_libraries
from tests.lab.standins.runtimes import runtime

# Each branch's versions, oldest first. The last of each has no fabric manager yet.
BRANCHES = {
    450: ("450.51.06", "450.80.02", "450.236.01", "450.248.02"),
    460: ("460.32.03", "460.91.03", "460.106.00"),
    470: ("470.82.01", "470.239.06", "470.256.02"),
    535: ("535.104.05", "535.183.01", "535.216.01"),
    570: ("570.124.06", "570.148.08"),
    580: ("580.65.06", "580.95.05"),
    590: ("590.44.01", "590.48.01"),
}
# The last kernel series that an early version builds on; unconfirmed.
NEWEST_KERNEL = {"450.51.06": "5.8", "450.80.02": "5.8", "460.32.03": "5.11", "470.82.01": "5.15"}
BLACKLIST = {"/lib/modprobe.d/nvidia-graphics-drivers.conf": "blacklist nouveau\nalias nouveau off\n"}


def _module(version, flavour):
    terms = "Dual MIT/GPL" if flavour else "NVIDIA"
    return kernels.module_source("nvidia", version, version, NEWEST_KERNEL.get(version, "6.17"), terms=terms)


def libraries(version, rpm):
    directory = system_libraries(rpm)
    cuda = runtime(directory, "libcuda.so.1", version, "cuInit")
    return cuda | library(directory, "libnvidia-ml.so.1", version)


def smi(rpm):
    return {"/usr/bin/nvidia-smi": program("nvidia-smi", LIBRARIES=system_libraries(rpm))}


def _service(name, test, static=False):
    unit = f"[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/usr/bin/{name}\n\n"
    unit += "[Unit]\nStopWhenUnneeded=true\n" if static else "[Install]\nWantedBy=multi-user.target\n"
    return {f"/lib/systemd/system/{name}.service": unit, f"/usr/bin/{name}": f"#!/bin/sh\n{test}\n"}


def _persistenced(static=False):
    """In Ubuntu's packaging the unit cannot be enabled, and runs only while something wants it."""
    return _service("nvidia-persistenced", "test -d /sys/module/nvidia || modprobe nvidia", static)


def _fabric_manager(name, version, revision, **fields):
    """It starts only on NVSwitch machines, and only beside the driver of its own version."""
    test = f"ls /proc/driver/nvidia-nvswitch/devices/* && grep -Fx {version} /sys/module/nvidia/version"
    files = _service("nvidia-fabricmanager", test)
    files["/usr/bin/nv-fabricmanager"] = says(f"Fabric Manager version is : {version}")
    return Package(name, f"{version}-{revision}", files=files, **fields)


def _only_one(stem):
    return {"provides": [f"{stem}-any"], "conflicts": [f"{stem}-any"], "replaces": [f"{stem}-any"]}


def _driver_debs(version, revision, suffix, flavours):
    """One branch's packages, each of which conflicts with its like from any other."""
    full = f"{version}-{revision}"

    def part(stem, needs=(), flavour="", **fields):
        depends = [f"{need.name} (= {full})" if isinstance(need, Package) else need for need in needs]
        return Package(f"{stem}{suffix}{flavour}", full, depends, **_only_one(stem), **fields)

    common = part("nvidia-kernel-common", files=BLACKLIST)
    compute = part("libnvidia-compute", files=libraries(version, rpm=False), **LDCONFIG)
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
    return ("", "-open") if branch >= 560 else ("",)


def debs(branch):
    suffix = f"-{branch}" if branch < 590 else ""
    for version in BRANCHES[branch]:
        yield from _driver_debs(version, "0ubuntu1", suffix, _flavours(branch))
        unbranched = ("nvidia-modprobe", "nvidia-settings", "libxnvctrl0")
        yield from (Package(name, f"{version}-0ubuntu1") for name in unbranched)
        for flavour, meta in zip(_flavours(branch), ("cuda-drivers", "nvidia-open"), strict=False):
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


def ubuntu_debs(system):
    """The same names as NVIDIA's, at versions that may be higher; and 460, which is 470 by now."""
    revision = f"0ubuntu0.{system.version}.1"
    for version in ("470.256.02", "535.230.02"):
        branch = version[:3]
        for suffix in (f"-{branch}", f"-{branch}-server"):
            yield from _driver_debs(version, revision, suffix, ("",))
        yield _fabric_manager(
            f"nvidia-fabricmanager-{branch}", version, revision, **_only_one("nvidia-fabricmanager")
        )
    yield Package("nvidia-driver-460", f"470.256.02-{revision}", ["nvidia-driver-470"])
    if system.codename in ("jammy", "noble"):
        # 470 ended as empty packages that lead to 535, under a later revision of its own version.
        for real in _driver_debs("470.256.02", revision, "-470", ("",)):
            yield Package(real.name, f"470.256.02-{revision[:-1]}5", [real.name.replace("470", "535")])


def _driver_rpms(version, tag, streams):
    full, every = f"3:{version}-1{tag}", " ".join(streams.values())

    def part(name, needs=(), stream=every, **fields):
        return Package(name, full, [f"{need} (= 3:{version})" for need in needs], stream=stream, **fields)

    yield part("nvidia-kmod-common", ["nvidia-kmod"], files=BLACKLIST)
    yield part("nvidia-driver-libs")
    yield part("nvidia-driver-cuda-libs", files=libraries(version, rpm=True), **LDCONFIG)
    yield part("nvidia-persistenced", files=_persistenced())
    yield part("nvidia-modprobe")
    yield part("nvidia-driver", ["nvidia-driver-libs", "nvidia-kmod-common"])
    needs = ["nvidia-driver-cuda-libs", "nvidia-persistenced", "nvidia-modprobe", "nvidia-kmod-common"]
    yield part("nvidia-driver-cuda", needs, files=smi(rpm=True))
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
    """A package can be installed only while one of its module streams is enabled."""
    streams = {"": f"{branch}-dkms" + " latest-dkms" * latest}
    if branch >= 515:
        streams["-open"] = f"{branch}-open" + " open-dkms" * latest
    for version in BRANCHES[branch][-3:]:
        yield from _driver_rpms(version, tag, streams)
    name = "nvidia-fabric-manager" if branch < 580 else "nvidia-fabricmanager"
    for version in BRANCHES[branch][-3:-1]:
        yield _fabric_manager(name, version, "1", stream=" ".join(streams.values()))
