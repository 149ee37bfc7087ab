"""The runtime's files share one namespace, and a host gets only the functions that a script names."""

import re
from collections import Counter

import pytest

from gpuprov.core.resources import TEMPLATES


def functions(*patterns):
    files = [file for pattern in patterns for file in (TEMPLATES / "runtime").rglob(pattern)]
    return [name for file in files for name in re.findall(r"^(gp_\w+)\(\)", file.read_text(), re.M)]


@pytest.mark.parametrize("other", ["apt*.sh", "dnf*.sh"])
def test_no_function_is_defined_twice(other):
    defined = Counter(functions("*.sh")) - Counter(functions(other))

    assert len(defined) > 100
    assert [name for name, times in defined.items() if times > 1] == []


def test_apt_and_dnf_have_the_same_interface():
    apt, dnf = ({name for name in functions(f"{each}*.sh") if "_pm_" in name} for each in ("apt", "dnf"))

    assert "gp_pm_solve" in apt
    assert apt == dnf
