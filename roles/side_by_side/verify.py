"""Each release beside the default one is installed and pinned, and each toolkit has its own cuDNN."""

from functools import partial

import pytest

from gpuprov.checks import (
    CheckEach,
    Facts,
    Login,
    PackageState,
    Stack,
    assert_toolkit_works,
    paths_of,
    with_setup,
)


def test_release_is_installed_and_pinned(stack: Stack, packages: PackageState, check_each: CheckEach) -> None:
    def check(name: str) -> None:
        packages.assert_installed(stack.sets[name].packages)
        packages.assert_pinned(name)

    if not stack.further_toolkits:
        pytest.skip("there is no release beside the default")
    for toolkit in stack.further_toolkits:
        check_each(toolkit.pin, partial(check, toolkit.pin))


def test_release_has_its_own_compiler_and_libraries(
    stack: Stack, facts: Facts, login: Login, check_each: CheckEach
) -> None:
    if not stack.further_toolkits:
        pytest.skip("there is no release beside the default")
    for toolkit in stack.further_toolkits:
        check_each(
            toolkit.pin,
            partial(assert_toolkit_works, with_setup(login, paths_of(toolkit)), stack, facts, toolkit),
        )


def test_default_toolkit_has_its_own_cudnn(stack: Stack, facts: Facts, login: Login) -> None:
    if not (stack.cuda and stack.default_cudnn and stack.default_cudnn.unpack):
        pytest.skip("the default toolkit has no unpacked cuDNN")
    assert_toolkit_works(login, stack, facts, stack.cuda)
