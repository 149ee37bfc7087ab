"""The order of versions is that of the real dpkg and rpm."""

import random
import shutil
import subprocess
from itertools import combinations

import pytest

from gpuprov.core.runtime import library
from gpuprov.core.versions import compare_deb, compare_rpm, kernel_key
from gpuprov.packages.versions import rank, upstream
from tests.packages.cases import host

COMMON = """
    1.0-1 1.0-2 1.0-10 1.00-1 1.0.0-1 0:1.0-1 1:0.9-1 2:0.1-1 10:0.1-1 1.0~rc1-1 1.0~rc1~1-1 1.0-1~20.04
    1.0a-1
    1.0A-1 1.0+git1-1 3.9-1 3.10-1 535.183.01-1 3:535.54.03-1.el9 8.9.7.29-1+cuda11.8 8.9.7.29-1+cuda12.2
""".split()  # noqa: SIM905
DEB = [*COMMON, "1.0", "1.0-0", "1.0-1-1", "1.0~", "1:1.0:2-1", "1:1.0.2-1", "6.1.0.60100-82~20.04"]
RPM = [
    *COMMON,
    "1.0^git1-1",
    "1.0^-1",
    "1.0^git1~rc-1",
    "1.0~rc1^git1-1",
    "1_0-1",
    "1.0-1.el9_4",
    "1.0-1.2.el9",
]


def all_pairs(versions, alphabet):
    """Every two of the versions, and some made at random."""
    chance = random.Random(0)

    def made():
        parts = ("".join(chance.choices(alphabet, k=chance.randrange(4))) for _ in "12")
        return chance.choice(["", "", "1:"]) + "1{}-1{}".format(*parts)

    return [*combinations(versions, 2), *((made(), made()) for _ in range(200))]


def disagreements(compare, pairs, answers):
    return [
        (left, right, answer)
        for (left, right), answer in zip(pairs, map(int, answers.split()), strict=True)
        if (compare(left, right), compare(right, left)) != (answer, -answer)
    ]


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg")
def test_debian_versions_are_ordered_as_by_dpkg():
    pairs = all_pairs(DEB, "019aZ.+~")
    script = """while read -r a b; do
      if dpkg --compare-versions "$a" lt "$b"; then echo -1
      elif dpkg --compare-versions "$a" gt "$b"; then echo 1; else echo 0; fi
    done"""
    lines = "".join(f"{left} {right}\n" for left, right in pairs)
    said = subprocess.run(["sh", "-c", script], input=lines, capture_output=True, text=True, check=True)

    assert said.stderr == ""
    assert disagreements(compare_deb, pairs, said.stdout) == []


@pytest.mark.skipif(not shutil.which("rpm"), reason="needs rpm")
def test_rpm_versions_are_ordered_as_by_rpm():
    pairs = all_pairs(RPM, "019aZ.+~^_")
    macros = [f'--eval=%{{lua:print(rpm.vercmp("{left}", "{right}"))}}' for left, right in pairs]
    said = subprocess.run(["rpm", *macros], capture_output=True, text=True, check=True)

    assert disagreements(compare_rpm, pairs, said.stdout) == []


def test_of_several_installed_versions_the_newest_is_the_packages():
    package = host("k=5.14.0-70.el9 k=1:4.0-1 k=5.14.0-427.el9", manager="dnf").packages["k"]

    assert (package.version, package.older) == ("1:4.0-1", ("5.14.0-70.el9", "5.14.0-427.el9"))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("6.12.43+deb13-amd64", "6.12.43+deb13+1-amd64"),
        ("6.12.43+deb13-cloud-amd64", "6.12.43+deb13+1-cloud-amd64"),
        ("6.12.43+deb13+1-amd64", "6.12.48+deb13-amd64"),
        ("6.1.0-9-amd64", "6.1.0-18-amd64"),
        ("5.4.0-150-generic", "5.15.0-105-generic"),
        ("5.14.0-503.el9.x86_64", "5.14.0-503.2.1.el9_5.x86_64"),
        ("5.14.0-70.13.1.el9_0.x86_64", "5.14.0-427.13.1.el9_4.x86_64"),
    ],
)
def test_the_controller_and_the_host_take_the_same_kernel_for_the_newest(tmp_path, older, newer):
    script = library("", frozenset({"gp_boot_kernels"})) + "gp_boot_kernels"
    for release in (older, newer):
        (tmp_path / "lib/modules" / release / "build").mkdir(parents=True)
        (tmp_path / "boot").mkdir(exist_ok=True)
        (tmp_path / f"boot/vmlinuz-{release}").touch()
    here = script.replace("/boot/", "boot/").replace("/lib/modules/", "lib/modules/")
    here = here.replace("cat /proc/sys/kernel/osrelease", "")
    said = subprocess.run(["sh", "-c", here], cwd=tmp_path, capture_output=True, text=True, check=True)

    assert kernel_key(older) < kernel_key(newer)
    assert said.stdout.split() == [newer]


@pytest.mark.parametrize(
    ("version", "expected"),
    [("3:535.183.01-1.el9", "535.183.01"), ("1.0-rc1-2", "1.0-rc1"), ("1.0", "1.0"), ("1:3.10", "3.10")],
)
def test_upstream(version, expected):
    assert upstream(version) == expected


@pytest.mark.parametrize(
    ("version", "globs", "expected"),
    [
        ("1.0-1", (), 1),
        ("1.0-1", ("1.*", "*"), 2),
        ("2.0-1", ("1.*", "*"), 1),
        ("110-1", ("1.0-*",), 0),
        ("3.10", ("3.1",), 0),
        ("3:535.1-1", ("535.*",), 1),
        ("535.1-1", ("3:535.*",), 1),
        ("8.9-1+cuda11.8", ("8.*+cuda11.[!0-4]",), 1),
    ],
)
def test_rank(version, globs, expected):
    assert rank(version, globs) == expected
