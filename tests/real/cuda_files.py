"""NVIDIA's real compilers, libraries and headers, in the stand-ins' packages and NVIDIA's layout."""

from tests.lab.debian_archive import Archive
from tests.lab.debs import AptRepository
from tests.lab.standins import cuda, cudnn, nvidia
from tests.real import conda, repack

LIBRARIES = "usr/lib/x86_64-linux-gnu"
DEBIAN = {"11.2": "bullseye", "11.8": "bookworm"}
# These have no compiler and no headers.
CUDA_10 = {
    "10.0": "cudatoolkit=10.0.130=h9ed11e1_13",
    "10.1": "cudatoolkit=10.1.243=h6d9799a_13",
    "10.2": "cudatoolkit=10.2.89=hdec6ad0_13",
}
CUDA_12 = (
    "cuda-nvcc-tools=12.2.140=hd3aeb46_1",
    "cuda-crt-tools=12.2.140=ha770c72_1",
    "cuda-nvvm-tools=12.2.140=h59595ed_1",
    "cuda-nvvm-impl=12.2.140=h59595ed_1",
    "cuda-nvcc-dev_linux-64=12.2.140=ha770c72_1",
    "cuda-crt-dev_linux-64=12.2.140=ha770c72_1",
    "cuda-cudart_linux-64=12.2.140=h59595ed_0",
    "cuda-cudart-dev_linux-64=12.2.140=h59595ed_0",
    "cuda-cudart-static_linux-64=12.2.140=h59595ed_0",
    "cuda-cccl_linux-64=12.2.140=ha770c72_0",
)
CUBLAS_12 = ("libcublas=12.2.5.6=hd3aeb46_0", "libcublas-dev=12.2.5.6=hd3aeb46_0")
# By the CUDA that it is built for: NVIDIA's number, and conda-forge's build.
CUDNN = {
    "10.0": ("7.6.5.32", "ha8d7eb6_1"),
    "10.1": ("7.6.5.32", "hc0a50b0_1"),
    "10.2": ("7.6.5.32", "h01f27c4_1"),
    "11.2": ("8.1.0.77", "h90431f1_0"),
    "11.8": ("8.9.7.29", "hbc23b4c_3"),
    "12.2": ("8.9.7.29", "h092f7fd_3"),
}
# Debian and conda-forge each fit nvcc's search paths to their own layout. These are for NVIDIA's.
NVCC_PROFILE = """\
TOP = $(_HERE_)/..
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(TOP)/nvvm/bin:$(_HERE_):
INCLUDES += "-I$(TOP)/targets/x86_64-linux/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/targets/x86_64-linux/lib"
"""


def serve(host, *releases):
    """Replace NVIDIA's repositories for the host's system with ones that have just these releases."""
    contents = {"cuda": [], "machine-learning": []}
    for release in releases:
        contents["cuda"] += _toolkit(release)
        contents["machine-learning" if release in CUDA_10 else "cuda"] += _cudnn(release)
    for kind, signer in (("cuda", "nvidia-apt"), ("machine-learning", "nvidia-ml")):
        path = f"compute/{kind}/repos/{host.system.nvidia_name}/x86_64"
        repack.serve(
            host.mirror, "nvidia", AptRepository(path, contents[kind], signer, release=nvidia.RELEASE)
        )


def libcuda(suite):
    """The driver's library, of a version that does not matter without a GPU."""
    return next((_debian(suite, "libcuda1") / LIBRARIES).rglob("libcuda.so.*.*"))


def _debian(suite, name):
    return Archive(suite, ()).unpacked(name)


def _toolkit(release):
    toolkit = [each for each in cuda.TOOLKITS if each.release == release][-1]
    real = (_from_debian if release in DEBIAN else _libraries_of_10 if release in CUDA_10 else _from_conda)(
        toolkit
    )
    packages = cuda.toolkit_packages(toolkit, rpm=False)
    # One build of each: 10.2 has a later cuBLAS as well, which conda-forge lacks.
    by_name = {package.name: package for package in reversed(list(packages))}
    for name, files in real.items():
        by_name[name].files |= files
    return list(by_name.values())


def _from_debian(toolkit):
    def unpacked(name, directory):
        return _debian(DEBIAN[toolkit.release], name) / directory

    home, lib = toolkit.home, f"{toolkit.target}/lib"
    private = unpacked("nvidia-cuda-toolkit", "usr/lib/nvidia-cuda-toolkit")
    tools = ("cudafe++", "fatbinary", "nvlink", "ptxas")
    static = ("libcudart_static.a", "libcudadevrt.a")
    return {
        toolkit.named("cuda-nvcc"): {f"{home}/bin/nvcc.profile": NVCC_PROFILE}
        | repack.files(private, home, "bin/nvcc", "bin/crt/*")
        | repack.files(private, f"{home}/nvvm", "bin/cicc", "libdevice/*")
        | repack.files(unpacked("nvidia-cuda-toolkit", "usr/bin"), f"{home}/bin", *tools),
        toolkit.named("cuda-cudart"): repack.files(unpacked("libcudart11.0", LIBRARIES), lib),
        toolkit.named("cuda-cudart-dev"): _headers(toolkit, unpacked("nvidia-cuda-dev", "usr/include"))
        | repack.files(unpacked("nvidia-cuda-dev", LIBRARIES), lib, *static),
        toolkit.named("libcublas"): repack.files(unpacked("libcublas11", LIBRARIES), lib)
        | repack.files(unpacked("libcublaslt11", LIBRARIES), lib),
        toolkit.named("libcublas-dev"): repack.files(
            unpacked("nvidia-cuda-dev", "usr/include"), f"{toolkit.target}/include", "cublas*"
        ),
    }


def _from_conda(toolkit):
    top, lib = conda.tree(*CUDA_12), f"{toolkit.target}/lib"
    runtime, cublas = (tree / "targets/x86_64-linux" for tree in (top, conda.tree(*CUBLAS_12)))
    return {
        toolkit.named("cuda-nvcc"): repack.files(top, toolkit.home, "bin/**/*", "nvvm/**/*")
        | {f"{toolkit.home}/bin/nvcc.profile": NVCC_PROFILE},
        toolkit.named("cuda-cudart"): repack.files(runtime / "lib", lib, "libcudart.so.*"),
        toolkit.named("cuda-cudart-dev"): _headers(toolkit, runtime / "include")
        | repack.files(runtime / "lib", lib, "libcudart_static.a", "libcudadevrt.a"),
        toolkit.named("libcublas"): repack.files(cublas / "lib", lib, "*.so.*"),
        toolkit.named("libcublas-dev"): repack.files(cublas, toolkit.target, "include/cublas*"),
    }


def _libraries_of_10(toolkit):
    """nvcc stays a stand-in, and the headers are those of 11.2."""
    source, own = conda.tree(CUDA_10[toolkit.release]) / "lib", f"{toolkit.target}/lib"
    headers = _debian(DEBIAN["11.2"], "nvidia-cuda-dev") / "usr/include"
    if toolkit.release == "10.0":
        names, lib, include = (
            map(toolkit.named, ("cuda-cublas", "cuda-cublas-dev")),
            own,
            f"{toolkit.target}/include",
        )
    else:
        names, lib, include = ("libcublas10", "libcublas-dev"), f"/{LIBRARIES}", "/usr/include"
    cublas = repack.files(source, lib, "libcublas*.so.*"), repack.files(headers, include, "cublas*")
    return {
        toolkit.named("cuda-cudart"): repack.files(source, own, "libcudart.so.*"),
        toolkit.named("cuda-cudart-dev"): _headers(toolkit, headers),
        **dict(zip(names, cublas, strict=True)),
    }


def _headers(toolkit, source):
    found = repack.files(source, f"{toolkit.target}/include")
    return {path: file for path, file in found.items() if "/include/cublas" not in path}


def _cudnn(release):
    number, build = CUDNN[release]
    top = conda.tree(f"cudnn={number}={build}")
    runtime, dev = cudnn.cudnn_build(number, release, rpm=False)
    runtime.files |= repack.files(top / "lib", f"/{LIBRARIES}", "libcudnn*.so.*")
    for header in sorted((top / "include").glob("cudnn*.h")):
        # The stand-in offers some through alternatives, as NVIDIA does all.
        versioned = f"/usr/include/x86_64-linux-gnu/{header.stem}_v{number[0]}.h"
        dev.files[versioned if versioned in dev.files else f"/usr/include/{header.name}"] = header.resolve()
    return [runtime, dev]
