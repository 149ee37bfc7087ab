"""NCCL is the toolkit's build, is pinned, and is the one that the loader finds."""

from collections.abc import Callable

from gpuprov.checks import Facts, PackageState, Stack, skip_unless_managed


def test_loader_finds_the_pinned_build(
    stack: Stack, facts: Facts, packages: PackageState, loader: Callable[[str], str]
) -> None:
    assert stack.nccl, "the request has no NCCL"
    packages.assert_installed(stack.nccl.packages)
    wanted, library = packages.versions[stack.nccl.runtime_package].partition("-")[0], loader("libnccl.so.2")
    assert library.endswith(f".so.{wanted}"), f"the loader's NCCL is {library or 'missing'}, not {wanted}"
    skip_unless_managed(facts, "nccl", "the loader finds it, and nothing pins it")
    packages.assert_pinned("nccl")
