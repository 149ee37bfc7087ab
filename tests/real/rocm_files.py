"""The real HIP runtime and compiler, in the stand-ins' packages and AMD's layout.

The runtime, ROCr and comgr are each release's own, as conda-forge builds them. It has no hipcc and no HIP
headers, so both releases share Debian 13's (of 5.7.1), its device libraries and rocminfo, and LLVM 17 as
released: AMD's compiler for 6.0 and 6.1 is a fork of that.
"""

from tests.lab.debian_archive import Archive
from tests.lab.debs import AptRepository
from tests.lab.package import Link
from tests.lab.standins import amd, rocm_modern
from tests.lab.standins.rocm_releases import MODERN
from tests.real import conda, repack

RUNTIMES = {
    "6.0": (
        "hip-runtime-amd=6.0.2=he02047a_4",
        "rocm-comgr=6.0.2=h1566cd9_0",
        "rocr-runtime=6.0.2=h84ce1b7_1",
        "roct-thunk-interface=6.0.2=hd3aeb46_1",
    ),
    "6.1": (
        "hip-runtime-amd=6.1.0=h5888daf_0",
        "rocm-comgr=6.1.0=hb8e6e7a_0",
        "rocr-runtime=6.1.0=h21e374e_1",
        "roct-thunk-interface=6.1.2=he02047a_0",
    ),
}
LLVM = (
    "clang-17=17.0.6=default_hb5137d0_8",
    "libclang-cpp17=17.0.6=default_hb5137d0_8",
    "clang-tools=17.0.6=default_hb5137d0_8",
    "libllvm17=17.0.6=ha7bfdaf_3",
    "llvm-tools=17.0.6=ha7bfdaf_3",
    "lld=17.0.6=hc908ec4_1",
)
CLANG = "usr/lib/llvm-17/lib/clang/17"
# What these builds need beyond the stand-ins' relations.
NEEDS = {
    "hsa-rocr": ["libelf1", "libdrm2"],
    "comgr": ["rocm-llvm"],
    "rocm-llvm": ["libxml2"],
    "hipcc": ["perl"],
}
# Enough to fill Debian's pool for them.
FROM_DEBIAN = "libelf1 libnuma1 libdrm-dev libdrm-amdgpu1 libxml2 perl file kmod libstdc++-11-dev python3-pip"


def serve(mirror, *directories):
    """Replace AMD's repositories of these releases, for Ubuntu 22.04."""
    for directory in directories:
        release = MODERN[directory]
        packages = {package.name: package for package in rocm_modern.packages(release, "~22.04")}
        for name, real in _files(release).items():
            kept = {path: file for path, file in packages[name].files.items() if "/share/doc/" in path}
            packages[name].files = kept | real
            packages[name].depends += NEEDS.get(name, [])
        fields = amd.ORIGIN | {"Version": directory}
        repack.serve(
            mirror,
            "amd",
            AptRepository(f"rocm/apt/{directory}", list(packages.values()), "amd", "jammy", fields),
        )


def _debian(name):
    return Archive("trixie", ()).unpacked(name)


def _files(release):
    home, runtime = release.home, conda.tree(*RUNTIMES[release.directory])
    return {
        "hip-runtime-amd": repack.files(runtime, home, "lib/libamdhip64*", "lib/libhiprtc*", "lib/.hipInfo"),
        "hsa-rocr": repack.files(runtime, home, "lib/libhsa-runtime64*", "lib/libhsakmt.so*"),
        "comgr": repack.files(runtime, home, "lib/libamd_comgr*")
        | {f"{home}/lib/libLLVM-17.so": Link("../llvm/lib/libLLVM-17.so")},
        "rocm-llvm": _llvm(f"{home}/llvm"),
        "rocm-device-libs": repack.files(_debian("rocm-device-libs-17") / CLANG, home, "amdgcn/bitcode/*"),
        "hip-dev": repack.files(_debian("libamdhip64-dev") / "usr", home, "include/**/*", "share/hip/*"),
        "hipcc": repack.files(_debian("hipcc") / "usr", home, "bin/hip*"),
        "rocminfo": repack.files(_debian("rocminfo") / "usr", home, "bin/*"),
    }


def _llvm(top):
    programs = ("bin/clang-17", "bin/clang-offload-bundler*", "bin/lld", "bin/ld.lld", "bin/llvm-objcopy")
    libraries = ("lib/libLLVM-17.so", "lib/libclang-cpp.so.17", "lib/clang/17/include/**/*")
    builtins = ("lib/linux/libclang_rt.builtins-x86_64.a", "lib/linux/clang_rt.crt*-x86_64.o")
    return (
        repack.files(conda.tree(*LLVM), top, *programs, *libraries)
        | repack.files(_debian("libclang-rt-17-dev") / CLANG, f"{top}/lib/clang/17", *builtins)
        | {f"{top}/bin/{name}": Link("clang-17") for name in ("clang", "clang++", "clang++-17")}
    )
