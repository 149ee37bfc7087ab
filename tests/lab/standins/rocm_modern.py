"""ROCm 4.5 to 7.2: rocm-core at the base, and meta packages that name exact versions.

Versions that were never seen in public follow their neighbours. The meta packages bring fewer
components than AMD's do, to keep installations quick; the others can still be asked for by name.
"""

import re

from tests.lab.package import Link, Package, library, program, says
from tests.lab.standins.rocm_old import BALLAST
from tests.lab.standins.rocm_releases import MODERN, table
from tests.lab.standins.runtimes import runtime

# M is the release itself. A name that ends in + has a -dev package too.
PACKAGES = table(
    """
rocm-core               M
rocprofiler-register    - - - - 0.3.0 0.4.0 0.6.0
hsakmt-roct-dev         20210902.7.5 20221020.0.2 20230704.2.5268 20231016.2.245 20240125.3.30 20240607.5.7 - : @drm
hsa-rocr+               1.4.0 1.7.0 1.11.0 1.12.0 1.13.0 1.14.0 1.18.0 : rocprofiler-register @numa @amddrm
hsa-amd-aqlprofile      1.0.0
comgr                   2.1.0 2.4.0 2.5.0 2.6.0 2.7.0 2.8.0 3.0.0
rocminfo                1.0.0 : hsa-rocr kmod
rocm-llvm               13.0.0.21432 15.0.0.22465 17.0.0.23382 17.0.0.23483 17.0.0.24103 18.0.0.24392 22.0.0.26014 : @stdc
rocm-device-libs        1.0.0
rocm-cmake              0.6.0 0.8.0 0.10.0 0.11.0 0.12.0 0.13.0 0.14.0
hip-runtime-amd         4.4.21432 5.4.22802 5.7.31921 6.0.32830 6.1.40091 6.2.41134 7.2.26015 : comgr hsa-rocr rocminfo
hip-dev                 4.4.21432 5.4.22802 5.7.31921 6.0.32830 6.1.40091 6.2.41134 7.2.26015 : hip-runtime-amd rocm-llvm hsa-rocr-dev file
hipcc                   - - 1.0.0 " " 1.1.1 : hip-dev rocm-llvm
hipify-clang            - 15.0.0 17.0.0 " " 18.0.0 22.0.0
openmp-extras           13.45.0 - : rocm-llvm
openmp-extras-runtime   - 15.54.0 17.57.0 17.60.0 " 18.62.0 20.70.0 : hsa-rocr
rocm-ocl-icd            2.0.0 " " " -
rocm-opencl-icd-loader  - - - - 1.2 " -
rocm-opencl+            2.0.0 : comgr hsa-rocr rocm-ocl-icd rocm-opencl-icd-loader
rocm-clang-ocl          0.5.0 " " " " - : rocm-llvm
rocm-smi-lib            4.0.0 5.0.0 " 6.0.0 7.0.0 7.3.0 7.8.0
amd-smi-lib             - - - 23.4.2 24.4.1 24.6.3 26.2.1
rocm-gdb                11.1 12.1 13.2 " 14.1 14.2 16.3
rocprofiler+            1.0.0 " 2.0.0
roctracer+              1.0.0 4.1.0
half                    1.12.0
rocblas+                2.41.0 2.46.0 3.1.0 4.0.0 4.1.0 4.2.4 5.2.0 : hip-runtime-amd
hipblas+                0.48.0 0.53.0 1.1.0 2.0.0 2.1.0 2.2.0 3.2.0 : rocblas rocsolver
hipblaslt+              - - 0.3.0 0.6.0 0.7.0 0.8.0 1.2.1 : hipblas
rocsolver+              3.15.0 3.20.0 3.23.0 3.24.0 3.25.0 3.26.2 3.32.0 : rocblas
hipsolver+              1.1.0 1.6.0 1.8.2 2.0.0 2.1.0 2.2.0 3.2.0 : rocsolver
rocsparse+              1.22.2 2.4.0 2.5.4 3.0.2 3.1.2 3.2.1 4.2.0 : hip-runtime-amd
hipsparse+              1.11.2 2.3.3 2.3.8 3.0.0 3.0.1 3.1.1 4.2.0 : rocsparse
rocfft+                 1.0.14 1.0.20 1.0.23 " 1.0.27 1.0.30 1.0.36
hipfft+                 1.0.5 1.0.10 1.0.12 " 1.0.14 1.0.16 1.0.22 : rocfft
rocrand+                2.10.9 " 2.10.17 " 3.0.1 3.1.1 4.2.0
hiprand+                - - - 2.10.16 " 2.11.1 3.1.0 : rocrand
rocprim-dev             2.10.9 " 2.13.1 3.0.0 3.1.0 3.2.2 4.2.0 : hip-runtime-amd
hipcub-dev              2.10.12 " 2.13.1 3.0.0 3.1.0 3.2.1 4.2.0 : rocprim-dev
rocthrust-dev           2.10.9 " 2.18.0 3.0.0 3.0.1 3.1.1 4.2.0 : rocprim-dev
miopen-hip+             2.14.0 2.19.0 2.20.0 3.00.0 3.1.0 3.2.0 3.5.1 : comgr hip-runtime-amd rocblas
rccl+                   2.9.9 2.13.4 2.17.1 2.18.3 2.18.6 2.20.5 2.27.7 : hip-runtime-amd rocm-smi-lib
migraphx                - - - 2.8.0 2.9.0 2.10.0 2.15.0 : miopen-hip
rocdecode               - - - - - 0.6.0 1.5.0 : rocm-hip-runtime @va mesa-amdgpu-va-drivers
mivisionx               - - - 2.5.0 " 3.0.0 3.5.0 : migraphx rocdecode
rocm-language-runtime   M : comgr hsa-rocr openmp-extras-runtime
rocm-hip-runtime        M : rocm-language-runtime hip-runtime-amd rocminfo
rocm-hip-runtime-dev    M : rocm-hip-runtime hip-dev hipcc hsakmt-roct-dev rocm-cmake rocm-device-libs rocm-llvm
rocm-hip-libraries      M : rocm-hip-runtime rocblas hipblas hipsparse rocfft rocrand rccl
rocm-hip-sdk            M : rocm-hip-libraries rocm-hip-runtime-dev rocblas-dev rccl-dev
rocm-hip                - - - - - - M : rocm-hip-sdk
rocm-ml-libraries       M : rocm-hip-libraries miopen-hip half
rocm-ml-sdk             M : rocm-ml-libraries rocm-hip-sdk miopen-hip-dev
rocm-opencl-runtime     M : rocm-language-runtime rocm-opencl
rocm-opencl-sdk         M : rocm-opencl-runtime rocm-opencl-dev
rocm-openmp-sdk         - M : rocm-language-runtime rocm-llvm
rocm-developer-tools    M : rocm-language-runtime rocm-gdb rocprofiler roctracer rocm-smi-lib amd-smi-lib
rocm-utils              M : rocminfo rocm-cmake rocm-clang-ocl
rocm-dev                M : hip-dev hipcc hsakmt-roct-dev rocm-cmake rocm-device-libs rocm-opencl rocm-smi-lib rocm-utils openmp-extras openmp-extras-runtime
rocm-libs               M : rocblas rocblas-dev hipblas hipsparse rocfft rocrand miopen-hip miopen-hip-dev rccl rccl-dev
rocm-dkms               M - : rocm-dev rock-dkms
rocm                    - - - M : rocm-ml-sdk rocm-developer-tools rocm-opencl-sdk rocm-openmp-sdk rocm-utils mivisionx
""",  # noqa: E501
    MODERN,
)
KNOWN = {name.rstrip("+") for column in PACKAGES.values() for name in column}
# What the table's @names are called by apt and by dnf.
FROM_ELSEWHERE = {
    "@drm": ("libdrm-dev", "libdrm"),
    "@numa": ("libnuma1", "numactl-libs"),
    "@amddrm": ("libdrm-amdgpu-amdgpu1 | libdrm-amdgpu1", "libdrm"),
    "@va": ("libva2", "libva"),
    "@stdc": ("libstdc++-5-dev | libstdc++-7-dev | libstdc++-11-dev", "libstdc++-devel"),
}
# Without these, Debian 13 can install no release.
NEWER_COMPILERS = {"@stdc": (" | ".join(f"libstdc++-{major}-dev" for major in (5, 7, 11, 12, 13, 14)),)}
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


def _files(name, base, rows, release):
    home, major = release.home, release.numbers[0]
    files = {f"{home}/share/doc/{name}/LICENSE": "A stand-in.\n"}
    if name in SONAMES:
        stem, numbers = SONAMES[name]
        soname = (
            f"lib{stem}.so.{3 if (name, release.directory) == ('rocblas', '5.7.1') else numbers[major - 4]}"
        )
        place = f"{home}/lib", soname, f"{soname[-1]}.{base.split('.')[1]}.{release.code}"
        files |= runtime(*place, "hipInit") if stem == "amdhip64" else library(*place)
        files[f"{home}/lib/lib{stem}.so"] = Link(soname)
    if name == ("hipcc" if "hipcc" in rows else "hip-dev"):
        tool = program("hipcc", HIP_VERSION=f"{rows['hip-dev'][0]}-0000000", ROCM_PATH=home, NEEDS="")
        files |= {f"{home}/bin/hipcc": tool, f"{home}/bin/hipconfig": tool}
    if name == "rocm-core":
        files[f"{home}/.info/version"] = (
            f"{release.full}\n" if major >= 7 else f"{release.full}-{release.build}\n"
        )
        parts = zip(("MAJOR", "MINOR", "PATCH"), release.numbers, strict=True)
        files[f"{home}/include/rocm-core/rocm_version.h"] = "".join(
            f"#define ROCM_VERSION_{p} {n}\n" for p, n in parts
        )
    elif name in ("rocm-dev", "rocm-libs", "rocm-utils"):
        files[f"{home}/.info/version{name.removeprefix('rocm')}"] = f"{release.full}-{release.build}\n"
    elif name == "rocminfo":
        files[f"{home}/bin/rocminfo"] = program("rocminfo", MAJOR=major)
    elif name == "rocm-smi-lib":
        files[f"{home}/bin/rocm-smi"] = says("Device  Node  IDs  Temp  Power")
    elif name == "rocblas":
        files[f"{home}/lib/rocblas/library/TensileLibrary.dat"] = BALLAST
    return files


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
    return {}


def packages(release, tag, versioned=False):
    """`tag` ends each version: `~20.04`, `.el9` or nothing. Versioned names ship the very same files."""
    rpm, rows = tag == ".el9", {}
    for name, (base, depends) in PACKAGES[release.directory].items():
        rows[name.rstrip("+")] = (release.full if base == "M" else base, depends)
        if name.endswith("+"):
            rows[f"{name[:-1]}-dev"] = (base, [name[:-1]])

    elsewhere = FROM_ELSEWHERE | (NEWER_COMPILERS if tag == "~24.04" and release.numbers >= (7, 1) else {})

    def published(name):
        name = re.sub("-dev$", "-devel", name) if rpm and name != "rocm-dev" else name
        return name + release.full if versioned else name

    def version(name):
        return f"{rows[name][0]}.{release.code}-{release.build}{tag}"

    for name, (base, depends) in rows.items():
        exact, needs = base == release.full and release.numbers >= (5, 3), []
        for need in depends if name == "rocm-core" else [*depends, "rocm-core"]:
            if need in rows:
                needs.append(f"{published(need)} (= {version(need)})" if exact else published(need))
            elif need not in KNOWN:
                needs.append(elsewhere[need][rpm] if need in elsewhere else need)
        yield Package(
            published(name),
            version(name),
            needs,
            _files(name, base, rows, release),
            **_scripts(name, release),
        )
