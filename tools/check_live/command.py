"""Runs this checkout's `gpuprov` command against a container."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpuprov.core.settings import flag_of
from tools.check_live.containers import Container

_CHECKOUT = Path(__file__).resolve().parents[2]


def flags_of(settings: Mapping[str, Any]) -> list[str]:
    return [
        word
        for name, value in settings.items()
        for word in (flag_of(name), ",".join(value) if isinstance(value, tuple) else value)
    ]


def run_gpuprov(
    command: str,
    host: str,
    container: Container,
    settings: Mapping[str, Any],
    seconds: float,
    state: Path | None,
) -> tuple[int, Any]:
    """Its exit code, and its JSON or None. Its progress goes to standard error. Raises TimeoutExpired."""
    arguments = [command, "--json", "-u", "root", "-i", f"{host},", *flags_of(settings)]
    process = subprocess.Popen(
        [sys.executable, "-m", "gpuprov", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        cwd=_CHECKOUT,
        env=_environment(container) | ({"XDG_STATE_HOME": str(state)} if state else {}),
        start_new_session=True,
    )
    with process:
        try:
            output, _ = process.communicate(timeout=seconds)
        finally:
            # Asked first, so that it restores the terminal and ends its log.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=5)
            process.kill()
    try:
        return process.returncode, json.loads(output)
    except ValueError:
        return process.returncode, None


def _environment(container: Container) -> dict[str, str]:
    """Without the user's SSH and Ansible configuration, which could lead to another host."""
    bridge = shlex.join([sys.executable, "-m", "tools.check_live.ssh_bridge", *container.shell])
    options = (
        f"ProxyCommand={bridge.replace('%', '%%')}",
        "PubkeyAuthentication=no",
        # The bridge is gpuprov's own child, and has a new host key each time.
        "StrictHostKeyChecking=no",
        f"UserKnownHostsFile={os.devnull}",
        f"GlobalKnownHostsFile={os.devnull}",
    )
    ssh_args = shlex.join(["-F", os.devnull, *(f"-o{option}" for option in options)])
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    return inherited | {"ANSIBLE_CONFIG": os.devnull, "ANSIBLE_SSH_ARGS": ssh_args}
