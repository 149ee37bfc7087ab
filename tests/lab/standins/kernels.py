"""Kernels, and the programs around them."""

from tests.lab.package import Link, Package, program

# iommu_v2 stands for all the helpers that AMD's own module needs from the kernel's.
IN_TREE = {
    "gpu/drm/amd/amdgpu/amdgpu": "GPL and additional rights",
    "gpu/drm/nouveau/nouveau": "GPL and additional rights",
    "iommu/amd/iommu_v2": "GPL",
    "infiniband/core/ib_umad": "Dual BSD/GPL",
    "infiniband/hw/mlx5/mlx5_ib": "Dual BSD/GPL",
}
AUTOINSTALL = (
    "if command -v dkms >/dev/null && [ -d /lib/modules/{0}/build/include ]; then dkms autoinstall -k {0}; fi"
)


def has_extra(release):
    """From 7.0, Ubuntu has all modules in one package."""
    return int(release.partition(".")[0]) < 7


def packages(system, release, headers=True):
    modules = f"/lib/modules/{release}"
    newer_compiler = system.codename == "jammy" and release.startswith("6")
    image = {
        f"/boot/vmlinuz-{release}": "stand-in\n",
        f"/boot/config-{release}": f'CONFIG_CC_VERSION_TEXT="gcc (GCC) {system.gcc + newer_compiler}.3.0"\n',
    }
    core = {f"{modules}/modules.builtin": "", f"{modules}/kernel/fs/overlayfs/overlay.ko": "license=GPL\0"}
    drivers = {
        f"{modules}/kernel/drivers/{name}.ko": f"license={terms}\0intree=Y\0vermagic={release} SMP\0"
        for name, terms in IN_TREE.items()
    }
    source = f"/usr/src/linux-headers-{release}" if system.apt else f"/usr/src/kernels/{release}"
    includes = {f"{source}/Makefile": "", f"{source}/include/linux/version.h": ""}
    build_link, depmod, autoinstall = (
        {f"{modules}/build": Link(source)},
        f"depmod {release}",
        AUTOINSTALL.format(release),
    )
    forget = f"rm -rf /boot/init*-{release}* {modules}/modules.dep {modules}/updates {modules}/extra"
    if system.apt:
        version = f"{release.rpartition('-')[0]}.1"
        initramfs = (
            f"update-initramfs -c -k {release}\n[ ! -d /run/systemd/system ] || touch /run/reboot-required"
        )
        made = [
            Package(f"linux-modules-{release}", version, files=core | drivers, postinst=depmod),
            Package(
                f"linux-image-{release}",
                version,
                [f"linux-modules-{release}", "kmod", "initramfs-tools | linux-initramfs-tool"],
                image,
                provides=["linux-image"],
                postinst=f"{initramfs}\n{autoinstall}",
                postrm=forget,
            ),
            Package(
                f"linux-headers-{release}",
                version,
                files=includes | build_link,
                provides=["linux-headers"],
                postinst=autoinstall,
            ),
        ]
        if has_extra(release):
            made[:1] = [
                Package(f"linux-modules-{release}", version, files=core),
                Package(f"linux-modules-extra-{release}", version, [made[1].name], drivers, postinst=depmod),
            ]
    else:
        version, many = release.removesuffix(".x86_64"), "installonlypkg(kernel)"
        made = [
            Package(
                "kernel",
                version,
                [f"kernel-core (= {version})", f"kernel-modules (= {version})"],
                provides=[many],
            ),
            Package(
                "kernel-core",
                version,
                ["kmod", "dracut"],
                image | core | build_link,
                provides=[many, f"kernel-uname-r = {release}"],
                on_upgrade_too=True,
                prerm=forget,
                postinst=f"dracut -f --kver {release}\n{autoinstall}",
            ),
            Package(
                "kernel-modules",
                version,
                [f"kernel-core (= {version})"],
                drivers,
                provides=[many],
                postinst=depmod,
            ),
            Package(
                "kernel-devel",
                version,
                files=includes,
                provides=[many, f"kernel-devel-uname-r = {release}"],
                postinst=autoinstall,
            ),
        ]
    return made if headers else made[:-1]


def kmod(system):
    sbin = "/sbin" if system.apt else "/usr/sbin"
    files = {f"{sbin}/{name}": program(name) for name in ("modinfo", "depmod")}
    files |= {f"{sbin}/{name}": Link("/usr/lib/lab/modprobe") for name in ("modprobe", "rmmod")}
    files[f"{sbin}/lsmod"] = "#!/bin/sh\necho 'Module Size Used by'\ncut -d' ' -f1-3 /run/lab/modules\n"
    return Package("kmod", "27-1", files=files, postinst="mkdir -p /etc/modprobe.d")


def initramfs_tools():
    files = {"/usr/sbin/update-initramfs": program("initramfs")}
    return Package("initramfs-tools", files=files, provides=["linux-initramfs-tool"])


def _dracut(system):
    """Ubuntu's has an update-initramfs too, and gives way to whatever needs initramfs-tools."""
    files = {"/usr/bin/dracut": program("initramfs")}
    if not system.apt:
        return Package("dracut", files=files)
    other = initramfs_tools()
    return Package(
        "dracut", "110-11", files=files | other.files, provides=other.provides, conflicts=[other.name]
    )


def _default_rules(system):
    """systemd opens /dev/kfd to all. Debian narrows that; that EL does not is inferred."""
    rule = f'SUBSYSTEM=="kfd", GROUP="render", MODE="{"0660" if system.apt else "0666"}"\n'
    return {"/lib/udev/rules.d/50-udev-default.rules": "" if system.codename == "bionic" else rule}


def boot_tools(system):
    """What a machine has and a container lacks."""
    power = {f"/usr/sbin/{name}": program("reboot") for name in ("reboot", "shutdown")}
    return [
        kmod(system),
        initramfs_tools() if system.apt and system.version < "26.04" else _dracut(system),
        Package("systemd-sysv" if system.apt else "systemd", "252-1", files=power),
        Package(
            "udev" if system.apt else "systemd-udev",
            "252-1",
            files={"/usr/bin/udevadm": program("udevadm")} | _default_rules(system),
            postinst="mkdir -p /etc/udev/rules.d",
        ),
        Package("mokutil", files={"/usr/bin/mokutil": program("mokutil")}),
        Package("linux-firmware", "1.187-1", files={"/lib/firmware/amdgpu/polaris10_mec.bin": "stand-in\n"}),
    ]


def dkms(system):
    release = {"bionic": "2.3", "focal": "2.8.1", "jammy": "2.8.7", "resolute": "3.2.2"}.get(
        system.codename, "3.0.11"
    )
    tool = program(
        "dkms",
        RELEASE=release,
        STATUS_SEPARATOR=", " if system.codename in ("bionic", "focal") else "/",
        DESTINATION="updates/dkms" if system.apt else "extra",
    )
    files = {"/usr/sbin/dkms": tool, "/usr/lib/dkms/common.postinst": program("dkms-postinst")}
    needs = ["make", "kmod", *(["gcc | c-compiler"] if system.apt else ["gcc", "kernel-devel"])]
    if system.codename == "jammy":
        needs.append("gcc-12")
    return Package("dkms", f"{release}-1", needs, files)


def module_source(module, version, reports, newest_kernel, broken_from="", terms="GPL and additional rights"):
    """The fields of a package that builds a module with DKMS."""
    settings = {
        "PACKAGE_NAME": module,
        "PACKAGE_VERSION": version,
        "AUTOINSTALL": "yes",
        "LAB_MODULE_VERSION": reports,
        "LAB_LICENSE": terms,
        "LAB_NEWEST_KERNEL": newest_kernel,
        "LAB_BROKEN_FROM": broken_from,
    }
    return {
        "files": {
            f"/usr/src/{module}-{version}/dkms.conf": "".join(f'{k}="{v}"\n' for k, v in settings.items())
        },
        "postinst": f"/usr/lib/dkms/common.postinst {module} {version} || exit\n"
        "if command -v update-initramfs >/dev/null; then update-initramfs -u -k all; fi\n"
        "if command -v dracut >/dev/null; then dracut -f --regenerate-all; fi",
        "prerm": f"dkms remove -m {module} -v {version} --all",
        "on_upgrade_too": True,
    }
