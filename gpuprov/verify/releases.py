"""Checks one release among several, in a login that has been pointed at it."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from posixpath import basename

from gpuprov.facts.model import Facts
from gpuprov.packages.versions import upstream
from gpuprov.vendors.stack import Library, Stack, Toolkit
from gpuprov.verify.fixtures import Login, Output, runtime_call

CheckEach = Callable[[str, Callable[[], None]], None]

# By role: programs and libraries that show a release, each with the packages that bring it.
_PROGRAMS: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    "cuda": {"nvcc": ("cuda-nvcc",)},
    "rocm": {
        "hipcc": ("hipcc", "hip-dev", "hip-base", "amdrocm-core-sdk"),
        "rocminfo": ("rocminfo", "amdrocm-core"),
    },
}
_LIBRARIES: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    "cuda": {"libcudart": ("cuda-cudart",)},
    "rocm": {"librocblas": ("rocblas", "amdrocm-core")},
}
# A profile may define `module` only for some shells.
_FIND_MODULE = """\
command -v module >/dev/null || for gp_init in /usr/share/lmod/lmod/init/sh /usr/share/[Mm]odules/init/sh; do
  [ ! -f "$gp_init" ] || { . "$gp_init"; break; }
done"""


def with_setup(login: Login, setup: str) -> Login:
    """A login that runs these commands first."""

    def run(command: str, account: str = "", seconds: int = 120) -> Output:
        return login(f"{{ {setup}\n}} >&2 || exit\n{command}", account, seconds)

    return run


def each_release(
    toolkits: Sequence[Toolkit], login: Login, check_each: CheckEach, work: Callable[[Login, Toolkit], None]
) -> None:
    """Runs `work` for each release. With several, each is a sub-check in a login with its paths."""
    if len(toolkits) == 1:
        work(login, toolkits[0])
        return
    assert toolkits, "the request has no toolkit"
    for one in toolkits:
        check_each(one.release, partial(work, with_setup(login, paths_of(one)) if one.pin else login, one))


def paths_of(toolkit: Toolkit) -> str:
    """Commands that do what the release's module does."""
    toolkit = toolkit.at_home()
    paths = {"PATH": toolkit.bin_dirs, "LD_LIBRARY_PATH": (*toolkit.library_dirs, *toolkit.library_path)}
    words = [f'{name}={shlex.quote(":".join(dirs))}"${{{name}:+:${name}}}"' for name, dirs in paths.items()]
    return " ".join(
        ["export", *words, *(f"{name}={shlex.quote(value)}" for name, value in toolkit.environment.items())]
    )


def module_command(*words: str) -> str:
    return f"{_FIND_MODULE}\n{shlex.join(['module', *words])}"


def own_soname(login: Login, toolkit: Toolkit, library: str) -> str:
    """The name under which this release's programs load a library. The loader may know others too."""
    globs = " ".join(f"{shlex.quote(f'{path}/{library}')}.so.*" for path in toolkit.at_home().library_dirs)
    return min(map(basename, login(f"ls -d {globs}").stdout.splitlines()), key=len, default=f"{library}.so.*")


def assert_toolkit_works(login: Login, stack: Stack, facts: Facts, toolkit: Toolkit) -> None:
    """The login's compiler, libraries and cuDNN are this release's, as far as it has them."""
    role = "cuda" if any(one.home == toolkit.home for one in stack.releases("cuda")) else "rocm"
    record = facts.sets.get(toolkit.pin or role)
    for function, table in (("gp_find_program", _PROGRAMS[role]), ("gp_find_library", _LIBRARIES[role])):
        for name, packages in table.items():
            if record and any(package.startswith(packages) for package in record.packages):
                asked = own_soname(login, toolkit, name) if table is _LIBRARIES[role] else name
                found = _said(login, runtime_call(function, asked))
                assert f"/{basename(toolkit.home)}/" in found, (
                    f"{asked} is {found or 'missing'}, not {toolkit.home}'s"
                )
    if role == "cuda" and (cudnn := stack.cudnn_of(toolkit.release)):
        _assert_cudnn(login, facts, toolkit, cudnn)


def _assert_cudnn(login: Login, facts: Facts, toolkit: Toolkit, cudnn: Library) -> None:
    record = facts.sets.get(cudnn.pin or "cudnn")
    versions = {**record.packages, **record.unpacked} if record else {}
    assert cudnn.runtime_package in versions, f"CUDA {toolkit.release} has no cuDNN"
    numbers = upstream(versions[cudnn.runtime_package]).split(".")[:3]
    wanted = ".".join(numbers)
    found = _said(login, runtime_call("gp_find_library", f"libcudnn.so.{numbers[0]}"))
    is_in_place = f"/{basename(cudnn.unpack)}/" in found if cudnn.unpack else "/cudnn-for-" not in found
    assert is_in_place and found.endswith(f".so.{wanted}"), (
        f"the loader takes {found or 'no cuDNN'}, not cuDNN {wanted} for CUDA {toolkit.release}"
    )
    if cudnn.unpack and cudnn.headers_package in versions:
        # From cuDNN 8 the version has a header of its own.
        text = login(f"cd {shlex.quote(toolkit.home)}/include && cat cudnn.h cudnn_version.h").stdout
        macros = re.findall(r"#define\s+CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)\s+([0-9]+)", text)
        assert macros == numbers, (
            f"{toolkit.home}/include/cudnn.h is cuDNN {'.'.join(macros) or '?'}, not {wanted}"
        )


def _said(login: Login, command: str) -> str:
    output = login(command)
    assert output.rc == 0, output.said
    return output.stdout.strip()
