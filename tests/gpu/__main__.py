"""`scripts/test --gpu`: gpuprov's reading commands on this machine's real GPU. It changes nothing here."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from gpuprov.catalog.load import load_catalog
from gpuprov.facts.probe import probe_script
from tests.gpu.scrub import scrub

COMMANDS = {"status": ["status"], "verify": ["verify"], "compute": ["verify", "--compute"]}
TOOLS = (
    "nvidia-smi",
    "nvidia-smi -L",
    "nvidia-smi -q",
    "nvidia-smi --query-gpu=pci.bus_id --format=csv,noheader",
    "nvidia-smi --query-gpu=name,pci.device_id,driver_version,compute_cap,persistence_mode --format=csv",
    "nvidia-smi --query-compute-apps=pid,process_name --format=csv",
    "cat /proc/driver/nvidia/version",
    "nvcc --version",
    "rocminfo",
    "rocm-smi",
    "hipcc --version",
    "dkms status",
)


def shell(script):
    done = subprocess.run(["sh"], input=script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def gpuprov(arguments, state):
    command = [sys.executable, "-B", "-m", "gpuprov", *arguments, "--local", "--json"]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"XDG_STATE_HOME": state}
    )
    if not done.stdout:
        sys.exit(f"gpuprov {' '.join(arguments)} exited {done.returncode} without a result.")
    (host,) = json.loads(done.stdout)["hosts"].values()
    return host


def faults(name, host):
    for finding in host["findings"]:
        if finding["severity"] == "blocker" and finding["code"] != "check-failed":
            yield f"{name}: {finding['code']}: {finding['message']}"
    for check in host["checks"]:
        if check["result"] == "failed":
            yield f"{name}: {check['name']}: {check['detail']}"
    passed = [check["name"] for check in host["checks"] if check["result"] == "passed"]
    if name == "compute" and not any("matrix product" in each for each in passed):
        yield "compute: nothing was computed"


def main():
    with tempfile.TemporaryDirectory() as state:
        results = {"status": gpuprov(COMMANDS["status"], state)}
        if not results["status"].get("gpus"):
            sys.exit("This machine has no AMD or NVIDIA GPU.")
        results |= {
            name: gpuprov(arguments, state) for name, arguments in COMMANDS.items() if name != "status"
        }
    ran = {tool: shell(tool) for tool in TOOLS}
    files = {
        "gpuprov.json": json.dumps(results, indent=1),
        "probe.txt": shell(probe_script(load_catalog().watch))[1],
        "tools.txt": "".join(
            f"$ {tool}\n{said}[exit {code}]\n" for tool, (code, said) in ran.items() if code != 127
        ),
    }
    directory = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="gpuprov-gpu-"))
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(scrub(text, socket.gethostname()))

    checks = results["compute"]["checks"]
    for check in checks:
        print(f"{check['result']:8}{check['name']}{': ' * bool(check['detail'])}{check['detail']}")
    print(f"What the tools printed is in {directory}")
    found = [fault for name, host in results.items() for fault in faults(name, host)]
    sys.exit("\n".join(["Failed:", *found]) if found else 0)


main()
