"""What a test machine is to be: the checked contents of the Vagrantfile's settings.yml."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpuprov.catalog.model import Catalog
from gpuprov.core.errors import InputError
from gpuprov.core.resources import VAGRANT
from gpuprov.core.yamlfile import load_yaml
from gpuprov.resolve.stated import stated_facts
from gpuprov.vagrant.program import PROVIDERS, choose_provider
from gpuprov.vendors.installed import installed_stack

_PCI_ADDRESS = re.compile(r"([0-9a-f]{4}:)?[0-9a-f]{2}:[01][0-9a-f]\.[0-7]", re.I)


@dataclass(frozen=True, kw_only=True)
class MachineSpec:
    """As the user gave it. What is left empty is the Vagrantfile's to decide."""

    system: str
    provider: str | None = None
    box: str = ""
    box_url: str = ""
    box_sha256: str = ""
    memory: int | None = None
    cpus: int | None = None
    pci: Sequence[str] = ()
    vagrantfiles: Sequence[Path] = ()

    def settings(self, catalog: Catalog) -> dict[str, Any]:
        system = self._system(catalog)
        box = {"name": self.box, "url": self._url(), "sha256": self._checksum()}
        cards, provider = self._cards(), choose_provider(self._providers())
        if self.box_sha256 and not self.box_url and (self.box or "url" not in _defaults()[system][provider]):
            raise InputError("goes with --box-url", "--box-sha256")
        settings = {
            "os": system,
            "provider": provider,
            "box": {key: value for key, value in box.items() if value},
            "memory": self.memory,
            "cpus": self.cpus,
            "pci": cards,
            "vagrantfiles": [str(file.absolute()) for file in self.vagrantfiles],
        }
        return {key: value for key, value in settings.items() if value}

    def _system(self, catalog: Catalog) -> str:
        if not self.system.strip():
            raise InputError(f"name a system: {', '.join(_defaults())}", "--os")
        system = installed_stack(stated_facts(self.system, (), catalog), catalog).os
        if system not in _defaults() and not (self.box or self.box_url):
            raise InputError(
                f"there are boxes for {', '.join(_defaults())}; for {system}, pass --box or --box-url", "--os"
            )
        return system

    def _url(self) -> str:
        if not self.box_url or "://" in self.box_url:
            return self.box_url
        if not os.path.isfile(self.box_url):  # noqa: PTH113 (Path's raises for a name that is too long)
            raise InputError(f"{self.box_url!r} is neither a URL nor a file", "--box-url")
        return str(Path(self.box_url).absolute())

    def _checksum(self) -> str:
        checksum = self.box_sha256.strip().lower().removeprefix("sha256:")
        if self.box_sha256 and not re.fullmatch("[0-9a-f]{64}", checksum):
            raise InputError(f"{self.box_sha256!r} is not 64 hexadecimal digits", "--box-sha256")
        return checksum

    def _cards(self) -> list[str]:
        for address in self.pci:
            if not _PCI_ADDRESS.fullmatch(address):
                raise InputError(f"{address!r} is not an address such as 03:00.0, as lspci shows it", "--pci")
        if self.pci and self.provider == "virtualbox":
            raise InputError("PCI passthrough needs the libvirt provider", "--pci")
        return list(self.pci)

    def _providers(self) -> Sequence[str]:
        asked = self.provider or ("libvirt" if self.pci else os.environ.get("VAGRANT_DEFAULT_PROVIDER"))
        return [asked] if asked and asked in PROVIDERS else PROVIDERS


def _defaults() -> Any:
    return load_yaml(VAGRANT / "boxes.yml")
