"""`--tags` and `--skip-tags`: which tasks run."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

STACK = "stack"
"""The one tag of all built-in roles. A part of a stack would not work, so they run together or not at all."""


def split_tags(given: str | Iterable[object]) -> frozenset[str]:
    texts = [given] if isinstance(given, str) else map(str, given)
    return frozenset(tag.strip() for text in texts for tag in text.split(",")) - {""}


@dataclass(frozen=True)
class Tags:
    only: frozenset[str] = frozenset({"all"})
    skipped: frozenset[str] = frozenset()

    @classmethod
    def of(cls, only: str | Iterable[str], skipped: str | Iterable[str]) -> "Tags":
        return cls(split_tags(only) or cls.only, split_tags(skipped))

    def take(self, tags: Set[str]) -> bool:
        """Whether a task with these tags runs."""
        named = tags or {"untagged"}
        implied = set() if "never" in tags else {"all", "tagged"} if tags else {"all"}
        if "always" not in tags and not self.only & (named | implied):
            return False
        if "all" in self.skipped:
            return "always" in tags and "always" not in self.skipped
        return not (self.skipped & named or (tags and "tagged" in self.skipped))

    @property
    def take_stack(self) -> bool:
        return self.take({STACK})


EVERY_TASK = Tags()
