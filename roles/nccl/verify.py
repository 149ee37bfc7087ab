"""NCCL is the toolkit's build, is pinned, and is the one that the loader finds."""

from collections.abc import Callable

from gpuprov.checks import PackageState, Stack


def test_loader_finds_the_pinned_build(
    stack: Stack, packages: PackageState, loader: Callable[[str], str]
) -> None:
    assert stack.nccl, "the request has no NCCL"
    packages.assert_installed(stack.nccl.packages)
    packages.assert_pinned("nccl")
    wanted, library = packages.versions[stack.nccl.runtime_package].partition("-")[0], loader("libnccl.so.2")
    assert library.endswith(f".so.{wanted}"), f"the loader's NCCL is {library or 'missing'}, not {wanted}"
