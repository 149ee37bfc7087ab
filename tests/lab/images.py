"""Stacks of overlay layers that turn a Debian root into one of the systems."""

import functools
import shutil
import tempfile
from pathlib import Path

from tests.lab import roots, trees
from tests.lab.cache import HERE, cached, digest, run
from tests.lab.debian_archive import Archive
from tests.lab.debs import deb
from tests.lab.isolation import scratch
from tests.lab.machine import RESTRAINED
from tests.lab.rpms import build_rpms
from tests.lab.standins import distro, kernels

USER = "ops"
NAMESPACES = ("unshare", "--mount", "--net", "--pid", "--fork")
IN_CHROOT = """
mount -t overlay -o "lowerdir=$1,upperdir=$2,workdir=$3/work,index=off,metacopy=off" lab "$3/root"
mount --bind "$3/input" "$3/root/mnt"
mount -t tmpfs lab "$3/root/run"
mount -t proc lab "$3/root/proc"
mount -o bind,ro "$3/root/proc/sys" "$3/root/proc/sys"
exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin chroot "$3/root" sh -ec "$4"
"""


@functools.cache
def _guest_scripts():
    """A key for the scripts that shape an image which has no stand-in packages."""
    names = ("customise", "init", "modprobe", "fault", "uname", "dmesg", "use-systemd")
    return digest(*(HERE / "guest" / f"{name}.sh" for name in names))


def layer(name, below, script, system=None, packages=list, archive=None):
    """`below` with one more layer: what the script does, given the packages and guest/ in /mnt."""

    def build(target):
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".layer-") as directory:
            work = Path(directory)
            (work / "work").mkdir()
            (work / "root").mkdir()
            shutil.copytree(HERE / "guest", work / "input")
            if archive:
                run("cp", "-al", archive.directory(), work / "input/archive")
            elif system and system.apt:
                for package in packages():
                    (work / "input" / f"{package.name}.deb").write_bytes(deb(package))
            elif system:
                build_rpms(packages(), work / "input")
            lower = ":".join(map(str, below))
            run(*RESTRAINED, *NAMESPACES, "sh", "-ec", IN_CHROOT, "-", lower, target, work, script)

    return (
        cached(
            name,
            digest(
                [each.name for each in below],
                str(below[-1]),
                script,
                trees.recipe() if system else _guest_scripts(),
            ),
            build,
        ),
        *below,
    )


def with_packages(system, below, names):
    """`below` with these packages of Debian's own installed."""
    apt = "apt-get -y -o Dir::Etc::sourcelist=/run/list -o Dir::State::lists=/run/lists -o Dir::Cache=/run"
    script = f"""
        echo 'deb [trusted=yes target=Packages] file:/mnt/archive {system.suite} main' >/run/list
        mkdir /run/lists && {apt} update
        DEBIAN_FRONTEND=noninteractive {apt} --no-install-recommends install {names}"""
    return layer(f"{system.name}-real", below, script, archive=Archive(system.suite, (names,)))


def with_systemd(system, below):
    """`below`, which has Debian's systemd, with that as PID 1."""
    return layer(f"{system.name}-systemd", below, "sh /mnt/use-systemd.sh")


@functools.cache
def _base(system, python, real=""):
    top = roots.root(system.suite)
    layers = (top / "root",)
    if python:
        extra = "python" if system.apt else "dnf"
        # Compiled ahead, so that Python starts quickly and writes nothing when it does.
        script = "ldconfig; python3 -m compileall -q -x '/(test|lib2to3)/' /usr/lib/python3* || true"
        layers = layer(f"{system.suite}-{extra}", (top / extra, *layers), script)
    if real:
        layers = with_packages(system, layers, real)
    script = f"sh /mnt/customise.sh {system.name} {USER}"
    return layer(system.name, layers, script, system, lambda: distro.preinstalled(system, python))


@functools.cache
def image(system, python=False, releases=(), headers=False, systemd=False, cloud=False, slurm=False, real=""):
    """The layers of a host's disk, uppermost first. A container has no kernel releases."""
    layers = _base(system, python or not system.apt, real)
    if systemd:
        layers = with_systemd(system, with_packages(system, layers, "systemd"))
    if slurm:
        layers = with_packages(system, layers, "slurmctld slurmd slurm-client munge")
    if not releases:
        return layer(f"{system.name}-container", layers, "touch /.dockerenv; rm /usr/bin/systemctl")

    def packages():
        wanted = [package for release in releases for package in kernels.packages(system, release, headers)]
        left_out = ("linux-modules-extra", "linux-firmware") if cloud else ()
        return [each for each in (*kernels.boot_tools(system), *wanted) if not each.name.startswith(left_out)]

    install = "dpkg --install /mnt/*.deb" if system.apt else "rpm --install --nodeps /mnt/*.rpm"
    if system.codename == "resolute":
        install += "; apt-mark auto dracut"  # or apt's new solver would never remove it, as users saw it do
    return layer(
        f"{system.name}-kernel", layers, f"{install} # {releases} {headers} {cloud}", system, packages
    )


@functools.cache
def pristine(layers):
    """A read-only view of the image, to compare a host with."""
    view = Path(tempfile.mkdtemp(dir=scratch(), prefix="image-"))
    run("mount", "-t", "overlay", "-o", f"ro,lowerdir={':'.join(map(str, layers))}", "lab", view)
    return view
