"""What is wrong with the NVIDIA driver and the cuDNN that a host has."""

import re
from collections.abc import Iterator
from posixpath import basename

from gpuprov.catalog.span import numbers
from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.core.wording import listed
from gpuprov.vendors.hardware import distinct
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.cudnn import misfit, serves
from gpuprov.vendors.remedies import apply_again, installed_cuda


def reboot_reason(host: HostState) -> str:
    driver = host.nvidia_driver
    changed = host.changed_this_boot("nvidia_driver")
    if not driver.packaged:
        return (
            f"NVIDIA's driver {driver.loaded} is still loaded, but has been removed"
            if driver.loaded and changed
            else ""
        )
    if driver.loaded and numbers(driver.loaded) != numbers(driver.version):
        return f"NVIDIA's driver {driver.loaded} is loaded, but {driver.version} is installed"
    if "nouveau" in host.facts.modules:
        return f"nouveau is loaded in the place of NVIDIA's driver {driver.version}"
    if not driver.loaded and host.got_module_since_boot("nvidia") and host.gpus_of("nvidia"):
        return f"the module of NVIDIA's driver {driver.version} was built since the host booted"
    banner = host.facts.files.get("/proc/driver/nvidia/version", "")
    if changed and (not driver.loaded or (banner and ("Open Kernel" in banner) != driver.open)):
        return f"NVIDIA's driver {driver.version} was installed since the host booted"
    return ""


def driver_mismatch(host: HostState) -> Iterator[Finding]:
    """A loaded module that differs from its libraries. After gpuprov's own change, that is only a reboot."""
    driver = host.nvidia_driver
    library = "".join(host.facts.libraries.get("libcuda.so.1", ())[:1])
    in_name = re.search(r"\.so\.(\d{3,}\.[\d.]+)$", library)
    versions = [driver.version, *([in_name[1]] if in_name else [])]
    other = next(
        (version for version in versions if version and numbers(version) != numbers(driver.loaded)), ""
    )
    if not driver.loaded or not other or host.changed_this_boot("nvidia_driver"):
        return
    entries = host.facts.package_log
    history = f" The last change in apt's history: {entries[-1]}" if entries else ""
    yield blocker(
        "driver-mismatch",
        f"NVIDIA's module {driver.loaded} is loaded, but its libraries are {other}: new jobs fail.{history}",
        "Reboot once the running jobs are done, "
        f"then run {apply_again(host, 'nvidia_driver')} to pin the whole driver.",
    )


def driver_packaging(host: HostState) -> Iterator[Finding]:
    driver = host.nvidia_driver
    for name in driver.foreign_nvml:
        yield blocker(
            "driver-mismatch",
            f"NVIDIA's driver is {driver.version}, but {name} is {driver.nvml[name]}: nvidia-smi fails.",
            f"Run `gpuprov apply --nvidia-driver {driver.branch}`, which installs the driver's own NVML.",
        )
    if driver.precompiled and host.is_pinned("nvidia_driver"):
        yield warning(
            "driver-precompiled",
            f"Driver {driver.version} has precompiled modules and is pinned, so a new kernel may get none.",
            f"Run {apply_again(host, 'nvidia_driver')}, which unpins it."
            if driver.follows_kernel
            else "Hold the kernel's meta packages too.",
        )


def runfile_driver(host: HostState) -> Iterator[Finding]:
    if host.nvidia_driver.runfile and not host.nvidia_driver.vgpu:
        driver = f"NVIDIA's driver {host.nvidia_driver.version}".strip()
        remedy = f"Remove it with `nvidia-uninstall`, then run {apply_again(host, 'nvidia_driver')}."
        yield warning("driver-runfile", f"{driver} came from a runfile, so it cannot be pinned.", remedy)


def cudnn_findings(host: HostState) -> Iterator[Finding]:
    unpacked = [one for key in host.pinned_releases("cuda") for one in host.unpacked_cudnn(key)]
    for one in (*host.cudnn, *unpacked):
        for gpu in distinct(host.gpus_of("nvidia")):
            if gpu.target and (text := misfit(one.version, gpu, host.catalog.targets[gpu.target])):
                command = f"`gpuprov apply --cuda {installed_cuda(host) or 'auto'}`"
                yield blocker(
                    "gpu-unsupported", f"{text}.", f"Run {command}, which takes a cuDNN for the card."
                )
        if host.toolkits and not any(serves(host.catalog, one, toolkit) for toolkit in host.toolkits):
            message = f"{one.package} {one.version} is built for CUDA {one.tag}, not for {host.cuda}."
            yield blocker(
                "cudnn-mismatch",
                message,
                f"Run `gpuprov apply --cuda {installed_cuda(host)}`, which pins the right build.",
            )
    yield from _cudnn_copies(host)


def _cudnn_copies(host: HostState) -> Iterator[Finding]:
    """Duplicate or unowned copies of cuDNN. Those that gpuprov unpacked for further toolkits do not count."""
    facts = host.facts
    trees = [f"/{basename(record.tree)}/" for record in host.sets_of("cudnn").values() if record.tree]
    found = {
        soname: files
        for soname, files in facts.libraries.items()
        if re.fullmatch(r"libcudnn\.so\.\d+", soname)
    }
    known = list(dict.fromkeys(file for files in found.values() for file in files))
    # Copies outside the loader's cache are found through LD_LIBRARY_PATH.
    placed = [
        facts.links.get(path, path)
        for path, owners in facts.owners.items()
        if "/libcudnn.so." in path and not owners
    ]
    placed = [file for file in placed if not facts.owners.get(file)]
    known, placed = (
        [file for file in some if not any(tree in file for tree in trees)] for some in (known, placed)
    )
    copies = list(dict.fromkeys([*known, *placed]))
    if len(copies) < 2 and len(host.cudnn) < 2 and not placed:
        return
    described = [
        f"{file} ({', '.join(facts.owners.get(file, ())) or 'no package owns it'})" for file in copies
    ]
    described = described or [f"{one.package} {one.version}" for one in host.cudnn]
    chosen = [files[0] for files in found.values() if files]
    loader = f" The loader finds {listed(chosen)}." if chosen else " The loader finds none."
    if len(described) > 1:
        message = f"There is more than one cuDNN: {listed(described)}.{loader}"
        yield warning(
            "cudnn-duplicate", message, "Remove the copy that you do not want; gpuprov never deletes it."
        )
    else:
        message = f"cuDNN was placed by hand, so it cannot be pinned: {described[0]}.{loader}"
        yield warning("cudnn-unowned", message, "Remove it, then run `gpuprov apply --cuda VERSION`.")
