"""The wheels of the chosen frameworks, and the venv that holds them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from gpuprov.catalog.patterns import fill
from gpuprov.catalog.rows import System
from gpuprov.catalog.span import begins_with
from gpuprov.core.settings import Settings
from gpuprov.resolve.frameworks import Match
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Venv, Wheels


def plan_venv(
    settings: Settings, host: HostState, system: System, python: str, matches: Sequence[tuple[str, Match]]
) -> Venv:
    """`matches` pairs each framework with the toolkit that it runs on."""
    wheels = [_wheels(settings, host, toolkit, match) for toolkit, match in matches if match.build.wheel]
    return Venv(
        path=settings.venv,
        python=f"python{python}",
        needs=() if "pip" in host.facts.venv_packages else _python_packages(system, python),
        wheels=tuple(wheels),
    )


def _python_packages(system: System, python: str) -> tuple[str, ...]:
    if python not in system.pythons:
        return ()
    name = "python3" if python == system.pythons[0] else f"python{python}"
    return (f"{name}-venv",) if system.manager == "apt" else (name,)


def wheel_tag(toolkit: str, built_for: str) -> str:
    return f"rocm{built_for}" if toolkit == "rocm" else f"cu{built_for.replace('.', '')}"


def _wheels(settings: Settings, host: HostState, toolkit: str, match: Match) -> Wheels:
    build, tag = match.build, wheel_tag(toolkit, match.built_for)
    untagged = toolkit == "cuda" and match.built_for == build.untagged
    values = {
        "tag": tag,
        "release": match.built_for,
        "site": settings.amd_mirror or host.catalog.vendors["amd"].site,
    }

    # pip's ==1.7.1 also matches 1.7.1+cpu and prefers it, so an untagged wheel needs ===.
    template = fill(
        build.wheel.replace("=={version}+{tag}", "==={version}") if untagged else build.wheel, **values
    )
    distributions = match.spec.framework.distributions
    return Wheels(
        framework=match.spec.framework.module,
        requirements=(
            template.replace("{version}", _version(host, match, template, exact="+" in build.wheel)),
        ),
        index_url=settings.pip_mirror or fill(build.index, **values),
        find_links="" if settings.pip_mirror or untagged else fill(build.links, **values),
        fallback=not settings.pip_mirror,
        conflicts=tuple(
            name
            for name in host.facts.venv_packages
            if name != template.partition("==")[0] and any(fnmatchcase(name, glob) for glob in distributions)
        ),
    )


def _version(host: HostState, match: Match, template: str, exact: bool) -> str:
    """pip takes a local tag only after a whole version, so such wheels need their patch number."""
    version = max(match.spec.version, match.build.version, key=len)
    if version.count(".") >= 2:
        return version
    if not exact:
        return f"{version}.*"
    present = host.facts.venv_packages.get(template.partition("==")[0], "")
    number, _, tag = present.partition("+")
    if (
        begins_with(number, version)
        and tag == template.partition("+")[2]
        and number.replace(".", "").isdigit()
    ):
        return number
    return match.build.patch or f"{version}.0"
