"""The toolkit that a login shell and the loader find is the requested one, is pinned, and compiles."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from posixpath import basename

import pytest
from testinfra.host import Host

from gpuprov.checks import (
    CheckEach,
    Facts,
    Login,
    PackageState,
    Settings,
    Stack,
    Toolkit,
    compile_error,
    compile_targets,
    each_release,
    load_catalog,
    numbers,
    skip_unless_managed,
    skip_unless_set_up,
    skip_unless_wanted,
)


def _cuda(stack: Stack) -> Toolkit:
    assert stack.cuda, "the request has no CUDA"
    return stack.cuda


def _skip_without(cuda: Toolkit, *prefixes: str) -> None:
    skip_unless_wanted(cuda.packages, *prefixes, *(f"{name}=" for name in cuda.metapackages))


def test_packages_are_installed(stack: Stack, packages: PackageState) -> None:
    packages.assert_installed(_cuda(stack).packages)


def test_packages_are_pinned(facts: Facts, packages: PackageState) -> None:
    skip_unless_managed(facts, "cuda", "nothing pins them")
    packages.assert_pinned("cuda")


def test_link_points_at_the_toolkit(host: Host, stack: Stack, facts: Facts) -> None:
    cuda = _cuda(stack)
    if not host.file(cuda.link).exists:
        skip_unless_set_up(facts, "cuda", f"there is no {cuda.link}")
        pytest.fail(f"{cuda.link} does not exist")
    target = host.file(cuda.link).linked_to
    assert target == host.file(cuda.home).linked_to, f"{cuda.link} leads to {target}, not to {cuda.home}"


def test_nvcc_is_the_release(host: Host, stack: Stack, facts: Facts, which: Callable[[str], str]) -> None:
    _skip_without(_cuda(stack), "cuda-nvcc")
    nvcc = which("nvcc")
    if not nvcc:
        skip_unless_set_up(facts, "cuda", "nvcc is not on the PATH")
    assert nvcc, "a login shell finds no nvcc"
    # The path comes from a user's profile, so the program is run as nobody and not as root.
    result = host.run("timeout 60 runuser -u nobody -- %s --version", nvcc)
    release = re.search(r"release ([0-9.]+)", result.stdout)
    assert release, f"{nvcc} --version says: {(result.stdout + result.stderr).strip()}"
    assert release[1] == _cuda(stack).release, f"{nvcc} is release {release[1]}"


def test_nvcc_compiles_a_kernel(
    host: Host,
    stack: Stack,
    settings: Settings,
    packages: PackageState,
    login: Login,
    user: str,
    check_each: CheckEach,
) -> None:
    each_release(
        stack.releases("cuda"), login, check_each, partial(_compile, host, stack, settings, packages, user)
    )


def _compile(
    host: Host,
    stack: Stack,
    settings: Settings,
    packages: PackageState,
    user: str,
    login: Login,
    cuda: Toolkit,
) -> None:
    catalog = load_catalog(settings.catalog)
    _skip_without(cuda, "cuda-nvcc", "cuda-compiler")
    release = catalog.releases("cuda")[cuda.release]
    targets = compile_targets(stack.gpus, release, catalog)
    options = [f"-gencode=arch={target.replace('sm', 'compute')},code={target}" for target in targets]
    kernel = Path(__file__).with_name("kernel.cu")
    error = compile_error(host, login, packages, cuda.home, kernel, ["nvcc", *options])
    if "unsupported GNU version" in error:
        system, newest = catalog.systems[stack.os], catalog.cuda[cuda.release].gcc
        if all(numbers(gcc) > numbers(newest) for gcc in (system.gcc, *system.compilers)):
            pytest.skip(
                f"nvcc takes gcc up to {newest}, and {system.title} has none so old (compiler-too-new)"
            )
    assert not error, f"{user} cannot compile for {', '.join(targets) or 'the default target'}: {error}"


def test_variables_name_the_release(stack: Stack, facts: Facts, login_environment: dict[str, str]) -> None:
    wanted = _cuda(stack).environment
    for name in sorted(wanted, key=lambda name: name not in login_environment):
        found = login_environment.get(name)
        if not found:
            skip_unless_set_up(facts, "cuda", f"{name} is unset")
        assert found == wanted[name], f"{name} is {found or 'unset'}, not {wanted[name]}"


def test_loader_finds_the_matching_cublas(stack: Stack, facts: Facts, loader: Callable[[str], str]) -> None:
    cuda = _cuda(stack)
    _skip_without(cuda, "libcublas", "cuda-cublas", "cuda-libraries")
    # CUDA 10.1 and 10.2 share one soname and one package, whose version alone tells them apart.
    shared = next((spec.partition("=")[2] for spec in cuda.packages if spec.startswith("libcublas10=")), "")
    library = loader(
        f"libcublas.so.{cuda.release if cuda.release == '10.0' else cuda.release.partition('.')[0]}"
    )
    if not library:
        skip_unless_set_up(facts, "cuda", "the loader is not told of cuBLAS")
    expected = f"*/libcublas.so.{shared.partition('-')[0]}" if shared else f"*/{basename(cuda.home)}/*"
    assert fnmatchcase(library, expected), (
        f"the loader's cuBLAS is {library or 'missing'}, which is not CUDA {cuda.release}'s"
    )
