"""The packages of a CUDA toolkit and of its libraries."""

from collections.abc import Collection, Mapping
from itertools import filterfalse

from gpuprov.catalog.patterns import fill, fill_all, glob_matcher, matching
from gpuprov.catalog.repositories import cuda_values
from gpuprov.catalog.rows import CudaRelease, System
from gpuprov.catalog.span import leading, numbers, upstream, without_epoch
from gpuprov.core.findings import Finding, warning
from gpuprov.core.wording import listed
from gpuprov.vendors.distribution import cuda_version
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.cudnn import CudnnChoice
from gpuprov.vendors.nvidia.sources import NvidiaSources
from gpuprov.vendors.profiles import surplus
from gpuprov.vendors.stack import Component, Library, Toolkit
from gpuprov.vendors.support import INDEX_DECIDES

OTHERS = "other_toolkits"
"""In a lock, the role with the packages of the toolkits that are not the one in use."""


def toolkit_members(host: HostState, release: CudaRelease) -> tuple[str, ...]:
    """Globs for all the packages of a toolkit."""
    repository, values = host.cuda_repository(release.key), cuda_values(release.key)
    family = fill_all(host.catalog.names["cuda"].globs, **values)
    named = fill_all((*repository.toolkit, *repository.toolkit_parts), **values)
    return *family, *filterfalse(glob_matcher(family), named), *(repository.cublas if release.cublas else ())


def _wanted(host: HostState, release: CudaRelease, profile: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The profile's meta packages, and what is installed beside them. A row may lack a small profile."""
    row, values = host.cuda_repository(release.key), {**cuda_values(release.key), "devel": release.devel}
    if profile == "runtime" and row.runtime:
        return fill_all(row.runtime, **values), ()
    if profile != "full" and row.devel:
        return fill_all(row.devel, **values), fill_all(row.devel_parts, **values)
    if row.headless_toolkit and host.system and not host.system.desktop:
        return fill_all(row.headless_toolkit, **values), fill_all(row.headless_parts, **values)
    return fill_all(row.toolkit, **values), ()


def _all_metas(host: HostState, release: CudaRelease) -> set[str]:
    """The meta packages of every profile."""
    whole = fill_all(host.cuda_repository(release.key).toolkit, **cuda_values(release.key))
    return {
        *whole,
        *(name for each in ("full", "devel", "runtime") for name in _wanted(host, release, each)[0]),
    }


def _surplus(host: HostState, profile: str, key: str) -> tuple[str, ...]:
    """What that pinned release has beyond the profile."""
    release = host.catalog.cuda.get(key)
    if not release or profile == "full":
        return ()
    metas, parts = _wanted(host, release, profile)
    wanted = *metas, *parts, *_for_profile(host.cuda_repository(key).cublas, profile)
    return surplus(host.facts, host.set_with("cuda", key), wanted, _all_metas(host, release))


def _for_profile(names: tuple[str, ...], profile: str) -> tuple[str, ...]:
    """`names` has a library's package, and then those of its headers."""
    return names[:1] if profile == "runtime" else names


def cuda_toolkit(
    sources: NvidiaSources, release: CudaRelease, replaced: str
) -> tuple[Toolkit, list[Finding]]:
    """`replaced` is the pinned release whose place this one takes, if any."""
    host, system, profile = sources.host, sources.system, sources.settings.profile
    repository = host.cuda_repository(release.key)
    (metas, parts), link = _wanted(host, release, profile), repository.link
    patch = next((one for one in sources.settings.cuda.split(",") if one.startswith(f"{release.key}.")), "")
    version = f"{patch}-*" if patch else f"{release.key}.*"
    cublas = [
        f"{name}={release.cublas}" for name in _for_profile(repository.cublas, profile) if release.cublas
    ]
    compiler, findings = ("", []) if profile == "runtime" else _compiler(host, system, release)
    spare = _surplus(host, profile, replaced or release.key)
    libraries = fill_all(repository.runtime, **cuda_values(release.key))
    toolkit = Toolkit(
        release=release.key,
        sources=(sources.of_toolkit(release),),
        packages=(*(f"{name}={version}" for name in metas), *parts, *cublas),
        metapackages=tuple(name for name in metas if name not in libraries),
        members=toolkit_members(host, release),
        carry=_carried(host, replaced, release, spare) if replaced else (),
        retire=spare,
        needs=(f"gcc-{compiler}", f"g++-{compiler}") if compiler else (),
        home=repository.home_of(release.key),
        home_prefix=repository.home_prefix,
        link=link,
        bin_dirs=tuple(f"{link}/{path}" for path in repository.bin_dirs),
        library_dirs=tuple(f"{link}/{path}" for path in repository.library_dirs),
        environment={"CUDA_HOME": link, "CUDA_VERSION": release.key},
        compiler=compiler,
    )
    return toolkit, findings + _patch_findings(host, release, metas[0], patch)


def _carried(host: HostState, pinned: str, release: CudaRelease, spare: Collection[str]) -> tuple[str, ...]:
    """The pinned release's components, under their names in this one."""
    names = host.catalog.names
    old, new = (f"-{cuda_values(each)['xy']}" for each in (pinned, release.key))
    return tuple(
        name.removesuffix(old) + new
        for name in host.facts.sets["cuda"].packages
        if name.endswith(old)
        and name not in spare
        and name not in names["cuda-renamed"]
        and name not in names["nvidia-driver-metas"]
    )


def _patch_findings(host: HostState, release: CudaRelease, meta: str, patch: str) -> list[Finding]:
    """NVIDIA's meta packages set only lower bounds, so an earlier patch gets the last one's components."""
    installed = host.facts.packages.get(meta)
    if not patch or (installed and upstream(installed.version) == patch):
        return []
    is_overtaken = numbers(patch) < numbers(release.update)
    later = f"{release.update} or later" if is_overtaken else "a later patch, if the repository has one"
    message = f"Only the meta packages are fixed at CUDA {patch}: its components may be those of {later}."
    return [warning("patch-inexact", message, f"Ask for {release.key}, and use a lock for exact packages.")]


def cuda_removal(host: HostState) -> Toolkit:
    repository = host.cuda_repository(host.cuda)
    library_dirs = tuple(f"{repository.link}/{path}" for path in repository.library_dirs)
    return Toolkit(link=repository.link, home_prefix=repository.home_prefix, library_dirs=library_dirs)


def _compiler(host: HostState, system: System, release: CudaRelease) -> tuple[str, list[Finding]]:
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
    host, major = sources.host, leading(choice.version, 1)
    entry = host.cuda_repository(release.key).cudnn_packages(choice.version)
    values = {"major": major, "cuda_major": release.major}
    runtime, headers = fill(entry.runtime, **values), fill(entry.headers, **values)
    members = fill_all(entry.members, **values)
    # A whole version has four numbers, and the package's revision follows them.
    glob = choice.version + ("-*" if choice.version.count(".") == 3 else ".*")
    glob += fill(entry.version_suffix, tag=choice.tag)
    names = _for_profile((runtime, headers), sources.settings.profile)
    if choice.kept and not all(name in host.facts.packages for name in names):
        glob = without_epoch(choice.kept.package_version)
    return Library(
        release=runtime,
        sources=(sources.of_toolkit(release), *map(sources.named, choice.repos)),
        packages=tuple(f"{name}={glob}" for name in names),
        retire=surplus(host.facts, "cudnn", names, [headers]),
        limits=tuple(f"{member}={glob}" for member in members),
        lockstep=True,
        members=(runtime, *members),
        version=choice.version,
        runtime_package=runtime,
        headers_package=headers,
    )


def nccl_library(sources: NvidiaSources, release: CudaRelease) -> Library:
    system = sources.system
    repository = sources.host.cuda_repository(release.key)
    names, version = repository.nccl, fill(repository.nccl_version, **cuda_values(release.key))
    repo, wanted = release.repo_for(system), _for_profile(names, sources.settings.profile)
    return Library(
        release=names[0],
        sources=(
            sources.of_toolkit(release),
            *([sources.named(f"ml/{repo}")] if release.nccl_in_ml and repo else []),
        ),
        packages=tuple(f"{name}={version}" for name in wanted),
        limits=tuple(f"{name}={version}" for name in names if name not in wanted),
        retire=surplus(sources.host.facts, "nccl", wanted, names),
        lockstep=True,
        members=names,
        version="2",
        runtime_package=names[0],
    )


def container_toolkit(sources: NvidiaSources) -> Component:
    family = sources.host.catalog.names["nvidia-container-toolkit"].globs
    packages = sources.repository.container_toolkit or family[:1]
    members = tuple(dict.fromkeys((*packages, *family)))
    return Component(
        release="1", sources=(sources.native,), packages=packages, members=members, lockstep=True
    )


def packages_of_other_toolkits(host: HostState, locked: Collection[str]) -> dict[str, dict[str, str]]:
    """For each toolkit that is not in use, its installed packages that are not `locked` already."""
    versions = {name: each.version for name, each in host.facts.packages.items() if name not in locked}
    return {
        key: {name: versions[name] for name in matching(toolkit_members(host, release), versions)}
        if (release := host.catalog.cuda.get(key))
        else {}
        for key in host.toolkits
        if key not in (host.cuda, *host.pinned_releases("cuda"))
    }


def locked_toolkits(sources: NvidiaSources, exact: Mapping[str, str]) -> Component:
    host = sources.host
    globs = host.catalog.names["cuda"].globs
    releases = [
        release
        for key, release in host.catalog.cuda.items()
        if matching(fill_all(globs, **cuda_values(key)), exact)
    ]
    return Component(
        sources=tuple(dict.fromkeys(map(sources.of_toolkit, releases))),
        packages=tuple(f"{name}={without_epoch(version)}" for name, version in exact.items()),
    )


def other_toolkits(host: HostState, wanted: Collection[str]) -> list[Finding]:
    ours = [
        release.key
        for record in host.sets_of("cuda").values()
        if (release := host.catalog.cuda.get(record.release)) and _all_metas(host, release) & record.own
    ]
    others = [version for version in host.toolkits if version not in (*wanted, *ours)]
    others += [f"{version} of the distribution (/usr/bin/nvcc)"] if (version := cuda_version(host)) else []
    if not others:
        return []
    message = f"Someone else installed CUDA {listed(others)}, which gpuprov leaves in place."
    return [warning("other-toolkits", message, "Remove by hand what nothing needs.")]


def unseen_roles(host: HostState, roles: Collection[str]) -> list[Finding]:
    """A warning for each requested role whose packages were not seen in this system's repository."""
    if not (system := host.system):
        return []
    place = f"NVIDIA's repository for {system.title}"
    return [
        warning(
            "packages-unconfirmed",
            f"The packages of the role {role} were not seen in {place}.",
            INDEX_DECIDES,
        )
        for role in system.nvidia_unseen
        if role in roles and not host.is_pinned(role)
    ]
