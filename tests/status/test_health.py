"""The readings of GPUs' health, in the forms that nvidia-smi, the kernel and amdgpu print.

The healthy values are those of real cards in utkuozdemir/nvidia_gpu_exporter's captures.
"""

import pytest

from gpuprov.core.frames import Frames
from gpuprov.status.health import health_findings
from gpuprov.vendors.nvidia.health import findings
from tests.hosts.support import run, status_of

BUS = "00000000:0C:00.0"
H100 = ("P0, 0, [N/A], 16, 16, Not Active", "No, No", "Completed, Success")
GEFORCE = ("P8, [N/A], [N/A], 16, 16, Not Active", "[N/A], [N/A]", "N/A, N/A")


def judged(card, index=0, row=None):
    rows = [row if row and position == index else each for position, each in enumerate(card)]
    found = findings({f"smi-{position}": [f"{BUS}, {each}"] for position, each in enumerate(rows)})
    return [(each.code, each.severity) for each in found]


@pytest.mark.parametrize(
    ("card", "index", "row"),
    [
        (H100, 0, None),
        (GEFORCE, 0, None),
        (GEFORCE, 0, "P8, [N/A], [N/A], 8, 16, Not Active"),
        (H100, 0, "P0, [Not Supported], [Not Supported], [N/A], [N/A], [Not Supported]"),
        (H100, 1, "0, 0"),
        (H100, 2, "Not Supported, Success"),
    ],
)
def test_a_missing_field_and_an_idle_link_are_no_fault(card, index, row):
    assert judged(card, index, row) == []


@pytest.mark.parametrize(
    ("index", "row", "code", "severity"),
    [
        (0, "P0, 2, [N/A], 16, 16, Not Active", "gpu-memory", "blocker"),
        (0, "P0, 0, Yes, 16, 16, Not Active", "gpu-memory", "blocker"),
        (0, "P0, 0, [N/A], 8, 16, Not Active", "gpu-link-narrow", "warning"),
        (0, "P0, 0, [N/A], 16, 16, Active", "gpu-slowdown", "warning"),
        (1, "Yes, No", "gpu-memory", "blocker"),
        (1, "0, 1", "gpu-memory", "blocker"),
        (2, "In Progress, N/A", "gpu-fabric", "blocker"),
        (2, "Completed, Timeout", "gpu-fabric", "blocker"),
    ],
)
def test_each_fault_is_found(index, row, code, severity):
    assert judged(H100, index, row) == [(code, severity)]


def test_a_query_that_the_driver_refuses_loses_no_other():
    answers = {
        "smi-0": [f"{BUS}, P0, 1, [N/A], 16, 16, Not Active"],
        "smi-2": ['Field "fabric.state" is not a valid field to query.', ""],
    }

    assert [each.message for each in findings(answers)] == [
        "The GPU at 0000:0c:00.0 has uncorrected ECC errors: 1."
    ]


@pytest.mark.remedy("gpu-xid")
def test_status_has_the_fatal_xids_since_the_boot(lab):
    host = lab.host("ubuntu20.04", gpus=["t4"])
    host.install_by_hand(nvidia_driver="535")
    host.reboot()
    lines = [
        "NVRM: Xid (PCI:0000:03:00): 31, pid=7, name=python, Ch 00000008, MMU Fault",
        "NVRM: Xid (PCI:0000:03:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
        "NVRM: Xid (0000:05:00): 48, An uncorrectable double bit error",
    ]
    host.run("cat >>/run/lab/dmesg", stdin="".join(f"[ 99.1] {line}\n" for line in lines * 200))

    found = [each["message"] for each in status_of(lab, host).findings if each["code"] == "gpu-xid"]

    assert [message.split()[3::4][:2] for message in found] == [
        ["0000:03:00.0", "79"],
        ["0000:05:00.0", "48"],
    ]
    host.reboot()
    assert status_of(lab, host).code == 0


@pytest.mark.remedy("gpu-memory")
def test_amds_counters_and_pages_fail_a_change_and_status(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    ras = "/sys/bus/pci/devices/0000:03:00.0/ras"
    host.write(f"{ras}/gfx_err_count", "ue: 0\nce: 41\n")
    host.write(f"{ras}/sdma_err_count", "Query currently inaccessible\n")
    host.write(f"{ras}/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : R\n")
    assert status_of(lab, host).code == 0

    host.write(f"{ras}/umc_err_count", "ue: 3\nce: 0\n")
    host.run(f"echo '0x00000002 : 0x00001000 : P' >>{ras}/gpu_vram_bad_pages")

    said = run(lab, host, "apply", "--rocm", "6.1", "--amd-driver", "kernel", code=1).said("gpu-memory")
    assert "umc: 3" in said and "still in use: 1" in said
    assert status_of(lab, host).said("gpu-memory") == said
    host.reboot()
    assert status_of(lab, host).code == 0


@pytest.mark.parametrize(
    "output", ["@gp\thung\tnvidia-smi\n@gp\tread\n", "srun: error: Unable to allocate\n"]
)
def test_a_reading_that_never_came_is_no_clean_bill(output):
    assert [(each.code, each.blocks) for each in health_findings(Frames(output))] == [("gpu-silent", True)]
