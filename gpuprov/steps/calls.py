"""Steps to Calls: the arguments of the runtime's test and fix for one thing on the host."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from gpuprov.core.runtime import call, library, mentioned
from gpuprov.steps.actions import Command, File, Group, Link, Module, Service, Step, Venv


@dataclass(frozen=True)
class Call:
    step: Step
    kind: str
    """The runtime has gp_test_KIND and gp_fix_KIND."""
    arguments: tuple[str, ...]
    subject: str = ""
    """What tells this call from the step's others, or says what it will do."""

    @property
    def failure_code(self) -> str:
        """A driver without its module fails the whole stack, which is then restored."""
        return "stack-failed" if self.kind == "module" else "step-failed"


def calls_of(step: Step) -> list[Call]:
    """Repositories and packages have none: they merge into the transaction."""
    match action := step.action:
        case Command() if step.key:
            return [Call(step, "handler", (step.key, action.run))]
        case Service() if step.key:
            return [Call(step, "handler", (step.key, _service_script(action)))]
        case Command():
            return [Call(step, "command", (action.test, action.run))]
        case Module():
            return [Call(step, "module", (action.name, *action.aliases), f"+ {action.name}.ko")]
        case File():
            return [_file(step, action)]
        case Link(state="pruned"):
            return [Call(step, "unlink", (action.path,), f"- {action.path}")]
        case Link():
            return [Call(step, "link", (action.path, action.target))]
        case Group():
            return [
                Call(step, "group", (action.name, _word(action.create), user), f"+ {action.name}: {user}")
                for user in action.members or ("",)
            ]
        case Service():
            arguments = (action.name, _word(action.state == "started"))
            return [Call(step, "service", arguments, f"+ {action.name} {action.state}")]
        case Venv():
            return [_venv(step, action)]
    return []


def _word(flag: bool) -> str:
    return "yes" if flag else "no"


def _service_script(service: Service) -> str:
    if service.state == "enabled":
        script = call("gp_fix_service", service.name, "no")
    else:
        script = call("gp_run_service", service.state.removesuffix("ed"), service.name)
    # A handler runs in a shell of its own.
    return library("", mentioned(script)) + script


def _file(step: Step, file: File) -> Call:
    owner = f"{file.owner}:{file.group}"
    if file.state == "absent":
        return Call(step, "absent", (file.path,), f"- {file.path}")
    if file.state == "directory":
        return Call(step, "directory", (file.path, file.mode or "755", owner), f"+ {file.path}/")
    version = (file.version_of,) if file.version_of else ()
    return Call(step, "file", (file.path, file.mode or "644", owner, file.content or "", *version))


def _venv(step: Step, venv: Venv) -> Call:
    absent = " ".join(map(_distribution, venv.absent))
    urls = venv.index_url, venv.find_links
    sources = (*urls, _word(venv.fallback), _netrc(urls))
    arguments = (venv.path, venv.python, *sources, absent, " ".join(venv.requirements))
    changes = [*(f"- {name}" for name in venv.absent), *(f"+ {name}" for name in venv.requirements)]
    return Call(step, "venv", (*arguments, *map(_installed_pattern, venv.requirements)), "\n".join(changes))


def _netrc(urls: tuple[str, ...]) -> str:
    """The URLs' logins; nothing unless every Python reads them from a netrc alike."""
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
