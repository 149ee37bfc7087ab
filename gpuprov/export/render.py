"""A request to the bytes of an export. Nothing is contacted or written."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gpuprov.core.errors import InputError, suggest
from gpuprov.core.findings import Finding, warning
from gpuprov.export.cloud_init import MARK, OwnUserData, gzipped, user_data
from gpuprov.export.dockerfile import dockerfile
from gpuprov.export.request import Request, Resolved, resolve_request
from gpuprov.export.script import first_boot_script, script

KINDS = ("cloud-init", "script", "dockerfile")
EC2_BYTES = 16_384


@dataclass(frozen=True)
class Export:
    data: bytes
    """Empty when a finding blocks."""
    findings: tuple[Finding, ...]
    stack: Mapping[str, str] = field(default_factory=dict)


def render(
    kind: str,
    request: Request,
    *,
    merge: OwnUserData | None = None,
    max_bytes: int = EC2_BYTES,
    gzip: bool = False,
    base: str = "",
) -> Export:
    if kind not in KINDS:
        raise InputError(f"there is no export {kind!r}.{suggest(kind, KINDS)}")
    resolved, findings = resolve_request(
        replace(request, container=True) if kind == "dockerfile" else request
    )
    findings = [*(warning("inventory", text) for text in request.host.warnings), *findings]
    if not resolved:
        return Export(b"", tuple(findings))
    if kind == "script":
        header = _header(resolved, "Run it as root; a second run changes nothing.")
        data = f"#!/bin/sh\n{header}{script(resolved, reboot=bool(request.reboot))}".encode()
    elif kind == "dockerfile":
        data = f"{_header(resolved, 'The driver is that of the host.')}{dockerfile(resolved, base)}".encode()
    else:
        own, reboot = merge or OwnUserData(), request.reboot is not False
        if reboot and own.sets_power_state:
            message = "the merged user-data has a power_state, which stays, so gpuprov asks for no reboot"
            findings.append(
                warning("reboot-required", message, "A driver is loaded and checked at the next boot.")
            )
        data = _user_data(resolved, own, reboot and not own.sets_power_state, max_bytes, gzip)
    return Export(data, tuple(findings), resolved.context.stack.versions)


def _header(resolved: Resolved, remark: str) -> str:
    words = f"Made by gpuprov for {resolved.target}. Installs {resolved.title}. {remark}"
    return "".join(f"# {line}\n" for line in textwrap.wrap(words, 98, break_on_hyphens=False))


def _user_data(resolved: Resolved, own: OwnUserData, reboot: bool, max_bytes: int, gzip: bool) -> bytes:
    """In the clear where that fits, and else in cloud-init's own gz+b64."""
    header = _header(resolved, f"{'May reboot once. ' * reboot}Log: /var/log/gpuprov/first-boot.log")
    first_boot = first_boot_script(resolved, reboot=reboot)
    clear, compressed = (
        f"{MARK}\n{header}{user_data(first_boot, own, compressed=form, reboot=reboot)}".encode()
        for form in (False, True)
    )
    # Compressing twice gains nothing.
    data = gzipped(clear) if gzip else clear if len(clear) <= max_bytes else compressed
    if len(data) <= max_bytes:
        return data
    ways_out = (
        "Where the cloud takes more, pass its limit as --max-bytes: 49149 on OpenStack, 65535 on Azure, "
        "262144 on GCE. On any cloud, you can export with "
        f"--max-bytes {len(clear)}, serve that file, and give `#include URL` as the user-data."
    )
    if (zipped := len(gzipped(clear))) <= max_bytes:
        ways_out = (
            f"With --gzip it is {zipped:,} bytes, and cloud-init unpacks that; GCE takes it only as base64, "
            f"with user-data-encoding=base64. {ways_out}"
        )
    raise InputError(f"the user-data is {len(data):,} bytes, past the limit of {max_bytes:,}. {ways_out}")
