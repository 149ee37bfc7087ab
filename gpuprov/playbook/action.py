"""The action behind `gpuprov.gpu.stack`. Ansible runs it on the controller, in a process for each host."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.release import __version__ as ansible_version

from gpuprov.core.errors import InputError
from gpuprov.core.once import forget
from gpuprov.core.settings import Settings
from gpuprov.core.versions import version_key
from gpuprov.fleet.rollout import Observer, roll_out
from gpuprov.fleet.targets import Target, targets_of
from gpuprov.host.jobs import Job, apply_job
from gpuprov.host.options import Options
from gpuprov.host.result import HostResult
from gpuprov.inventory.layer import PREFIX
from gpuprov.inventory.model import Host
from gpuprov.packages.lockfile import load_locks
from gpuprov.playbook.arguments import FILES, check_names, options_of
from gpuprov.playbook.interrupts import tidying_first
from gpuprov.playbook.login import declines_become, other_login, task_login
from gpuprov.playbook.outcome import bad_input, outcome
from gpuprov.playbook.request import Files, from_arguments, from_variables
from gpuprov.playbook.text import TaskText
from gpuprov.playbook.variables import PlayVariables, plain
from gpuprov.transport.connect import Connector

_OLDEST_ANSIBLE = "2.19"
_NOTHING_ASKED = "A host is skipped when no argument and no gpuprov_ variable asks anything of it."


class StackAction(ActionBase):  # type: ignore[misc]
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        forget()  # The items of a loop share a process.
        try:
            return self._provision(task_vars or {})
        except InputError as error:
            return bad_input(error)

    def _provision(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        # Ansible only warns of `requires_ansible`, and its older templates turn 3.10 into "3.1" unseen.
        if version_key(ansible_version) < version_key(_OLDEST_ANSIBLE):
            raise InputError(
                f"this task needs ansible-core {_OLDEST_ANSIBLE} or later, not {ansible_version}"
            )
        task = self._task
        arguments = {name: value for name, value in plain(task.args).items() if value is not None}
        text = TaskText.of(task)
        check_names(arguments, text.own)
        options = options_of(arguments, check=bool(task.check_mode))
        files = Files([*task.get_search_path(), self._loader.get_basedir()], self._loader.get_real_file)
        flags = from_arguments(arguments, text, task_vars, files)
        job = _job(arguments, files)

        variables = self._variables(task_vars)
        host = self._host(variables, from_variables(variables, flags, files))
        if job.needs_request and not Settings().overlaid({**host.settings, **flags}).asks_for_something:
            skipped = HostResult(host.name, "skipped", notes=["Nothing is asked of this host."])
            return outcome(skipped, (), options, diff=False) | {"warnings": [_NOTHING_ASKED]}
        (target,) = targets_of([host], flags, job, partial(self._hosts_named, variables))
        return self._serve(job, target, options)

    def _variables(self, task_vars: dict[str, Any]) -> PlayVariables:
        """Settings describe the host that they change, so a delegate has its own."""
        if delegate := self._task.delegate_to:
            task_vars = task_vars["ansible_delegated_vars"][delegate] | {"inventory_hostname": delegate}
        return PlayVariables(task_vars, self._templar)

    def _host(self, variables: PlayVariables, settings: Mapping[str, Any]) -> Host:
        name = variables["inventory_hostname"]
        login = task_login(name, self._connection, self._play_context, variables)
        is_root = os.geteuid() == 0 if login.local else login.user == "root"
        if not is_root and declines_become(self._task, self._connection, variables):
            raise InputError("is off, and gpuprov works as root. Turn it on, or log in as root", "become")
        origins = {setting: PREFIX + setting for setting in settings}
        return Host(name, login, tuple(variables.get("group_names", ())), settings, origins, variables)

    def _hosts_named(self, own: PlayVariables, name: str) -> list[Host]:
        """For `slurm_controller`: a host, or a group's hosts."""
        task, groups, hosts = self._task, own.written["groups"], []
        manager = task.get_variable_manager()
        for each in plain([name] if name in groups["all"] else groups.get(name, [])):
            written = manager.get_vars(task.get_play(), manager._inventory.get_host(each), task)
            login = other_login(each, PlayVariables(written, self._templar), task, self._play_context, own)
            hosts.append(Host(each, login))
        return hosts

    def _serve(self, job: Job, target: Target, options: Options) -> dict[str, Any]:
        phases: set[str] = set()

        def on_phase(host: str, phase: str) -> None:
            phases.add(phase)
            if not self._task.no_log:
                self._display.vv(phase, host=host)

        with tidying_first():
            report = roll_out(job, [target], options, Connector(timeout=options.timeout), Observer(on_phase))
        document = outcome(report.hosts[target.host.name], phases, options, diff=bool(self._task.diff))
        if document["changed"] and not options.check and not target.host.login.local:
            self._log_out()
        return document | ({"logs": str(report.logs)} if report.logs else {})

    def _log_out(self) -> None:
        """The login that Ansible keeps open lacks the user's new groups, and is dead after a reboot."""
        try:
            self._connection.reset()
        except (AnsibleError, OSError) as error:  # The change stands, and must be reported.
            self._display.warning(f"Ansible could not close its own connection: {error}")


def _job(arguments: Mapping[str, Any], files: Files) -> Job:
    paths = {name: Path(files.find(str(arguments[name]))) for name in FILES if arguments.get(name)}
    return apply_job(load_locks(paths["lock"]) if "lock" in paths else None, paths.get("bundle"))
