"""What a role's verify.py may import. docs/roles.md describes each name."""

from gpuprov.catalog.load import load_catalog
from gpuprov.catalog.span import leading, numbers
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.vendors.nvidia.installed import find_nvidia_driver
from gpuprov.vendors.stack import Stack, Toolkit
from gpuprov.vendors.targets import compile_targets, supported_targets
from gpuprov.verify.fixtures import (
    Login,
    Output,
    PackageState,
    runtime_call,
    skip_unless_managed,
    skip_unless_set_up,
    skip_unless_wanted,
)
from gpuprov.verify.releases import (
    CheckEach,
    assert_toolkit_works,
    each_release,
    module_command,
    own_soname,
    paths_of,
    with_setup,
)
from gpuprov.verify.toolchain import call_library, compile_error

__all__ = [
    "CheckEach",
    "Facts",
    "Login",
    "Output",
    "PackageState",
    "Settings",
    "Stack",
    "Toolkit",
    "assert_toolkit_works",
    "call_library",
    "compile_error",
    "compile_targets",
    "each_release",
    "find_nvidia_driver",
    "leading",
    "load_catalog",
    "module_command",
    "numbers",
    "own_soname",
    "paths_of",
    "runtime_call",
    "skip_unless_managed",
    "skip_unless_set_up",
    "skip_unless_wanted",
    "supported_targets",
    "with_setup",
]
