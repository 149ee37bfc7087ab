"""The passwords of one login, and the person who can be asked for more."""

import re
from dataclasses import dataclass, field

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.prompter import Questions
from gpuprov.transport.ssh.endpoint import Endpoint

PASSWORD_PROMPT = re.compile(r"(?i)^(?!.*(one.time|otp|new )).*password")
"""Matches a server's prompt for the account's password, and none for a one-time code or a new password."""


@dataclass(frozen=True)
class Credentials:
    endpoint: Endpoint
    questions: Questions | None
    given_password: str = field(repr=False)
    password_scope: str
    """Logins of one user in one scope share a typed password."""

    @property
    def has_password(self) -> bool:
        return bool(self.given_password or self.questions)

    def password(self, attempt: Attempt) -> str:
        password = self.given_password
        if not password and self.questions:
            topic = ("ssh", self.endpoint.user, self.password_scope)
            password = self.questions.secret(attempt, f"SSH password for {self._account}", topic)
        return password.rstrip("\r\n")

    def answer(self, attempt: Attempt, prompt: str) -> str:
        """For any other prompt of the server's, such as a one-time code."""
        prompt = prompt.strip().rstrip(":")
        if self.questions is None:
            raise self.failure(f"it asks {prompt!r}, which needs a terminal")
        return self.questions.one_time_secret(attempt, f"{self._account} asks: {prompt}")

    def failure(self, *causes: str) -> UnreachableError:
        return UnreachableError(
            "auth-failed",
            f"cannot log in to {self.endpoint} as {self.endpoint.user}: {'; '.join(causes)}",
            "Check the user name. Give an authorised key (ssh-add, or ansible_ssh_private_key_file) "
            "or a password (-k, or ansible_password).",
        )

    @property
    def _account(self) -> str:
        return f"{self.endpoint.user}@{self.endpoint.alias}"
