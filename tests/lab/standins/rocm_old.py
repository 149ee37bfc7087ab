"""ROCm 3.3 to 4.0: no base package, dependencies without versions, one directory for each component.

Versions that were never seen in public follow their neighbours. A row's last value holds for later releases.
"""

import random

from tests.lab.package import Link, Package, library, program, says
from tests.lab.standins import kernels
from tests.lab.standins.rocm_releases import OLD, table
from tests.lab.standins.runtimes import runtime

# In a version, R is `rocm-rel-X.Y-BUILD`, C the five-digit release, B the build, and M the meta version.
PACKAGES = table(
    """
hsakmt-roct       1.0.9-347-gd4b224f " " 1.0.9-469-g1 20201016.1.0269-mainline-20201016-1-g0269ce3 : libnuma1
hsakmt-roct-dev   1.0.9-347-gd4b224f " " 1.0.9-469-g1 20201016.1.0269-mainline-20201016-1-g0269ce3 : hsakmt-roct
hsa-rocr-dev      1.1.C.0-R-23fc088b 1.1.C.0-R-def83d8 " 1.2.C.0-R-7c99b7aa : hsakmt-roct
hsa-ext-rocr-dev  1.1.C.0-R-23fc088b 1.1.C.0-R-def83d8 " - : hsa-rocr-dev
hsa-amd-aqlprofile 1.0.0
comgr             1.6.0.143-R-e24e8c1 " " 1.8.0.174-R-1 1.9.0.194-R-0fa438b
llvm-amdgpu       - 11.0.dev " " 12.0.dev : libstdc++-5-dev|libstdc++-7-dev libgcc-5-dev|libgcc-7-dev
hcc               3.1.20114-R-1 - : hsa-rocr-dev
rocm-device-libs  1.0.0.586-R-ab93876 " " 1.0.0.607-R-1 1.0.0.637-R-db8c0c3
hip-base          3.3.20126.4629-R-2dbba46b 3.5.20214.5355-R-a2917cd 3.5.20231.5357-R-93097e0 3.8.20371.5560-R-1 3.10.20465.5680.C-B 4.0.20496.5685.C-B
hip-rocclr        - 3.5.20214.5355-R-a2917cd 3.5.20231.5357-R-93097e0 3.8.20371.5560-R-1 3.10.20465.5680.C-B 4.0.20496.5685.C-B : hip-base comgr hsa-rocr-dev llvm-amdgpu rocminfo
hip-hcc           3.3.20126.4629-R-2dbba46b - : hip-base hcc comgr
rocminfo          1.C.0 : hsa-rocr-dev
rocm-opencl       2.0.0-R-363509c8d 2.0.20191 " 3.6Beta-14-g0c40e05-R 3.6Beta-17-g875c1f8-R : comgr hsa-rocr-dev
rocm-opencl-dev   2.0.0-R-363509c8d 2.0.20191 " 3.6Beta-14-g0c40e05-R 3.6Beta-17-g875c1f8-R : rocm-opencl
rocm-clang-ocl    0.5.0.48-R-fa039e7 0.5.0.51-R-74b3b81 " 0.5.0.49-R-7b47f7d 0.5.0.64-R-50fb51a : rocm-opencl-dev
rocm-cmake        0.3.0.153-R-1d1caa5
rocm-smi          1.0.0-199-R-ga9d6426 1.0.0-201-R-gcdfbef4 " 1.0.0-204-R-g1 1.0.0-206-R-ge39c0e2
rocm-smi-lib64    2.3.0.8.R-2143bc3 " 2.4.0.15.R-2143bc3 2.5.0.1-R-1 2.9.0.9-R-4b49d2d
rocprofiler-dev   1.0.0
roctracer-dev     1.0.0
openmp-extras     - - - - 12.10-0
hipfort           - - - 0.2 : hip-base
rocblas           2.22.0.2367-R-1 " " 2.28.0.2686-R-1 2.32.0.2844-R-1 : hip-rocclr hip-hcc
hipblas           0.28.0.423-R-1 " " 0.34.0.456-R-1 0.38.0.477-R-1 : rocblas
rocfft            1.0.3.889-R-1 " " 1.0.7.953-R-1 1.0.8.966-R-1 : hip-rocclr hip-hcc
rocrand           2.10.1.721-R-1 " " 2.10.4.737-R-1 2.10.6.746-R-1 : hip-rocclr hip-hcc
rocsparse         1.12.10.799-R-1 " " 1.16.0.897-R-1 1.18.4.943-R-1 : hip-rocclr hip-hcc
hipsparse         1.6.5.282-R-1 " " 1.8.5.306-R-1 1.9.6.329-R-1 : rocsparse
rocsolver         3.5.0.121-R-1 " " 3.8.0.163-R-1 3.10.0.183-R-1 : rocblas
rocprim           2.10.1.1038-R-1 " " 2.10.4.1057-R-1 2.10.6.1067-R-1
hipcub            2.10.1.152-R-1 " " 2.10.4.164-R-1 2.10.6.172-R-1 : rocprim
rocthrust         2.10.1.439-R-1 " " 2.10.4.453-R-1 2.10.6.463-R-1 : rocprim
miopengemm        1.1.6.647-R-b51a125
miopen-hip        2.4.0.8035-R-1 " " 2.7.0.8186-R-1 2.9.0.8250-R-8a4af4 : hip-rocclr hip-hcc rocblas rocm-opencl-dev
rccl              2.10.0-311-g1d2aa4e-R 2.10.0-112-g250d820-R " 2.7.8.467-R-391bbf3 2.7.8.492-R-1 : hip-rocclr hip-hcc
rocm-utils        M : rocminfo rocm-clang-ocl
rocm-dev          M : hsa-rocr-dev hsa-ext-rocr-dev hsakmt-roct-dev hsa-amd-aqlprofile hip-rocclr hip-hcc rocm-cmake rocm-device-libs rocm-smi rocm-smi-lib64 rocm-utils rocprofiler-dev roctracer-dev openmp-extras
rocm-libs         M : rocblas hipblas rocfft rocrand rocsparse hipsparse rocsolver hipcub rocthrust hipfort
rocm-dkms         M : rocm-dev rock-dkms
""",  # noqa: E501
    OLD,
)
LIBRARIES = {
    "hsakmt-roct": ("", "libhsakmt.so.1"),
    "hsa-rocr-dev": ("hsa", "libhsa-runtime64.so.1"),
    "rocblas": ("rocblas", "librocblas.so.0"),
    "hipblas": ("hipblas", "libhipblas.so.0"),
    "rocfft": ("rocfft", "librocfft.so.0"),
    "rocrand": ("rocrand", "librocrand.so.1"),
    "rocsparse": ("rocsparse", "librocsparse.so.0"),
    "hipsparse": ("hipsparse", "libhipsparse.so.0"),
    "miopen-hip": ("miopen", "libMIOpen.so.1"),
    "rccl": ("rccl", "librccl.so.1"),
    "rocm-opencl": ("opencl", "libOpenCL.so.1"),
}
LOADER_FILES = {
    "hsakmt-roct": "x86_64-libhsakmt",
    "hsa-rocr-dev": "hsa-rocr-dev",
    "rocm-opencl": "x86_64-rocm-opencl",
}
# The driver's version, and the patched kernels on which it stops building.
NO_PLATFORM_ROM = "5.4.0-56 4.15.0-126"
DRIVERS = {
    "3.3": ("3.3-19", NO_PLATFORM_ROM),
    "3.5": ("3.5-30", NO_PLATFORM_ROM),
    "3.5.1": ("3.5-32", NO_PLATFORM_ROM),
    "3.8": ("3.8-30", NO_PLATFORM_ROM),
    "3.10": ("3.10-29", ""),
    "4.0": ("4.0-23", ""),
}
SHARED_FIRMWARE = "/lib/firmware/updates/amdgpu/polaris10_mec.bin"
BALLAST = random.Random(0).randbytes(256 * 1024)  # so that a small disk can be too small
COMPILER = BALLAST[: 128 * 1024].hex()  # twice as large unpacked as in its package


def _version(pattern, release):
    major, minor, _ = release.numbers
    meta = f"{release.full}.C-B" if release.numbers >= (3, 9) else f"{release.full}-B"
    text = pattern.replace("Beta", "beta").replace("M", meta).replace("R", f"rocm-rel-{major}.{minor}-B")
    return text.replace("C", release.code).replace("B", str(release.build)).replace("beta", "Beta")


def _compiler(release):
    return f"{release.home}/{'hcc/bin/hcc' if release.numbers < (3, 5) else 'llvm/bin/clang'}"


def _files(name, version, release):
    home = release.home
    files = {f"{home}/share/doc/{name}/README": f"{name} {version}\n"}
    if name in LIBRARIES:
        component, soname = LIBRARIES[name]
        files |= library(
            f"{home}/{component}/lib".replace("//", "/"), soname, f"{soname[-1]}.1.{release.code}"
        )
        if component:
            files[f"{home}/lib/{soname}"] = Link(f"../{component}/lib/{soname}")
    if name == "rocblas":
        files[f"{home}/rocblas/lib/library/TensileLibrary.dat"] = BALLAST
    elif name == "comgr":
        files |= library(f"{home}/lib", "libamd_comgr.so.1", f"1.6.{release.code}", needs="libtinfo.so.5")
    elif name == "hip-rocclr":
        major = release.numbers[0]
        files |= runtime(
            f"{home}/hip/lib",
            f"libamdhip64.so.{major}",
            f"{major}.{release.numbers[1]}.{release.code}",
            "hipInit",
        )
        # A link under another name than the soname: ldconfig does not list it.
        files[f"{home}/hip/lib/libhip_hcc.so"] = Link(f"libamdhip64.so.{major}")
        files[f"{home}/hip/lib/libhip_hcc.so.{major}"] = Link(f"libamdhip64.so.{major}")
        files[f"{home}/lib/libamdhip64.so.{major}"] = Link(f"../hip/lib/libamdhip64.so.{major}")
    elif name == "hip-hcc":
        # There is no libamdhip64 yet.
        files |= runtime(f"{home}/hip/lib", "libhip_hcc.so.3", f"3.3.{release.code}", "hipInit")
        files[f"{home}/hip/lib/libhip_hcc.so"] = Link("libhip_hcc.so.3")
    elif name in ("llvm-amdgpu", "hcc"):
        files[_compiler(release)] = COMPILER
    elif name == "hip-base":
        hip = ".".join(version.split(".")[:3])
        tool = program("hipcc", HIP_VERSION=hip, ROCM_PATH=home, NEEDS="file lsmod", PARTS=_compiler(release))
        for command in ("hipcc", "hipconfig"):
            files |= {
                f"{home}/hip/bin/{command}": tool,
                f"{home}/bin/{command}": Link(f"../hip/bin/{command}"),
            }
    elif name == "rocminfo":
        needs = f"{home}/lib/libhsa-runtime64.so.1 {home}/lib/libhsakmt.so.1"
        files[f"{home}/bin/rocminfo"] = program("rocminfo", MAJOR=release.numbers[0], LIBRARIES=needs)
    elif name == "rocm-smi":
        files[f"{home}/bin/rocm-smi"] = says("GPU  Temp   AvgPwr   SCLK     MCLK     Fan     Perf")
    elif name == "rocm-opencl":
        files[f"{home}/opencl/bin/clinfo"] = says("Number of platforms: 1")
    elif name in ("rocm-dev", "rocm-libs", "rocm-utils", "rocm-dkms"):
        suffix = name.removeprefix("rocm").replace("-dkms", "")
        files[f"{home}/.info/version{suffix}"] = f"{release.full}-{release.build}\n"
    return files


def packages(release):
    rows = PACKAGES[release.column]
    known = {name for column in PACKAGES.values() for name in column}
    for name, (pattern, depends) in rows.items():
        version = _version(pattern, release)
        needs = [need.replace("|", " | ") for need in depends if need in rows or need not in known]
        files = _files(name, version, release)
        package = Package(
            name, version, needs, files, states_size=name not in ("llvm-amdgpu", "openmp-extras")
        )
        if name in LOADER_FILES and release.numbers < (3, 9):
            file, directory = (
                f"/etc/ld.so.conf.d/{LOADER_FILES[name]}.conf",
                f"/opt/rocm/{LIBRARIES[name][0]}/lib",
            )
            package.postinst = f"echo {directory.replace('//', '/')} >{file}; ldconfig"
            package.postrm = f"rm -f {file}; ldconfig"
        if name == "rocm-opencl":
            # It fails where the directories are gone (ROCm/ROCm#1327).
            package.prerm = f"rmdir --ignore-fail-on-non-empty {release.home}/lib {release.home}"
        if name == "rocm-dev":
            # The link is made only where there is none, and nothing removes it.
            package.postinst = (
                f"[ -L /opt/rocm ] || [ -e /opt/rocm ] || ln -s {release.home} /opt/rocm; ldconfig"
            )
        yield package
    yield from _driver(release)


def _driver(release):
    version, broken_from = DRIVERS[release.column]
    if release.like:
        version = "{}.{}-{}".format(*release.numbers[:2], release.build)
    source = kernels.module_source("amdgpu", version, "5.6.0", "5.6", broken_from)
    source["files"]["/etc/udev/rules.d/70-amdgpu.rules"] = 'KERNEL=="kfd", GROUP="video", MODE="0660"\n'
    firmware = {SHARED_FIRMWARE: f"{version}\n"}
    if release.numbers < (3, 5):
        source["files"] |= firmware
        yield Package("rock-dkms", f"1:{version}", ["dkms"], **source)
    else:
        yield Package("rock-dkms", f"1:{version}", ["dkms", "rock-dkms-firmware"], **source)
        yield Package("rock-dkms-firmware", f"1:{version}", files=firmware)
