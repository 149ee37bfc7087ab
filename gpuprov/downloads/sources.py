"""A package source, as much of it as the controller must know to fetch its index."""

from dataclasses import dataclass


def is_remote(url: str) -> bool:
    """Whether the controller can fetch it. Only the host can read any other URL, such as file:."""
    return url.startswith(("http://", "https://"))


@dataclass(frozen=True)
class Source:
    """No URL here has a login."""

    urls: tuple[str, ...]
    """The repository's root. dnf may have several mirrors."""
    name: str = ""
    """On dnf, the repository's id."""
    suite: str = ""
    """On apt, the URL of the directory with the Release file."""
    lists: tuple[str, ...] = ()
    """On apt, the Packages files below that."""
    mirror_list: str = ""
    """On dnf, the URL of a mirror list or a metalink, in the place of `urls`."""
    keys: tuple[str, ...] = ()
    repository: str = ""
    """The name that a role gives it. Empty for one of the host's own."""
    is_required: bool = False
    exclude: str = "^$"
    """A regular expression for the packages that must not come from it."""
    is_spare: bool = False
    """Disabled on the host, and used only where a dependency is nowhere else."""
