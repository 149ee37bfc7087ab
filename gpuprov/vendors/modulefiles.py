"""Which module files a host gets. One Tcl file serves both Lmod and Environment Modules."""

from collections.abc import Collection, Mapping, Sequence
from posixpath import dirname

from gpuprov.vendors.constraints import TITLES
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Modulefile, Toolkit, ToolkitModules

_RECORDS = "/var/lib/gpuprov/modulefiles"


def toolkit_modules(
    setting: str, host: HostState, toolkits: Mapping[str, Sequence[Toolkit]]
) -> tuple[ToolkitModules | None, list[str]]:
    """The module files, and notes for the plan. `toolkits` has the releases that stay, by role."""
    modules, defaults, obsolete, notes = [], {}, [], []
    records: dict[str, tuple[str, ...]] = {}
    for role, releases in toolkits.items():
        recorded, paths = _recorded(host, role), []
        for directory in _directories(setting, host, recorded):
            theirs = [
                path
                for path in host.facts.owners
                if dirname(path) == f"{directory}/{role}" and path not in recorded
            ]
            for toolkit in releases:
                module = _module(role, directory, toolkit, releases)
                path = f"{directory}/{module.name}"
                if found := [each for each in theirs if each in (path, f"{path}.lua")]:
                    notes.append(f"The module {found[0]} is not gpuprov's, and stays as it is.")
                else:
                    modules.append(module)
                    paths.append(path)
            # If the site has its own modules of this name, gpuprov does not set the default.
            if len(releases) > 1 and not theirs:
                defaults[f"{directory}/{role}/.version"] = releases[0].release
                paths.append(f"{directory}/{role}/.version")
        if paths and not recorded:
            notes.append(
                f"A bare `module load {role}` may now give gpuprov's module; --modulefiles none declines."
            )
        obsolete += [path for path in recorded if path not in paths]
        records |= {f"{_RECORDS}/{role}": tuple(paths)} if paths or recorded else {}
    found_any = ToolkitModules(
        modules=tuple(modules), defaults=defaults, records=records, obsolete=tuple(obsolete)
    )
    return found_any if records else None, notes


def unwatched_directories(setting: str, host: HostState) -> list[str]:
    """The module directories that the probe has not read, and that may hold a site's own modules."""
    known = {row.directory for row in host.catalog.module_systems.values()}
    return [
        f"{directory}/{role}"
        for role in TITLES
        for directory in _directories(setting, host, _recorded(host, role))
        if directory not in known
    ]


def _recorded(host: HostState, role: str) -> list[str]:
    return host.facts.files.get(f"{_RECORDS}/{role}", "").splitlines()


def _directories(setting: str, host: HostState, recorded: Collection[str]) -> list[str]:
    """`auto` keeps a directory that an earlier run named, so that a rollback moves no module file."""
    if setting != "auto":
        return [] if setting == "none" else [setting]
    rows = host.catalog.module_systems.values()
    named = {dirname(dirname(path)) for path in recorded} - {row.directory for row in rows}
    found = {
        row.directory
        for row in rows
        if row.manager == host.facts.manager and row.package in host.facts.packages
    }
    return sorted(named or found)


def _module(role: str, directory: str, toolkit: Toolkit, releases: Sequence[Toolkit]) -> Modulefile:
    """The file is the same whichever release is the default."""
    others = [one for one in releases if one is not toolkit]
    unset = {name for one in others for name in one.environment} - toolkit.environment.keys()
    unset |= {"CUDAHOSTCXX"} if not toolkit.compiler and any(one.compiler for one in others) else set()
    unset |= {"CUDNN_VERSION"} if others and role == "cuda" else set()
    name = f"{role}/{toolkit.release}"
    return Modulefile(name=name, directory=directory, toolkit=toolkit.at_home(), unset=tuple(sorted(unset)))
