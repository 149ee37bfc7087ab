"""The C++ headers that ROCm's clang needs. It uses the newest GCC directory, even one without them."""

import re

from gpuprov.catalog.rows import System
from gpuprov.facts.model import Facts
from gpuprov.vendors.stack import Driver


def clang_needs(facts: Facts, system: System, driver: Driver | None) -> tuple[tuple[str, ...], ...]:
    """Required packages, then optional ones: headers for a gcc that is not from the system's archive."""
    if system.manager == "dnf":
        # clang prefers a toolset under /opt/rh to the system's GCC. Which one depends on its release.
        toolsets = _installed(facts, r"gcc-toolset-([0-9]+)-gcc")
        return ("gcc-c++",), tuple(f"gcc-toolset-{major}-libstdc++-devel" for major in toolsets)
    majors = [system.gcc, *_installed(facts, r"libgcc-([0-9]+)-dev")]
    if driver and driver.mode == "dkms":
        majors += filter(None, (driver.compiler, system.dkms_gcc))
    newest = max(majors, key=int)
    headers = () if newest == system.gcc else (f"libstdc++-{newest}-dev",)
    return (("g++", *headers), ()) if newest in system.compilers else (("g++",), headers)


def _installed(facts: Facts, pattern: str) -> list[str]:
    return [match[1] for name in facts.packages if (match := re.fullmatch(pattern, name))]
