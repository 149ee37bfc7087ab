"""A new host's name, SSH keys and package sources, written to its disk before it boots."""

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.lab import debian
from tests.lab.keys import key
from tests.lab.package import write_files
from tests.lab.standins import distro, nvidia_driver


def ssh_key():
    """A new private and public key, in OpenSSH's formats."""
    pair = Ed25519PrivateKey.generate()
    private = pair.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    public = pair.public_key().public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    )
    return private.decode(), public.decode()


def _apt_sources(system, mirror):
    dists = f"/os/ubuntu/{system.codename}/dists/{system.codename}"
    files = {"/etc/apt/trusted.gpg.d/ubuntu-keyring.gpg": key("os").binary}
    if system.version >= "24.04":
        files["/etc/apt/sources.list.d/ubuntu.sources"] = (
            f"Types: deb\nURIs: {mirror.url}/os/ubuntu/{system.codename}\nSuites: {system.codename}\n"
            "Components: main\nSigned-By: /etc/apt/trusted.gpg.d/ubuntu-keyring.gpg\n"
        )
    else:
        files["/etc/apt/sources.list"] = (
            f"deb {mirror.url}/os/ubuntu/{system.codename} {system.codename} main\n"
        )
    for path in (f"{dists}/InRelease", f"{dists}/main/binary-amd64/Packages"):
        files[f"/var/lib/apt/lists/127.0.0.1:{mirror.port}{path.replace('/', '_')}"] = mirror.read(path)
    return files


def _dnf_sources(system, mirror):
    file, sections = distro.dnf_sources(system)
    return {
        "/usr/lib/os-release": system.os_release,
        "/etc/dnf/vars/osmirror": f"{mirror.url}/os\n",
        f"/etc/yum.repos.d/{file}": "\n".join(distro.dnf_section(system, *section) for section in sections),
    }


def write(host, host_key, authorized_key):
    sources = _apt_sources if host.system.apt else _dnf_sources
    files = {
        "/etc/hostname": f"{host.name}\n",
        "/etc/hosts": f"127.0.0.1 localhost {host.name}\n",
        "/etc/ssh/ssh_host_ed25519_key": host_key[0],
        "/etc/ssh/ssh_host_ed25519_key.pub": f"{host_key[1]}\n",
        "/etc/ssh/authorized_keys": f"{authorized_key}\n",
        **({} if host.system.name in debian.SYSTEMS else sources(host.system, host.mirror)),
    }
    write_files(files, host.machine.disk)
    (host.machine.disk / "etc/ssh/ssh_host_ed25519_key").chmod(0o600)
    (host.machine.state / "port").write_text(str(host.port))


def lend_nvidia_driver(host):
    """As a container runtime does: the outer machine's module, with its libraries and nvidia-smi."""
    cards, rpm = host.machine.hardware.gpus, not host.system.apt
    branch = min(570, *(int(card.newest) for card in cards))
    version = nvidia_driver.BRANCHES[branch][-1]
    terms = "Dual MIT/GPL" if any(card.needs == "open" for card in cards) else "NVIDIA"
    (host.machine.state / "outer-nvidia").write_text(f"{version} {terms}\n")
    write_files(nvidia_driver.libraries(version, rpm) | nvidia_driver.smi(rpm), host.machine.disk)
