"""Asks OpenSSH what its configuration says about a host: `ssh -G` alone gets Include and Match right."""

import getopt
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gpuprov.inventory.model import Login
from gpuprov.transport.ssh.endpoint import Endpoint, account_home, config_error
from gpuprov.transport.stream import last_words

Flags = tuple[tuple[str, str], ...]
_Options = dict[str, list[str]]

_SSH_FLAGS = "1246AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"
_FLAG_KEYWORDS = {"-i": "identityfile", "-J": "proxyjump", "-l": "user", "-p": "port"}
_HOME_CONFIG = Path(__file__).with_name("home.ssh_config")
# Names end up in ProxyCommand and `Match exec`, which a shell reads.
_UNSAFE_NAME = re.compile(r"""^-|[\s\x00-\x1f'"`$;&<>|(){}]""")


@dataclass(frozen=True)
class Destination:
    """An `ssh` command line, without a command."""

    name: str
    flags: Flags

    def values(self, flag: str) -> list[str]:
        return [value for name, value in self.flags if name == flag]


def ssh_program() -> str | None:
    return shutil.which("ssh")


def command_line(flags: Sequence[tuple[str, str]], name: str) -> list[str]:
    command = [ssh_program() or "ssh"]
    if Path.home() != account_home() and all(flag != "-F" for flag, _ in flags):
        command += ["-F", str(_HOME_CONFIG)]
    for flag, value in flags:
        command += [flag, value] if f"{flag[1]}:" in _SSH_FLAGS else [flag]
    return [*command, "--", name]


def split_flags(words: Sequence[str]) -> tuple[Flags, list[str]]:
    """The flags of an `ssh` command line, and its other words."""
    try:
        flags, rest = getopt.gnu_getopt(list(words), _SSH_FLAGS)
    except getopt.GetoptError as error:
        raise config_error(f"bad ssh arguments: {error}") from error
    return tuple(flags), rest


def destination_of(login: Login) -> Destination:
    flags, rest = split_flags(login.ssh_args)
    if rest:
        raise config_error(f"the ssh arguments hold {rest[0]!r}, which is not an option; check the quotes")
    user, _, name = login.address.rpartition("@")
    key_file = login.key_file and str(Endpoint(name, {}).path(login.key_file.replace("%", "%%")))
    own = (("-l", login.user or user), ("-p", str(login.port or "")), ("-i", key_file))
    return Destination(name, (*(flag for flag in own if flag[1]), *flags))


def resolve(destination: Destination, timeout: float) -> Endpoint:
    for name in (destination.name, *destination.values("-l")):
        if not name or _UNSAFE_NAME.search(name):
            raise config_error(f"{name!r} is not a valid host or user name")
    options = _ask_openssh(destination, timeout) if ssh_program() else _read_flags(destination)
    # ssh drops a key file that does not exist; keep it, so that a failed login can say so.
    missing = [file for file in destination.values("-i") if not Path(file).exists() and file[:1] != "~"]
    if missing:
        options["missingidentityfile"] = missing
    return Endpoint(destination.name, options)


def _ask_openssh(destination: Destination, timeout: float) -> _Options:
    command = command_line([("-G", ""), ("-T", ""), *destination.flags], destination.name)
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired as error:
        message = f"`ssh -G {destination.name}` took more than {timeout:g} s"
        raise config_error(message, "Check the `Match exec` commands in the SSH configuration.") from error
    except (OSError, ValueError) as error:
        raise config_error(f"cannot run {command[0]}: {error}") from error
    options: _Options = {}
    for line in done.stdout.decode(errors="surrogateescape").splitlines():
        keyword, _, value = line.partition(" ")
        options.setdefault(keyword, []).append(value)
    if done.returncode or "hostname" not in options:
        raise config_error(f"ssh rejects its configuration: {last_words(done.stderr)}")
    return options


def _read_flags(destination: Destination) -> _Options:
    """The options where `ssh` is missing. A configuration file is an error: it could name another host."""
    for file in destination.values("-F")[-1:] or [str(Path.home() / ".ssh/config")]:
        if Path(file).is_file():
            raise config_error(f"reading {file} needs the `ssh` program", "Install the OpenSSH client.")
    options: _Options = {}
    for flag, value in destination.flags:
        keyword = _FLAG_KEYWORDS.get(flag)
        if flag == "-o" and (option := re.fullmatch(r'\s*(\w+)[\s=]+(?:"([^"]*)"|(.*))', value)):
            keyword, value = option[1].lower(), option[2] or option[3] or ""
        if keyword:
            options.setdefault(keyword, []).append(value)
    port = options.get("port", ["22"])[0]
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise config_error(f"{port!r} is not a port")
    return options
