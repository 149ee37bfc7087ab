"""The order of versions, which are always kept as text."""

import re
from functools import cmp_to_key, lru_cache


def version_key(version: str) -> tuple[int, ...]:
    """The numbers in `version`, for comparing: 3.10 follows 3.9, and 5.4.0-56 follows 5.4.0-42."""
    return tuple(int(number) for number in re.findall(r"[0-9]{1,18}", version))


def kernel_key(release: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Numbers in a suffix such as -amd64 or .el9_4 only break ties. gp_boot_kernels has the same order."""
    version = re.split(r"[-.][a-z]", release, maxsplit=1)[0]
    return version_key(version), version_key(release)


@lru_cache(maxsize=65536)
def compare_deb(left: str, right: str) -> int:
    """-1, 0 or 1, as `dpkg --compare-versions` has it."""
    # Imported here because it is slow to load, and a converged host compares nothing.
    from univers.debian import Version, compare_versions

    versions = Version(*_deb_parts(left)), Version(*_deb_parts(right))
    return int(compare_versions(*versions))  # type: ignore[no-untyped-call]


def _deb_parts(version: str) -> tuple[int, str, str]:
    """univers refuses versions that dpkg installs, such as those with a second colon."""
    epoch, rest = (match[1], match[2]) if (match := re.match("([0-9]+):(.*)", version)) else ("0", version)
    # dpkg sorts a colon or an underscore after a dot, which is the last character that univers knows.
    rest = re.sub(r"[^A-Za-z0-9.+~-]", "..", rest)
    upstream, _, revision = rest.rpartition("-") if "-" in rest else (rest, "", "0")
    return int(epoch), upstream, revision


@lru_cache(maxsize=65536)
def compare_rpm(left: str, right: str) -> int:
    """-1, 0 or 1, as rpm orders two of `[epoch:]version-release`."""
    from univers.rpm import compare_rpm_versions

    return int(compare_rpm_versions(left, right))


deb_key = cmp_to_key(compare_deb)
rpm_key = cmp_to_key(compare_rpm)
