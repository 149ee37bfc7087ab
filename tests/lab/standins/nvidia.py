"""The layout of NVIDIA's server."""

from tests.lab.debs import AptRepository
from tests.lab.keys import key
from tests.lab.package import Package, program, says
from tests.lab.rpms import RpmRepository
from tests.lab.standins import cuda, cudnn, nvidia_driver

# Toolkits and driver branches.
CONTENTS = {
    "rhel10": ("13.0", (580, 610)),
    "rhel9": ("11.8 12.2 12.8 13.0", (535, 570, 580, 590)),
    "rhel8": ("10.1 10.2 11.0 11.2", (470,)),
    "ubuntu1804": ("10.0 10.1 10.2 11.0 11.2", (450, 460, 470)),
    "ubuntu2004": (
        "11.0 11.1 11.2 11.3 11.4 11.5 11.6 11.8 12.0 12.1 12.2 12.3 12.4 12.8",
        (450, 460, 470, 535, 570),
    ),
    "ubuntu2204": ("11.7 11.8 12.2 12.8 13.0", (535, 570, 580, 590)),
    "ubuntu2404": ("12.5 12.6 12.8 12.9 13.0 13.1 13.2 13.3 13.4", (570, 580, 590, 595, 610, 615)),
    "ubuntu2604": ("13.3 13.4", (595, 610, 615)),
}
# Those with a key of their own: its file, and the signer, for which any other than the usual will do.
OWN_KEYS = {"rhel10": ("CDF6BA43.pub", "nvidia-apt"), "ubuntu2604": ("60DF8A40.pub", "nvidia-rpm")}
# Toolkits, the newest driver, and the key's file and signer. Any other key will do for Debian 13's own.
DEBIAN = {
    "debian12": ("12.8 13.0 13.1", "590.48.01-1", "3bf863cc.pub", "nvidia-apt"),
    "debian13": ("13.1", "590.48.01-1", "8793F200.pub", "nvidia-rpm"),
}
MACHINE_LEARNING = ("ubuntu1804", "ubuntu2004", "rhel8")
RELEASE = {"Origin": "NVIDIA", "Label": "NVIDIA CUDA", "Architectures": ""}
PIN = "Package: *\nPin: release l=NVIDIA CUDA\nPin-Priority: 600\n"


def _path(kind, name):
    return f"compute/{kind}/repos/{name}/x86_64"


def _key_of(name):
    usual = ("D42D0685.pub", "nvidia-rpm") if name.startswith("rhel") else ("3bf863cc.pub", "nvidia-apt")
    return OWN_KEYS.get(name, usual)


def keyring(mirror, name):
    """cuda-keyring, with which NVIDIA's guides begin. It holds the mirror's address, so no tree has it."""
    path = "/usr/share/keyrings/cuda-archive-keyring.gpg"
    source = f"deb [signed-by={path}] {mirror.nvidia}/{_path('cuda', name)}/ /\n"
    files = {
        path: key(_key_of(name)[1]).binary,
        f"/etc/apt/sources.list.d/cuda-{name}-x86_64.list": source,
        "/etc/apt/preferences.d/cuda-repository-pin-600": PIN,
    }
    return Package("cuda-keyring", "1.1-1", files=files)


def _container_toolkit():
    for version in ("1.13.5-1", "1.17.8-1"):
        tools = {"/usr/bin/nvidia-ctk": program("nvidia-ctk", VERSION=version[:-2])}
        cli = {"/usr/bin/nvidia-container-cli": says(f"cli-version: {version[:-2]}")}
        yield Package("libnvidia-container1", version)
        yield Package("libnvidia-container-tools", version, [f"libnvidia-container1 (>= {version})"], cli)
        yield Package("nvidia-container-toolkit-base", version, files=tools)
        needs = [f"nvidia-container-toolkit-base (= {version})", f"libnvidia-container-tools (>= {version})"]
        yield Package("nvidia-container-toolkit", version, needs)


def _debian_driver(version):
    """Debian's own names, with higher versions. They hold no driver: none is to be installed."""
    for name in (
        "libcuda1",
        "nvidia-driver",
        "nvidia-kernel-dkms",
        "nvidia-kernel-open-dkms",
        "firmware-nvidia-gsp",
    ):
        yield Package(name, version)
    yield Package("cuda-drivers", version, [f"nvidia-kernel-dkms (= {version})", f"libcuda1 (= {version})"])


def _debian_repositories():
    for name, (toolkits, driver, _, signer) in DEBIAN.items():
        packages = [
            *cuda.packages(toolkits.split(), False),
            *cudnn.packages(name, False),
            *_debian_driver(driver),
        ]
        packages += _container_toolkit() if name == "debian12" else ()
        yield _repository(_path("cuda", name), packages, signer)


def _repository(path, packages, signer):
    if "/rhel" in path:
        return RpmRepository(path, packages, signer)
    return AptRepository(path, packages, signer, release=RELEASE)


def repositories():
    yield from _debian_repositories()
    for name, (toolkits, branches) in CONTENTS.items():
        rpm, number = name.startswith("rhel"), name.removeprefix("rhel").removeprefix("ubuntu")
        packages = [
            *cuda.packages(toolkits.split(), rpm),
            *cudnn.packages(number, rpm),
            *_container_toolkit(),
        ]
        for branch in branches:
            latest = branch == branches[-1]
            packages += (
                nvidia_driver.rpms(branch, f".el{number}", latest) if rpm else nvidia_driver.debs(branch)
            )
        packages += [nvidia_driver.subnet_manager()] if branches[-1] >= 570 else []
        yield _repository(_path("cuda", name), packages, _key_of(name)[1])
        if name in MACHINE_LEARNING:
            yield _repository(
                _path("machine-learning", name), list(cudnn.packages(f"ml{number}", rpm)), "nvidia-ml"
            )


def loose_files():
    files = {
        f"{_path('cuda', name)}/{file}": key(signer).armored for name, (*_, file, signer) in DEBIAN.items()
    }
    for name in CONTENTS:
        top, (file, signer) = _path("cuda", name), _key_of(name)
        files[f"{top}/{file}"] = key(signer).armored
        if not name.startswith("rhel"):
            files[f"{top}/cuda-{name}.pin"] = PIN.encode()
    for name in MACHINE_LEARNING:
        for kind in ("cuda", "machine-learning"):
            files[f"{_path(kind, name)}/7fa2af80.pub"] = key("nvidia-ml").armored
    return files
