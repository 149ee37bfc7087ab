"""GPUs made of the CPU: the vendors' real headers, our own few library calls behind them, and faults.

equip(host)
inject(host, gpu=1, operation="backward", precision="fp16", runs="..n.i")
"""

import shlex
from pathlib import Path

from tests.compute import prepare
from tests.lab.cache import cached, digest, run

SOURCES = Path(__file__).resolve().parent / "cpu"
LIBRARIES = {"rocm": ("amdhip64", "rocblas", "MIOpen"), "cuda": ("cudart", "cublas", "cudnn")}
RELEASES = {"rocm": "6.1.0", "cuda": "13.0"}
FAULTS = {
    ".": "none",
    "n": "one NaN",
    "i": "one inf",
    "w": "one value off by 0.001 in fp32, 0.05 in fp16",
    "u": "one value never written",
    "p": "a per-channel result off by 2%",
    "e": "the call returns an error",
    "c": "the process aborts",
    "h": "the call hangs",
}
CALLS_PER_RUN = {"product": 8, "forward": 1, "backward": 2}

TOP = "/opt/cpu-gpu"
PROFILE = "/etc/profile.d/zz-cpu-gpu.sh"
# Its directories come first, ahead of the empty headers and libraries of the lab's packages.
# It has no C++, so the stand-in nvcc's questions go to the host's own gcc.
GCC = f"""#!/bin/sh
case $1 in -dumpversion | -print-prog-name=*) exec /usr/bin/gcc "$@" ;; esac
PATH={TOP}/gcc/usr/bin:$PATH LD_LIBRARY_PATH={TOP}/gcc/usr/lib/x86_64-linux-gnu \\
    exec {TOP}/gcc/usr/bin/gcc --sysroot={TOP}/gcc -I{TOP}/rocm -I{TOP}/cuda -L{TOP}/lib "$@"
"""


def toolkit(role):
    """A directory laid out like the role's toolkit."""
    headers = prepare.amd_headers() if role == "rocm" else prepare.nvidia_headers()

    def build(target):
        library = f"libcpu-{role}.so"
        (target / "lib").mkdir()
        (target / "include").symlink_to(headers)
        (target / "lib64").symlink_to("lib")
        sources = [SOURCES / name for name in (f"{role}.c", "devices.c", "arithmetic.c")]
        options = ["-O3", "-shared", "-fPIC", "-static-libgcc", "-D__HIP_PLATFORM_AMD__", f"-I{headers}"]
        run("gcc", *options, *sources, "-lm", f"-Wl,-soname,{library}", "-o", target / "lib" / library)
        for name in LIBRARIES[role]:
            (target / "lib" / f"lib{name}.so").symlink_to(library)

    return cached(f"cpu-{role}", digest(SOURCES, headers.name, LIBRARIES), build)


def fault(gpu, operation, precision, runs):
    """The variable that gives each run the fault of its letter in `runs`, which repeats."""
    assert set(runs) <= set(FAULTS)
    calls = "".join(letter.rjust(CALLS_PER_RUN[operation], ".") for letter in runs)
    return {f"CPU_GPU_FAULT_{gpu}_{operation}_{precision}": calls}


def equip(host):
    """Let `verify --compute` work on a lab host's GPUs, of either vendor. It reboots the host.

    Only login shells see the compiler and the libraries. Where the host has /dev/kfd or /dev/nvidiactl,
    a user who cannot open it sees no GPU.
    """
    lent = {"gcc": prepare.compiler(), "rocm": prepare.amd_headers(), "cuda": prepare.nvidia_headers()}
    host.machine.mounts += [(source, f"{TOP}/{name}", "bind,ro") for name, source in lent.items()]
    host.reboot()
    for role in LIBRARIES:
        _copy(host, toolkit(role) / "lib", f"{TOP}/lib")
    host.write(f"{TOP}/bin/gcc", GCC, mode=0o755)
    host.write(
        PROFILE,
        f'export PATH="{TOP}/bin:$PATH" LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}{TOP}/lib"\n',
    )


def inject(host, gpu, operation, precision, runs):
    """On an equipped host. `operation` is product, forward or backward; `runs` has letters of FAULTS."""
    export(host, **fault(gpu, operation, precision, runs))


def export(host, **variables):
    """CPU_GPU_SLOTS (PCI slots, with spaces between) replaces the GPUs of /sys; CPU_GPU_KEPLER ages them."""
    lines = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    host.run(f"cat >>{PROFILE}", stdin=lines)


def _copy(host, directory, target):
    host.run(f"mkdir -p {target}")
    run("cp", "-a", f"{directory}/.", f"/proc/{host.machine.pid}/root{target}")
