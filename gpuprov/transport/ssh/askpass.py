"""Answers the prompts of the system's `ssh`, which has no terminal, as gpuprov's own login would."""

import os
import re
import select
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpuprov.core.resources import TEMPLATES
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh.credentials import PASSWORD_PROMPT, Credentials
from gpuprov.transport.ssh.host_keys import trust_question, unknown_key_error
from gpuprov.transport.stream import last_words

_HOST_KEY = re.compile(r"The authenticity of host .*?(\S+) key fingerprint is:? (\S+?)\.?\n", re.S)
_PASSPHRASE = re.compile(r"Enter passphrase for (?:key )?['\"]?(.*?)['\"]?: ?")
_SSH_PASSWORD = re.compile(r"\S+@\S+'s password:")
_ACCOUNT_PREFIX = re.compile(r"^\(\S+@\S+\) ")


class Pipes:
    """gpuprov's end of templates/ssh/askpass.sh."""

    def __init__(self, directory: Path, prompts: int, answers: int) -> None:
        self._prompts, self._answers = prompts, answers
        self.environment = {
            "GPUPROV_ASKPASS": str(directory),
            "SSH_ASKPASS": str(TEMPLATES / "ssh/askpass.sh"),
            "SSH_ASKPASS_REQUIRE": "force",
            # An `ssh` that is older than SSH_ASKPASS_REQUIRE wants a display.
            "DISPLAY": os.environ.get("DISPLAY") or "none",
        }

    def prompt(self, timeout: float) -> str | None:
        poll, text = select.poll(), b""
        poll.register(self._prompts, select.POLLIN)
        while not text.endswith(b"\0"):
            if not poll.poll(1000 if text else timeout * 1000):
                return None
            text += os.read(self._prompts, 4096)
        return text[:-1].decode(errors="replace")

    def answer(self, text: str) -> None:
        os.write(self._answers, text.partition("\n")[0].encode(errors="surrogateescape") + b"\n")


@contextmanager
def pipes_in(directory: Path) -> Iterator[Pipes]:
    """Named pipes, since ssh closes the descriptors that it inherits. No secret reaches a disk."""
    descriptors = []
    try:
        for path in (directory / "prompts", directory / "answers"):
            os.mkfifo(path, 0o600)
            descriptors.append(os.open(path, os.O_RDWR))
        yield Pipes(directory, *descriptors)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


class Answers:
    """Answers the prompts of one `ssh` process."""

    def __init__(self, attempt: Attempt, credentials: Credentials) -> None:
        self._attempt = attempt
        self._credentials = credentials
        self._password_prompt = ""
        self._passphrase_tries: dict[str, int] = {}

    @property
    def sent_password(self) -> bool:
        return bool(self._password_prompt)

    def to(self, prompt: str, *, server_may_ask: bool) -> str:
        """With `server_may_ask`, the prompt may be a server's imitation of ssh, and gets no passphrase."""
        if not server_may_ask:
            if key := _HOST_KEY.search(prompt):
                return self._trust(key[1], key[2])
            if file := _PASSPHRASE.fullmatch(prompt):
                return self._passphrase(file[1])
        prompt = _ACCOUNT_PREFIX.sub("", last_words(prompt))
        is_from_ssh = _SSH_PASSWORD.fullmatch(prompt)
        if is_from_ssh or PASSWORD_PROMPT.match(prompt):
            if not self._password_prompt:
                self._password_prompt = prompt
                return self._credentials.password(self._attempt)
            # A second wrong try would count towards locking the account.
            if prompt == self._password_prompt or is_from_ssh:
                raise self._credentials.failure("it refused the password")
        return self._credentials.answer(self._attempt, prompt)

    def _trust(self, kind: str, fingerprint: str) -> str:
        endpoint, questions = self._credentials.endpoint, self._credentials.questions
        key, topic = f"{kind} {fingerprint}", (endpoint.known_hosts_name, fingerprint)
        if questions and questions.confirm(self._attempt, trust_question(endpoint, key), topic):
            return "yes"
        raise unknown_key_error(endpoint, key, ", and you did not accept it")

    def _passphrase(self, path: str) -> str:
        """Answers are cached by key and try, so the user types each once however many hosts ask."""
        tries = self._passphrase_tries[path] = self._passphrase_tries.get(path, -1) + 1
        if not (questions := self._credentials.questions):
            return ""
        question = f"{'Wrong passphrase. ' if tries else ''}Passphrase for {path}"
        return questions.secret(self._attempt, question, ("passphrase", path, tries))
