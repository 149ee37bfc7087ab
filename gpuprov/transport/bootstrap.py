"""The one command line that turns a login into a root `sh` reading its standard input.

The login shell parses it, and may be tcsh or fish. They agree with sh on single quotes as long as the text
holds no quote, backslash or newline, and every `!` is followed by a space.
"""

_SIGNALS = "HUP INT TERM PIPE"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
STAGING = "/tmp/gpuprov-upload"
"""Uploads wait in STAGING.TOKEN.*, which the root stage removes however the shell ends."""
_RAW_TERMINAL = "if [ -t 0 ]; then stty raw -echo -iexten; fi"

# Signals end the running script but not the shell, which leaves at the end of its input. An `exit` in a
# signal handler would cut the EXIT trap short.
SURVIVE_SIGNALS = f"trap : {_SIGNALS}"
LEAVE = f'trap "" {_SIGNALS}; exit'

# As the login user. $1: the token; $2: LEAVE; $3: the root stage; $4: -n or -S; $5: root or other.
_LOGIN_STAGE = (
    "exec 2>&1",
    f'PATH="$PATH:{_PATH}"',
    _RAW_TERMINAL,
    'echo "$1:login"',
    # An account with another name may have uid 0. That is only checked where there is no sudo to use.
    'if { [ "$5" = root ] || ! command -v sudo >/dev/null; } && [ "$(id -u)" = 0 ]',
    'then exec /bin/sh -c "$3" gpuprov "$1" "$2"; fi',
    'command -v sudo >/dev/null || { echo "$1:no-sudo"; exit 1; }',
    "export LC_ALL=C",
    'exec sudo -H "$4" -p "$1:password" -- /bin/sh -c "$3" gpuprov "$1" "$2"',
)

# A shell that is busy with a script does not notice the end of its input, so `cat` stands in front of it.
# When the controller goes away `cat` ends, and the running script gets a hangup. When the shell ends first,
# it takes `cat` with it.
_FEEDER = (
    SURVIVE_SIGNALS,
    "cat <&3 & echo $! ",
    "wait $! ",
    "[ $? -gt 128 ] || kill -HUP 0",
    'echo "$2"',
)
_SHELL = (
    SURVIVE_SIGNALS,
    "read -r feeder",
    'echo "$1:ready"',
    "/bin/sh -s",
    'kill -PIPE "$feeder" 2>/dev/null',
    f'for upload in {STAGING}."$1".*; do [ ! -d "$upload" ] || rm -rf "$upload"; done',
    'echo "$1:ended"',
)
_ROOT_STAGE = (
    "exec 2>&1 3<&0",
    f"export PATH={_PATH} LC_ALL=C",
    "unset LANGUAGE CDPATH LD_LIBRARY_PATH PYTHONHOME PYTHONPATH",
    _RAW_TERMINAL,
    "umask 022",
    "cd /",
    SURVIVE_SIGNALS,
    f"{{ {'; '.join(_FEEDER)}; }} 2>/dev/null | {{ {'; '.join(_SHELL)}; }} 3<&-",
)


def command(token: str, *, with_password: bool, as_root: bool) -> str:
    """It prints TOKEN:login, then any of TOKEN:no-sudo, TOKEN:password, TOKEN:ready and TOKEN:ended."""
    words = (
        "; ".join(_LOGIN_STAGE),
        "gpuprov",
        token,
        LEAVE,
        "; ".join(_ROOT_STAGE),
        "-S" if with_password else "-n",
        "root" if as_root else "other",
    )
    return "exec /bin/sh -c " + " ".join(f"'{word}'" for word in words)
