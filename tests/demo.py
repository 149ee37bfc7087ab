"""What scripts/demo shows: the real gpuprov against a small lab."""

import os
import shlex
import sys

from rich.console import Console

from tests.lab import Lab

INTRODUCTION = """\
The hosts below are stand-ins: Debian systems in namespaces that pose as Ubuntu 20.04 and UBI9, with real
sshd, sudo, apt and dnf. Their GPUs are files, and the packages are tiny ones with the vendors' names and
versions. gpuprov itself is the real one. Nothing reaches the network, and all is gone at the end."""

# What to say, what to run, and the exit code to expect.
SCENES = [
    ("What is there now?", "status", 1),
    ("Pin what was installed by hand, and move nothing.", "adopt --limit rx01,nv01", 0),
    ("What would ROCm 6.1 bring to the UBI9 host?", "plan --rocm 6.1 --limit ubi01", 0),
    (
        "Install it everywhere. The RX 580 is refused, and the T4 is passed over.",
        "apply --rocm 6.1 --reboot",
        1,
    ),
    ("Take the RX 580 from its hand-installed 3.8 down to 3.5.1.", "apply --rocm 3.5.1 --limit rx01", 0),
    ("Again: nothing to do.", "apply --rocm 3.5.1 --limit rx01", 0),
    ("Take the T4's cuDNN from 7.6.5 down to 7.3.1.", "apply --cuda 10.0 --cudnn 7.3.1 --limit nv01", 0),
    ("Put CUDA 10.2 beside it, with a cuDNN of its own.", "apply --cuda 10.0,10.2 --limit nv01", 0),
    ("Who did what there?", "history --limit nv01", 0),
    ("And now?", "status", 0),
]


def main():
    console = Console(highlight=False, markup=False)
    console.print(" ".join(INTRODUCTION.split()))
    with Lab() as lab:
        hosts = [
            lab.host("ubuntu20.04", name="mi01", gpus=["mi210"]),
            lab.host("ubi9", name="ubi01", gpus=["mi210"]),
            radeon := lab.host("ubuntu20.04", name="rx01", gpus=["rx580"]),
            tesla := lab.host("ubuntu18.04", name="nv01", gpus=["t4"]),
        ]
        radeon.install_by_hand(rocm="3.8")
        tesla.install_by_hand(cuda="10.0", cudnn="7.6.5.32-1+cuda10.0", nvidia_driver="470")
        tesla.reboot()
        groups = dict(zip(("train", "notebooks", "desktops", "ci"), hosts, strict=True))
        lab.inventory(groups).rename(lab.directory / "lab.yml")
        for words, line, expected in SCENES:
            command, *flags = shlex.split(line)
            arguments = [command, "-i", "lab.yml", *flags]
            console.print(f"\n# {words}", style="dim")
            console.print(f"$ gpuprov {shlex.join(arguments)}", style="bold cyan")
            terminal = {"TERM": os.environ.get("TERM", "dumb")}
            code = lab.popen(*arguments, env=terminal, stdout=None, stderr=None).wait()
            if code != expected:
                sys.exit(f"gpuprov exited with {code}, and the demo expects {expected}")


if __name__ == "__main__":
    main()
