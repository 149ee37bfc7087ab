"""One SSH server, and the ssh_config options that apply to it."""

import hashlib
import os
import pwd
import re
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.local import current_user


def config_error(message: str, remedy: str = "") -> UnreachableError:
    remedy = remedy or "Correct the SSH configuration or the inventory; `ssh -G HOST` shows what applies."
    return UnreachableError("ssh-config", message, remedy)


def algorithms_error(endpoint: "Endpoint", reason: str) -> UnreachableError:
    remedy = "Allow a common algorithm in the host's sshd_config or in the SSH configuration."
    return config_error(f"cannot agree with {endpoint} on algorithms: {reason}", remedy)


@cache
def account_home() -> Path:
    """Where OpenSSH looks for .ssh, whatever $HOME says."""
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        return Path.home()


@dataclass(frozen=True)
class Endpoint:
    alias: str
    """The name that was asked for."""
    options: Mapping[str, Sequence[str]]
    """Values by lower-case keyword, as `ssh -G` prints them."""
    inventory_name: str = ""
    """Empty for a bastion."""

    def option(self, keyword: str, default: str = "") -> str:
        """An option's value; `none` counts as unset."""
        value = self.options.get(keyword, [default])[0]
        return "" if value.lower() == "none" else value

    def enabled(self, keyword: str, default: bool = False) -> bool:
        value = self.option(keyword).lower()
        return value not in ("no", "false", "off") if value else default

    @property
    def hostname(self) -> str:
        return self.option("hostname", self.alias)

    @property
    def port(self) -> int:
        return int(self.option("port", "22"))

    @property
    def user(self) -> str:
        return self.options.get("user", [""])[0] or current_user()

    @property
    def connect_timeout(self) -> float | None:
        seconds = self.option("connecttimeout")
        return int(seconds) if seconds.isdigit() else None

    @property
    def identity_files(self) -> list[Path]:
        return self.paths("identityfile", "~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519")

    @property
    def agent_socket(self) -> str:
        setting = self.option("identityagent", "SSH_AUTH_SOCK")
        if setting == "SSH_AUTH_SOCK" or (setting.startswith("$") and "{" not in setting):
            return os.environ.get(setting.removeprefix("$"), "")
        return setting and str(self.path(setting))

    @property
    def has_other_agent(self) -> bool:
        """Whether IdentityAgent names an agent that is not the one at $SSH_AUTH_SOCK."""
        return self.agent_socket not in ("", os.environ.get("SSH_AUTH_SOCK"))

    @property
    def control_path(self) -> Path | None:
        return self.path(setting).absolute() if (setting := self.option("controlpath")) else None

    @property
    def known_hosts_name(self) -> str:
        if alias := self.option("hostkeyalias"):
            return alias.lower()
        return self.hostname.lower() if self.port == 22 else f"[{self.hostname.lower()}]:{self.port}"

    @property
    def user_known_hosts(self) -> list[Path]:
        return self.known_hosts_files("userknownhostsfile", "~/.ssh/known_hosts")

    @property
    def accepts_new_keys(self) -> bool:
        return self.option("stricthostkeychecking").lower() in ("accept-new", "no", "false", "off")

    @property
    def asks_about_new_keys(self) -> bool:
        return self.option("stricthostkeychecking", "ask").lower() == "ask"

    def __str__(self) -> str:
        return f"{self.hostname} port {self.port}"

    def paths(self, keyword: str, *defaults: str) -> list[Path]:
        """The files of an option that may be given many times."""
        values = self.options.get(keyword, defaults)
        return [self.path(value) for value in values if value.lower() != "none"]

    def known_hosts_files(self, keyword: str, default: str) -> list[Path]:
        # `ssh -G` joins the names with spaces and quotes none, and it has already replaced `~`.
        value = self.option(keyword, default)
        names = re.split(r" +(?=[/~])", value) if value.startswith(("/", "~")) else value.split()
        theirs = account_home() / ".ssh"
        return [
            Path.home() / ".ssh" / path.relative_to(theirs) if path.is_relative_to(theirs) else path
            for path in map(self.path, names)
        ]

    def path(self, text: str) -> Path:
        text = re.sub(r"\$\{(\w+)\}", lambda name: os.environ.get(name[1], name[0]), self.expand(text))
        return Path(os.path.expanduser(text))  # noqa: PTH111 (pathlib raises on an unknown ~user)

    def expand(self, text: str) -> str:
        """Replace ssh_config's % tokens. An unknown one stays, since some values come already expanded."""
        if "%" not in text:
            return text
        this_machine = socket.gethostname()
        identity = f"{this_machine}{self.hostname}{self.port}{self.user}"
        tokens = {
            "%": "%",
            "C": hashlib.sha1(identity.encode(), usedforsecurity=False).hexdigest(),
            "d": str(Path.home()),
            "h": self.hostname,
            "i": str(os.getuid()),
            "k": self.option("hostkeyalias") or self.alias,
            "L": this_machine.partition(".")[0],
            "l": this_machine,
            "n": self.alias,
            "p": str(self.port),
            "r": self.user,
            "u": current_user(),
        }
        return re.sub("%(.)", lambda token: tokens.get(token[1], token[0]), text)
