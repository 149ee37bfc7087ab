"""Test machines. Each is a Vagrant project of its own in the user's state directory."""

import itertools
import json
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.redact import printable
from gpuprov.core.resources import VAGRANT
from gpuprov.core.state import state_directory
from gpuprov.vagrant.program import Record, VagrantError, vagrant

_FILES = ("Vagrantfile", "boxes.yml", "box_source.rb", "cloud_image.rb", "error.rb", "grow.sh")


def _home() -> Path:
    return state_directory().absolute() / "vagrant"


@dataclass(frozen=True)
class Project:
    directory: Path

    @property
    def name(self) -> str:
        return self.directory.name

    @classmethod
    def create(cls, settings: Mapping[str, Any]) -> "Project":
        """Named after its system, with a number where that name is taken."""
        try:
            directory = _new_directory(settings["os"])
            for name in _FILES:
                shutil.copyfile(VAGRANT / name, directory / name)
            # As JSON, every string is quoted, whatever Ruby's YAML would take it for.
            text = json.dumps(settings, indent=2, ensure_ascii=False)
            (directory / "settings.yml").write_text(f"{text}\n", "utf-8", "surrogateescape")
        except OSError as error:
            raise InputError(
                f"{error.strerror}; set XDG_STATE_HOME to use another place", str(_home())
            ) from error
        return cls(directory)

    @classmethod
    def all(cls) -> list["Project"]:
        return [cls(file.parent) for file in sorted(_home().glob("*/Vagrantfile"))]

    @classmethod
    def named(cls, name: str) -> "Project":
        known = {project.name: project for project in cls.all()}
        if name not in known:
            others = f" There are: {', '.join(known)}." if known else ""
            raise InputError(f"there is no test machine {name!r}.{suggest(name, known) or others}")
        return known[name]

    def up(self, announce: Callable[[str], None]) -> list[str]:
        """Returns the warnings for the user."""
        complaints = []

        def on_record(record: Record) -> None:
            if percent := re.search(r"Progress: ([0-9]+)%", record.text):
                announce(f"copying the box: {percent[1]}%")
            elif "Waiting for" in record.text:
                announce("booting")
            elif complaint := re.search(r"grow\.sh: (.+)", record.text):
                complaints.append(printable(complaint[1]))

        try:
            vagrant(self.directory, "up", "--no-destroy-on-error", on_record=on_record)
        except VagrantError as error:
            # Of a provisioner that failed, Vagrant's error says only that it did.
            if complaints:
                raise VagrantError(f"{complaints[0]}. {error}") from error
            raise
        return complaints

    def destroy(self) -> None:
        """The directory stays for as long as Vagrant needs it to find the machine."""
        try:
            vagrant(self.directory, "destroy", "--force", interruptible=False)
        except VagrantError as error:
            # A machine without an id was never created, so a failed `destroy` leaves nothing behind.
            if any(self.directory.glob(".vagrant/machines/*/*/id")):
                raise VagrantError(
                    f"{error} Try again with `gpuprov vagrant destroy {self.name}`."
                ) from error
        shutil.rmtree(self.directory, ignore_errors=True)


def _new_directory(system: str) -> Path:
    # Private: a box's URL may hold a password, and Vagrant keeps the machine's key here.
    _home().mkdir(0o700, parents=True, exist_ok=True)
    numbers = itertools.count(2)
    directory = _home() / system
    while True:
        try:
            directory.mkdir()
        except FileExistsError:
            directory = _home() / f"{system}-{next(numbers)}"
        else:
            return directory
