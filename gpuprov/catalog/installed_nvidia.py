"""An alias for users' copies of the built-in roles. New roles import from gpuprov.checks."""

from gpuprov.catalog.model import Catalog
from gpuprov.facts.model import Facts
from gpuprov.vendors.nvidia import installed


def nvidia_names(facts: Facts) -> tuple[str, ...]:
    return tuple(facts.packages)


def find_nvidia_driver(facts: Facts, names: object, catalog: Catalog) -> installed.InstalledNvidiaDriver:
    return installed.find_nvidia_driver(facts, catalog)
