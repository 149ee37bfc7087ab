"""Each module loads for an ordinary user, and gives its own release's compiler and libraries."""

from functools import partial

import pytest

from gpuprov.checks import (
    CheckEach,
    Facts,
    Login,
    Stack,
    Toolkit,
    assert_toolkit_works,
    module_command,
    with_setup,
)


def test_module_gives_its_release(stack: Stack, facts: Facts, login: Login, check_each: CheckEach) -> None:
    def check(directory: str, name: str, toolkit: Toolkit) -> None:
        if login(module_command("use", directory)).rc == 127:
            pytest.skip("a login has neither Lmod nor Environment Modules")
        if "/var/lib/gpuprov/modulefiles/" + name.partition("/")[0] not in facts.files:
            pytest.skip("gpuprov has not written this host's modules yet")
        # A login may load one of the site's own.
        commands = [("use", directory), ("unload", name.partition("/")[0]), ("load", name)]
        loaded = with_setup(login, "\n".join(module_command(*words) for words in commands))
        assert_toolkit_works(loaded, stack, facts, toolkit)

    modules = stack.toolkit_modules.modules if stack.toolkit_modules else ()
    if not modules:
        pytest.skip("the host is to have no module files")
    for module in modules:
        check_each(
            f"{module.directory}/{module.name}", partial(check, module.directory, module.name, module.toolkit)
        )
