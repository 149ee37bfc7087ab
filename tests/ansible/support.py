"""Runs Ansible's real programs on the lab."""

import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import pytest

from tests.lab import Result

HAS_ANSIBLE = sys.version_info >= (3, 11)
needs_ansible = pytest.mark.skipif(not HAS_ANSIBLE, reason="ansible-core 2.19 needs Python 3.11")

# The ordinary output leaves out the results of tasks that succeed.
RECORDER = """
import json, os
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "recorder"

    def record(self, verdict, result):
        row = [result._task.name, result._host.name, {**result._result, "verdict": verdict}]
        with open(os.environ["RECORD"], "a") as file:
            print(json.dumps(row, default=str), file=file)

    def v2_runner_on_ok(self, result):
        self.record("changed" if result.is_changed() else "ok", result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.record("failed", result)

    def v2_runner_on_skipped(self, result):
        self.record("skipped", result)

    def v2_runner_on_unreachable(self, result):
        self.record("unreachable", result)
"""
HEAD = "- hosts: all\n  gather_facts: false\n"
SITE = "- name: Name the site\n  file: {path: /etc/site, content: '{{ site | default(\"x\") }}'}\n"


@dataclass
class Played:
    result: Result
    rows: list

    def of(self, task, host=None):
        """One task's result, with Ansible's `verdict` on it."""
        found = [row[2] for row in self.rows if row[0] == task and (not host or row[1] == host.name)]
        assert len(found) == 1, str(self.result)
        return found[0]

    def verdicts(self, host=None):
        return {row[0]: row[2]["verdict"] for row in self.rows if not host or row[1] == host.name}


def write(lab, path, text):
    file = lab.directory / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(textwrap.dedent(text))
    return file


def start(lab, inventory, body, *flags, head=HEAD, env=None):
    """`body` is the rest of a play on all hosts. It lies in plays/, with the role `site` in plays/own."""
    write(lab, "plays/callback_plugins/recorder.py", RECORDER)
    write(lab, "plays/own/site/tasks/main.yml", SITE)
    book = write(lab, "plays/play.yml", head + textwrap.indent(textwrap.dedent(body), "  " if head else ""))
    return subprocess.Popen(
        ["ansible-playbook", "-i", inventory, book, *flags],
        cwd=lab.directory,
        env=lab.environment | {"RECORD": str(write(lab, "record", ""))} | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )


def play(lab, *arguments, **options):
    result = lab.finish(start(lab, *arguments, **options))
    return Played(result, [json.loads(line) for line in (lab.directory / "record").read_text().splitlines()])


def run(lab, *arguments, env=None):
    """The output of a program that must succeed."""
    environment = lab.environment | (env or {})
    done = subprocess.run(arguments, cwd=lab.directory, env=environment, input=b"", capture_output=True)
    assert done.returncode == 0, str(Result.of(done))
    return done.stdout.decode()
