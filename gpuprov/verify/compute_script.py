"""The shell script that builds one of a role's compute programs and runs it as an ordinary user."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpuprov.catalog.span import Span
from gpuprov.core.resources import TEMPLATES
from gpuprov.core.textfile import read_text
from gpuprov.core.yamlfile import load_yaml
from gpuprov.vendors.stack import Toolkit
from gpuprov.verify.releases import paths_of

HARNESS = TEMPLATES / "compute"
PROGRAMS = ("gemm", "batchnorm")


@dataclass(frozen=True)
class Binding:
    """How one program reaches a vendor's library."""

    library: str
    build: Sequence[str]
    role: str = ""
    """The role that installs the library, where the toolkit does not bring it."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A role's compute/compute.yml, for one toolkit."""

    directory: Path
    home: str
    vendor: str
    compilers: Sequence[str]
    visibility: Sequence[str]
    """Variables with which a user hides GPUs from the runtime."""
    environment: Mapping[str, str]
    driver_dirs: Sequence[str]
    """Where a container's platform may have mounted the driver's libraries."""
    runtime: Sequence[str]
    bindings: Mapping[str, Binding]
    setup: str = ""
    """Commands that select a release which is not the default."""


def load_recipe(directory: Path, toolkit: Toolkit) -> Recipe:
    data = load_yaml(directory / "compute.yml")
    # Vendors let C++ slip into their C headers, and g++ reads a .c file as C++.
    compilers = ["gcc", *([f"gcc-{toolkit.compiler}"] if toolkit.compiler else []), "g++"]
    return Recipe(
        directory=directory,
        home=toolkit.home,
        vendor=data["vendor"],
        compilers=[*compilers, *(path.format(home=toolkit.home) for path in data["compilers"])],
        visibility=data["visibility"],
        environment=data["environment"],
        driver_dirs=data.get("driver_dirs", ()),
        runtime=[word for entry in data["runtime"] for word in _for_release(entry, toolkit.release)],
        bindings={program: Binding(**data[program]) for program in PROGRAMS},
        setup=paths_of(toolkit) if toolkit.pin else "",
    )


def _for_release(entry: str | Mapping[str, str], release: str) -> list[str]:
    if isinstance(entry, str):
        return [entry]
    return [entry["argument"]] if release in Span.parse(entry["releases"]) else []


def build_arguments(recipe: Recipe, program: str) -> list[str]:
    """The compiler's arguments for `devices` or one of PROGRAMS."""
    library = recipe.bindings[program].build if program in recipe.bindings else ()
    words = [word.format(home=recipe.home) for word in (*library, *recipe.runtime)]
    # No rpath: the libraries must be found as any program of the user's would find them.
    # The libraries' own dependencies are left to the loader too, which names a missing one clearly.
    linking = ["-lm", "-Wl,--allow-shlib-undefined"]
    sources = [f"{program}.c", "harness.c", *(word for word in words if word.endswith(".c"))]
    return ["-O2", *sources, *(word for word in words if word not in sources), *linking]


def login_script(
    recipe: Recipe, program: str, executions: Sequence[Sequence[str]], *, user: str, limit: int
) -> str:
    """A script for the root shell, which passes the sources to the user. Root creates no file."""
    arguments = build_arguments(recipe, program)
    files = [*sorted(HARNESS.iterdir()), *sorted(recipe.directory.iterdir())]
    needed = [file for file in files if file.suffix == ".h" or file.name in arguments]
    builds = [["build_with", compiler, "-o", "program", *arguments] for compiler in recipe.compilers]
    lines = [
        read_text(HARNESS / "run.sh"),
        f"enter {limit}",
        recipe.setup,
        *(shlex.join(["put", file.name, read_text(file)]) for file in needed),
        shlex.join(["load_from", *recipe.driver_dirs]),
        shlex.join(["mention", *recipe.visibility]),
        *(shlex.join(["export", f"{name}={value}"]) for name, value in recipe.environment.items()),
        " || ".join(map(shlex.join, [*builds, ["cannot_build", ", ".join(recipe.compilers)]])),
        *(shlex.join(["execute", *execution]) for execution in executions),
    ]
    return shlex.join(["su", "-l", "-s", "/bin/sh", "-c", "\n".join(lines), "--", user])
