"""A testinfra backend on a host's root shell. Checks run concurrently, and their commands are batched."""

import re
import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from testinfra.backend.base import BaseBackend, CommandResult
from testinfra.host import Host

from gpuprov.core.errors import HostError
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import call, library
from gpuprov.facts.model import Facts
from gpuprov.transport.shell import Runner
from gpuprov.verify.logins import Answer, LoginCommand, SharedLogin, shared_logins

SILENCE = 900

_Question = str | LoginCommand


class Batcher:
    """Sends the checks' commands in one round trip, as soon as every check is waiting or has ended."""

    def __init__(self, shell: Runner) -> None:
        self._shell = shell
        self._turn = threading.Condition()
        self._working = 0
        self._asked: list[tuple[_Question, Future[Answer]]] = []

    def run_all(self, checks: Sequence[Callable[[], None]]) -> None:
        pending = deque(checks)
        while True:
            with self._turn:
                self._turn.wait_for(lambda: self._working == 0)
            if pending:
                # Checks share a thread. Another thread starts only when a check blocks on the host.
                self._working = 1
                threading.Thread(target=self._work, args=(pending,), daemon=True).start()
                continue
            if not (asked := self._asked):
                return
            try:
                answers = self._answer([question for question, _ in asked])
            except HostError:
                for _, answer in asked:
                    answer.set_exception(SystemExit())
                raise
            self._asked = [each for each in asked if each[0] not in answers]
            self._working = len(asked) - len(self._asked)
            for question, answer in asked:
                if question in answers:
                    answer.set_result(answers[question])

    def ask(self, question: _Question) -> Answer:
        answer: Future[Answer] = Future()
        with self._turn:
            self._asked.append((question, answer))
            self._pause()
        return answer.result()

    def _work(self, pending: deque[Callable[[], None]]) -> None:
        try:
            while pending:
                pending.popleft()()
        finally:
            with self._turn:
                self._pause()

    def _pause(self) -> None:
        self._working -= 1
        if self._working == 0:
            self._turn.notify()

    def _answer(self, questions: list[_Question]) -> dict[_Question, Answer]:
        commands = list(dict.fromkeys(each for each in questions if isinstance(each, str)))
        sessions = shared_logins(each for each in questions if isinstance(each, LoginCommand))
        replies = self._send([*commands, *(session.shell_command() for session in sessions)])
        answers: dict[_Question, Answer] = dict(zip(commands, replies, strict=False))
        for session, reply in zip(sessions, replies[len(commands) :], strict=True):
            answers.update(session.split(reply).items())
        return answers

    def _send(self, commands: list[str]) -> list[Answer]:
        token = secrets.token_hex(8)
        script = library("", frozenset({"gp_run_commands"})) + call("gp_run_commands", token, *commands)
        data = self._shell.run(script, silence=SILENCE).data
        report, *streams = re.split(rb"\n==> .*/gpuprov\.%s\.[0-9.]+ <==\n" % token.encode(), data)
        frames = Frames(report.decode(errors="replace"))
        statuses = "".join(frames.texts("statuses")).split()
        if len(statuses) != len(commands) or len(streams) != 2 * len(commands):
            raise HostError("step-failed", f"the checks could not run: {' '.join(frames.texts('noise')[:2])}")
        return list(zip(map(int, statuses), streams[::2], streams[1::2], strict=True))


class _Backend(BaseBackend):  # type: ignore[misc]
    NAME = "gpuprov"

    def __init__(self, batcher: Batcher, name: str) -> None:
        super().__init__(name)
        self.batcher = batcher

    def get_encoding(self) -> str:
        """testinfra would ask the host's Python, and there may be none."""
        return "utf-8"

    def decode(self, data: bytes) -> str:
        return data.decode(errors="replace")

    def run(self, command: str, *args: str, **kwargs: Any) -> CommandResult:
        command = self.get_command(command, *args)
        status, stdout, stderr = self.batcher.ask(command)
        return self.result(status, self.encode(command), stdout, stderr)


def testinfra_host(batcher: Batcher, name: str, facts: Facts) -> Host:
    """Each check needs its own host, because `host.sudo()` changes the backend."""
    backend = _Backend(batcher, name)
    host = Host(backend)
    backend.set_host(host)
    # testinfra would spend three round trips on what the probe has already seen.
    vars(host.system_info)["sysinfo"] = {
        "type": "linux",
        "distribution": facts.os.id,
        "release": facts.os.version,
        "codename": facts.os.codename or None,
        "arch": facts.arch,
    }
    return host


def in_login(host: Host, command: LoginCommand) -> Answer:
    """Runs a command in a login shell. On gpuprov's own backend, checks share that login."""
    if isinstance(host.backend, _Backend):
        return host.backend.batcher.ask(command)
    session = SharedLogin((command,))
    result = host.run(session.shell_command())
    return session.split((result.rc, result.stdout_bytes, result.stderr_bytes))[command]
