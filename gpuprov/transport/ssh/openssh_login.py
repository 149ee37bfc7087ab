"""Logs in with the system's `ssh`, under the same rules for host keys and prompts as through Fabric."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gpuprov.core.errors import UnreachableError
from gpuprov.transport.attempt import Attempt
from gpuprov.transport.ssh import blobs, kerberos
from gpuprov.transport.ssh.askpass import Answers, pipes_in
from gpuprov.transport.ssh.config import command_line, ssh_program
from gpuprov.transport.ssh.credentials import Credentials
from gpuprov.transport.ssh.endpoint import Endpoint, account_home, algorithms_error
from gpuprov.transport.ssh.host_keys import changed_key_error, revoked_key_error, unknown_key_error
from gpuprov.transport.ssh.openssh_client import OpenSshClient, escape_tokens, is_listening
from gpuprov.transport.ssh.route import Hop
from gpuprov.transport.ssh.sockets import CHECK_THE_HOST, in_background
from gpuprov.transport.stream import last_words

# The user's flags that concern the login. The others would change what the master does, or the route.
_LOGIN_FLAGS = tuple(f"-{letter}" for letter in "46BbCcFIiKklmoPp")
# The shell becomes ssh, so askpass.sh learns ssh's process id.
_EXEC = 'export GPUPROV_SSH_PID=$$; exec "$@" </dev/null 3<&-'
# Standard input is a pipe from gpuprov, so the master ends even when gpuprov is killed.
_END_WITH_GPUPROV = "exec 3<&0; { read -r _ <&3; kill -TERM 0; } 2>/dev/null & "
# A socket's path has at most 103 bytes on macOS, and ssh and gpuprov add 41 to $TMPDIR.
_LONGEST_TMPDIR = 62
_POLL_SECONDS = 0.02
_TOO_MANY = "Too many authentication failures"


def is_needed(endpoint: Endpoint) -> bool:
    """Whether the configuration alone shows that paramiko cannot do what `ssh` would."""
    return bool(
        ssh_program()
        and (
            shared_control_path(endpoint)
            or endpoint.has_other_agent
            or endpoint.option("knownhostscommand")
            or (endpoint.option("proxycommand") and endpoint.enabled("proxyusefdpass"))
            or (endpoint.enabled("gssapikeyexchange") and kerberos.has_ticket())
        )
    )


def shared_control_path(endpoint: Endpoint) -> Path | None:
    """The user's ControlPath, where a login goes through a master there."""
    return endpoint.control_path if _keeps_master(endpoint) or running_master(endpoint) else None


def running_master(endpoint: Endpoint) -> OpenSshClient | None:
    """A master of the user's, which has logged in already."""
    path = endpoint.control_path
    return OpenSshClient(endpoint, path) if path and ssh_program() and is_listening(path) else None


def _keeps_master(endpoint: Endpoint) -> bool:
    """Whether the user wants a login to outlive the command that made it."""
    path = endpoint.control_path
    wanted = endpoint.option("controlmaster") in ("auto", "yes", "true") and endpoint.enabled(
        "controlpersist"
    )
    return bool(path and wanted and path.parent.is_dir())


def connect(
    attempt: Attempt, hop: Hop, credentials: Credentials, bastion: OpenSshClient | None
) -> OpenSshClient:
    endpoint, retries_after_prompts = hop.endpoint, 2
    untried: list[bytes] | None = None
    while True:
        pauses, master = attempt.pauses, _Master(attempt, hop, credentials)
        if master.log_in(bastion, untried):
            return OpenSshClient(endpoint, master.control_path)
        # Another program may have made the user's master meanwhile.
        if client := running_master(endpoint):
            return client
        log = master.log()
        error = _explain(log, credentials, hop)
        if _TOO_MANY in log and not master.answers.sent_password:
            before = _agent_keys(endpoint) if untried is None else untried
            untried = [key for key in before if not re.search(_offering(key), log)]
            if len(untried) < len(before):
                continue
        # sshd hangs up after LoginGraceTime, which a person at a prompt can outlast.
        if error.code != "unreachable" or attempt.pauses == pauses or not retries_after_prompts:
            raise error
        retries_after_prompts -= 1


class _Master:
    """One run of `ssh -N`. Unless the user's configuration keeps it, it ends with the attempt."""

    def __init__(self, attempt: Attempt, hop: Hop, credentials: Credentials) -> None:
        self._attempt, self._hop, self._credentials = attempt, hop, credentials
        fits = len(tempfile.gettempdirb()) <= _LONGEST_TMPDIR
        self._directory = Path(tempfile.mkdtemp(prefix="gpuprov-", dir=None if fits else "/tmp"))
        self._process: subprocess.Popen[bytes] | None = None
        attempt.own(self._close)
        self._is_kept = _keeps_master(hop.endpoint)
        self.control_path = (self._is_kept and hop.endpoint.control_path) or self._directory / "master"
        self.answers = Answers(attempt, credentials)

    def log(self) -> str:
        self._attempt.check()
        return (self._directory / "log").read_text(errors="replace")

    def log_in(self, bastion: OpenSshClient | None, keys: Sequence[bytes] | None) -> bool:
        """`keys` are the agent's keys to offer, where not all of them."""
        endpoint = self._hop.endpoint
        passed_on = _LOGIN_FLAGS if bastion else (*_LOGIN_FLAGS, "-J")  # For `-J none`.
        flags = [flag for flag in self._hop.destination.flags if flag[0] in passed_on]
        ours = [("-N", ""), ("-S", escape_tokens(self.control_path)), *self._key_flags(keys)]
        ours += [("-o", option) for option in self._options(bastion)] + [("-f", "")] * self._is_kept
        script = _EXEC if self._is_kept else _END_WITH_GPUPROV + _EXEC
        # ssh applies ConnectTimeout itself, to the connection alone.
        allowed = max(self._attempt.timeout, endpoint.connect_timeout or 0)
        self._attempt.expect(f"ssh to log in to {endpoint}", allowed)
        with pipes_in(self._directory) as pipes, (self._directory / "log").open("ab") as log:
            self._process = process = subprocess.Popen(
                # ssh keeps the first value of each option, so ours go first.
                ["/bin/sh", "-c", script, "gpuprov", *command_line([*ours, *flags], endpoint.alias)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=os.environ | pipes.environment,
                start_new_session=True,
            )
            try:
                self._attempt.check()
                # With -f, the process ends as soon as it has left the master in the background.
                while process.poll() is None and (self._is_kept or not is_listening(self.control_path)):
                    if (prompt := pipes.prompt(_POLL_SECONDS)) is not None:
                        server_may_ask = "Next authentication method: keyboard-interactive" in self.log()
                        pipes.answer(self.answers.to(prompt, server_may_ask=server_may_ask))
            except BaseException:
                # Before the pipes close: ssh would take that for an empty password, and send it.
                self._close()
                raise
        return is_listening(self.control_path)

    def _close(self) -> None:
        if process := self._process:
            if process.poll() is None:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGTERM)
                in_background(process.wait)
            if process.stdin:
                process.stdin.close()
        shutil.rmtree(self._directory, ignore_errors=True)

    def _options(self, bastion: OpenSshClient | None) -> list[str]:
        endpoint, credentials = self._hop.endpoint, self._credentials
        # With `no`, ssh would go on after a changed key.
        checking = "accept-new" if endpoint.accepts_new_keys else "yes"
        if endpoint.asks_about_new_keys and credentials.questions:
            checking = "ask"
        options = [
            "ControlMaster=auto",
            "ClearAllForwardings=yes",
            "PermitLocalCommand=no",
            "RemoteCommand=none",
            "LogLevel=DEBUG1",
            f"StrictHostKeyChecking={checking}",
            "NoHostAuthenticationForLocalhost=no",
            f"BatchMode={'no' if credentials.has_password else 'yes'}",
        ]
        if not self._is_kept:
            options.append("ControlPersist=no")
        if endpoint.enabled("forkafterauthentication"):
            options.append("ForkAfterAuthentication=no")
        if endpoint.option("serveraliveinterval", "0") == "0":
            # Firewalls drop an idle connection, and a host can wait long for its batch.
            options += ["ServerAliveInterval=30", "ServerAliveCountMax=20"]
        if bastion:
            options += [f"ProxyCommand={escape_tokens(bastion.proxy_command(endpoint))}", "ProxyUseFdpass=no"]
        if Path.home() != account_home() and (files := endpoint.user_known_hosts):
            options.append("UserKnownHostsFile=" + " ".join(f'"{escape_tokens(file)}"' for file in files))
        return options

    def _key_flags(self, keys: Sequence[bytes] | None) -> list[tuple[str, str]]:
        files = []
        for number, key in enumerate(keys or ()):
            files.append(self._directory / f"{number}.pub")
            files[-1].write_bytes(blobs.line_of(key) + b"\n")
        if Path.home() != account_home():  # ssh would read ~ as the account's home.
            files += filter(os.path.isfile, self._hop.endpoint.identity_files)
        only = [] if keys is None else [("-o", "IdentitiesOnly=yes")]
        return only + [("-o", f'IdentityFile="{escape_tokens(file)}"') for file in files]


def _agent_keys(endpoint: Endpoint) -> list[bytes]:
    if endpoint.enabled("identitiesonly") or not (ssh_add := shutil.which("ssh-add")):
        return []
    environment = os.environ | {"SSH_AUTH_SOCK": endpoint.agent_socket}
    listing = subprocess.run([ssh_add, "-L"], env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    return [key for line in listing.stdout.splitlines() if (key := blobs.parse_public(line))]


def _offering(key: bytes) -> str:
    """A pattern for the line that ssh logs when it offers `key`."""
    certificate = "-CERT " if blobs.is_certificate(key) else "(?<!-CERT) "
    return f"Offering .*{certificate}{re.escape(blobs.fingerprint(blobs.plain_key(key)))}"


def _explain(log: str, credentials: Credentials, hop: Hop) -> UnreachableError:
    endpoint = hop.endpoint
    words = last_words(re.sub(r"(?m)^(debug[0-9]|OpenSSH_).*\n", "", log)) or "ssh ended without a word"
    shown = re.search(r"Server host (?:key|certificate): (\S+ SHA256:[\w+/]+)", log)
    key = shown[1] if shown else "a key"
    if re.search("REVOKED HOST KEY|revoked by file", log):
        return revoked_key_error(endpoint, "known_hosts or RevokedHostKeys")
    if old := re.search(r"Offending \S+ key in (.*):([0-9]+)", log):
        return changed_key_error(endpoint, key, Path(old[1]), int(old[2]))
    if "Host key verification failed" in log and shown:
        return unknown_key_error(endpoint, key)
    if "Unable to negotiate" in log:
        return algorithms_error(endpoint, words)
    if "Permission denied (" in log or _TOO_MANY in log:
        return credentials.failure(f"ssh says: {words}")
    return UnreachableError("unreachable", f"ssh cannot connect to {endpoint}: {words}", CHECK_THE_HOST)
