"""Several CUDA toolkits on one host. One has the installed cuDNN, and each other gets its own unpacked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from posixpath import basename, dirname

from gpuprov.catalog.patterns import fill_all, matching
from gpuprov.catalog.rows import CudaRelease
from gpuprov.catalog.span import begins_with, leading
from gpuprov.core.findings import Finding, blocker
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.cudnn import CudnnChoice, serves
from gpuprov.vendors.nvidia.installed import InstalledCudnn, cudnn_among
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.nvidia.toolkit import cudnn_library, nccl_library, toolkit_members
from gpuprov.vendors.stack import Library, Toolkit, set_name

LINKS = "/var/lib/gpuprov/cudnn-links"
"""The role side_by_side lists there the links that it has made in toolkits, each with its target."""


def with_own_cudnn(each: Sequence[Constraints], locked: Mapping[str, Mapping[str, str]]) -> list[Constraints]:
    """Says which toolkits unpack their cuDNN. A lock also decides each one's version."""
    host, keys = each[0].host, each[0].releases
    if "cuda" not in locked:
        packaged = _packaged_for(
            host, [key for key in keys if set_name("cudnn", key) not in host.sets_of("cudnn")], host.cudnn
        )
        return [replace(one, unpacks_cudnn=one.version != packaged) for one in each]
    builds = {key: cudnn_among(locked.get(set_name("cudnn", key), {}), host.catalog) for key in keys}
    installed = cudnn_among(locked.get("cudnn", {}), host.catalog)
    packaged = _packaged_for(host, [key for key in keys if not builds[key]], installed)
    versions = {
        key: leading(found[0].version, 3) for key, found in (builds | {packaged: installed}).items() if found
    }
    return [
        replace(one, cudnn=versions.get(one.version, "none"), unpacks_cudnn=one.version != packaged)
        for one in each
    ]


def _packaged_for(host: HostState, keys: Sequence[str], installed: Sequence[InstalledCudnn]) -> str:
    """The toolkit that gets the packaged cuDNN: the one that it suits, whatever the list's order."""

    def fit(key: str) -> list[tuple[bool, bool]]:
        return [(begins_with(key, one.tag), serves(host.catalog, one, key)) for one in installed if one.tag]

    return max(keys, key=fit, default="")


def unpacked_cudnn(sources: NvidiaSources, release: CudaRelease, choice: CudnnChoice) -> Library:
    repository, library = sources.host.cuda_repository(release.key), cudnn_library(sources, release, choice)
    home, parts = repository.home_of(release.key), repository.cudnn_packages(choice.version).header_parts
    parts = fill_all(parts, major=leading(choice.version, 1), cuda_major=release.major)
    tree = f"{dirname(home)}/cudnn-for-{basename(home)}"
    return Library(
        pin=set_name("cudnn", release.key),
        release=release.key,
        sources=library.sources,
        packages=library.packages,
        optional=() if sources.settings.profile == "runtime" else parts,
        trees=(tree,),
        version=library.version,
        runtime_package=library.runtime_package,
        headers_package=library.headers_package,
        unpack=tree,
    )


def cudnn_in_the_way(host: HostState, toolkit: Toolkit) -> Iterator[Finding]:
    """A copy that someone has put into the toolkit, where the links to its own cuDNN belong."""
    for path in host.facts.owners:
        if fnmatchcase(path, f"{toolkit.home}/*/libcudnn.so.*") and not _is_linked(host, path):
            message = f"{path} was placed by hand, and is in the way of the cuDNN for CUDA {toolkit.release}."
            yield blocker("cudnn-unowned", message, "Remove that copy and its headers, or use --cudnn none.")


def _is_linked(host: HostState, path: str) -> bool:
    """Whether HOME/lib64/NAME is one of gpuprov's links, which are listed by their real directories."""
    pattern = f"*/{basename(dirname(dirname(path)))}/*/{basename(path)}\t*"
    return any(fnmatchcase(line, pattern) for line in host.facts.files.get(LINKS, "").splitlines())


def nccl_for(sources: NvidiaSources, releases: Sequence[CudaRelease]) -> Library:
    """A host has one NCCL. It is the default toolkit's, unless the installed one is for another of these."""
    libraries = [nccl_library(sources, release) for release in releases]
    for library in libraries:
        installed = sources.host.facts.packages.get(library.runtime_package)
        if installed and fnmatchcase(installed.version, library.packages[0].partition("=")[2]):
            return library
    return libraries[0]


def shared_packages(host: HostState) -> tuple[str, ...]:
    """The packages that gpuprov installed with a toolkit and that another may need, such as Nsight."""
    records = host.sets_of("cuda").values()
    own = {name for record in records for name in record.own}
    for record in records:
        if release := host.catalog.cuda.get(record.release):
            own.difference_update(matching(toolkit_members(host, release), own))
    return tuple(sorted(own))
