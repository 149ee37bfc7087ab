"""What Secure Boot asks of a DKMS module, and the site's key that can meet it."""

from collections.abc import Iterator, Mapping

from gpuprov.catalog.rows import Level
from gpuprov.catalog.span import numbers
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.core.signing import load_pair
from gpuprov.facts.model import Facts
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.stack import Component, Driver, KernelUpdate, ModuleSigning
from gpuprov.vendors.verdict import Verdict

_AT_THE_CONSOLE = (
    "choose a password, and reboot. Then, within 10 seconds, choose Enroll MOK at the console and give that "
    "password: an unattended boot forgets the request"
)
_FIRST_DKMS_WITH_SETTINGS = (3, 0, 4)


def rejects_dkms(facts: Facts) -> bool:
    return facts.secure_boot and not facts.module_key_enrolled


def how_to_enrol(facts: Facts) -> str:
    if facts.module_certificate:
        return f"Run `mokutil --import {facts.module_certificate}`, {_AT_THE_CONSOLE}."
    return (
        "The certificate is not on the host yet. Run again with --allow secure-boot, which puts it there and "
        "names it; or pass --signing-key and --signing-certificate of a pair that the firmware trusts."
    )


def judge_secure_boot(host: HostState) -> list[Verdict]:
    if not rejects_dkms(host.facts):
        return []
    text = "Secure Boot is on and the key that DKMS signs with is not enrolled, so the module would not load"
    return [Verdict("driver", Level.BROKEN, text, code="secure-boot", remedy=how_to_enrol(host.facts))]


def enrolment_findings(host: HostState) -> Iterator[Finding]:
    """For a host with a DKMS module that its next boot will reject."""
    facts = host.facts
    has_dkms = host.amd_driver.version or (host.nvidia_driver.packaged and not host.nvidia_driver.precompiled)
    if has_dkms and rejects_dkms(facts) and facts.module_certificate:
        message = "Secure Boot will reject the module until its key is enrolled."
        yield warning("secure-boot", message, how_to_enrol(facts))


def module_signing(
    settings: Settings, host: HostState, components: Mapping[str, Component | None]
) -> ModuleSigning | None:
    """The key goes only to a host on which the request builds or keeps a DKMS module."""
    drivers = [each for each in components.values() if isinstance(each, Driver)]
    modules = [each.module for each in drivers if _is_dkms(each)]
    if isinstance(update := components.get("kernel"), KernelUpdate):
        modules += [module for module in update.modules if module not in modules]
    if not settings.signing_key or not modules or not host.system:
        return None
    dkms = host.facts.packages.get("dkms")
    is_old = (
        numbers(dkms.version)[:3] < _FIRST_DKMS_WITH_SETTINGS if dkms else host.system.dkms_takes_shims_key
    )
    return ModuleSigning(
        pair=load_pair(settings.signing_key, settings.signing_certificate),
        modules=tuple(modules),
        as_shims=is_old and host.system.manager == "apt",
    )


def _is_dkms(driver: Driver) -> bool:
    is_kept = driver.mode == "keep" and any("dkms" in name for name in driver.members)
    return driver.mode == "dkms" or is_kept
