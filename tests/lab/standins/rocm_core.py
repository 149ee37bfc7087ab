"""ROCm from 7.11: `amdrocm-*` packages by GPU target, which install into /opt/rocm/core-X.Y.

The parts, relations and scripts are those of ROCm/TheRock's build_tools/packaging/linux: at each release's
tag, and for 10.1 at 89553ce37. 7.14's targets are those in zml/zml's copy of AMD's index (fdb6d5cd), and are
taken to hold for 10. The families are those of AMD's install pages. The test packages are left out.
"""

from dataclasses import dataclass, replace

from tests.lab.package import Link, Package, library, program, says
from tests.lab.standins.rocm_modern import gcc_libraries, version_header
from tests.lab.standins.rocm_old import BALLAST, COMPILER
from tests.lab.standins.rocm_releases import table
from tests.lab.standins.runtimes import runtime

TARGETS = (
    "908 90a 942 950 1010 1011 1012 1030 1031 1032 1033 1034 1035 1036 1100 1101 1102 1103 "
    "1150 1151 1152 1153 1200 1201 1250"
)
# The targets for which a library has no package.
GAPS = {"dnn": "1010 1011 1012 1031 1032 1033 1034 1035 1036 1103 1250", "rccl": "1103 1150 1152 1153"}
# Building an rpm is slow, so the rpm repositories have only these.
RPM_TARGETS = ("90a", "90x", "942", "94x")


@dataclass(frozen=True)
class Release:
    full: str
    build: int
    repository: str
    hip: str
    targets: str

    @property
    def numbers(self):
        return tuple(map(int, self.full.split(".")))

    @property
    def series(self):
        return self.full.rpartition(".")[0]

    @property
    def version(self):
        return f"{self.full}-{self.build}"

    @property
    def home(self):
        return f"/opt/rocm/core-{self.series}"

    @property
    def by_family(self):
        """Each family's package holds the whole library, so two families' collide."""
        return self.repository == "rocm/packages"

    def target_of(self, card):
        """The end of the package names for a card, such as gfx942 or gfx94x."""
        exact = card.target.removeprefix("gfx")
        return "gfx" + next(each for each in (exact, f"{exact[:-1]}x") if each in self.targets.split())


# Not seen: the builds of 7.11 and 7.12, and HIP's version but in 7.14 and 10.0.
FAMILIES = "94x 950 103x 110x 120x 1150 1151"
RELEASES = {
    release.series: release
    for release in (
        Release("7.11.0", 1, "rocm/packages", "7.2.53150", f"90x {FAMILIES}"),
        Release("7.12.0", 1, "rocm/packages", "7.12.60610", f"908 90a {FAMILIES}"),
        Release("7.13.0", 2, "rocm/packages", "7.13.60800", f"908 90a {FAMILIES} 1152"),
        Release("7.14.0", 3, "rocm/packages-multi-arch", "7.14.60850", TARGETS),
        Release("10.0.0", 4, "rocm/core/packages", "7.15.26333", TARGETS),
        Release("10.1.0", 3, "rocm/core/packages", "7.16.26400", TARGETS),
    )
}
# It has the names and the home of 7.14.0, in the same index. Its packages were not seen, only its containers.
PATCH_RELEASES = (replace(RELEASES["7.14"], full="7.14.1", build=1),)
KEY_FILES = {
    "rocm/packages": "rocm/packages/gpg/rocm.gpg",
    "rocm/packages-multi-arch": "rocm/packages-multi-arch/gpg/rocm.gpg",
    "rocm/core/packages": "rocm/gpg/packages.gpg",
}
# A part is one package (1), or one for each target (T). A `meta` holds nothing and names exact versions;
# a `META` does so for each target.
PARTS = table(
    """
sysdeps             1
base                1 : runtime
llvm                1 : sysdeps runtime
llvm-dev            1 : sysdeps llvm
runtime             1 : sysdeps base llvm
runtime-dev         1 : sysdeps runtime llvm-dev
amdsmi              1 : sysdeps
hipify              1
math-common         1
profiler-base       1 " " -
profiler-base       - - - 1 : runtime sysdeps
profiler            1 : runtime sysdeps amdsmi profiler-base
debugger            - 1 : sysdeps
emulation           - - - 1 : runtime sysdeps
rdc                 1 : amdsmi profiler-base runtime sysdeps
opencl              1 : runtime sysdeps
opencl-dev          1 : sysdeps opencl
ck                  T " " 1
ccl-dev             T " " 1
hipblas-common-dev  T " " 1
blas                T " - : runtime profiler-base
blas                - - T : runtime solver profiler-base
blas-dev            T " " 1 : blas
sparse              T : blas profiler-base runtime
sparse-dev          T " " 1 : sparse
solver              T " - : math-common blas
solver              - - T : math-common sparse blas
solver-dev          T " " 1 : solver
fft                 T : runtime sysdeps
fft-dev             T " " 1 : fft
rand                T : runtime
rand-dev            T " " 1 : rand
dnn                 T : runtime profiler-base blas sysdeps
dnn-dev             T " " 1 : dnn
rccl                T " 1 T : base amdsmi profiler-base
rccl-dev            T " 1 : rccl
rocshmem            - - 1 : base
rocshmem-dev        - - 1 : rocshmem
decode              - 1 : runtime sysdeps
decode-dev          - 1 : decode
jpeg                - 1 : runtime sysdeps
jpeg-dev            - 1 : jpeg
hipfile             - - - 1 : runtime sysdeps
hipfile-dev         - - - 1 : hipfile
rpp                 - - - - - 1 : runtime sysdeps
rpp-dev             - - - - - 1 : rpp
threads             - - - - - 1 : runtime sysdeps
rocalution          - - - T : blas sparse rand runtime
hiptensor           - - - T : runtime
hpc                 - - - META : rocalution hiptensor
core                META " - : base sysdeps llvm runtime debugger blas fft solver sparse ck dnn rccl math-common amdsmi hipify decode jpeg
core                - - META " - : base sysdeps llvm runtime debugger blas rand fft solver sparse ck dnn rccl rocshmem math-common amdsmi hipify hipfile decode jpeg
core                - - - - META : base sysdeps llvm runtime blas rand fft solver sparse ck dnn rccl rocshmem math-common amdsmi hipify hipfile decode jpeg rpp
amdrocm             META : core
core-dev            META : core runtime-dev llvm-dev fft-dev blas-dev sparse-dev solver-dev rand-dev ccl-dev opencl-dev hipblas-common-dev rccl-dev rocshmem-dev dnn-dev hipfile-dev decode-dev jpeg-dev threads rpp-dev
developer-tools     meta " " " - : base amdsmi profiler-base profiler emulation
developer-tools     - - - - meta : base amdsmi profiler-base profiler emulation debugger
core-sdk            META - : core-dev developer-tools opencl
core-sdk            - META : core-dev developer-tools rdc opencl
""",  # noqa: E501
    RELEASES,
)
LIBRARIES = {
    "base": ("librocm_smi64.so.1",),
    "runtime": ("libamdhip64.so.7", "libhsa-runtime64.so.1", "libamd_comgr.so.3"),
    "blas": ("librocblas.so.5", "libhipblas.so.3"),
    "sparse": ("librocsparse.so.1", "libhipsparse.so.4"),
    "solver": ("librocsolver.so.0",),
    "fft": ("librocfft.so.0",),
    "rand": ("librocrand.so.1",),
    "dnn": ("libMIOpen.so.1",),
    "rccl": ("librccl.so.1",),
}


def _files(part, release):
    home, files = release.home, {}
    for soname in LIBRARIES.get(part, ()):
        place = f"{home}/lib", soname, f"{soname[-1]}.{release.numbers[1]}"
        files |= runtime(*place, "hipInit") if "amdhip64" in soname else library(*place)
        files[f"{home}/lib/{soname[:-2]}"] = Link(soname)
    if part == "base":
        needs = f"{home}/lib/libhsa-runtime64.so.1"
        files[f"{home}/bin/rocminfo"] = program("rocminfo", MAJOR=release.numbers[0], LIBRARIES=needs)
        files[f"{home}/bin/rocm-smi"] = says("Device  Node  IDs  Temp  Power")
        files[f"{home}/.info/version"] = f"{release.full}\n"
        files[f"{home}/include/rocm-core/rocm_version.h"] = version_header(release)
    elif part == "llvm":
        parts = f"{home}/lib/llvm/bin/clang {home}/include/hip/hip_runtime.h"
        tool = program("hipcc", HIP_VERSION=f"{release.hip}-0000000", ROCM_PATH=home, NEEDS="", PARTS=parts)
        files |= {f"{home}/bin/hipcc": tool, f"{home}/bin/hipconfig": tool}
        files |= {f"{home}/lib/llvm/bin/clang": COMPILER, f"{home}/lib/llvm/amdgcn/bitcode/hip.bc": ""}
        files |= {f"{home}/llvm": Link("lib/llvm"), f"{home}/amdgcn": Link("lib/llvm/amdgcn")}
    elif part == "runtime-dev":
        files[f"{home}/include/hip/hip_runtime.h"] = ""
    elif part == "amdsmi":
        files[f"{home}/libexec/amdsmi_cli/amdsmi_cli.py"] = says(f"ROCm version: {release.full}")
        files[f"{home}/bin/amd-smi"] = Link("../libexec/amdsmi_cli/amdsmi_cli.py")
    elif part == "blas" and not release.by_family:
        files[f"{home}/lib/rocblas/library/TensileLibrary.dat"] = BALLAST
    return files


def _alternatives(release):
    """Every `core` package has these scripts, so to remove one target's takes the links from all."""
    home, (major, minor, patch) = release.home, release.numbers
    links = {"core": ("/opt/rocm/core", home), f"core-{major}": (f"/opt/rocm/core-{major}", home)}
    programs = ["hipcc", "rocminfo", "amd-smi", "rocm-smi"]
    if release.numbers >= (7, 13):
        programs.append("hipconfig")
        for name in ("bin", "lib", "include", "llvm", "amdgcn", "libexec", "share"):
            links[f"rocm-{name}"] = (f"/opt/rocm/{name}", f"{home}/{name}")
    links |= {name: (f"/usr/bin/{name}", f"{home}/bin/{name}") for name in programs}
    priority = (((major - 3) * 14 + minor) * 14 + patch) * 1_000_000
    return {
        "postinst": "\n".join(
            f"update-alternatives --install {link} {name} {path} {priority} || :"
            for name, (link, path) in links.items()
        ),
        "prerm": "\n".join(
            f"update-alternatives --remove {name} {path} || :" for name, (_, path) in links.items()
        ),
        "on_upgrade_too": True,
    }


class _Packager:
    def __init__(self, release, rpm):
        self.release, self.rpm, self.parts = release, rpm, PARTS[release.series]

    def targets(self, part):
        gaps = [] if self.release.by_family else GAPS.get(part, "").split()
        built = [each for each in self.release.targets.split() if each not in gaps]
        return [each for each in built if not self.rpm or each in RPM_TARGETS]

    def is_split(self, part):
        return self.parts[part][0] in ("T", "META")

    def name(self, part, target="", series=True):
        """`target` is one of the release's, `host` for the code that they share, or nothing for all."""
        stem = part if part == "amdrocm" else f"amdrocm-{part}"
        stem += "el" if self.rpm and stem.endswith("-dev") else ""
        number, target = self.release.series if series else "", target if self.is_split(part) else ""
        if target == "host":
            return f"{stem}-host{number}"
        return f"{stem}{number}-gfx{target}" if target else f"{stem}{number}"

    def needs(self, part, target):
        found = [need for need in self.parts[part][1] if need in self.parts]
        there = [need for need in found if not self.is_split(need) or target in ("host", *self.targets(need))]
        return [self.name(need, target) for need in there]

    def package(self, part, name, needs, exact=False, files=None):
        release, fields = self.release, {}
        needs = [f"{need} (= {release.version})" if exact else need for need in needs]
        if files and part in ("base", "amdsmi"):
            needs.append("python3")
        if files and part == "llvm":
            needs += [] if self.rpm else gcc_libraries((5, 7, 11, 12, 13, 14))
            fields["recommends"] = ["gcc", "gcc-c++" if self.rpm else "g++"]
        if part == "core" and release.series in name:
            fields |= _alternatives(release)
        notes = {f"{release.home}/share/doc/{name}/changelog": f"{release.version}\n"}
        return Package(name, release.version, needs, notes | (files or {}), **fields)

    def packages(self, part):
        release, is_meta = self.release, self.parts[part][0].lower() == "meta"
        files = _files(part, release)
        if not self.is_split(part):
            yield self.package(part, self.name(part), self.needs(part, "host"), is_meta, files)
        elif is_meta or release.by_family:
            for target in self.targets(part):
                own = {} if is_meta else files | {f"{release.home}/share/{part}/targets": f"gfx{target}\n"}
                yield self.package(part, self.name(part, target), self.needs(part, target), is_meta, own)
        else:
            host, shared = self.name(part, "host"), self.needs(part, "host")
            yield self.package(part, host, [need for need in shared if "-host" not in need], files=files)
            for target in self.targets(part):
                own = [need for need in self.needs(part, target) if "-gfx" in need]
                yield self.package(part, self.name(part, target), [host, *own])
        if self.is_split(part) and not release.by_family:
            every = [self.name(part, target) for target in [*["host"] * (not is_meta), *self.targets(part)]]
            yield self.package(part, self.name(part), every, exact=True)
        # A name without the release leads to the newest. AMD has one for each part.
        if is_meta or part in ("base", "amdsmi"):
            for target in self.targets(part) if release.by_family and self.is_split(part) else [""]:
                pointer = self.name(part, target, series=False)
                yield self.package(part, pointer, [self.name(part, target)], is_meta)


def packages(release, rpm=False):
    packager = _Packager(release, rpm)
    for part in packager.parts:
        yield from packager.packages(part)
