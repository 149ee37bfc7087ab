"""How the controller reaches one host's repositories: the proxy, the logins and any mirrors."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from gpuprov.core.redact import without_credentials


@dataclass(frozen=True)
class Login:
    place: str
    """[SCHEME://]HOST[:PORT][/PATH], as in apt's auth.conf. Without a port, it is for every port."""
    user: str
    password: str = field(repr=False)

    def covers(self, url: str) -> bool:
        scheme, _, rest = self.place.rpartition("://")
        host, _, path = rest.partition("/")
        parts = urlsplit(url)
        is_host = host.lower() in (parts.netloc.lower(), parts.hostname)
        return is_host and scheme in ("", parts.scheme) and parts.path.startswith(f"/{path}")


def logins_in_urls(urls: Iterable[str]) -> Iterator[Login]:
    for parts in map(urlsplit, urls):
        if parts.username is not None:
            place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
            yield Login(place, unquote(parts.username), unquote(parts.password or ""))


def logins_in_netrc(text: str) -> Iterator[Login]:
    """Python's netrc module reads only files, and refuses passwords that apt takes."""
    for entry in re.findall(r"^\s*machine\s+(\S+)\s+login\s+(\S+)\s+password\s+(\S+)", text, re.M):
        yield Login(*entry)


@dataclass(frozen=True)
class Access:
    proxy: str = field(default="", repr=False)
    no_proxy: tuple[str, ...] = ()
    logins: tuple[Login, ...] = ()
    mirrors: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Pairs of a URL prefix as the hosts know it, and the prefix that the controller fetches instead."""

    def route(self, url: str) -> "Route":
        for old, new in self.mirrors:
            if url == old or url.startswith(f"{old}/"):
                url = new + url.removeprefix(old)
                break
        bare = without_credentials(url)
        known = sorted((each for each in self.logins if each.covers(bare)), key=lambda each: -len(each.place))
        login = next(iter([*logins_in_urls([url]), *known]), None)
        return Route(bare, login, self.proxy, self.no_proxy)


@dataclass(frozen=True)
class Route:
    """The URL, login and proxy of one HTTP request."""

    url: str
    login: Login | None
    proxy: str = field(repr=False)
    no_proxy: tuple[str, ...]
