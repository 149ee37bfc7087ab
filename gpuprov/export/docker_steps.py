"""A Program's calls as the commands of a Dockerfile's RUNs. A build happens once, so most need no test."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from urllib.parse import urlsplit

from gpuprov.export.steps import RUNTIME_KINDS, attributes_of, runtime_functions
from gpuprov.export.templating import command, quote
from gpuprov.steps.kinds.service import Service
from gpuprov.steps.kinds.unit import Unit
from gpuprov.steps.kinds.venv import Venv
from gpuprov.steps.step import Call

# A builder reads lines, drops the blanks after a backslash, and takes `<<` for a here-document.
_UNPRINTABLE = re.compile(rb"[^ -~]|(?<=<)<")
_UPSTREAM_VERSION = {
    "apt": "dpkg-query -Wf '${{Version}}' {} | sed 's/^[0-9]*://; s/-[^-]*$//'",
    "dnf": "rpm -q --qf '%{{VERSION}}' {}",
}
_FUNCTIONS = "/gpuprov-steps.sh"
# A build changes a layer of its own, so nothing needs saving.
_ENSURE = """\
gp_backup() { :; }
export LC_ALL=C
kind=$1 && shift
"gp_test_$kind" "$@" || { "gp_fix_$kind" "$@" && "gp_test_$kind" "$@"; }
"""


def runs_of(calls: Sequence[Call], manager: str, notified: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each step's title and its command, in lines. `notified` are the handlers that the packages notify."""
    calls = [each for each in calls if not _needs_systemd(each)]
    functions = runtime_functions(each for each in calls if each.kind != "unit")
    if functions:
        yield (
            "The functions with which gpuprov runs Ansible's modules",
            f"{_printed(functions + _ENSURE)} >{_FUNCTIONS}",
        )
    yield from _runs(calls, manager, notified)
    if functions:
        yield "Remove those functions", f"rm {_FUNCTIONS}"


def _needs_systemd(call: Call) -> bool:
    """No service runs in a build. One can only be enabled or masked."""
    action = call.step.action
    if isinstance(action, Service):
        return call.kind == "handler" and action.state != "enabled"
    return isinstance(action, Unit) and not (call.kind == "unit" and any(call.arguments[1:3]))


def _runs(calls: Sequence[Call], manager: str, notified: Iterable[str]) -> Iterator[tuple[str, str]]:
    due = {*notified, *(key for each in calls for key in each.step.notify)}
    done = set()
    for title, group in groupby(calls, lambda each: each.step.title):
        # Several roles may each have the same handler.
        steps = [each for each in group if each.kind != "handler" or each.step.key in due]
        commands = list(dict.fromkeys(run_of(each, manager) for each in steps))
        if commands and (steps[0].kind != "handler" or commands[0] not in done):
            done.add(commands[0])
            grouped = [f"{{ {each}; }}" for each in commands] if commands[1:] else commands
            yield title.rstrip("\\"), " &&\n".join(grouped)


def run_of(call: Call, manager: str = "") -> str:
    match call.kind, call.arguments:
        case "file", (path, _, _, content, *package):
            text = _printed(content)
            if package:
                version = _UPSTREAM_VERSION[manager].format(quote(package[0]))
                text += f' |\nsed "s/@VERSION@/$({version})/g"'
            return f"{text} |\ninstall -DT{_attributes(call)} /dev/stdin {_word(path)}"
        case "directory", (path, mode, _):
            # Without the zeros, a directory would keep its set-group-ID bit.
            exact = f" && {_words('chmod', f'00{mode}', path)}" if mode else ""
            return f"install -d{_attributes(call)} {_word(path)}{exact}"
        case "absent", (path,):
            return _words("rm", "-df", path)
        case "link", (path, target):
            return _link(_word(path), _word(target), _word(path.rpartition("/")[0] + "/"))
        case "unlink", (path,):
            return f"[ -e {_word(path)} ] || {_words('rm', '-f', path)}"
        case "group", (name, create, user):
            return _group(name, create == "yes", user)
        case "service", (unit, _):
            return _words("systemctl", "enable", unit)
        case "command", (test, run):
            return f"is_done() {{ {_shell(test)}; }};\nis_done || {{ {_shell(run)} && is_done; }}"
        case "handler", (_, run):
            return _shell(run)
        case "unit", (unit, masked, enabled, _):
            verbs = (
                {"yes": "mask", "no": "unmask"}.get(masked),
                {"yes": "enable", "no": "disable"}.get(enabled),
            )
            return " && ".join(_words("systemctl", verb, unit) for verb in verbs if verb)
        case kind, arguments if kind in RUNTIME_KINDS:
            return _with_runtime(kind, arguments)
    assert isinstance(call.step.action, Venv), call.kind
    return _venv(call.step.action)


def _with_runtime(kind: str, arguments: Sequence[str]) -> str:
    """A word that ends in a line break gets a dot appended, or command substitution would drop the break."""
    ended = {index: word for index, word in enumerate(arguments) if word.endswith("\n")}
    lines = [f'text{index}="$({_printed(word)}; echo .)";' for index, word in ended.items()]
    words = (
        f'"${{text{index}%.}}"' if index in ended else _word(word) for index, word in enumerate(arguments)
    )
    return "\n".join([*lines, f"sh {_FUNCTIONS} {kind} {' '.join(words)}"])


def _escaped(text: str) -> str:
    """For printf's %b."""
    escaped = _UNPRINTABLE.sub(lambda match: b"\\0%03o" % match[0][0], text.encode().replace(b"\\", b"\\\\"))
    return escaped.decode()


def _word(text: str) -> str:
    return f'"$(printf %b {quote(_escaped(text))})"' if _UNPRINTABLE.search(text.encode()) else quote(text)


def _words(*words: str) -> str:
    return " ".join(map(_word, words))


def _printed(text: str) -> str:
    """A command that prints the text, with one line of the Dockerfile for each line of the text."""
    *lines, rest = text.split("\n")
    if rest or not lines:
        return command("printf", "%b", _escaped(text))
    plain = not any(_UNPRINTABLE.search(line.encode()) for line in lines)
    words = [quote(line if plain else _escaped(line)) for line in lines]
    return ("\n  " if lines[1:] else " ").join([command("printf", r"%s\n" if plain else r"%b\n"), *words])


def _shell(script: str) -> str:
    script = script.rstrip("\n")
    if "\n" not in script:
        return script if re.fullmatch(r"\w[\w -]*", script, re.A) else _words("sh", "-ec", script)
    return f'sh -ec "$({_printed(script + chr(10))})"'


def _attributes(call: Call) -> str:
    """install's options, from its `m` on. What the task does not state stays as the base image has it."""
    path = _word(call.arguments[0])
    mode, user, group = (
        _word(stated) if stated else f'"$(stat -Lc {form} {path} 2>/dev/null || echo {default})"'
        for stated, form, default in attributes_of(call)
    )
    return f"m {mode}" if user == group == "root" else f"m {mode} -o {user} -g {group}"


def _link(path: str, target: str, parent: str) -> str:
    """A link that update-alternatives manages is set through it, or the next package would move the link."""
    return (
        f"link=$(readlink {path}) || [ ! -e {path} ] || mv {path} {path}.before-gpuprov;\n"
        f'update-alternatives --set "${{link#/etc/alternatives/}}" {target} 2>/dev/null ||\n'
        f"  {{ mkdir -p {parent} && ln -sfnT {target} {path}; }}"
    )


def _group(name: str, create: bool, user: str) -> str:
    exists = f"{command('getent', 'group', name)} >/dev/null"
    add = command("gpasswd", "-a", user, name) if user else ":"
    if user == "@login":
        add = f'if user=$(id -nu 1000 2>/dev/null); then gpasswd -a "$user" {quote(name)}; fi'
    return f"{command('groupadd', '-rf', name)} && {add}" if create else f"if {exists}; then {add}; fi"


def _venv(venv: Venv) -> str:
    path, python = _word(venv.path), _word(f"{venv.path}/bin/python")
    pip = f"{python} -m pip --no-cache-dir"
    urls = [urlsplit(url) for url in (venv.index_url, venv.find_links)]
    # An IPv6 address keeps its brackets.
    hosts = [re.sub(r":[0-9]*$", "", url.netloc) for url in urls if url.scheme == "http"]
    options = [word for host in hosts for word in ("--trusted-host", host)]
    own_index = ["-i", venv.index_url] if venv.index_url and not venv.fallback else []
    lines = [
        f"{{ [ -x {python} ] || {_words(venv.python, '-m', 'venv')} {path}; }}",
        # Before 20.3 pip lacks today's wheel formats. A vendor's index has no pip.
        f"{{ {pip} install {_words(*options, *own_index, 'pip>=20.3')} || :; }}",
    ]
    lines += [f"{pip} uninstall -y {_words(*venv.absent)}"] if venv.absent else []
    if venv.requirements:
        options += ["-f", venv.find_links] if venv.find_links else []
        indexes = [[flag, venv.index_url] if venv.index_url else [] for flag in ("-i", "--extra-index-url")]
        first, second = (f"{pip} install {_words(*options, *each, *venv.requirements)}" for each in indexes)
        # The index alone is asked first, so that a newer package of the same name elsewhere cannot win.
        lines.append(f"{{ {first} ||\n  {second}; }}" if venv.fallback and venv.index_url else first)
    # If the base image has the venv's directory, the new files get that directory's owner.
    return " &&\n".join([*lines, f"chown -hR --reference={path} {path}"])
