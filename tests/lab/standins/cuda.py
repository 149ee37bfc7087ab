"""CUDA toolkits. Their meta packages set only lower bounds, and `cuda-X-Y` brings the newest driver."""

import json
from dataclasses import dataclass

from tests.lab.package import Link, Package, library, program
from tests.lab.standins.rocm_old import BALLAST

# The first and the last nvcc that takes each.
ARCHITECTURES = {
    30: ((10, 0), (10, 2)),
    **dict.fromkeys((35, 37), ((10, 0), (11, 8))),
    **dict.fromkeys((50, 52, 60, 61, 70), ((10, 0), (12, 9))),
    75: ((10, 0), (13, 4)),
    80: ((11, 0), (13, 4)),
    86: ((11, 1), (13, 4)),
    **dict.fromkeys((89, 90), ((11, 8), (13, 4))),
    **dict.fromkeys((100, 120), ((12, 8), (13, 4))),
    103: ((12, 9), (13, 4)),
    107: ((13, 4), (13, 4)),
}


@dataclass(frozen=True)
class Toolkit:
    meta: str
    cudart: str
    nvcc: str
    cublas: str
    driver: str
    newest_gcc: int

    @property
    def numbers(self):
        return tuple(map(int, self.meta.split(".")[:2]))

    @property
    def release(self):
        return "{}.{}".format(*self.numbers)

    @property
    def home(self):
        return f"/usr/local/cuda-{self.release}"

    @property
    def target(self):
        return f"{self.home}/targets/x86_64-linux"

    @property
    def architectures(self):
        return " ".join(
            str(sm) for sm, (first, last) in ARCHITECTURES.items() if first <= self.numbers <= last
        )

    def named(self, stem):
        return f"{stem}-{self.release.replace('.', '-')}"


TOOLKITS = (
    Toolkit("10.0.130", "10.0.130", "10.0.130", "10.0.130", "410.48", 7),
    Toolkit("10.1.105", "10.1.105", "10.1.105", "10.1.0.105", "418.39", 8),
    Toolkit("10.1.243", "10.1.243", "10.1.243", "10.2.1.243", "418.39", 8),
    Toolkit("10.2.89", "10.2.89", "10.2.89", "10.2.2.89", "440.33", 8),
    Toolkit("11.0.2", "11.0.194", "11.0.194", "11.1.0.229", "450.51.05", 9),
    Toolkit("11.0.3", "11.0.221", "11.0.221", "11.2.0.252", "450.51.06", 9),
    Toolkit("11.1.1", "11.1.74", "11.1.105", "11.3.0.106", "455.32", 10),
    Toolkit("11.2.2", "11.2.152", "11.2.152", "11.4.1.1043", "460.32.03", 10),
    Toolkit("11.3.1", "11.3.109", "11.3.109", "11.5.1.109", "465.19.01", 10),
    Toolkit("11.4.3", "11.4.148", "11.4.152", "11.6.5.2", "470.82.01", 11),
    Toolkit("11.5.2", "11.5.117", "11.5.117", "11.7.4.6", "495.29.05", 11),
    Toolkit("11.6.2", "11.6.55", "11.6.124", "11.9.2.110", "510.47.03", 11),
    Toolkit("11.7.1", "11.7.99", "11.7.99", "11.10.3.66", "515.48.07", 11),
    Toolkit("11.8.0", "11.8.89", "11.8.89", "11.11.3.6", "520.61.05", 11),
    Toolkit("12.0.1", "12.0.146", "12.0.146", "12.0.2.224", "525.60.13", 12),
    Toolkit("12.1.1", "12.1.105", "12.1.105", "12.1.3.1", "530.30.02", 12),
    Toolkit("12.2.2", "12.2.140", "12.2.140", "12.2.5.6", "535.104.05", 12),
    Toolkit("12.3.2", "12.3.101", "12.3.101", "12.3.4.1", "545.23.06", 12),
    Toolkit("12.4.1", "12.4.127", "12.4.127", "12.4.5.8", "550.54.14", 13),
    Toolkit("12.5.1", "12.5.82", "12.5.82", "12.5.3.2", "555.42.02", 13),
    Toolkit("12.6.3", "12.6.77", "12.6.77", "12.6.4.1", "560.28.03", 13),
    Toolkit("12.8.1", "12.8.90", "12.8.93", "12.8.4.1", "570.124.06", 14),
    Toolkit("12.8.2", "12.8.90", "12.8.93", "12.8.5.5", "570.124.06", 14),
    Toolkit("12.9.1", "12.9.79", "12.9.79", "12.9.1.4", "575.51.03", 14),
    Toolkit("13.0.2", "13.0.96", "13.0.88", "13.1.0.3", "580.95.05", 15),
    Toolkit("13.1.2", "13.1.80", "13.1.115", "13.2.2.2", "590.48.01", 15),
    Toolkit("13.2.2", "13.2.86", "13.2.86", "13.4.1.3", "595.58.03", 15),
    Toolkit("13.3.1", "13.3.29", "13.3.73", "13.6.0.2", "610.43.02", 15),
    Toolkit("13.4.2", "13.4.92", "13.4.92", "13.8.0.4", "615.71.09", 16),
)
# Nsight Systems by the toolkit that it was seen with. Those in between get the one before.
NSIGHT = {(11, 8): "2022.4.2", (12, 2): "2023.2.3", (12, 8): "2024.6.2", (13, 4): "2026.3.2"}
# The debs need the like, which every archive has.
NSIGHT_NEEDS = ("xcb-util-image", "xcb-util-keysyms", "libxkbcommon-x11")
NVML_SONAME = "libnvidia-ml.so.1()(64bit)"
LDCONFIG = {"postinst": "ldconfig", "postrm": "ldconfig"}


def at_least(*packages):
    return [f"{package.name} (>= {package.version.removesuffix('-1')})" for package in packages]


def system_libraries(rpm):
    return "/usr/lib64" if rpm else "/usr/lib/x86_64-linux-gnu"


def _shared_cublas(version, directory, include, dev):
    """10.1 and 10.2 share these names, with no toolkit in them."""
    files = library(directory, "libcublas.so.10", version) | {f"{directory}/libcublas10.dat": BALLAST}
    runtime = Package("libcublas10", f"{version}-1", files=files, **LDCONFIG)
    headers = {f"{include}/cublas_v2.h": "", f"{directory}/libcublas.so": Link("libcublas.so.10")}
    return runtime, Package(f"libcublas-{dev}", runtime.version, at_least(runtime), headers)


def _cublas(toolkit, rpm):
    major, dev = toolkit.numbers[0], "devel" if rpm else "dev"
    if toolkit.release in ("10.1", "10.2"):
        return _shared_cublas(toolkit.cublas, system_libraries(rpm), "/usr/include", dev)
    soname = "libcublas.so.10.0" if major == 10 else f"libcublas.so.{major}"
    stem, suffix, lib = (
        *(("cuda-cublas", "dev") if major == 10 else ("libcublas", dev)),
        f"{toolkit.target}/lib",
    )
    files = library(lib, soname, toolkit.cublas) | {f"{lib}/libcublas.dat": BALLAST}
    runtime = Package(toolkit.named(stem), f"{toolkit.cublas}-1", files=files, **LDCONFIG)
    headers = {f"{toolkit.target}/include/cublas_v2.h": "", f"{lib}/libcublas.so": Link(soname)}
    return runtime, Package(toolkit.named(f"{stem}-{suffix}"), runtime.version, at_least(runtime), headers)


def _config(toolkit):
    """From 11.3, /usr/local/cuda is an alternative that the newest toolkit wins."""
    (major, minor), version, home = toolkit.numbers, f"{toolkit.cudart}-1", toolkit.home
    names = ("cuda", f"cuda-{major}")
    loader = "/usr/local/{}/targets/x86_64-linux/lib\n"
    return [
        Package(
            "cuda-toolkit-config-common",
            version,
            files={"/etc/ld.so.conf.d/000_cuda.conf": loader.format("cuda")},
        ),
        Package(
            f"cuda-toolkit-{major}-config-common",
            version,
            files={f"/etc/ld.so.conf.d/{1000 - major}_cuda-{major}.conf": loader.format(names[1])},
        ),
        Package(
            f"{toolkit.named('cuda-toolkit')}-config-common",
            version,
            files={f"{home}/lib64": Link("targets/x86_64-linux/lib")},
            postinst="\n".join(
                f"update-alternatives --install /usr/local/{n} {n} {home} {major}{minor}" for n in names
            ),
            prerm="\n".join(f"update-alternatives --remove {name} {home}" for name in names),
        ),
    ]


def _components(toolkit, rpm):
    (major, minor), lib = toolkit.numbers, f"{toolkit.target}/lib"
    soname = f"libcudart.so.{ {10: toolkit.release, 11: '11.0'}.get(major, major) }"
    files, config = (
        library(lib, soname, toolkit.cudart),
        _config(toolkit) if toolkit.numbers >= (11, 3) else [],
    )
    if not config:
        files[f"{toolkit.home}/lib64"] = Link("targets/x86_64-linux/lib")
        files[f"/etc/ld.so.conf.d/{toolkit.named('cuda')}.conf"] = f"{lib}\n"
    cudart = Package(
        toolkit.named("cuda-cudart"), f"{toolkit.cudart}-1", [p.name for p in config], files, **LDCONFIG
    )
    number = major * 1000 + minor * 10
    headers = {
        f"{toolkit.home}/include": Link("targets/x86_64-linux/include"),
        f"{toolkit.target}/include/cuda.h": f"#define CUDA_VERSION {number}\n",
        f"{toolkit.target}/include/cuda_runtime_api.h": f"#define CUDART_VERSION  {number}\n",
        f"{toolkit.target}/include/cuda_runtime.h": '#include "cuda_runtime_api.h"\n',
        f"{lib}/libcudart.so": Link(soname),
    }
    dev = "devel" if rpm and major > 10 else "dev"
    cudart_dev = Package(toolkit.named(f"cuda-cudart-{dev}"), cudart.version, at_least(cudart), headers)
    limits = {"NEWEST_GCC": toolkit.newest_gcc, "ARCHITECTURES": toolkit.architectures}
    nvcc = Package(
        toolkit.named("cuda-nvcc"),
        f"{toolkit.nvcc}-1",
        [cudart_dev.name, "gcc-c++" if rpm else "build-essential"],
        {f"{toolkit.home}/bin/nvcc": program("nvcc", VERSION=toolkit.nvcc, **limits)},
    )
    cupti = Package(
        toolkit.named("cuda-cupti"), cudart.version, files={f"{toolkit.home}/extras/CUPTI/README": ""}
    )
    return cudart, cudart_dev, nvcc, cupti, config


def _nvml_headers(toolkit, rpm):
    """In 10.x its stub library passes for the driver's NVML."""
    is_old = toolkit.numbers < (11, 0)
    name = toolkit.named("cuda-nvml-devel" if rpm and not is_old else "cuda-nvml-dev")
    files = {f"{toolkit.target}/include/nvml.h": ""}
    return Package(name, f"{toolkit.cudart}-1", files=files, provides=[NVML_SONAME] if rpm and is_old else [])


def _nsight(toolkit, rpm):
    """The toolkit's package for Nsight Systems, then the program's own."""
    versions = [version for first, version in NSIGHT.items() if first <= toolkit.numbers][-1:]
    own = [Package(f"nsight-systems-{each}", f"{each}-0", list(NSIGHT_NEEDS) * rpm) for each in versions]
    if toolkit.numbers >= (10, 1):
        yield Package(toolkit.named("cuda-nsight-systems"), f"{toolkit.meta}-1", [each.name for each in own])
    yield from own


def _toolkit_meta(toolkit, meta):
    if toolkit.numbers <= (11, 0):
        meta.files = {
            f"{toolkit.home}/version.txt": f"CUDA Version {toolkit.nvcc.replace('0.221', '0.228')}\n"
        }
    else:
        version = "11.8.20220929" if toolkit.release == "11.8" else toolkit.meta
        meta.files = {f"{toolkit.home}/version.json": json.dumps({"cuda": {"version": version}}, indent=3)}
    if toolkit.numbers < (11, 3):
        meta.postinst = f"ln -sfn cuda-{toolkit.release} /usr/local/cuda"
        meta.prerm = f'[ "$(readlink /usr/local/cuda)" != cuda-{toolkit.release} ] || rm /usr/local/cuda'
    return meta


def toolkit_packages(toolkit, rpm):
    def meta(stem, *members):
        return Package(toolkit.named(stem), f"{toolkit.meta}-1", at_least(*members))

    cudart, cudart_dev, nvcc, cupti, config = _components(toolkit, rpm)
    cublas, cublas_dev = _cublas(toolkit, rpm)
    libraries, compiler = meta("cuda-libraries", cudart, cublas), meta("cuda-compiler", nvcc)
    dev = meta(
        "cuda-libraries-devel" if rpm and toolkit.numbers >= (11, 0) else "cuda-libraries-dev",
        cudart_dev,
        cublas_dev,
    )
    nvprof = [Package(toolkit.named("cuda-nvprof"), cudart.version)] if toolkit.numbers < (13, 0) else []
    nvml, nsight = _nvml_headers(toolkit, rpm), list(_nsight(toolkit, rpm))
    command_line = meta("cuda-command-line-tools", cupti, *nvprof)
    visual = meta("cuda-visual-tools", nvml, *nsight[:1])
    tools = meta("cuda-tools", command_line, visual)
    whole = _toolkit_meta(toolkit, meta("cuda-toolkit", compiler, libraries, dev, tools))
    runtime = meta("cuda-runtime", libraries)
    runtime.depends.append(f"cuda-drivers (>= {toolkit.driver})")
    with_driver = meta("cuda", runtime, whole)
    yield from (cudart, cudart_dev, nvcc, cupti, *config, cublas, cublas_dev)
    yield from (*nvprof, nvml, *nsight, visual)
    yield from (libraries, compiler, dev, command_line, tools, whole, runtime, with_driver)
    yield Package("cuda", whole.version, at_least(with_driver))
    if toolkit.numbers >= (11, 4):
        yield Package("cuda-toolkit", whole.version, at_least(whole))
    if toolkit.release == "10.2":
        # The newest build of all, which lands where 10.1 does not look.
        yield from _shared_cublas(
            "10.2.3.254", f"{toolkit.target}/lib", f"{toolkit.target}/include", "devel" if rpm else "dev"
        )


def packages(releases, rpm):
    """Two patches of a release share the builds that did not change."""
    builds = {
        (package.name, package.version): package
        for toolkit in TOOLKITS
        if toolkit.release in releases
        for package in toolkit_packages(toolkit, rpm)
    }
    return list(builds.values())
