"""Installations as the vendors' guides describe them: the administrator's own source files and keys."""

from tests.lab.hardware import GPUS
from tests.lab.keys import key
from tests.lab.standins import amdgpu, rocm_core, rocm_modern, rocm_releases


def _dnf_source(host, name, url, key_url, extra=""):
    text = f"[{name}]\nname={name}\nbaseurl={url}\nenabled=1\ngpgcheck=1\ngpgkey={key_url}\n{extra}"
    host.write(f"/etc/yum.repos.d/{name}.repo", text)


def _dnf_driver_source(host, driver):
    minors = [each for each in driver.el_minors.split() if each.split(".")[0] == host.system.major]
    minor, amd = host.system.version if host.system.version in minors else minors[-1], host.mirror.amd
    url = f"{amd}/amdgpu/{driver.directory}/rhel/{minor}/main/x86_64"
    _dnf_source(host, "amdgpu", url, f"{amd}/rocm/rocm.gpg.key", "priority=50\n")


def _add_rocm_core(host, series):
    release, driver, amd = rocm_core.RELEASES[series], amdgpu.DRIVERS[series], host.mirror.amd
    url = f"{amd}/{release.repository}/{host.system.amd_name}"
    if not host.system.apt:
        key_url = f"{amd}/{rocm_core.KEY_FILES[release.repository]}"
        _dnf_source(host, "rocm", f"{url}/x86_64", key_url, "priority=50\n")
        _dnf_driver_source(host, driver)
        return
    host.write("/etc/apt/keyrings/amdrocm.gpg", key("amd-new").binary)
    if release.numbers >= (10,):
        fields = f"Types: deb\nURIs: {url}/\nSuites: stable\nComponents: main\nArchitectures: amd64\n"
        text = f"X-Repo-Id: amdrocm-stable\n{fields}Signed-By: /etc/apt/keyrings/amdrocm.gpg\nEnabled: yes\n"
        host.write("/etc/apt/sources.list.d/amdrocm-stable.sources", text)
    else:
        line = f"deb [arch=amd64 signed-by=/etc/apt/keyrings/amdrocm.gpg] {url} stable main\n"
        host.write("/etc/apt/sources.list.d/rocm.list", line)
    if host.mirror.read(f"/amd/amdgpu/{driver.directory}/ubuntu/dists/{host.system.codename}/Release"):
        host.write("/etc/apt/keyrings/rocm.gpg", key("amd").binary)
        where = f"{amd}/amdgpu/{driver.directory}/ubuntu {host.system.codename} main"
        line = f"deb [arch=amd64 signed-by=/etc/apt/keyrings/rocm.gpg] {where}\n"
        host.write("/etc/apt/sources.list.d/amdgpu.list", line)


def _add_rocm(host, directory):
    release, amd, codename = rocm_releases.RELEASES[directory], host.mirror.amd, host.system.codename
    drivers = amdgpu.DRIVERS.get(directory)
    if not host.system.apt:
        url = f"{amd}/rocm/rhel{host.system.major}/{directory}/main"
        _dnf_source(host, "rocm", url, f"{amd}/rocm/rocm.gpg.key", "priority=50\n")
        _dnf_driver_source(host, drivers)
        return
    if len(release.suites) == 1:
        host.write("/etc/apt/trusted.gpg.d/rocm.gpg", key("amd").binary)  # where `apt-key add` would do
        options, suite = "[arch=amd64]", release.suites[0]
    else:
        host.write("/etc/apt/keyrings/rocm.gpg", key("amd").binary)
        options, suite = "[arch=amd64 signed-by=/etc/apt/keyrings/rocm.gpg]", codename
        pin = "Package: *\nPin: release o=repo.radeon.com\nPin-Priority: 600\n"
        host.write("/etc/apt/preferences.d/rocm-pin-600", pin)
    lines = f"deb {options} {amd}/rocm/apt/{directory}/ {suite} main\n"
    if drivers and drivers.graphics_apart:
        lines += f"deb {options} {amd}/graphics/{directory}/ubuntu {codename} main\n"
    host.write("/etc/apt/sources.list.d/rocm.list", lines)
    if drivers:
        line = f"deb {options} {amd}/amdgpu/{drivers.directory}/ubuntu {codename} main\n"
        host.write("/etc/apt/sources.list.d/amdgpu.list", line)


def _add_cuda(host, repository, machine_learning):
    cuda = f"{host.mirror.nvidia}/compute/cuda/repos/{repository}/x86_64"
    if not host.system.apt:
        file = "CDF6BA43.pub" if repository == "rhel10" else "D42D0685.pub"
        _dnf_source(host, f"cuda-{repository}-x86_64", cuda, f"{cuda}/{file}")
        return
    keyring = "/usr/share/keyrings/cuda-archive-keyring.gpg"
    host.write(keyring, key("nvidia-apt").binary)
    host.write(
        f"/etc/apt/sources.list.d/cuda-{repository}-x86_64.list", f"deb [signed-by={keyring}] {cuda}/ /\n"
    )
    pin = host.mirror.read(f"/nvidia/compute/cuda/repos/{repository}/x86_64/cuda-{repository}.pin")
    host.write("/etc/apt/preferences.d/cuda-repository-pin-600", pin)
    if machine_learning:
        host.write("/etc/apt/trusted.gpg.d/nvidia-ml.gpg", key("nvidia-ml").binary)
        line = f"deb {cuda.replace('/cuda/', '/machine-learning/')} /\n"
        host.write("/etc/apt/sources.list.d/nvidia-ml.list", line)


def add_vendor_sources(host, rocm=None, cuda=False, machine_learning=False):
    """Add a ROCm directory such as "6.1"; or the CUDA repository: True, or a name such as "ubuntu1804"."""
    if rocm:
        (_add_rocm_core if rocm in rocm_core.RELEASES else _add_rocm)(host, rocm)
    if cuda:
        _add_cuda(host, host.system.nvidia_name if cuda is True else cuda, machine_learning)


def _prepare_for_modules(host):
    running = host.run("uname -r").stdout.strip()
    if host.system.apt:
        return [f"linux-headers-{running}"]
    host.install("epel-release")
    return [f"kernel-devel-{running}"]


def install_perl_modules(host, rocm="6.0"):
    """What that ROCm needs from CRB and EPEL, without leaving either as a source. UBI has neither."""
    numbers = rocm_releases.RELEASES[rocm].numbers
    names = {module for _, module, end in rocm_modern.PERL_MODULES if numbers < end}
    for name in () if host.system.apt else sorted(names):
        top = f"{host.mirror.url}/os/el9/{'epel' if name == 'perl-URI-Encode' else 'crb'}"
        host.run(f"rpm --quiet -q {name} || rpm -i {top}/{name}-1.0-1.x86_64.rpm")


def _rocm_core_names(host, series, driver):
    release, cards = rocm_core.RELEASES[series], host.machine.hardware.gpus
    cards = [card for card in cards if card.vendor == "1002"] or [GPUS["mi210"]]
    stems = ("amdrocm", "amdrocm-core-dev" if host.system.apt else "amdrocm-core-devel")
    names = [
        f"{stem}{series}-{target}" for target in sorted(set(map(release.target_of, cards))) for stem in stems
    ]
    return [*names, "amdgpu-dkms"] if driver else names


def _rocm_names(host, directory, driver):
    if directory in rocm_core.RELEASES:
        return _rocm_core_names(host, directory, driver)
    old = directory in rocm_releases.OLD
    names = ["rocm-dev", "rocm-libs", "miopen-hip", "rccl"]
    if old:
        names.append("libnuma-dev")
    return [*names, "rocm-dkms" if old else "amdgpu-dkms"] if driver else names


def _cudnn_names(host, version):
    if not version.startswith("9"):
        stem = f"libcudnn{version[0]}"
        if host.system.apt:
            return [f"{stem}={version}", f"{stem}-dev={version}"]
        return [f"{stem}-{version}", f"{stem}-devel-{version}"]
    kinds = ("", "-dev" if host.system.apt else "-devel")
    return [f"libcudnn9{kind}-cuda-12{'=' if host.system.apt else '-'}{version}" for kind in kinds]


def install(host, rocm=None, amd_driver=False, cuda=None, cudnn=None, nvidia_driver=None, packages=None,
            repository=True, check=True):  # fmt: skip
    """Add the sources and install. `packages` replaces the usual names. Drivers load at the next reboot."""
    nvidia = bool(cuda or cudnn or nvidia_driver) and repository
    old_cudnn = "ubuntu1804" in (repository, host.system.nvidia_name if repository is True else None)
    add_vendor_sources(host, rocm, nvidia, machine_learning=old_cudnn)
    if rocm in rocm_releases.MODERN:
        install_perl_modules(host, rocm)
    names = _rocm_names(host, rocm, amd_driver) if rocm else []
    names += [f"cuda-toolkit-{cuda.replace('.', '-')}"] if cuda else []
    names += _cudnn_names(host, cudnn) if cudnn else []
    names += [f"cuda-drivers-{nvidia_driver}"] if nvidia_driver and host.system.apt else []
    names = names if packages is None else list(packages)
    names += _prepare_for_modules(host) if amd_driver or nvidia_driver else []
    if nvidia_driver and not host.system.apt:
        stream = nvidia_driver if "-" in nvidia_driver else f"{nvidia_driver}-dkms"
        names.append(f"@nvidia-driver:{stream}")
    return host.install(*names, check=check)


def add_packages(host, *packages, install=True):
    """Publish a test's own packages in a further source of this host, and install them."""
    name = f"local-{packages[0].name}"
    if host.system.apt:
        url = host.mirror.add_apt_repository(f"own/{host.name}/{name}", list(packages))
        host.write(f"/etc/apt/sources.list.d/{name}.list", f"deb {url} /\n")
    else:
        url = host.mirror.add_rpm_repository(f"own/{host.name}/{name}", list(packages))
        _dnf_source(host, name, url, f"{host.mirror.url}/os/key.asc")
    if install:
        host.install(*(package.name for package in packages))
