"""Every finding code, with its cause and its usual remedy. Each layer lists its own in findings.yml."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.yamlfile import load_yaml


@cache
def codes() -> Mapping[str, Mapping[str, str]]:
    files = sorted(Path(__file__).parent.parent.glob("*/findings.yml"))
    return {code: entry for file in files for code, entry in load_yaml(file).items()}


def check_codes(allowed: Iterable[str], where: str) -> None:
    for code in allowed:
        if code not in codes():
            setting = "" if where == "--allow" else "allow: "
            raise InputError(f"{setting}there is no finding code {code!r}.{suggest(code, codes())}", where)


def usual_remedy(code: str) -> str:
    return codes().get(code, {}).get("remedy", "")
