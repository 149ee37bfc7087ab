"""Matches the GPUs that a runtime lists with those of the stack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gpuprov.vendors.stack import Gpu


@dataclass(frozen=True)
class Match:
    missing: tuple[Gpu, ...]
    """The stack's GPUs that the runtime does not list."""
    foreign: tuple[int, ...]
    """The runtime's numbers for devices that the stack leaves out, such as graphics in the CPU."""


def match_gpus(expected: Sequence[Gpu], slots: Sequence[str]) -> Match:
    """By PCI slot, not by count: integrated graphics must not stand in for a card that has dropped out."""
    if not all(gpu.slot for gpu in expected):
        return Match(tuple(expected[len(slots) :]), ())
    missing = list(expected)
    unclaimed = dict(enumerate(slots))
    claimed = set()
    keys: tuple[Callable[[str], object], ...] = (_card, _card_in_any_domain)
    for key in keys:
        for gpu in list(missing):
            number = next((at for at, slot in unclaimed.items() if key(slot) == key(gpu.slot)), None)
            if number is not None:
                missing.remove(gpu)
                claimed.add(_card_in_any_domain(unclaimed.pop(number)))
    foreign = [at for at, slot in unclaimed.items() if _card_in_any_domain(slot) not in claimed]
    return Match(tuple(missing), tuple(foreign))


def _card(slot: str) -> tuple[str, ...]:
    """Domain, bus and device, without the function, in which the partitions of one card may differ."""
    return tuple(part.lstrip("0") for part in slot.lower().partition(".")[0].split(":"))


def _card_in_any_domain(slot: str) -> tuple[str, ...]:
    """For runtimes that do not know the domain."""
    return _card(slot)[-2:]
