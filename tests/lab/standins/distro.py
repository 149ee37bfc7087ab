"""The few packages of Ubuntu, EL and EPEL that GPU stacks touch."""

from tests.lab.debs import AptRepository
from tests.lab.keys import key
from tests.lab.package import Link, Package, library, program, says
from tests.lab.rpms import RpmRepository
from tests.lab.standins import kernels, nvidia_driver, nvidia_os, runtimes
from tests.lab.systems import SYSTEMS, UBUNTU

COMPILERS = {
    "bionic": (5, 6, 7, 8),
    "focal": (7, 8, 9, 10),
    "jammy": (9, 10, 11, 12),
    "noble": (9, 10, 11, 12, 13, 14),
    "resolute": (11, 12, 13, 14, 15, 16),
}
# Ubuntu's own builds, whose versions outrank AMD's.
OUTRANKING = {
    "jammy": {"rocminfo": "5.0.0-1", "rocm-cmake": "5.0.0-1", "rocm-device-libs": "5.0.0-1"},
    "noble": {"rocminfo": "5.7.1-3build1", "hipcc": "5.7.1-3", "rocm-cmake": "6.0.0-1"},
    "resolute": {"rocminfo": "7.1.0-0ubuntu1"},
}
# The compiler, its toolsets, Python and dnf, by EL's major version. The dnf that runs is always Debian's.
EL = {"9": ("11.4.1", (12, 13), "3.9.18", "4.14.0"), "10": ("14.3.1", (15,), "3.12.11", "4.20.0")}
KEY_FILE = "/etc/pki/rpm-gpg/RPM-GPG-KEY-lab"


def dnf_sources(system):
    """The file, then (id, directory's name on the mirror, enabled) for each section."""
    if system.is_ubi:
        return "ubi.repo", [(f"ubi-{system.major}-baseos-rpms", "base", 1)]
    if system.name == "rocky9":
        return "rocky.repo", [("baseos", "base", 1), ("appstream", "full", 1), ("crb", "crb", 0)]
    return "redhat.repo", [
        (f"rhel-{system.major}-for-x86_64-baseos-rpms", "base", 1),
        (f"rhel-{system.major}-for-x86_64-appstream-rpms", "full", 1),
        (f"codeready-builder-for-rhel-{system.major}-x86_64-rpms", "crb", 0),
    ]


def dnf_section(system, name, directory, enabled):
    where = f"baseurl=$osmirror/el{system.major}/{directory}\ngpgkey=file://{KEY_FILE}"
    return f"[{name}]\nname={name}\n{where}\ngpgcheck=1\nenabled={enabled}\n"


def _plain(names):
    return [Package(name) for name in names.split()]


def _tool(name):
    return Package(name, files={f"/usr/bin/{name}": says(f"{name} (stand-in)")})


def _gcc_files(major, prefix="/usr", triplet="x86_64-linux-gnu"):
    """What clang and nvcc look for: the start file, the C++ headers, and the C++ compiler proper."""
    own = f"{prefix}/lib/gcc/{triplet}/{major}"
    return (
        {
            f"{own}/crtbegin.o": "",
            f"{own}/prebuilt.c": runtimes.CALLER.read_text(),
            f"{own}/prebuilt": runtimes.caller(),
        },
        {f"{prefix}/include/c++/{major}/cmath": ""},
        {f"{own}/cc1plus": says("")},
    )


def _old_curses(directory):
    return library(directory, "libtinfo.so.5", "5.9"), library(
        directory, "libncurses.so.5", "5.9", "libtinfo.so.5"
    )


def _ubuntu_curses():
    tinfo, curses = _old_curses("/usr/lib/x86_64-linux-gnu")
    return [
        Package("libtinfo5", "6.2-0ubuntu2", files=tinfo, postinst="ldconfig", postrm="ldconfig"),
        Package("libncurses5", "6.2-0ubuntu2", ["libtinfo5"], curses, postinst="ldconfig", postrm="ldconfig"),
    ]


def _ubuntu(system):
    yield from _plain(
        "libnuma1 libelf1 libelf-dev libdrm2 libdrm-dev libdrm-amdgpu1 libc6-dev libva2 mesa-common-dev"
    )
    yield from _plain("ca-certificates pciutils python3-pip libpython3-dev perl")
    yield from (_tool("file"), _tool("make"), kernels.dkms(system), *kernels.boot_tools(system))
    yield Package("libnuma-dev", "2.0.12-1", ["libnuma1"], {"/usr/include/numa.h": ""})
    yield Package("tzdata", "2024b-1")
    yield Package("build-essential", "12.8", ["gcc", "g++", "make", "libc6-dev"])
    yield from _python(system)
    yield from nvidia_driver.ubuntu_debs(system)
    yield from _ubuntu_curses() if system.version < "24.04" else ()
    yield from [kernels.initramfs_tools()] if system.version >= "26.04" else ()
    yield from nvidia_os.ubuntu()
    for major in COMPILERS[system.codename]:
        version, compiler = f"{major}.4.0-1ubuntu1", program("gcc", VERSION=f"{major}.4.0")
        start, headers, cc1plus = _gcc_files(major)
        yield Package(f"libgcc-{major}-dev", version, files=start)
        yield Package(f"libstdc++-{major}-dev", version, [f"libgcc-{major}-dev"], headers)
        yield Package(
            f"gcc-{major}",
            version,
            [f"libgcc-{major}-dev"],
            {f"/usr/bin/gcc-{major}": compiler},
            provides=["c-compiler"],
        )
        yield Package(
            f"g++-{major}",
            version,
            [f"gcc-{major}", f"libstdc++-{major}-dev"],
            {f"/usr/bin/g++-{major}": compiler} | cc1plus,
        )
    for name, alias in (("gcc", "cc"), ("g++", "c++")):
        links = {f"/usr/bin/{name}": Link(f"{name}-{system.gcc}"), f"/usr/bin/{alias}": Link(name)}
        needs = [f"{name}-{system.gcc}", *(["gcc"] if name == "g++" else [])]
        yield Package(name, f"4:{system.gcc}.3.0-1ubuntu2", needs, links)
    for name, version in OUTRANKING.get(system.codename, {}).items():
        yield Package(
            name,
            version,
            files={f"/usr/bin/{name}": program("rocminfo", MAJOR=5)} if name == "rocminfo" else {},
        )
    for release in system.kernels:
        yield from kernels.packages(system, release)
    # Names that a careless purge by substring would take along.
    yield from _plain("libllvm12")
    yield Package("ubuntu-desktop", "1.450", ["libllvm12"])


def _python(system):
    """They only record what a host made with python=True has; they bring no interpreter."""
    version = {"bullseye": "3.9.2-3", "bookworm": "3.11.2-1", "trixie": "3.13.5-1"}[system.suite]
    return [Package("python3", version), Package("python3-venv", version, ["python3"])]


def _el_compiler(stem, prefix, version, tag):
    start, headers, cc1plus = _gcc_files(version.partition(".")[0], prefix, "x86_64-redhat-linux")
    compiler, full = program("gcc", VERSION=version), f"{version}-3{tag}"
    yield Package(f"{stem}gcc", full, ["glibc-devel"], {f"{prefix}/bin/gcc": compiler} | start)
    yield Package(f"{stem}libstdc++-devel", full, files=headers)
    needs = [f"{stem}gcc", f"{stem}libstdc++-devel"]
    yield Package(f"{stem}gcc-c++", full, needs, {f"{prefix}/bin/g++": compiler} | cc1plus)


def _el_base(system):
    (gcc, toolsets, *_), tag = EL[system.major], f".el{system.major}"
    yield from _plain("numactl-libs elfutils-libelf libdrm glibc-devel perl pciutils python3-pip")
    yield from (_tool("file"), _tool("make"), kernels.kmod(system), Package("tzdata", f"2024b-1{tag}"))
    yield Package("kernel-headers", system.kernels[0].removesuffix(".x86_64"))
    yield from _el_compiler("", "/usr", gcc, tag)
    for major in toolsets:
        name = f"gcc-toolset-{major}"
        yield from _el_compiler(f"{name}-", f"/opt/rh/{name}/root/usr", f"{major}.2.1", tag)
        yield Package(name, depends=[f"{name}-gcc-c++"])
    locks = "/etc/dnf/plugins/versionlock.list"
    plugin = {
        "/usr/lib/python3/dist-packages/dnf-plugins/versionlock.py": Link("/usr/lib/lab/versionlock.py"),
        "/etc/dnf/plugins/versionlock.conf": f"[main]\nenabled = 1\nlocklist = {locks}\n",
    }
    yield Package(
        "python3-dnf-plugin-versionlock",
        f"4.3.0-13{tag}",
        files=plugin,
        provides=["dnf-command(versionlock)"],
        postinst=f"touch {locks}",
    )


def _el_full(system):
    """What a subscription or a rebuild has and UBI lacks."""
    yield from _plain("libva numactl-devel")
    yield from nvidia_os.el_full()
    yield from (package for package in kernels.boot_tools(system) if package.name != "kmod")
    for release in system.kernels:
        yield from kernels.packages(system, release)
    epel = {"/etc/yum.repos.d/epel.repo": dnf_section(system, "epel", "epel", 1)}
    yield Package("epel-release", f"{system.major}-7.el{system.major}", files=epel)


def _epel(system):
    yield from (kernels.dkms(system), Package("perl-URI-Encode"))
    if system.major == "9":
        tinfo, curses = _old_curses("/usr/lib64")
        yield Package("ncurses-compat-libs", "6.2-8.el9", files=tinfo | curses, postinst="ldconfig")


def preinstalled(system, python):
    identity = {"/usr/lib/os-release": system.os_release, "/etc/os-release": Link("../usr/lib/os-release")}
    if system.apt:
        identity["/etc/lsb-release"] = (
            f"DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE={system.version}\nDISTRIB_CODENAME={system.codename}\n"
        )
        return [
            Package("ubuntu-release", files=identity),
            Package("tzdata", "2020a-1"),  # an upgrade is waiting for it
            *(_python(system) if python else []),
            *(_ubuntu_curses() if system.codename == "bionic" else []),
        ]
    name = "Rocky Linux" if system.name == "rocky9" else "Red Hat Enterprise Linux"
    identity |= {"/etc/redhat-release": f"{name} release {system.title}\n", KEY_FILE: key("os").armored}
    alternatives = '#!/bin/sh\nexec /usr/lib/lab/update-alternatives --admindir /var/lib/alternatives "$@"\n'
    provides = ["/bin/sh", "system-release", f"system-release(releasever) = {system.major}", "redhat-release"]
    (*_, python_version, dnf), tag = EL[system.major], f".el{system.major}"
    return [
        Package(
            "rocky-release" if system.name == "rocky9" else "redhat-release",
            f"{system.version}-0.4{tag}",
            files=identity,
            provides=provides,
        ),
        Package(
            "alternatives",
            files={f"/usr/sbin/{n}": alternatives for n in ("alternatives", "update-alternatives")},
        ),
        Package(
            "python3",
            f"{python_version}-3{tag}",
            files={"/usr/libexec/platform-python": Link("../bin/python3")},
        ),
        Package("dnf", f"{dnf}-9{tag}"),
        Package("tzdata", f"2020a-1{tag}"),
    ]


def repositories():
    for codename, system in UBUNTU.items():
        fields = {"Origin": "Ubuntu", "Label": "Ubuntu", "Version": system.version}
        yield AptRepository(f"ubuntu/{codename}", list(_ubuntu(system)), "os", codename, fields)
    for major in EL:
        system = SYSTEMS[f"rhel{major}"]
        contents = {"base": _el_base(system), "full": _el_full(system), "epel": _epel(system)}
        for name, packages in (contents | {"crb": _plain("perl-File-BaseDir")}).items():
            yield RpmRepository(f"el{major}/{name}", list(packages), "os")


def loose_files():
    return {"key.asc": key("os").armored}
