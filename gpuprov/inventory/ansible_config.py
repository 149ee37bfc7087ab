"""The options of ansible.cfg and Ansible's environment that say how to find and reach hosts."""

import configparser
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from gpuprov.core.errors import InputError
from gpuprov.core.textfile import read_text
from gpuprov.inventory.layer import Variable

# Each option's environment variables and its sections, the strongest first.
_OPTIONS = {
    "inventory": ("ANSIBLE_INVENTORY", "defaults"),
    "vault_password_file": ("ANSIBLE_VAULT_PASSWORD_FILE", "defaults"),
    "remote_user": ("ANSIBLE_REMOTE_USER", "defaults"),
    "remote_port": ("ANSIBLE_REMOTE_PORT", "defaults"),
    "private_key_file": ("ANSIBLE_PRIVATE_KEY_FILE", "defaults"),
    "host_key_checking": (
        "ANSIBLE_SSH_HOST_KEY_CHECKING ANSIBLE_HOST_KEY_CHECKING",
        "ssh_connection defaults",
    ),
    "ssh_args": ("ANSIBLE_SSH_ARGS", "ssh_connection"),
    "ssh_common_args": ("ANSIBLE_SSH_COMMON_ARGS", "ssh_connection"),
    "ssh_extra_args": ("ANSIBLE_SSH_EXTRA_ARGS", "ssh_connection"),
    "become_method": ("ANSIBLE_BECOME_METHOD", "privilege_escalation"),
    "become_user": ("ANSIBLE_BECOME_USER", "privilege_escalation"),
    "become_password": ("ANSIBLE_BECOME_PASS", ""),
}


@dataclass(frozen=True)
class AnsibleConfig:
    options: dict[str, Variable] = field(default_factory=dict)
    file: Path | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def find(cls) -> "AnsibleConfig":
        file, warnings = _find_file()
        parser = _parse(file)
        options = {}
        for option, (names, sections) in _OPTIONS.items():
            found = [Variable(os.environ[name], name) for name in names.split() if name in os.environ]
            found += [
                Variable(parser.get(section, option), str(file))
                for section in sections.split()
                if parser.has_option(section, option)
            ]
            if found and found[0].value:
                options[option] = found[0]
        return cls(options, file, warnings)

    def path(self, option: str) -> str:
        return self._located(self.options[option].value, option) if option in self.options else ""

    def inventories(self) -> list[str]:
        listed = self.options["inventory"].value.split(",") if "inventory" in self.options else []
        return [self._located(source, "inventory") for source in listed if source.strip()]

    def _located(self, text: str, option: str) -> str:
        path = os.path.expanduser(os.path.expandvars(text.strip().strip("'\"")))  # noqa: PTH111
        return (
            str(self.file.parent / path)
            if self.file and self.options[option].file == str(self.file)
            else path
        )


def _find_file() -> tuple[Path | None, tuple[str, ...]]:
    named = os.path.expanduser(os.environ.get("ANSIBLE_CONFIG", ""))  # noqa: PTH111
    candidates = [Path(named) / "ansible.cfg", Path(named)] if named else []
    here = Path("ansible.cfg")
    warnings: tuple[str, ...] = ()
    for path in (*candidates, here, Path.home() / ".ansible.cfg", Path("/etc/ansible/ansible.cfg")):
        if not os.access(path, os.R_OK) or path.is_dir():
            continue
        # Anyone could have put a ProxyCommand there.
        if path is here and Path().stat().st_mode & stat.S_IWOTH:
            warnings = ("ansible.cfg is ignored, as in Ansible, because anyone may write to this directory.",)
            continue
        return path, warnings
    return None, warnings


def _parse(file: Path | None) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None, strict=False)
    try:
        parser.read_string(read_text(file) if file else "")
    except configparser.ParsingError as error:
        line = getattr(error, "lineno", None) or error.errors[0][0]
        raise InputError("expected [section], or key = value below one", f"{file}:{line}") from None
    return parser
