"""Gets from a login to a root shell, through sudo where that is needed."""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from gpuprov.core.errors import UnreachableError
from gpuprov.transport import bootstrap
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.framed import FramedShell
from gpuprov.transport.prompter import Questions
from gpuprov.transport.stream import Launcher, Stream, last_words
from gpuprov.transport.transfer import Upload

_KEPT_NOISE = 8192
_GIVE_PASSWORD = "Give the password with -K, or in the inventory as ansible_become_password."
_CHECK_PASSWORD = "Check the password. ansible_become_password, where it is set, wins over -K."


@dataclass(frozen=True)
class Account:
    """Who has logged in, and where a sudo password can come from."""

    user: str
    host: str
    password: str = field(repr=False)
    questions: Questions | None


class _TerminalRequiredError(UnreachableError):
    pass


def root_shell(
    attempt: Attempt, launch: Launcher, account: Account, upload: Upload | None = None
) -> FramedShell:
    try:
        return _start(attempt, launch, account, upload, terminal=False)
    except _TerminalRequiredError:
        return _start(attempt, launch, account, upload, terminal=True)


def _start(
    attempt: Attempt, launch: Launcher, account: Account, upload: Upload | None, *, terminal: bool
) -> FramedShell:
    token = secrets.token_hex(8)
    attempt.expect(f"the login shell of {account.user} on {account.host}")
    with_password = bool(account.password or account.questions)
    command = bootstrap.command(token, with_password=with_password, as_root=account.user == "root")
    stream = launch(command, terminal=terminal)
    attempt.own(stream.close)
    try:
        _await_root_shell(attempt, stream, token, account)
    except _TerminalRequiredError:
        stream.close()
        raise
    shell = FramedShell(stream, account.user, token, attempt.close, upload)
    attempt.own(shell.abandon)
    return shell


def _await_root_shell(attempt: Attempt, stream: Stream, token: str, account: Account) -> None:
    """Read until the root shell is ready. Nothing is sent but a password, and that only at sudo's prompt."""
    marks = re.compile(f"{token}:(login|no-sudo|password|ready)".encode())
    seen: set[bytes] = set()
    said = b""
    while data := stream.receive(None):
        said = said[-_KEPT_NOISE:] + data
        while mark := marks.search(said):
            said = said[mark.end() :]
            if mark[1] == b"ready":
                return
            if mark[1] == b"no-sudo":
                message = f"{account.user} is not root, and sudo is not installed"
                raise UnreachableError("sudo-failed", message, "Install sudo on the host, or log in as root.")
            if mark[1] == b"password":
                if mark[1] in seen:
                    raise _wrong_password(account)
                with suppress(OSError):  # The next read finds out why.
                    stream.send(_password_line(attempt, account))
            seen.add(mark[1])
            attempt.expect(f"sudo on {account.host}")
    if b"login" not in seen:
        raise _no_shell(account, last_words(said + b"\n" + stream.error_output()))
    raise _refusal(account, said)


def _password_line(attempt: Attempt, account: Account) -> bytes:
    password = account.password
    if not password and account.questions:
        question = f"sudo password for {account.user} (first needed on {account.host})"
        password = account.questions.secret(attempt, question, ("sudo", account.user))
    password = password.rstrip("\r\n")
    if re.search(r"[\r\n\0]", password):  # sudo would stop there, and the root shell would run the rest.
        raise UnreachableError("sudo-failed", "the sudo password holds a line break or NUL", _GIVE_PASSWORD)
    return password.encode(errors="surrogateescape") + b"\n"


def _wrong_password(account: Account) -> UnreachableError:
    return UnreachableError("sudo-failed", f"sudo refused the password of {account.user}", _CHECK_PASSWORD)


def _no_shell(account: Account, words: str) -> UnreachableError:
    if not words:
        message = f"the connection ended before {account.user} got a shell"
        return UnreachableError("connection-lost", message, "Check that `ssh HOST true` works for this user.")
    return UnreachableError(
        "auth-failed",
        f"{account.user} logged in but got no shell: {words}",
        "Use an account that may run commands, and whose password has not expired.",
    )


def _refusal(account: Account, said: bytes) -> UnreachableError:
    # sudo quotes the whole command that it refuses.
    words = last_words(re.sub(rb"(?s)'/bin/sh -c .*'", b"/bin/sh", said))
    if not words:
        message = "the connection ended while sudo was starting"
        return UnreachableError("connection-lost", message, "Check the host, then run the command again.")
    if "must have a tty" in words:
        return _TerminalRequiredError("sudo-failed", words, "Turn off requiretty in sudoers for this user.")
    if "incorrect password" in words:
        return _wrong_password(account)
    if re.search("(password|authentication) is required", words):
        return UnreachableError("sudo-failed", f"sudo needs the password of {account.user}", _GIVE_PASSWORD)
    remedy = f"Let {account.user} run /bin/sh as root in sudoers, or log in as root."
    return UnreachableError("sudo-failed", f"sudo gave no root shell: {words}", remedy)
