"""The rows of the two tables of repositories. docs/catalog.md describes the fields and placeholders."""

from dataclasses import MISSING, dataclass, field
from typing import Any

from gpuprov.catalog.patterns import Syntax, fill
from gpuprov.catalog.rows import Row, rocm_name
from gpuprov.catalog.span import Span, leading

# Exports print homes unquoted and roles give names to a root shell, so the forms are narrow.
_HOLE = r"\{\w+\}"
_STEP = r"\w[\w.+-]*"
_NAME = rf"(\w|{_HOLE})([\w.+-]|{_HOLE})*"
_GLOB = rf"([\w.+~*?\[\]-]|{_HOLE})+"
_URL_TEXT = rf"([\w./:@%~+=-]|{_HOLE})*"

_URL = rf"(\{{(site|url)\}}|https?://|file:/){_URL_TEXT}", "a URL that begins with {site}, https:// or file:/"
_SITE = rf"(https?://|file:/){_URL_TEXT}(?<!/)", "a URL without a slash at its end"
_URL_PART = rf"(?=.{{4}}){_URL_TEXT}", "a part of a URL, of four characters or more"
_SUITE = rf"([\w./-]|{_HOLE})+", "the name of a suite"
_PACKAGE = _NAME, "the name of a package"
_MODULE = r"\w[\w-]*", "the name of a kernel module"
_VERSIONED_PACKAGE = rf"{_NAME}(={_GLOB})?", "a package, as NAME or NAME=GLOB"
_LIMIT = rf"{_GLOB}={_GLOB}", "a limit, as GLOB=GLOB"
_PACKAGE_GLOB = _GLOB, "a name or a glob"
_VERSION_GLOB = _GLOB, "a glob for a version"
_STREAM = rf"{_NAME}:{_NAME}", "MODULE:STREAM"
_LINK = rf"(/{_STEP}){{2,}}", "an absolute path such as /opt/rocm"
_HOME = rf"(/{_STEP})+/({_STEP})?{_HOLE}", "an absolute path that ends in a placeholder"
_SUBDIRECTORY = rf"{_STEP}(/{_STEP})*", "a path below the home"

_ROCM = "release version series"
_AMD_URL = f"site {_ROCM} driver graphics suite rocm_suite directory el_directory el_minor"


def _pattern(kind: tuple[str, str], placeholders: str = "", default: Any = MISSING) -> Any:
    return field(default=default, metadata={"syntax": Syntax(tuple(placeholders.split()), *kind)})


@dataclass(frozen=True, kw_only=True)
class Repository(Row):
    """The key is `NAME@SCOPE`."""

    url: str
    site: str = _pattern(_SITE, default="")
    """Replaces the vendor's site. A mirror replaces both."""
    suite: str = ""
    components: tuple[str, ...] = ()
    signing_key: str
    key_url: str = _pattern(_URL, "site url file")
    required: bool = True
    supersedes: tuple[str, ...] = _pattern(_URL_PART, "site", ())
    link: str = _pattern(_LINK, default="")
    home: str = ""

    @property
    def name(self) -> str:
        return self.key.partition("@")[0]

    @property
    def scope(self) -> str:
        return self.key.partition("@")[2]

    @property
    def home_prefix(self) -> str:
        """What the home of every release begins with, such as /opt/rocm-."""
        return self.home.partition("{")[0]


@dataclass(frozen=True, kw_only=True)
class AmdRepository(Repository):
    url: str = _pattern(_URL, _AMD_URL)
    suite: str = _pattern(_SUITE, f"{_ROCM} suite rocm_suite", "")
    home: str = _pattern(_HOME, _ROCM, "")
    packages: tuple[str, ...] = _pattern(_VERSIONED_PACKAGE, f"name target {_ROCM}", ())
    all_targets: tuple[str, ...] = _pattern(_VERSIONED_PACKAGE, f"name {_ROCM}", ())
    """In the place of `packages` with {target}, for a host whose cards are not known."""
    versioned: str = _pattern(_PACKAGE, f"name {_ROCM}", "")
    """A package's name where releases stand side by side. Empty if `packages` names the release anyway."""
    limits: tuple[str, ...] = _pattern(_LIMIT, _ROCM, ())
    bundles_libdrm: bool = False
    members: tuple[str, ...] = _pattern(_PACKAGE_GLOB, f"name {_ROCM}", ())
    drivers: tuple[str, ...] = _pattern(_PACKAGE, default=())
    """The values of a release's `driver_package` for which this repository also has the driver."""

    @property
    def by_target(self) -> bool:
        return any("{target}" in pattern for pattern in self.packages)

    @property
    def homes(self) -> str:
        """A glob for the home of every release. The dot leaves out links such as /opt/rocm/core-10."""
        return f"{self.home_prefix}[0-9]*.*"

    def home_of(self, version: str) -> str:
        return fill(self.home, **rocm_values(version))


def rocm_values(version: str) -> dict[str, str]:
    """The placeholders for a ROCm release, from its three numbers."""
    return {"version": version, "release": rocm_name(version), "series": leading(version, 2)}


@dataclass(frozen=True, kw_only=True)
class CudnnPackages:
    releases: Span
    runtime: str = _pattern(_PACKAGE, "major cuda_major")
    headers: str = _pattern(_PACKAGE, "major cuda_major")
    header_parts: tuple[str, ...] = _pattern(_PACKAGE, "major cuda_major", ())
    """Packages that hold the files of `headers` in some versions."""
    members: tuple[str, ...] = _pattern(_PACKAGE_GLOB, "major cuda_major", ())
    version_suffix: str = _pattern(_VERSION_GLOB, "tag", "")


@dataclass(frozen=True, kw_only=True)
class DriverPackages:
    packages: tuple[str, ...] = _pattern(_PACKAGE, "branch meta nvml_rpm")
    fallback: tuple[str, ...] = _pattern(_PACKAGE, "branch", ())
    """Used where the repository lacks the branch, or the branch has no meta package of this flavour."""
    stream: str = _pattern(_STREAM, "branch", "")
    needs: tuple[str, ...] = _pattern(_PACKAGE, default=())


@dataclass(frozen=True, kw_only=True)
class SubnetManager:
    """What the fabric manager needs where the NVSwitches are reached through InfiniBand bridges."""

    needs: tuple[str, ...] = _pattern(_PACKAGE, default=())
    """Their versions are independent of the driver's, so they are not pinned."""
    modules: tuple[str, ...] = _pattern(_MODULE, default=())


@dataclass(frozen=True, kw_only=True)
class NvidiaRepository(Repository):
    url: str = _pattern(_URL, "site repo")
    suite: str = _pattern(_SUITE, "repo", "")
    link: str = _pattern(_LINK)
    home: str = _pattern(_HOME, "release")
    bin_dirs: tuple[str, ...] = _pattern(_SUBDIRECTORY)
    library_dirs: tuple[str, ...] = _pattern(_SUBDIRECTORY)
    toolkit: tuple[str, ...] = _pattern(_PACKAGE, "release xy")
    toolkit_parts: tuple[str, ...] = _pattern(_PACKAGE, "release xy", ())
    """Further packages that show a toolkit to be installed."""
    headless_toolkit: tuple[str, ...] = _pattern(_PACKAGE, "release xy devel", ())
    """Takes the place of `toolkit` on a system that has no desktop."""
    headless_parts: tuple[str, ...] = _pattern(_PACKAGE, "release xy devel", ())
    """Installed with those. Their versions are their own."""
    devel: tuple[str, ...] = _pattern(_PACKAGE, "release xy devel", ())
    """Takes the place of `toolkit` in the profile `devel`."""
    devel_parts: tuple[str, ...] = _pattern(_PACKAGE, "release xy devel", ())
    runtime: tuple[str, ...] = _pattern(_PACKAGE, "release xy", ())
    """Likewise in the profile `runtime`, which takes only the first of `cublas` and of `nccl`."""
    cublas: tuple[str, ...] = _pattern(_PACKAGE, default=())
    cudnn: tuple[CudnnPackages, ...]
    nccl: tuple[str, ...] = _pattern(_PACKAGE)
    nccl_version: str = _pattern(_VERSION_GLOB, "release xy")
    container_toolkit: tuple[str, ...] = _pattern(_PACKAGE, default=())
    """By default, the first name of the family nvidia-container-toolkit."""
    proprietary: DriverPackages
    open: DriverPackages
    fabric_manager: tuple[str, ...] = _pattern(_PACKAGE, "branch fabric_deb fabric_rpm")
    subnet_manager: SubnetManager = SubnetManager()

    def home_of(self, release: str) -> str:
        return fill(self.home, release=release)

    def cudnn_packages(self, version: str) -> CudnnPackages:
        """The first entry whose range holds the version, else the last."""
        return next((entry for entry in self.cudnn if version in entry.releases), self.cudnn[-1])


def cuda_values(release: str) -> dict[str, str]:
    """The placeholders for a CUDA toolkit."""
    return {"release": release, "xy": release.replace(".", "-")}
