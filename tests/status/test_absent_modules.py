"""Why a module is not loaded, whether jobs can start while a reboot is owed, and drivers that must stay."""

from dataclasses import replace

import pytest

from gpuprov.core.settings import Settings
from gpuprov.status.diagnose import diagnose
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.reboot import reboot_finding, reboot_reasons
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, install, loaded, only

UNLOADED = loaded(install(host("22.04", h.T4), h.nvidia_packages("535.216.01")), "nvidia", None)
ROCM = install(host("22.04", h.MI210, kernel="6.8.0-45-generic"), h.ROCM_6_1, "/opt/rocm-6.1.0")
ALIASED_OFF = ("/lib/modprobe.d/a.conf:1:blacklist nouveau", "/lib/modprobe.d/prime.conf:2:alias nvidia off")
ORPHAN = ("/var/lib/dkms/amdgpu/6.2.4",)


def status(facts):
    return diagnose(Settings(), facts, CATALOG)


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        (
            replace(UNLOADED, modprobe_rules=ALIASED_OFF),
            "line 2 of /lib/modprobe.d/prime.conf says `alias nvidia off`.",
        ),
        (
            replace(UNLOADED, kernel_command_line=("module_blacklist=a,nvidia",)),
            "has `module_blacklist=a,nvidia`",
        ),
        (replace(UNLOADED, pci=(replace(UNLOADED.pci[0], driver="pci-stub"),)), "pci-stub has the card"),
        (
            replace(UNLOADED, kernel_log=("[ 4.0] NVRM: No NVIDIA GPU found.",)),
            "says: NVRM: No NVIDIA GPU found.",
        ),
        (
            replace(UNLOADED, kernels=host("22.04").kernels, dkms_orphans=ORPHAN),
            "amdgpu/6.2.4 has lost its source",
        ),
        (replace(ROCM, kernel_command_line=("ro", "nomodeset")), "has `nomodeset`"),
        (replace(ROCM, owners={"/opt/rocm-6.1.0": ()}), "linux-modules-extra-6.8.0-45-generic is missing"),
    ],
)
def test_status_names_the_cause(facts, cause):
    finding = only(status(facts), "driver-not-loaded")

    assert cause in finding.message
    assert "dmesg" not in finding.remedy


def test_the_plan_says_it_before_the_reboot():
    fresh = host("22.04", h.T4, modprobe_rules=ALIASED_OFF, kernel_command_line=("nomodeset",))
    lifted = host(
        "22.04", h.MI210, modprobe_rules=("/etc/modprobe.d/blacklist-amdgpu.conf:1:blacklist amdgpu",)
    )

    assert (
        only(ask(fresh, cuda="12.2"), "module-blocked").remedy
        == "Remove that line from /lib/modprobe.d/prime.conf."
    )
    assert codes(ask(lifted, rocm="6.1")) == []


def test_an_orphan_blocks_only_a_build():
    facts = replace(ROCM, kernel="5.15.0-91-generic", kernels=(), dkms_orphans=ORPHAN, modules={"amdgpu": ""})

    assert codes(ask(facts, rocm="6.1", amd_driver="dkms"), "blocker") == ["dkms-orphan"]
    assert codes(ask(facts, rocm="6.1", amd_driver="kernel"), "blocker") == []


@pytest.mark.parametrize(
    ("facts", "jobs_start"),
    [
        (replace(UNLOADED, new_modules=("nvidia",)), False),
        (replace(UNLOADED, modules={"nvidia": "535.104.05"}), False),
        (replace(UNLOADED, modules={"nouveau": ""}), False),
        (
            replace(
                loaded(install(ROCM, h.AMDGPU_6_0), "amdgpu", None),
                modules={"amdgpu": ""},
                device_groups={"/dev/dri/renderD128": "render"},
            ),
            True,
        ),
    ],
)
def test_an_owed_reboot_blocks_while_no_job_can_start(facts, jobs_start):
    state = HostState(facts, CATALOG)

    assert reboot_reasons(state)
    finding = reboot_finding(state, reboot_reasons(state))
    assert finding.blocks == ("cannot start" in finding.message) != jobs_start


def test_a_vgpu_guest_keeps_its_driver():
    paths = dict.fromkeys(["/usr/bin/nvidia-uninstall", "/usr/bin/nvidia-gridd"], ())
    facts = host("22.04", h.T4, owners=paths, modules={"nvidia": "535.161.08"})

    assert codes(status(facts)) == []
    assert ask(facts, cuda="12.2").stack.nvidia_driver.mode == "keep"
    assert "nvidia-uninstall" not in only(ask(facts, cuda="13.0"), "driver-foreign").remedy


@pytest.mark.parametrize(
    ("name", "packager"), [("xorg-x11-drv-nvidia", "RPM Fusion"), ("nvidia-x11-drv", "ELRepo")]
)
def test_another_packagers_driver_is_kept_or_named(name, packager):
    packages = dict.fromkeys([name, "kmod-nvidia-5.14.0-427.el9_4"], "3:550.120-1.el9")
    facts = loaded(install(host("9.4", h.T4), packages), "nvidia", "550.120")

    assert ask(facts, cuda="12.2", nvidia_driver="550").stack.nvidia_driver.mode == "keep"
    refusal = only(ask(facts, cuda="13.0"), "driver-foreign")
    assert packager in refusal.message and f"dnf remove {name}" in refusal.remedy


def test_wsl2_is_named():
    facts = host("22.04", kernel="5.15.167.4-microsoft-standard-WSL2")

    assert "WSL2" in only(ask(facts, cuda="12.2"), "no-gpu").message
