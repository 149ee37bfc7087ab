"""Holds a venv's wheels against their indexes, by asking pip."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

from packaging.requirements import Requirement

from gpuprov.vendors.stack import Venv, Wheels
from tools.check_catalog.difference import Difference
from tools.check_catalog.once import Once

_PLATFORMS = ("linux", "manylinux2014", *(f"manylinux_2_{glibc}" for glibc in range(5, 40)))
_SHOWN = 4


@dataclass(frozen=True)
class WheelIndexes:
    timeout: float
    _once: Once = field(default_factory=Once)

    def differences(self, venv: Venv) -> Iterator[Difference]:
        python = venv.python.removeprefix("python")
        for wheels in venv.wheels:
            for wanted in map(Requirement, wheels.requirements):
                ask = partial(self._versions, wheels, wanted.name, python)
                try:
                    versions = self._once((wheels.index_url, wheels.find_links, wanted.name, python), ask)
                except Difference as difference:
                    yield difference
                    continue
                if not any(version in wanted.specifier for version in versions):
                    newest = f"; its newest are {', '.join(versions[:_SHOWN])}" if versions else ""
                    yield Difference(
                        "wheel-missing", _where(wheels), f"no {wanted} for Python {python}{newest}"
                    )

    def _versions(self, wheels: Wheels, name: str, python: str) -> list[str]:
        """Newest first. This machine's own indexes would hide what a host does not find."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PIP_") or k == "PIP_CERT"}
        plain = [urlsplit(url) for url in (wheels.index_url, wheels.find_links) if url.startswith("http:")]
        own = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": wheels.index_url,
            "PIP_FIND_LINKS": wheels.find_links,
            "PIP_TRUSTED_HOST": " ".join(url.hostname or "" for url in plain),
        }
        command = [
            *(sys.executable, "-m", "pip", "index", "versions", name, f"--python-version={python}"),
            *(f"--platform={platform}_x86_64" for platform in _PLATFORMS),
            *("--only-binary=:all:", "--no-input", "--no-cache-dir", "--disable-pip-version-check"),
            *("--retries=2", f"--timeout={self.timeout}"),
        ]
        result = subprocess.run(command, env=environment | own, capture_output=True, text=True, check=False)
        if found := re.search(r"^Available versions: (.+)", result.stdout, re.M):
            return found[1].split(", ")
        if "Retrying" in result.stderr:
            raise Difference("unreachable", _where(wheels), "pip gets no answer")
        if "No matching distribution" not in result.stderr:
            raise Difference("unreachable", _where(wheels), result.stderr.strip().rpartition("\n")[2])
        return []


def _where(wheels: Wheels) -> str:
    return wheels.find_links or wheels.index_url or "pip's default index"
