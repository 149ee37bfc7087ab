"""Package versions, and the globs by which roles ask for them. core/versions.py has their order."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

_EPOCH = re.compile(r"^[0-9]+:")


def upstream(version: str) -> str:
    """Without the epoch and the packager's revision: 535.183.01 of 3:535.183.01-1.el9."""
    bare = _EPOCH.sub("", version)
    return bare.rpartition("-")[0] or bare


def rank(version: str, globs: Sequence[str]) -> int:
    """0 if no glob matches; an earlier glob gives a higher rank. An empty list matches every version.

    Epochs are ignored on both sides: vendors add one to some builds of a release and not to others.
    """
    if not globs:
        return 1
    bare = _EPOCH.sub("", version)
    for index, glob in enumerate(globs):
        if fnmatchcase(bare, _EPOCH.sub("", glob)):
            return len(globs) - index
    return 0


def any_matches(versions: Iterable[str], globs: Sequence[str]) -> bool:
    return any(rank(version, globs) for version in versions)
