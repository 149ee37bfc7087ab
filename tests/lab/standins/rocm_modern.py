"""ROCm 4.5 to 7.2: rocm-core at the base, and meta packages that name exact versions.

In the tables, a name that ends in + stands for the package and its -dev. The release's five digits are added
to a version, unless it ends in `!`. In a version, M is the release and C those five digits.
"""

import re

from tests.lab.package import Link, Package, library, program, says
from tests.lab.standins import rocm_locks, rocm_logs
from tests.lab.standins.rocm_old import BALLAST, COMPILER
from tests.lab.standins.runtimes import runtime

PACKAGES = rocm_logs.PACKAGES | rocm_locks.PACKAGES
KNOWN = {name.rstrip("+") for column in PACKAGES.values() for name in column}
# What they need from other repositories, on apt and on dnf.
FROM_ELSEWHERE = {
    "hsakmt-roct-dev": (["libdrm-dev"], ["libdrm"]),
    "hsa-rocr": (["libnuma1", "libdrm-amdgpu-amdgpu1 | libdrm-amdgpu1"], ["numactl-libs", "libdrm"]),
    "rocminfo": (["kmod"], ["kmod"]),
    "hip-dev": (["file"], ["file"]),
    "amd-smi-lib": (["python3", "python3-pip"], ["python3", "python3-pip"]),
    "rocdecode": (["libva2", "mesa-amdgpu-va-drivers"], ["libva", "mesa-amdgpu-va-drivers"]),
}
# The Perl modules that plain EL lacks, and the release that first does without (ROCm/HIPCC, ROCm/clr).
PERL_MODULES = (
    ("hipcc", "perl-File-BaseDir", (6, 1)),
    ("hip-dev", "perl-File-BaseDir", (6, 0)),
    ("hip-dev", "perl-URI-Encode", (6, 0)),
)
# AMD writes these control files by hand, and leaves Installed-Size out (ROCm/ROCm, tools/rocm-build).
HAND_BUILT = ("rocm-llvm", "openmp-extras", "rocm-gdb")
# Each library's soname number in ROCm 4, 5, 6 and 7.
SONAMES = {
    "hsa-rocr": ("hsa-runtime64", "1111"),
    "comgr": ("amd_comgr", "2223"),
    "hip-runtime-amd": ("amdhip64", "4567"),
    "rocblas": ("rocblas", "0045"),
    "hipblas": ("hipblas", "0023"),
    "hipsparse": ("hipsparse", "0014"),
    "rocsparse": ("rocsparse", "0011"),
    "rocsolver": ("rocsolver", "0000"),
    "rocfft": ("rocfft", "0000"),
    "rocrand": ("rocrand", "1111"),
    "miopen-hip": ("MIOpen", "1111"),
    "rccl": ("rccl", "1111"),
    "rocm-smi-lib": ("rocm_smi64", "4571"),
}


def gcc_libraries(majors):
    """What AMD's clang depends on: the C++ headers of any one GCC, whichever is the newest on the host."""
    return [" | ".join(f"{stem}-{major}-dev" for major in majors) for stem in ("libstdc++", "libgcc")]


def _files(name, base, rows, release):
    home, major = release.home, release.numbers[0]
    files = {f"{home}/share/doc/{name}/LICENSE": "A stand-in.\n"}
    if name in SONAMES:
        stem, numbers = SONAMES[name]
        soname = f"lib{stem}.so.{3 if (name, release.column) == ('rocblas', '5.7.1') else numbers[major - 4]}"
        place = f"{home}/lib", soname, f"{soname[-1]}.{base.split('.')[1]}.{release.code}"
        files |= runtime(*place, "hipInit") if stem == "amdhip64" else library(*place)
        files[f"{home}/lib/lib{stem}.so"] = Link(soname)
    if name == ("hipcc" if "hipcc" in rows else "hip-dev"):
        parts = f"{home}/llvm/bin/clang {home}/include/hip/hip_runtime.h"
        version = f"{rows['hip-dev'][0]}-0000000"
        tool = program("hipcc", HIP_VERSION=version, ROCM_PATH=home, NEEDS="", PARTS=parts)
        files |= {f"{home}/bin/hipcc": tool, f"{home}/bin/hipconfig": tool}
    if name == "rocm-core":
        files[f"{home}/.info/version"] = (
            f"{release.full}\n" if major >= 7 else f"{release.full}-{release.build}\n"
        )
        files[f"{home}/include/rocm-core/rocm_version.h"] = version_header(release)
    elif name in ("rocm-dev", "rocm-libs", "rocm-utils"):
        files[f"{home}/.info/version{name.removeprefix('rocm')}"] = f"{release.full}-{release.build}\n"
    elif name == "rocm-llvm":
        files[f"{home}/llvm/bin/clang"] = COMPILER
    elif name == "hip-dev":
        files[f"{home}/include/hip/hip_runtime.h"] = ""
    elif name == "rocminfo":
        needs = f"{home}/lib/libhsa-runtime64.so.1"
        files[f"{home}/bin/rocminfo"] = program("rocminfo", MAJOR=major, LIBRARIES=needs)
    elif name == "rocm-smi-lib":
        files[f"{home}/bin/rocm-smi"] = says("Device  Node  IDs  Temp  Power")
    elif name == "rocblas":
        files[f"{home}/lib/rocblas/library/TensileLibrary.dat"] = BALLAST
    return files


def version_header(release):
    parts = zip(("MAJOR", "MINOR", "PATCH"), release.numbers, strict=True)
    return "".join(f"#define ROCM_VERSION_{part} {number}\n" for part, number in parts)


def _scripts(name, release):
    if name == "rocm-core":
        return {
            "postinst": f"update-alternatives --install /opt/rocm rocm {release.home} {release.code}",
            "prerm": f"update-alternatives --remove rocm {release.home}",
            "on_upgrade_too": True,
        }
    if name == "rocm-opencl":
        file = "/etc/ld.so.conf.d/10-rocm-opencl.conf"
        return {"postinst": f"echo {release.home}/lib >{file}; ldconfig", "postrm": f"rm -f {file}; ldconfig"}
    if name == "amd-smi-lib" and release.numbers < (7,):
        return {
            "postinst": program("amd-smi-lib", ACTION="install"),
            "prerm": program("amd-smi-lib", ACTION="remove"),
        }
    return {}


def _from_elsewhere(name, release, rpm):
    needs = list(FROM_ELSEWHERE.get(name, ([], []))[rpm])
    if rpm:
        return needs + [
            module for user, module, end in PERL_MODULES if user == name and release.numbers < end
        ]
    if name == "rocm-llvm":
        newer = (12, 13, 14) if release.numbers >= (7, 1) else ()
        return ["python3", *gcc_libraries((5, 7, 11, *newer))]
    return needs


def packages(release, tag, versioned=False):
    """`tag` ends each version: `~20.04`, `.el9` or nothing. Versioned names ship the very same files."""
    rpm, rows = tag.startswith(".el"), {}
    for name, (base, depends) in PACKAGES[release.column].items():
        needs = [each for need in depends for each in _with_dev(need)]
        rows[name.rstrip("+")] = (release.full if base == "M" else base.replace("C", release.code), needs)
        if name.endswith("+"):
            rows[f"{name[:-1]}-dev"] = (rows[name[:-1]][0], [name[:-1]])

    def published(name):
        name = re.sub("-dev$", "-devel", name) if rpm and name != "rocm-dev" else name
        return name + release.full if versioned else name

    def version(name):
        base = rows[name][0]
        return f"{base[:-1] if base.endswith('!') else f'{base}.{release.code}'}-{release.build}{tag}"

    for name, (base, depends) in rows.items():
        exact, needs = base == release.full and release.numbers >= (5, 3), []
        for need in depends if name == "rocm-core" else [*depends, "rocm-core"]:
            if need in rows:
                needs.append(f"{published(need)} (= {version(need)})" if exact else published(need))
            elif need not in KNOWN:
                needs.append(need)
        yield Package(
            published(name),
            version(name),
            needs + _from_elsewhere(name, release, rpm),
            _files(name, base, rows, release),
            recommends=["gcc", "g++"] if name == "rocm-llvm" and not rpm else [],
            states_size=not name.startswith(HAND_BUILT),
            **_scripts(name, release),
        )


def _with_dev(name):
    return [name[:-1], f"{name[:-1]}-dev"] if name.endswith("+") else [name]
