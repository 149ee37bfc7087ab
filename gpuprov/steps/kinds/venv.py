"""`venv`: a Python virtual environment and the distributions in it."""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.step import Action, Call, Step, argument, yes_or_no
from gpuprov.steps.values import many, maybe


@dataclass(frozen=True, kw_only=True)
class Venv(Action):
    path: str = argument(values.path)
    python: str = argument(values.matching(r"/?\w[\w./-]*", "a program"), "python3")
    requirements: tuple[str, ...] = argument(many(values.requirement), ())
    absent: tuple[str, ...] = argument(many(values.name), ())
    index_url: str = argument(maybe(values.url), "")
    find_links: str = argument(maybe(values.url), "")
    fallback: bool = argument(parse_boolean, False)

    def calls(self, step: Step) -> list[Call]:
        absent = " ".join(map(_distribution, self.absent))
        urls = self.index_url, self.find_links
        sources = (*urls, yes_or_no(self.fallback), _netrc(urls))
        arguments = (self.path, self.python, *sources, absent, " ".join(self.requirements))
        patterns = map(_installed_pattern, self.requirements)
        changes = [*(f"- {name}" for name in self.absent), *(f"+ {name}" for name in self.requirements)]
        return [Call(step, "venv", (*arguments, *patterns), "\n".join(changes))]


def relayed_call(call: Call) -> Call:
    """A venv's call for wheels that the controller has put on the host. Any other call is left alone."""
    if not isinstance(task := call.step.action, Venv):
        return call
    (offline,) = replace(task, index_url="", find_links="", fallback=False).calls(call.step)
    return replace(call, kind="relayed_venv", arguments=offline.arguments)


def _netrc(urls: tuple[str, ...]) -> str:
    """The URLs' logins as a netrc. Empty if one has a character that Python versions read differently."""
    logins = [
        (parts.hostname, unquote(parts.username), unquote(parts.password or ""))
        for parts in map(urlsplit, urls)
        if parts.username
    ]
    if not all(re.fullmatch(r"[!$-\[\]-~][!-\[\]-~]*", word) for login in logins for word in login[1:]):
        return ""
    return "".join(f"machine {host} login {user} password {password}\n" for host, user, password in logins)


def _distribution(name: str) -> str:
    """The name as a dist-info directory spells it."""
    return re.sub(r"[-_.]+", "_", name.partition("[")[0]).lower()


def _installed_pattern(requirement: str) -> str:
    """Matches the dist-info directory of what pip would accept: 2.4 is also 2.4.0 and 2.4.0+local."""
    name, _, version = requirement.lower().partition("==")
    public, plus, local = version.replace(".", "[.]").partition("+")
    if not version or version.endswith("*"):
        ending = public.removesuffix("*").removesuffix("[.]") + "([^0-9]|$)" if version else ""
    elif version.startswith("="):
        ending = public[1:] + (f"[+]{local}$" if plus else "$")
    else:
        ending = public + "([.]0)*" + (f"[+]{local}$" if plus else "([+]|$)")
    return f"^{_distribution(name).replace('_', '[_.]')}-{ending}"
