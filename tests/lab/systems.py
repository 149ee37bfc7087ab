"""The operating systems that hosts pose as."""

from dataclasses import dataclass, replace

EL_KERNELS = (
    "5.14.0-427.13.1.el9_4.x86_64",
    "5.14.0-362.8.1.el9_3.x86_64",
    "5.14.0-427.42.1.el9_4.x86_64",
    "5.14.0-503.11.1.el9_5.x86_64",
    "5.14.0-687.12.1.el9_8.x86_64",
)
EL10_KERNELS = ("6.12.0-211.22.1.el10_2.x86_64", "6.12.0-211.34.1.el10_2.x86_64")


@dataclass(frozen=True)
class System:
    name: str
    suite: str  # the Debian release underneath
    version: str
    gcc: int
    kernels: tuple  # those in its repository; hosts run the first unless told otherwise
    codename: str = ""
    title: str = ""

    @property
    def apt(self):
        return bool(self.codename)

    @property
    def major(self):
        return self.version.partition(".")[0]

    @property
    def is_ubi(self):
        return self.name.startswith("ubi")

    @property
    def amd_name(self):
        """Its directory on AMD's newer servers, and on NVIDIA's."""
        return self.name.replace(".", "") if self.apt else f"rhel{self.major}"

    nvidia_name = amd_name

    def running(self, kernel):
        """An EL host is of its kernel's minor release."""
        if self.apt:
            return self
        version = kernel.split(".el")[-1].partition(".")[0].replace("_", ".")
        return replace(self, version=version, title=self.title.replace(self.version, version))

    @property
    def os_release(self):
        if self.apt:
            fields = {
                "NAME": '"Ubuntu"',
                "VERSION": f'"{self.title}"',
                "ID": "ubuntu",
                "ID_LIKE": "debian",
                "PRETTY_NAME": f'"Ubuntu {self.title.partition(" (")[0]}"',
                "VERSION_CODENAME": self.codename,
                "UBUNTU_CODENAME": self.codename,
            }
        else:
            rocky = self.name == "rocky9"
            name = "Rocky Linux" if rocky else "Red Hat Enterprise Linux"
            fields = {
                "NAME": f'"{name}"',
                "VERSION": f'"{self.title}"',
                "ID": '"rocky"' if rocky else '"rhel"',
                "ID_LIKE": '"rhel centos fedora"' if rocky else '"fedora"',
                "PLATFORM_ID": f'"platform:el{self.major}"',
                "PRETTY_NAME": f'"{name} {self.title}"',
            }
        fields["VERSION_ID"] = f'"{self.version}"'
        return "".join(f"{name}={value}\n" for name, value in fields.items())


def _ubuntu(version, codename, title, suite, gcc, kernels):
    releases = tuple(f"{kernel}-generic" for kernel in kernels.split())
    return System(f"ubuntu{version}", suite, version, gcc, releases, codename, title)


SYSTEMS = {
    system.name: system
    for system in (
        _ubuntu(
            "18.04",
            "bionic",
            "18.04.6 LTS (Bionic Beaver)",
            "bullseye",
            7,
            "5.4.0-150 4.15.0-112 4.15.0-128 4.15.0-213 5.3.0-61 5.4.0-42",
        ),
        _ubuntu(
            "20.04",
            "focal",
            "20.04.6 LTS (Focal Fossa)",
            "bullseye",
            9,
            "5.15.0-105 5.4.0-42 5.4.0-53 5.4.0-56 5.4.0-88 5.4.0-216 5.8.0-43 5.15.0-139",
        ),
        _ubuntu(
            "22.04",
            "jammy",
            "22.04.4 LTS (Jammy Jellyfish)",
            "bookworm",
            11,
            "5.15.0-105 5.15.0-139 6.2.0-39 6.5.0-28 6.8.0-45",
        ),
        _ubuntu(
            "24.04",
            "noble",
            "24.04.1 LTS (Noble Numbat)",
            "bookworm",
            13,
            "6.8.0-45 6.8.0-60 6.17.0-14 7.0.0-28",
        ),
        _ubuntu("26.04", "resolute", "26.04.1 LTS (Resolute Raccoon)", "trixie", 15, "7.0.0-31 7.0.0-34"),
        System("ubi9", "bookworm", "9.4", 11, EL_KERNELS, title="9.4 (Plow)"),
        System("rhel9", "bookworm", "9.4", 11, EL_KERNELS, title="9.4 (Plow)"),
        System("rocky9", "bookworm", "9.4", 11, EL_KERNELS, title="9.4 (Blue Onyx)"),
        System("ubi10", "bookworm", "10.2", 14, EL10_KERNELS, title="10.2 (Coughlan)"),
        System("rhel10", "bookworm", "10.2", 14, EL10_KERNELS, title="10.2 (Coughlan)"),
    )
}
UBUNTU = {system.codename: system for system in SYSTEMS.values() if system.apt}
