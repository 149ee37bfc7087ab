"""User-data that writes the script, runs it and reboots if needed; alone or merged into the user's."""

import base64
import binascii
import gzip
import re
import zlib
from dataclasses import dataclass
from typing import Any

import yaml

from gpuprov.core.errors import InputError
from gpuprov.core.textfile import MAX_BYTES
from gpuprov.core.yamlfile import Map, parse_yaml

MARK = "#cloud-config"

_STEM = "/var/lib/gpuprov/first-boot"
_SCRIPT = f"{_STEM}.sh"
# runcmd is one script whose last status counts. The trap reports our failure after the user's commands.
_OR_FAIL = "|| trap 'exit 1' 0"
# power_state is cloud-init's last module, and runs once for an instance.
_REBOOT = {"mode": "reboot", "condition": f"grep -q ^rebooting {_STEM}.result"}
_COMPRESSED = re.compile(rb"(first-boot[.]sh\n  encoding: gz[+]b64\n  content: )([A-Za-z0-9+/=]+)")
_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class OwnUserData:
    """The user's cloud-config as YAML nodes: loading and dumping would change values such as 0644."""

    entries: tuple[tuple[yaml.Node, yaml.Node], ...] = ()

    @property
    def sets_power_state(self) -> bool:
        return any(key.value == "power_state" for key, _ in self.entries)


def read_user_data(text: str, file: str) -> OwnUserData:
    if not text.lstrip().lower().startswith(MARK) or text.lstrip().lower().startswith(f"{MARK}-"):
        raise InputError(f"only user-data that begins with {MARK} can be merged", f"{file}:1")
    document = parse_yaml(text, file)
    if document is None:
        return OwnUserData()
    if not isinstance(document, Map):
        raise InputError("expected a map of cloud-init's keys", f"{file}:1")
    try:
        entries = tuple(next(yaml.compose_all(text, yaml.SafeLoader)).value)
    except yaml.YAMLError as error:
        raise InputError(f"cloud-init could not read this: {' '.join(str(error).split())}", file) from error
    for name in ("write_files", "runcmd", "power_state"):
        if name in document and name not in [key.value for key, _ in entries]:
            raise InputError(f"write {name} itself, not through <<", document.where(name))
        if name != "power_state" and not isinstance(document.get(name), list | None):
            raise InputError(f"{name} must be a list", document.where(name))
    paths = [file.get("path") for file in document.get("write_files") or () if isinstance(file, Map)]
    # Earlier releases wrote the script as first-boot.py.
    if _SCRIPT in paths or f"{_STEM}.py" in paths:
        raise InputError(
            "this already holds an export; merge into the original", document.where("write_files")
        )
    return OwnUserData(entries)


def gzipped(data: bytes) -> bytes:
    """Reproducible: the header has no time, and a fixed OS byte, which Python's versions set differently."""
    zipped = gzip.compress(data, mtime=0)
    return zipped[:9] + b"\xff" + zipped[10:]


def expanded(data: bytes) -> bytes:
    """An export with its compressed parts expanded, for comparing: zlib's builds compress differently."""

    def gunzipped(zipped: bytes) -> bytes:
        return zlib.decompressobj(wbits=31).decompress(zipped, MAX_BYTES)

    try:
        if data.startswith(b"\x1f\x8b"):
            return b"gzip:" + gunzipped(data)
        return _COMPRESSED.sub(lambda found: found[1] + gunzipped(base64.b64decode(found[2])), data, count=1)
    except (zlib.error, binascii.Error):
        return data


def user_data(script: str, own: OwnUserData, *, compressed: bool, reboot: bool) -> str:
    """Without the first line and the header. Our command comes first, so that the user's find the stack."""
    file = {"path": _SCRIPT, "content": script}
    if compressed:
        file = {
            "path": _SCRIPT,
            "encoding": "gz+b64",
            "content": base64.b64encode(gzipped(script.encode())).decode(),
        }
    ours: dict[str, Any] = {"write_files": [file], "runcmd": [f"sh {_SCRIPT} {_OR_FAIL}"]}
    if reboot:
        ours["power_state"] = _REBOOT
    entries = []
    for key, value in own.entries:
        if key.value in ("write_files", "runcmd"):
            theirs = value.value if isinstance(value, yaml.SequenceNode) else []
            ours[key.value] += theirs
        else:
            entries.append((key, value))
    entries += [(_node(key), _node(ours[key])) for key in sorted(ours)]
    return str(yaml.serialize(yaml.MappingNode(f"{_TAG}map", entries), Dumper=_Dumper, width=2**30))


class _Dumper(yaml.SafeDumper):
    """PyYAML would quote a block that has a tab or a trailing blank, as one unreadable line."""

    def choose_scalar_style(self) -> str:
        event: Any = self.event
        if event.style == "|" and re.fullmatch(r"[!-~][\t\n -~]*", event.value):
            return "|"
        return str(super().choose_scalar_style())


def _node(value: Any) -> yaml.Node:
    match value:
        case str():
            return yaml.ScalarNode(f"{_TAG}str", value, style="|" if "\n" in value else None)
        case list():
            return yaml.SequenceNode(f"{_TAG}seq", list(map(_node, value)))
        case dict():
            return yaml.MappingNode(f"{_TAG}map", [(_node(key), _node(item)) for key, item in value.items()])
    assert isinstance(value, yaml.Node)
    return value
