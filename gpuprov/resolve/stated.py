"""Facts for a fresh host that is described by `--os` and `--gpu`, not probed."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from gpuprov.catalog.model import Catalog, plain_name
from gpuprov.core.errors import InputError, suggest
from gpuprov.facts.model import Facts, OsRelease, PciDevice

_DISPLAY_CLASS = "0300"
_OS_NAME = re.compile(r"([a-z]+)[ _:-]?([0-9]{1,2})(?:\.?([0-9]{1,2}))?(?:\.[0-9]+)?")


def stated_facts(os: str, gpus: Sequence[str], catalog: Catalog, *, container: bool = False) -> Facts:
    """An empty `os` leaves the system open. A GPU given by name has its plain name for a device id."""
    pci = tuple(_device(name, catalog) for names in gpus for name in names.strip(", ").split(","))
    if not os:
        return Facts(os=OsRelease("", ""), stated=True, container=container, pci=pci)
    name, minor = _system_name(os, catalog)
    system = catalog.systems[name]
    distribution, _, version = system.releases[0].rstrip("*").rpartition("-")
    return Facts(
        os=OsRelease(distribution, version + minor, pretty_name=system.title),
        manager=system.manager,
        stated=True,
        container=container,
        pci=pci,
        owners={system.marker: ()} if system.marker else {},
    )


def _system_name(text: str, catalog: Catalog) -> tuple[str, str]:
    """The catalog's name, and a minor version such as `.4` where the name has none."""
    text = text.strip().lower()
    for system in catalog.systems.values():
        if text in (system.key, system.codename or system.key):
            return system.key, ""
    if f"ubuntu{text}" in catalog.systems:
        return f"ubuntu{text}", ""
    if parts := _OS_NAME.fullmatch(text):
        distribution, major, minor = parts.groups()
        if f"{distribution}{major}.{minor}" in catalog.systems:
            return f"{distribution}{major}.{minor}", ""
        distribution = {"alma": "almalinux"}.get(distribution, distribution)
        for system in catalog.systems.values():
            if system.key == distribution + major or f"{distribution}-{major}*" in system.releases:
                # Debian's os-release leaves the point release out.
                return system.key, f".{minor}" if minor and system.releases[0].endswith("*") else ""
    known = ", ".join(catalog.systems)
    raise InputError(f"there is no system {text!r}.{suggest(text, catalog.systems)} Known: {known}.", "--os")


def _device(text: str, catalog: Catalog) -> PciDevice:
    vendors = {vendor.pci for vendor in catalog.vendors.values()}
    if ids := re.fullmatch(r"(?:0x)?([0-9a-f]{4}):(?:0x)?([0-9a-f]{4})", text.strip().lower()):
        if ids[1] not in vendors:
            raise InputError(f"{text!r} is not a device of AMD (1002) or NVIDIA (10de)", "--gpu")
        return PciDevice("", ids[1], ids[2], _DISPLAY_CLASS)
    name = _card_name(text, catalog)
    return PciDevice("", catalog.vendors[catalog.cards_by_name[name].target.vendor].pci, name, _DISPLAY_CLASS)


def _card_name(text: str, catalog: Catalog) -> str:
    cards = catalog.cards_by_name
    # lspci puts the cards of a chip in brackets, and rocminfo a target's features after colons.
    bare = [text, *re.findall(r"\[([^]/:]+)[^]:]*\]", text)][-1]
    bare = re.sub(r"(?i):[a-z]+[+-]|\b(\d+ ?gb|pcie|sxm\d?|hbm\d|nvl|oam|laptop gpu|mobile)\b", "", bare)
    name = plain_name(bare)
    for prefix in ("", "rtx", "gtx", "rx", "pro", "aipro"):
        if prefix + name in cards:
            return prefix + name
    close = get_close_matches(name, list(cards), n=3)
    shown = [
        cards[one].target.key if one == plain_name(cards[one].target.key) else cards[one].name
        for one in close
    ]
    shown = [key for key in catalog.cards_by_id if key.endswith(f":{name.removeprefix('0x')}")] or shown
    hint = f"Did you mean {' or '.join(shown)}? " if shown else ""
    raise InputError(
        f"there is no GPU {text!r} in the catalog. {hint}"
        "A GPU is given by its name (rx580, a100), its target (gfx803, sm_86) or its PCI id (1002:67df).",
        "--gpu",
    )
