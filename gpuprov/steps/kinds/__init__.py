"""One module for each kind of task."""

from collections.abc import Mapping

from gpuprov.steps.kinds.command import Command
from gpuprov.steps.kinds.file import File
from gpuprov.steps.kinds.group import Group
from gpuprov.steps.kinds.link import Link
from gpuprov.steps.kinds.module import Module
from gpuprov.steps.kinds.packages import Packages
from gpuprov.steps.kinds.repository import Repository
from gpuprov.steps.kinds.service import Service
from gpuprov.steps.kinds.signing import Signing
from gpuprov.steps.kinds.venv import Venv
from gpuprov.steps.step import Action

KINDS: Mapping[str, type[Action]] = {
    kind.keyword(): kind
    for kind in (Repository, Packages, File, Link, Group, Service, Signing, Venv, Command, Module)
}
"""Those that a task can name. Ansible's modules come to these, and to the other actions of this package."""

PATH_CALLS = ("put", "edit", "path", "new_directory", "symlink", "no_tree")
"""The calls of those other actions whose first argument is the path that they change."""
