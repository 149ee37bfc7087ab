"""The package, the header, the library that the loader finds and CUDNN_VERSION all name one cuDNN."""

import re
import shlex
from collections.abc import Callable

import pytest
from testinfra.host import Host

from gpuprov.checks import (
    Facts,
    PackageState,
    Stack,
    skip_unless_managed,
    skip_unless_set_up,
    skip_unless_wanted,
)

# nvcc's compiler searches these in this order, after the toolkit's own directory.
_INCLUDES = ("/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include")


def _installed(stack: Stack, packages: PackageState) -> list[str]:
    assert stack.cudnn, "the request has no cuDNN"
    packages.assert_installed(stack.cudnn.packages)
    return packages.versions[stack.cudnn.runtime_package].rpartition(":")[2].partition("-")[0].split(".")


def _of_default_toolkit(stack: Stack, packages: PackageState) -> list[str]:
    if stack.default_cudnn != stack.cudnn:
        pytest.skip("the installed cuDNN is for a toolkit that is not the default")
    return _installed(stack, packages)


def test_packages_are_installed_and_pinned(stack: Stack, facts: Facts, packages: PackageState) -> None:
    _installed(stack, packages)
    skip_unless_managed(facts, "cudnn", "they are installed, and nothing pins them")
    packages.assert_pinned("cudnn")


def test_header_is_the_version(host: Host, stack: Stack, packages: PackageState) -> None:
    numbers = _of_default_toolkit(stack, packages)
    wanted = ".".join(numbers[:3])
    assert stack.cuda and stack.cudnn, "the request has no CUDA"
    skip_unless_wanted(stack.cudnn.packages, stack.cudnn.headers_package)
    paths = [f"{directory}/cudnn.h" for directory in (f"{stack.cuda.link}/include", *_INCLUDES)]
    headers = host.run(f"ls -dU {shlex.join(paths)}").stdout.split()
    assert headers, "there is no cudnn.h"
    # From cuDNN 8 the version has a header of its own.
    text = host.run("cat %s %s", headers[0], headers[0].replace("cudnn.h", "cudnn_version.h")).stdout
    macros = (
        re.search(rf"#define\s+CUDNN_{part}\s+([0-9]+)", text) for part in ("MAJOR", "MINOR", "PATCHLEVEL")
    )
    found = ".".join(macro[1] if macro else "?" for macro in macros)
    assert found == wanted, f"{headers[0]} is cuDNN {found}, not {wanted}"


def test_loader_finds_the_version(stack: Stack, packages: PackageState, loader: Callable[[str], str]) -> None:
    numbers = _of_default_toolkit(stack, packages)
    wanted, library = ".".join(numbers[:3]), loader(f"libcudnn.so.{numbers[0]}")
    assert library, f"the loader finds no libcudnn.so.{numbers[0]}"
    assert library.endswith(f".so.{wanted}"), f"the loader takes {library}, not cuDNN {wanted}; see `status`"


def test_variable_names_the_version(
    stack: Stack, facts: Facts, packages: PackageState, login_environment: dict[str, str]
) -> None:
    wanted, exported = (
        ".".join(_of_default_toolkit(stack, packages)),
        login_environment.get("CUDNN_VERSION", "unset"),
    )
    if "CUDNN_VERSION" not in login_environment:
        skip_unless_set_up(facts, "cudnn", "CUDNN_VERSION is unset")
    assert exported == wanted, f"CUDNN_VERSION is {exported}, and {wanted} is installed"
