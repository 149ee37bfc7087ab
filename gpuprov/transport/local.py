"""Commands on this machine."""

import os
import pwd

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.process import ProcessStream


def current_user() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # Containers often run under an id that has no name.
        return str(os.geteuid())


def launch(command: str, *, terminal: bool) -> ProcessStream:
    try:
        return ProcessStream(command, terminal=terminal)
    except OSError as error:
        message = f"cannot start a shell on this machine: {error.strerror}"
        raise UnreachableError("unreachable", message, "Check /bin/sh and this user's limits.") from error
