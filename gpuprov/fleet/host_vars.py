"""Writes the variables of adopted hosts, for an inventory's host_vars/."""

from pathlib import Path

import yaml

from gpuprov.core.errors import InputError
from gpuprov.core.findings import blocker
from gpuprov.core.outfile import check_writable, write_text
from gpuprov.host.result import Report

_HEADER = "# What this host had when `gpuprov adopt` pinned it.\n"


def check_directory(directory: Path) -> None:
    if directory.exists() and not directory.is_dir():
        raise InputError("is not a directory", str(directory))
    check_writable(directory / "host.yml" if directory.exists() else directory)


def write_host_vars(report: Report, directory: Path) -> list[Path]:
    """Returns the new files. An existing one may hold the user's own variables, so its host fails."""
    written = []
    for name, result in report.hosts.items():
        if not result.variables:
            continue
        text = _HEADER + yaml.safe_dump(dict(result.variables), sort_keys=False)
        path = directory / f"{name}.yml"
        # Ansible reads only the first of these that it finds.
        others = [directory / f"{name}{suffix}" for suffix in ("", ".yml", ".yaml", ".json")]
        if path.is_file() and path.read_bytes() == text.encode():
            continue
        if in_the_way := [each for each in others if each.exists() or each.parent != directory]:
            lines = ", ".join(f"{key}: {value}" for key, value in result.variables.items())
            result.findings.insert(
                0, blocker("variables-unwritten", f"{in_the_way[0]} is in the way of: {lines}")
            )
            result.status = "failed"
        else:
            directory.mkdir(exist_ok=True)
            write_text(path, text)
            written.append(path)
    return written
