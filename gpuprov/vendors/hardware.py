"""Finds the GPUs among a host's PCI devices."""

from collections.abc import Iterable
from dataclasses import replace

from gpuprov.catalog.model import Card, Catalog
from gpuprov.catalog.rows import Vendor
from gpuprov.catalog.span import Span, numbers
from gpuprov.facts.model import Facts, PciDevice
from gpuprov.vendors.stack import Gpu

_BRIDGE_CLASS = "06"
_INFINIBAND_CLASS = "0207"


def find_gpus(facts: Facts, catalog: Catalog) -> tuple[Gpu, ...]:
    """The discrete cards, or the integrated graphics on a host that has none."""
    vendors = {vendor.pci: vendor for vendor in catalog.vendors.values()}
    cards: list[Gpu] = []
    integrated: list[Gpu] = []
    for device in facts.pci:
        vendor = vendors.get(device.vendor)
        if not vendor or device.device in vendor.not_gpus or _is_bridge(device, vendor):
            continue
        card = catalog.cards_by_id.get(f"{device.vendor}:{device.device}")
        gpu = _gpu(device, vendor, card, facts.stated, catalog)
        is_integrated = gpu.target and catalog.targets[gpu.target].integrated
        (integrated if is_integrated else cards).append(gpu)
    return tuple(cards or integrated)


def _is_bridge(device: PciDevice, vendor: Vendor) -> bool:
    return device.pci_class.startswith(_BRIDGE_CLASS) or device.device in vendor.switches


def _gpu(device: PciDevice, vendor: Vendor, card: Card | None, stated: bool, catalog: Catalog) -> Gpu:
    pci_id = f"{device.vendor}:{device.device}"
    if stated and not card and device.device in catalog.cards_by_name:
        card, pci_id = catalog.cards_by_name[device.device], ""
    if not card:
        return Gpu(
            vendor=vendor.key, name=f"{vendor.title} {pci_id}", target="", pci_id=pci_id, slot=device.slot
        )
    alike = (key for key, other in catalog.cards_by_id.items() if other.target is card.target)
    return Gpu(
        vendor=vendor.key,
        name=card.name,
        target=card.target.key,
        pci_id=pci_id,
        slot=device.slot,
        alike=tuple(alike) if stated else (),
        first_driver=card.first_driver,
    )


def has_nvswitch(facts: Facts, catalog: Catalog) -> bool:
    nvidia = catalog.vendors["nvidia"]
    on_the_bus = any(device.vendor == nvidia.pci and device.device in nvidia.switches for device in facts.pci)
    return on_the_bus or has_switch_bridge(facts, catalog)


def has_switch_bridge(facts: Facts, catalog: Catalog) -> bool:
    """From NVLink 5 only the switches' bridges are on the bus. A stated card is assumed to have them."""
    if facts.stated:
        return any(catalog.targets[gpu.target].bridged for gpu in find_gpus(facts, catalog) if gpu.target)
    return any(device.pci_class.startswith(_INFINIBAND_CLASS) for device in facts.pci)


def distinct(gpus: Iterable[Gpu]) -> tuple[Gpu, ...]:
    """One GPU of each target: the one that needs the newest driver."""
    kinds: dict[str, Gpu] = {}
    for gpu in gpus:
        kind = gpu.target or gpu.pci_id
        kinds[kind] = max(gpu, kinds.get(kind, gpu), key=lambda each: numbers(each.first_driver))
    return tuple(kinds.values())


def narrow_alike(driver: str, gpu: Gpu, catalog: Catalog) -> Gpu:
    """Drops from `gpu.alike` the cards that are too new for this version of NVIDIA's driver."""
    floors = {key: Span(catalog.cards_by_id[key].first_driver) for key in gpu.alike}
    driven = tuple(key for key, floor in floors.items() if driver in floor)
    # If the driver is too old even for the stated card, the user passed --allow, so no card is dropped.
    return replace(gpu, alike=driven) if driver in Span(gpu.first_driver) else gpu


def label(gpu: Gpu) -> str:
    return f"{gpu.name} ({gpu.target})" if gpu.target else gpu.name
