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
    image: str = ""
    box_sha256: str = ""
    box_checksums: str = ""
    disk: int | None = None
    memory: int | None = None
    cpus: int | None = None
    pci: Sequence[str] = ()
    vagrantfiles: Sequence[Path] = ()

    def settings(self, catalog: Catalog) -> dict[str, Any]:
        system = self._system(catalog)
        box, cards, providers = self._box(), self._cards(), self._providers(system)
        settings = {
            "os": system,
            "provider": choose_provider(providers),
            "box": box,
            "memory": self.memory,
            "cpus": self.cpus,
            "disk": self.disk,
            "pci": cards,
            "vagrantfiles": [str(file.absolute()) for file in self.vagrantfiles],
        }
        return {key: value for key, value in settings.items() if value or value == 0}

    def _system(self, catalog: Catalog) -> str:
        if not self.system.strip():
            raise InputError(f"name a system: {', '.join(_defaults())}", "--os")
        system = installed_stack(stated_facts(self.system, (), catalog), catalog).os
        if system not in _defaults() and not (self.box or self.box_url or self.image):
            raise InputError(
                f"there are boxes for {', '.join(_defaults())}; "
                f"for {system}, pass --box or --box-url, or --image",
                "--os",
            )
        return system

    def _box(self) -> dict[str, str]:
        if self.image and self.box_url:
            raise InputError("pass either it or --box-url", "--image")
        if self.box_sha256 and self.box_checksums:
            raise InputError("pass either it or --box-sha256", "--box-checksums")
        box = {
            "name": self.box,
            "url": _location(self.box_url, "--box-url"),
            "image": _location(self.image, "--image"),
            "sha256": self._checksum(),
            "checksums": _location(self.box_checksums, "--box-checksums"),
        }
        for key in ("sha256", "checksums"):
            if box[key] and self.box and not (self.box_url or self.image):
                raise InputError("goes with --box-url or --image", f"--box-{key}")
        return {key: value for key, value in box.items() if value}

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

    def _providers(self, system: str) -> Sequence[str]:
        libvirt_only = self.pci or self.image
        asked = self.provider or ("libvirt" if libvirt_only else os.environ.get("VAGRANT_DEFAULT_PROVIDER"))
        if self.image and asked != "libvirt":
            raise InputError("a cloud image needs the libvirt provider", "--image")
        able = PROVIDERS if self.box or self.box_url or self.image else list(_defaults()[system])
        if not asked or asked not in PROVIDERS:
            return able
        if asked not in able:
            raise InputError(
                f"{system} has no default box for {asked}; pass --provider {able[0]}, --box or --box-url",
                "--os",
            )
        return [asked]


def _location(given: str, flag: str) -> str:
    if not given or "://" in given:
        return given
    if not os.path.isfile(given):  # noqa: PTH113 (Path's raises for a name that is too long)
        raise InputError(f"{given!r} is neither a URL nor a file", flag)
    return str(Path(given).absolute())


def _defaults() -> Any:
    return load_yaml(VAGRANT / "boxes.yml")
