"""Writes a file on a host as root: by SFTP where that works, else through the root shell's own channel."""

import base64
import hashlib
import secrets
from collections.abc import Callable
from shlex import quote

from gpuprov.core.errors import HostError
from gpuprov.transport.shell import Completed
from gpuprov.transport.stream import last_words

Upload = Callable[[bytes, str, Callable[[], bool]], bool]
"""Copies data to a path as the login user, making the path's directory, which must be new, for that user
alone. Then it calls the function that collects the file. False where either failed."""

_CHUNK_BYTES = 1 << 20


class Transfer:
    """SFTP runs as the login user, so an upload waits in `staging`.RANDOM until root has copied it."""

    def __init__(self, run: Callable[[str], Completed], upload: Upload | None, staging: str) -> None:
        self._run = run
        self._upload = upload
        self._staging = staging

    def put(self, data: bytes, path: str, mode: int) -> None:
        partial = quote(f"{path}.gpuprov~")
        create = f"set -eC; umask 077; rm -f {partial}; : >{partial}"
        # The checksum is of root's own copy, which the login user's other processes cannot change.
        finish = (
            f'[ "$(sha256sum <{partial})" = "{hashlib.sha256(data).hexdigest()}  -" ] ||'
            " { echo the copy has another checksum; exit 1; }\n"
            f"chmod {mode:o} {partial}; mv -fT {partial} {quote(path)}"
        )
        if self._upload:
            directory = f"{self._staging}.{secrets.token_hex(8)}"
            copy = f"head -c {len(data)} {directory}/data >>{partial}"
            script = f"trap 'rm -rf {directory}' EXIT\n{create}\n{copy}\n{finish}"
            if self._upload(data, f"{directory}/data", lambda: self._run(script).status == 0):
                return
            self._upload = None
        for start in range(0, len(data) or 1, _CHUNK_BYTES):
            end = start + _CHUNK_BYTES
            append = f"printf %s '{base64.b64encode(data[start:end]).decode()}' | base64 -d >>{partial}"
            done = self._run("\n".join(["set -e" if start else create, append, finish * (end >= len(data))]))
            if done.status:
                self._run(f"rm -f {partial}")
                raise HostError("step-failed", f"cannot write {path}: {last_words(done.data)}")
