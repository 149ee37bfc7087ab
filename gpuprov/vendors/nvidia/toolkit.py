"""The repositories and packages of a CUDA toolkit, its libraries and its driver."""

from dataclasses import dataclass

from gpuprov.catalog.model import Catalog, CudaRelease, System
from gpuprov.catalog.span import leading, numbers
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.vendors.fit import cuda_repo
from gpuprov.vendors.host import Host
from gpuprov.vendors.nvidia.cudnn import CudnnChoice
from gpuprov.vendors.nvidia.installed import LINK
from gpuprov.vendors.stack import Library, Selection, Source, Toolkit


@dataclass(frozen=True)
class NvidiaSources:
    settings: Settings
    host: Host
    system: System

    @property
    def native(self) -> Source:
        return self.named(self.system.nvidia_repo)

    def of_toolkit(self, release: CudaRelease) -> Source:
        return self.named(cuda_repo(self.system, release) or self.system.nvidia_repo)

    def named(self, repo: str) -> Source:
        """`repo` is such as ubuntu2004, or ml/ubuntu1804 for a machine-learning repository."""
        catalog = self.host.catalog
        is_ml, directory = repo.startswith("ml/"), repo.removeprefix("ml/")
        site = self.settings.nvidia_mirror or catalog.vendors["nvidia"].site
        url = f"{site}/compute/{'machine-learning' if is_ml else 'cuda'}/repos/{directory}/x86_64"
        key = catalog.nvidia_key(repo, self.system.manager)
        borrowed = repo != self.system.nvidia_repo
        has_own_driver = bool(catalog.archive_drivers_of(self.system))
        no_driver = borrowed or has_own_driver or self.settings.nvidia_driver == "keep"
        return Source(
            name=f"{'nvidia-ml' if is_ml else 'cuda'}-{directory}",
            url=url,
            key_url=f"{url}/{key.file}",
            fingerprints=(key.fingerprint, *self.settings.trusted_keys),
            prefer=not borrowed,
            borrowed=borrowed,
            required=not is_ml,
            exclude=catalog.driver_globs(self.system) if no_driver else (),
        )


def toolkit_members(version: str, catalog: Catalog) -> tuple[str, ...]:
    return tuple(glob.replace("{xy}", version.replace(".", "-")) for glob in catalog.names["cuda"].globs)


def cublas_packages(release: CudaRelease, manager: str) -> tuple[str, ...]:
    """The packages of a toolkit whose names do not say which toolkit they belong to."""
    return ("libcublas10", f"libcublas-{_dev(manager)}") if release.cublas else ()


def _dev(manager: str) -> str:
    return "dev" if manager == "apt" else "devel"


def cuda_toolkit(sources: NvidiaSources, release: CudaRelease) -> tuple[Toolkit, list[Finding]]:
    host, system = sources.host, sources.system
    cublas = cublas_packages(release, system.manager)
    compiler, findings = _compiler(host, system, release)
    update = release.update if sources.settings.cuda == release.update else ""
    meta = f"cuda-toolkit-{release.key.replace('.', '-')}={f'{update}-*' if update else f'{release.key}.*'}"
    toolkit = Toolkit(
        release=release.key,
        sources=(sources.of_toolkit(release),),
        packages=(meta, *(f"{name}={release.cublas}" for name in cublas)),
        members=(*toolkit_members(release.key, host.catalog), *cublas),
        needs=(f"gcc-{compiler}", f"g++-{compiler}") if compiler else (),
        home=f"{LINK}-{release.key}",
        link=LINK,
        bin_dirs=(f"{LINK}/bin",),
        library_dirs=(f"{LINK}/lib64",),
        environment={"CUDA_HOME": LINK, "CUDA_VERSION": release.key},
        compiler=compiler,
    )
    return toolkit, findings


def _compiler(host: Host, system: System, release: CudaRelease) -> tuple[str, list[Finding]]:
    default = host.facts.default_gcc or system.gcc
    if numbers(default) <= numbers(release.gcc):
        return "", []
    if accepted := [gcc for gcc in system.compilers if numbers(gcc) <= numbers(release.gcc)]:
        return max(accepted, key=numbers), []
    message = (
        f"CUDA {release.key}'s nvcc takes gcc up to {release.gcc}, and {system.title} has only {default}: "
        "programs that are built already will run, but nvcc will not compile."
    )
    return "", [warning("compiler-too-new", message, "Build elsewhere, or use a newer toolkit.")]


def cudnn_library(sources: NvidiaSources, release: CudaRelease, choice: CudnnChoice) -> Library:
    manager, major = sources.system.manager, leading(choice.version, 1)
    # A version has four numbers; after the last comes the revision.
    glob = choice.version + ("-*" if choice.version.count(".") == 3 else ".*")
    suffix = ""
    if numbers(major) >= (9,):
        suffix = f"-cuda-{release.major}"
    else:
        glob += f"{'+' if manager == 'apt' else '.'}cuda{choice.tag}"
    runtime = f"libcudnn{major}{suffix}"
    names = (runtime, f"libcudnn{major}-{_dev(manager)}{suffix}")
    if choice.kept and not all(name in sources.host.facts.packages for name in names):
        glob = choice.kept.package_version.rpartition(":")[2]
    return Library(
        release=runtime,
        sources=(sources.of_toolkit(release), *map(sources.named, choice.repos)),
        packages=tuple(f"{name}={glob}" for name in names),
        limits=(f"libcudnn{major}-*{suffix}={glob}",),
        lockstep=True,
        members=(runtime, f"libcudnn{major}-*{suffix}"),
        version=choice.version,
        runtime_package=runtime,
    )


def nccl_library(sources: NvidiaSources, release: CudaRelease) -> Library:
    system = sources.system
    names = ("libnccl2" if system.manager == "apt" else "libnccl", f"libnccl-{_dev(system.manager)}")
    repo = cuda_repo(system, release)
    return Library(
        release=names[0],
        sources=(
            sources.of_toolkit(release),
            *([sources.named(f"ml/{repo}")] if release.nccl_in_ml and repo else []),
        ),
        packages=tuple(f"{name}=2.*+cuda{release.key}" for name in names),
        lockstep=True,
        members=names,
        version="2",
        runtime_package=names[0],
    )


def container_toolkit(sources: NvidiaSources) -> Selection:
    members = sources.host.catalog.names["nvidia-container-toolkit"].globs
    return Selection(
        release="1", sources=(sources.native,), packages=members[:1], members=members, lockstep=True
    )
