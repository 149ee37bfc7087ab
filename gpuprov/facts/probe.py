"""The one read-only script that gathers a host's facts."""

import re
import shlex

from gpuprov.core.once import once
from gpuprov.core.runtime import MANAGERS, call, library, mentioned
from gpuprov.facts.model import Watch

_PROGRAMS = {"apt": "apt-get", "dnf": "dnf"}


@once
def probe_script(watch: Watch, venv: str = "", certificate: str = "") -> str:
    anywhere = [
        "gp_probe_system",
        call("gp_probe_secure_boot", certificate),
        call("gp_probe_pci", watch.vpd),
        call("gp_probe_kernels", *watch.modules),
        "gp_probe_grub",
        call("gp_probe_modprobe", "|".join(watch.modules)),
        f"gp_probe_files {_globs(watch.files)}",
        f"gp_probe_devices {_globs(watch.devices)}",
        call("gp_probe_logs", watch.kernel_log, watch.package_log),
        *([call("gp_probe_venv", venv)] if venv else []),
    ]
    paths = f"{call('gp_probe_paths', ' '.join(watch.libraries))} {_globs(watch.paths)}"
    prefixes = "|".join(re.sub(r"[^\w/-]", r"\\\g<0>", prefix) for prefix in watch.trees)
    trees = [call("gp_probe_deleted", f"({prefixes})[0-9]+[.][0-9.]+")] if watch.trees else []
    managed = "\n".join(["gp_probe_packages", paths, *trees])
    common = "\n".join(anywhere)
    branches = "".join(
        f"if command -v {_PROGRAMS[manager]} >/dev/null; then\n"
        f"{library(manager, mentioned(managed))}gp_say manager {manager}\n{managed}\nel"
        for manager in MANAGERS
    )
    others = "if command -v microdnf >/dev/null; then gp_say manager microdnf; fi"
    body = f"exec 2>/dev/null\n{common}\n{branches}{others}\ngp_say probed"
    return library("", mentioned(common)) + body


def _globs(patterns: tuple[str, ...]) -> str:
    """Words in which the wildcards, and nothing else, mean something to the shell."""
    return " ".join(
        "".join(
            part if index % 2 else part and shlex.quote(part)
            for index, part in enumerate(re.split(r"([*?]|\[[\w!.-]+\])", pattern))
        )
        for pattern in patterns
    )
