"""`repository`: a source of packages, and the files that keep it on a host: key, source and password."""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from gpuprov.core.errors import InputError
from gpuprov.core.redact import without_credentials
from gpuprov.core.settings import parse_boolean
from gpuprov.steps import values
from gpuprov.steps.kinds.file import File
from gpuprov.steps.step import Action, Call, Step, argument
from gpuprov.steps.values import many, maybe

HEADER = "# Written by gpuprov.\n"

_KEY = {"apt": "/etc/apt/keyrings/gpuprov-{}.gpg", "dnf": "/etc/pki/rpm-gpg/gpuprov-{}.asc"}
_SOURCE = {"apt": "/etc/apt/sources.list.d/gpuprov-{}.list", "dnf": "/etc/yum.repos.d/gpuprov-{}.repo"}
_APT_LOGIN = "/etc/apt/auth.conf.d/gpuprov-{}.conf"
# dnf leaves a variable alone that it does not know. These are its own, and those that EL9's systems define.
_DNF_VARIABLES = r"(?:basearch|arch|releasever\w*|infra|contentdir|rltype|stream)\b"
_DNF_SYNTAX = re.compile(rf"""\\|\$(\{{|{_DNF_VARIABLES})|^(["']).*\2$""")


@dataclass(frozen=True, kw_only=True)
class Repository(Action):
    name: str = argument(values.name)
    url: str = argument(values.url)
    key_url: str = argument(values.url)
    fingerprints: tuple[str, ...] = argument(many(values.fingerprint))
    suite: str = argument(maybe(values.suite), "")
    prefer: bool = argument(parse_boolean, False)
    borrowed: bool = argument(parse_boolean, False)
    required: bool = argument(parse_boolean, True)
    exclude: tuple[str, ...] = argument(many(values.glob), ())
    supersedes: tuple[str, ...] = argument(many(values.url_part), ())

    @property
    def stays(self) -> bool:
        return self.required and not self.borrowed


def keep_repository(step: Step, repository: Repository, manager: str, arch: str) -> list[Call]:
    name, key = repository.name, _KEY[manager].format(repository.name)
    trust = replace(step, title=f"Trust the signing key of {name}")
    calls = [Call(trust, "key", (key, ",".join(repository.fingerprints), name), f"+ {key}")]
    login = logins(repository.url, manager)
    if manager == "apt":
        files = [
            File(
                path=_APT_LOGIN.format(name), content=login, mode="600", state="file" if login else "absent"
            ),
            File(path=_SOURCE[manager].format(name), content=HEADER + _apt_source(repository, key, arch)),
        ]
    else:
        content = HEADER + _dnf_source(repository, key)
        files = [File(path=_SOURCE[manager].format(name), content=content, mode="600" if login else "644")]
    return calls + [call for file in files for call in replace(step, action=file).calls()]


def drop_repository(role: str, name: str, manager: str) -> list[Call]:
    paths = [_SOURCE[manager].format(name), *([_APT_LOGIN.format(name)] if manager == "apt" else [])]
    title = f"Remove the repository {name}"
    steps = [Step(role, title, "", File(path=path, state="absent")) for path in paths]
    key = _KEY[manager].format(name)
    return [*(call for step in steps for call in step.calls()), Call(steps[0], "unkey", (key,), f"- {key}")]


def logins(url: str, manager: str) -> str:
    """The URL's credentials in netrc form. apt 2 wants the scheme of plain HTTP, and apt 1.6 knows none."""
    parts = urlsplit(url)
    if parts.username is None:
        return ""
    place = parts.netloc.rpartition("@")[2]
    # apt compares an IPv6 address without its brackets.
    bare = re.sub(r"[\[\]]", "", place)
    machines = [f"{parts.scheme}://{bare}", bare] if manager == "apt" else [place]
    secret = f"login {unquote(parts.username)} password {unquote(parts.password or '')}"
    return "".join(f"machine {machine} {secret}\n" for machine in machines)


def bare_url(url: str) -> str:
    """What two spellings of one source have in common."""
    return without_credentials(url).partition(":")[2].strip("/")


def debian_arch(arch: str) -> str:
    return {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}.get(arch, arch)


def _apt_source(repository: Repository, key: str, arch: str) -> str:
    url = without_credentials(repository.url)
    return f"deb [arch={debian_arch(arch)} signed-by={key}] {url}/ {repository.suite or '/'}\n"


def _dnf_source(repository: Repository, key: str) -> str:
    parts = urlsplit(repository.url)
    if any(_DNF_SYNTAX.search(unquote(part or "")) for part in (parts.username, parts.password)):
        raise InputError("dnf would read a $, a backslash or quotes in the mirror's login as its own syntax")
    options = {
        "name": repository.name,
        "baseurl": without_credentials(repository.url),
        "enabled": "1",
        "gpgcheck": "1",
        "gpgkey": f"file://{key}",
        "priority": "50" if repository.prefer else "",
        "excludepkgs": ",".join(repository.exclude),
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
    }
    return f"[gpuprov-{repository.name}]\n" + "".join(f"{k}={v}\n" for k, v in options.items() if v)
