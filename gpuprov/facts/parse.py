"""The probe's report to Facts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from gpuprov.core.errors import HostError
from gpuprov.core.frames import Frames
from gpuprov.core.versions import kernel_key, rpm_key, version_key
from gpuprov.facts.grub import default_kernel
from gpuprov.facts.model import Facts, Kernel, Package, PciDevice
from gpuprov.facts.os_release import parse_os_release
from gpuprov.facts.records import parse_record

_PYTHON = re.compile(r"python(3\.[0-9]+)")


def parse_facts(output: str) -> Facts:
    frames = Frames(output)
    if "probed" not in frames:
        said = " ".join(frames.texts("noise")[-3:]) or "no output"
        raise HostError("probe-failed", f"the host's shell could not run the probe: {said}")
    files = _files(frames)
    defaults = frames.pairs("default")
    gcc = re.search(r"gcc-([0-9]+)$", defaults.get("/usr/bin/gcc", ""))
    found = {match[1] for name in frames.texts("program") if (match := _PYTHON.fullmatch(name))}
    pythons = sorted(found, key=version_key, reverse=True)
    libraries = _grouped(frames.rows("library", 2))
    distributions = (text.partition("-") for text in frames.texts("distribution"))
    drivers = frames.pairs("pci-driver")
    pci = [
        PciDevice(slot, _bare(vendor), _bare(device), _bare(pci_class), drivers.get(slot, ""))
        for slot, vendor, device, pci_class in frames.rows("pci", 4)
    ]
    kernels = _kernels(frames)
    facts = Facts(
        os=parse_os_release(files.get("/etc/os-release") or files.get("/usr/lib/os-release", "")),
        arch="".join(frames.texts("arch")),
        manager="".join(frames.texts("manager")),
        container="container" in frames,
        boot_id=files.get("/proc/sys/kernel/random/boot_id", "").strip(),
        kernel=files.get("/proc/sys/kernel/osrelease", "").strip(),
        kernel_banner=files.get("/proc/version", "").strip(),
        kernels=kernels,
        boot_kernel=default_kernel(frames.texts("grub"), [kernel.release for kernel in kernels]),
        secure_boot="secure-boot" in frames,
        module_key_enrolled="module-key" in frames,
        module_certificate="".join(frames.texts("module-certificate")[:1]),
        pci=tuple(each for each in pci if each.driver != "vfio-pci"),
        passed_through=tuple(each for each in pci if each.driver == "vfio-pci"),
        modules=frames.pairs("module"),
        new_modules=tuple(frames.texts("new-module")),
        modprobe_rules=tuple(frames.texts("modprobe")),
        kernel_command_line=tuple(files.get("/proc/cmdline", "").split()),
        dkms_orphans=tuple(frames.texts("dkms-orphan")),
        owners=_owners(frames, [path for paths in libraries.values() for path in paths]),
        deleted=_grouped([tree, package] for package, tree in frames.rows("deleted", 2)),
        links=frames.pairs("link"),
        files=files,
        libraries=libraries,
        device_groups=frames.pairs("device"),
        kernel_log=tuple(frames.texts("kernel-log")),
        package_log=tuple(frames.texts("package-log")),
        pythons=tuple(sorted(pythons, key=lambda each: defaults.get("/usr/bin/python3") != f"python{each}")),
        default_gcc=gcc[1] if gcc else "",
        venv_python="".join(frames.texts("venv-python")[:1]),
        venv_packages={name.replace("_", "-"): version for name, _, version in distributions},
        change="".join(frames.texts("change")),
        change_failed="change-failed" in frames,
        returning="returning" in frames,
        first_boot_result=files.get("/var/lib/gpuprov/first-boot.result", "").strip(),
    )
    return with_package_state(facts, frames.block("state"))


def with_package_state(facts: Facts, lines: Iterable[str]) -> Facts:
    """`facts` with the packages, holds, pins and records that gp_state printed."""
    state = [line.split() for line in lines]
    packages = _packages(_rows(state, "installed", 4))
    if facts.manager in ("apt", "dnf") and not packages:
        raise HostError("probe-failed", "the host's package database cannot be read")
    records: dict[str, list[list[str]]] = defaultdict(list)
    for row in state:
        if len(row) > 3 and row[0] == "record":
            records[row[1]].append(row[2:])
    return replace(
        facts,
        packages=packages,
        holds=frozenset(row[1] for row in _rows(state, "held", 2)),
        pins={row[1]: row[2] for row in _rows(state, "pinned", 3)},
        can_pin=["cannot-pin"] not in state,
        sets={name: parse_record(name, rows) for name, rows in records.items()},
    )


def _packages(rows: list[list[str]]) -> dict[str, Package]:
    packages: dict[str, Package] = {}
    for _, name, version, configured in rows:
        older: list[str] = []
        if name in packages:
            # Only rpm has several versions of one name.
            *older, version = sorted(dict.fromkeys([*packages[name].versions, version]), key=rpm_key)
        packages[name] = Package(name, version, configured == "1", tuple(older))
    return packages


def _bare(number: str) -> str:
    return number.lower().removeprefix("0x")


def _rows(state: list[list[str]], kind: str, width: int) -> list[list[str]]:
    return [row for row in state if len(row) == width and row[0] == kind]


def _grouped(pairs: Iterable[list[str]]) -> dict[str, tuple[str, ...]]:
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for key, value in pairs:
        groups[key][value] = None
    return {key: tuple(values) for key, values in groups.items()}


def _files(frames: Frames) -> dict[str, str]:
    files: dict[str, str] = {}
    path = ""
    for kind, text in frames:
        if kind == "file":
            path = text
            files[path] = ""
        elif kind == "line" and path:
            files[path] += f"{text}\n"
    return files


def _kernels(frames: Frames) -> tuple[Kernel, ...]:
    built, compilers = _grouped(frames.rows("built", 2)), frames.pairs("compiler")
    return tuple(
        Kernel(
            release, release in frames.texts("headers"), built.get(release, ()), compilers.get(release, "")
        )
        for release in sorted(frames.texts("kernel"), key=kernel_key)
    )


def _owners(frames: Frames, libraries: list[str]) -> dict[str, tuple[str, ...]]:
    owners = _grouped([path, package] for package, path in frames.rows("owner", 2))
    # With a merged /usr, a package may list /lib/x for the file /usr/lib/x.
    return {
        path: owners.get(path) or owners.get(path.removeprefix("/usr"), ())
        for path in [*frames.texts("path"), *libraries]
    }
