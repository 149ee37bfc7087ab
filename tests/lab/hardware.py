"""Cards, and the /sys that shows them."""

import os
from dataclasses import dataclass

SECURE_BOOT = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
VGA, THREE_D, DISPLAY, ACCELERATOR = "030000", "030200", "038000", "120000"


@dataclass(frozen=True)
class Card:
    vendor: str
    device: str
    pci_class: str
    name: str
    target: str = "-"  # AMD's gfx name, or NVIDIA's compute capability
    oldest: str = "0"  # the oldest in-tree kernel (AMD) or driver branch (NVIDIA) that computes on it
    newest: str = "999"  # the last driver branch
    needs: str = "-"  # atomics (of its slot), or a flavour of module: open, proprietary


GPUS = {
    "rx580": Card("1002", "67df", VGA, "Radeon RX 580 Series", "gfx803", "4.17", needs="atomics"),
    "vega64": Card("1002", "687f", VGA, "Vega 10 XL/XT [Radeon RX Vega 56/64]", "gfx900", "4.18"),
    "radeon7": Card("1002", "66af", VGA, "AMD Radeon VII", "gfx906", "4.20"),
    "mi50": Card("1002", "66a1", DISPLAY, "AMD Instinct MI50", "gfx906", "4.20"),
    "mi100": Card("1002", "738c", DISPLAY, "AMD Instinct MI100", "gfx908", "5.4"),
    "mi210": Card("1002", "740f", DISPLAY, "AMD Instinct MI210", "gfx90a", "5.14"),
    "mi300x": Card("1002", "74a1", ACCELERATOR, "AMD Instinct MI300X", "gfx942", "6.7"),
    "rx5700": Card("1002", "731f", VGA, "AMD Radeon RX 5700 XT", "gfx1010", "5.3"),
    "rx6800": Card("1002", "73bf", VGA, "AMD Radeon RX 6800", "gfx1030", "5.9"),
    "rx6700": Card("1002", "73df", VGA, "AMD Radeon RX 6700 XT", "gfx1031", "5.11"),
    "rx7900": Card("1002", "744c", VGA, "Radeon RX 7900 XTX", "gfx1100", "6.0"),
    "renoir": Card("1002", "1636", VGA, "AMD Radeon Graphics", "gfx90c", "5.5"),
    "k80": Card("10de", "102d", THREE_D, "Tesla K80", "3.7", "0", "470", "proprietary"),
    "gtx1080": Card("10de", "1b80", VGA, "NVIDIA GeForce GTX 1080", "6.1", "0", "580", "proprietary"),
    "p100": Card("10de", "15f8", THREE_D, "Tesla P100-PCIE-16GB", "6.0", "0", "580", "proprietary"),
    "v100": Card("10de", "1db5", THREE_D, "Tesla V100-SXM2-32GB", "7.0", "0", "580", "proprietary"),
    "t4": Card("10de", "1eb8", THREE_D, "Tesla T4", "7.5", "410"),
    "rtx2080ti": Card("10de", "1e04", VGA, "NVIDIA GeForce RTX 2080 Ti", "7.5", "410"),
    "a100": Card("10de", "20b0", THREE_D, "NVIDIA A100-SXM4-40GB", "8.0", "450"),
    "rtx3090": Card("10de", "2204", VGA, "NVIDIA GeForce RTX 3090", "8.6", "455"),
    "h100": Card("10de", "2330", THREE_D, "NVIDIA H100 80GB HBM3", "9.0", "520"),
    "rtx4090": Card("10de", "2684", VGA, "NVIDIA GeForce RTX 4090", "8.9", "520"),
    "b200": Card("10de", "2901", THREE_D, "NVIDIA B200", "10.0", "570", needs="open"),
    "rubin": Card("10de", "3041", THREE_D, "NVIDIA Rubin", "10.7", "615", needs="open"),
    "rtx5090": Card("10de", "2b85", VGA, "NVIDIA GeForce RTX 5090", "12.0", "570", needs="open"),
}  # fmt: skip
BRIDGE = Card("8086", "2020", "060000", "Host bridge")
BMC = Card("1a03", "2000", VGA, "ASPEED Graphics Family")
NVSWITCH = Card("10de", "1af1", "068000", "NVSwitch")
# From NVLink 5 the switches are behind these. Only its vital product data tells a bridge from a network card.
CONNECTX = Card("15b3", "1021", "020700", "ConnectX-7")


@dataclass(frozen=True)
class Hardware:
    gpus: tuple
    nvswitches: int
    secure_boot: bool | None  # None is a machine without UEFI
    no_atomics: tuple  # indexes of the GPUs whose slot lacks PCIe atomics

    def _gpu_slots(self):
        return {f"0000:{3 + index:02x}:00.0": card for index, card in enumerate(self.gpus)}

    def table(self):
        """One line for each GPU, which the stand-in drivers and programs read."""
        return "".join(
            f"{slot} {card.vendor} {card.device} {card.target} {card.oldest} {card.newest} "
            f"{'-' if card.needs == 'atomics' and index not in self.no_atomics else card.needs} {card.name}\n"
            for index, (slot, card) in enumerate(self._gpu_slots().items())
        )

    def write_sys(self, top):
        devices = {"0000:00:00.0": BRIDGE, "0000:02:00.0": BMC, **self._gpu_slots()}
        for slot, card in self._gpu_slots().items():
            if card.pci_class == VGA:
                devices[f"{slot[:-1]}1"] = Card(
                    card.vendor, "aaf0" if card.vendor == "1002" else "10f0", "040300", "Audio"
                )
        is_bridged = any(card.target.startswith("10.") for card in self.gpus)
        switches = [f"0000:{(0xB0 if is_bridged else 0xC0) + n:02x}:00.0" for n in range(self.nvswitches)]
        devices |= dict.fromkeys(switches, CONNECTX if is_bridged else NVSWITCH)
        devices |= {"0000:a0:00.0": CONNECTX} if is_bridged else {}
        for name in ("bus/pci/devices", "bus/pci/drivers", "module", "class/drm", "firmware"):
            (top / name).mkdir(parents=True)
        for slot, card in devices.items():
            device = top / "devices/pci0000:00" / slot
            device.mkdir(parents=True)
            for name, value in (("vendor", card.vendor), ("device", card.device), ("class", card.pci_class)):
                (device / name).write_text(f"0x{value}\n")
            if card is CONNECTX:
                (device / "vpd").write_bytes(b"\x82\0ConnectX-7\0" + b"SMDL=SW_MNG" * (slot in switches))
            (top / "bus/pci/devices" / slot).symlink_to(os.path.relpath(device, top / "bus/pci/devices"))
        if self.secure_boot is not None:
            (top / "firmware/efi/efivars").mkdir(parents=True)
            (top / "firmware/efi/efivars" / SECURE_BOOT).write_bytes(bytes([6, 0, 0, 0, self.secure_boot]))
