"""Everything that the compute tests fetch. Run `python -m tests.compute.prepare` where there is a network."""

import os
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

from tests.lab import roots
from tests.lab.cache import LabError, cached, digest, run

NVIDIA_WHEELS = (
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cublas==13.1.1.3",
    "nvidia-cudnn-cu13==9.24.0.43",
)
# No Debian release has MIOpen yet.
AMD_SUITE = "sid"
AMD_PACKAGES = ("libamdhip64-dev", "librocblas-dev", "libmiopen-dev")
COMPILER_SUITE = "bullseye"
COMPILER = ("gcc", "libc6-dev")
# The tag makes pip fail where there is no CPU build, instead of fetching gigabytes of CUDA.
TORCH = "torch==2.13.0+cpu"
PIP = (sys.executable, "-m", "pip")


class NotPreparedError(LabError):
    pass


def _kept(name, inputs, build, fetch):
    def refuse(_directory):
        raise NotPreparedError(f"{name} is not in the cache: run `python -m tests.compute.prepare`")

    return cached(name, digest(inputs), build if fetch else refuse)


def nvidia_headers(fetch=False):
    """An include directory with the headers of the CUDA runtime, cuBLAS and cuDNN."""

    def build(target):
        wheels = target / "wheels"
        run(*PIP, "download", "--no-deps", "--only-binary=:all:", "--dest", wheels, *NVIDIA_WHEELS)
        for wheel in wheels.iterdir():
            with zipfile.ZipFile(wheel) as archive:
                for member in archive.infolist():
                    member.filename = member.filename.partition("/include/")[2]
                    if member.filename:
                        archive.extract(member, target)
        shutil.rmtree(wheels)

    return _kept("nvidia-headers", NVIDIA_WHEELS, build, fetch)


def amd_headers(fetch=False):
    """An include directory with the headers of HIP, rocBLAS and MIOpen."""

    def build(target):
        unpack(target / "unpacked", AMD_SUITE, "download", *AMD_PACKAGES)
        shutil.copytree(target / "unpacked/usr/include", target, dirs_exist_ok=True)
        shutil.rmtree(target / "unpacked")

    return _kept("amd-headers", (AMD_SUITE, AMD_PACKAGES), build, fetch)


def compiler(fetch=False):
    """gcc and its C library, from the lab's oldest Debian, so that it and its output run on every host."""

    def build(target):
        unpack(target, COMPILER_SUITE, "install", "--yes", "--download-only", *COMPILER)
        for directory in ("usr/share", "usr/lib/x86_64-linux-gnu/gconv"):
            shutil.rmtree(target / directory)
        for unused in (
            "lto1",
            "lto-dump*",
            "*-lto-dump*",
            "lib?san*",
            "libubsan*",
            "*.gold",
            "*-dwp",
            "libc.a",
            "libm-*.a",
        ):
            for file in target.rglob(unused):
                file.unlink()
        for link in [
            file for file in target.rglob("*") if file.is_symlink() and file.readlink().is_absolute()
        ]:
            inside = os.path.relpath(f"{target}{link.readlink()}", link.parent)
            link.unlink()
            link.symlink_to(inside)

    return _kept("gcc", (COMPILER_SUITE, COMPILER), build, fetch)


def torch(fetch=False):
    """A directory for PYTHONPATH with PyTorch's CPU build, for this Python."""

    def build(target):
        run(*PIP, "install", "--no-compile", "--only-binary=:all:", "--target", target, TORCH)
        # Compiles the modules that are imported, a small part of the whole.
        run(sys.executable, "-c", "import torch", env={"PYTHONPATH": str(target)})

    return _kept("torch", (TORCH, sys.version_info[:2]), build, fetch)


def unpack(target, suite, *command):
    """Fetch packages with an apt that shares no state with this machine's, and extract them."""
    state = target / "apt"
    for directory in ("lists", "archives"):
        (state / directory / "partial").mkdir(parents=True)
    mirrors = roots.debian_mirror()
    if not mirrors:
        raise LabError("this machine's apt has no Debian mirror: run `apt-get update` on Debian")
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (state / "sources.list").write_text(f"deb [signed-by={keyring}] {mirrors[0]} {suite} main non-free\n")
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::Etc::PreferencesParts": "-",
        "Dir::State": state,
        "Dir::State::status": os.devnull,
        "APT::Install-Recommends": "false",
        "Dir::Cache": state,
        "Acquire::Languages": "none",
        "APT::Sandbox::User": "root",
        "Debug::NoLocking": "true",
    }
    apt = ["apt-get", *(f"--option={name}={value}" for name, value in settings.items())]
    run(*apt, "update")
    run(*apt, *command, cwd=state / "archives")
    for package in (state / "archives").glob("*.deb"):
        run("dpkg-deb", "--extract", package, target)
    shutil.rmtree(state)


def _torch_if_available():
    try:
        torch(fetch=True)
    except LabError as error:
        if os.environ.get("CI"):
            raise
        print(f"The tests that train on PyTorch will be skipped: {error}", file=sys.stderr)


def main():
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(_torch_if_available),
            pool.submit(nvidia_headers, fetch=True),
            pool.submit(amd_headers, fetch=True),
            pool.submit(compiler, fetch=True),
        ]
    for job in jobs:
        job.result()


if __name__ == "__main__":
    main()
