"""How each tool is run, and how its own report is read."""

import json
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks import job
from benchmarks.job import BenchError
from benchmarks.measure import Command
from benchmarks.supplies import PEERS, peers_python
from tests.lab import Host, Lab, key
from tests.lab.cache import run

FORKS = 50


class Tool(ABC):
    name: str

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.directory: Path = lab.directory / self.name
        self.directory.mkdir()

    @abstractmethod
    def apply(self, hosts: Sequence[Host]) -> Command:
        """The command that does the job and verifies it."""

    @abstractmethod
    def changed(self, output: str) -> bool:
        """Whether the tool says that it changed something."""

    @abstractmethod
    def version(self) -> str: ...

    def offline(self) -> dict[str, Command]:
        """Commands whose start-up is timed."""
        return {}

    def disconnect(self) -> None:
        """Closes the connections that outlive a run, so that every run begins without any."""
        for socket in self.directory.glob("control/*"):
            run("ssh", "-F", "/dev/null", "-S", socket, "-O", "exit", "master")


class Gpuprov(Tool):
    name = "gpuprov"
    flags: tuple[str, ...] = ()

    def _command(self, *arguments: str | Path) -> Command:
        # Root must leave no bytecode in the checkout.
        environment = self.lab.environment | {"PYTHONPYCACHEPREFIX": str(self.directory)}
        return Command([sys.executable, "-m", "gpuprov", *arguments], environment, self.directory)

    def apply(self, hosts: Sequence[Host]) -> Command:
        request = ("--rocm", job.ROCM, "--amd-driver", "kernel", *self.flags)
        return self._command("apply", "-i", self.lab.inventory(hosts), *request, f"--forks={FORKS}", "--json")

    def changed(self, output: str) -> bool:
        hosts = json.loads(output)["hosts"]
        for name, host in hosts.items():
            if {check["result"] for check in host["checks"]} != {"passed"}:
                raise BenchError(f"gpuprov did not pass every check on {name}: {host['checks']}")
        return any(host["status"] != "ok" for host in hosts.values())

    def version(self) -> str:
        return self._command("--version").run().output.split()[-1]

    def offline(self) -> dict[str, Command]:
        return {
            "--help": self._command("--help"),
            "explain": self._command("explain", "--gpu", job.GPU, "--os", job.OS, "--rocm", job.ROCM),
        }


class Floor(Tool):
    name = "floor"

    def apply(self, hosts: Sequence[Host]) -> Command:
        config, names = self.directory / "config", self.directory / "hosts"
        config.write_text(
            f"User {Host.user}\nHostName {Host.address}\nBatchMode yes\n"
            f"IdentityFile {self.lab.ssh_key}\nUserKnownHostsFile {self.lab.known_hosts}\n"
        )
        names.write_text("".join(f"-p {host.port} {host.name} sudo true\n" for host in hosts))
        argv = ["xargs", "-a", str(names), f"-P{FORKS}", "-L1", "ssh", "-F", str(config)]
        return Command(argv, self.lab.environment, self.directory)

    def changed(self, output: str) -> bool:
        return False

    def version(self) -> str:
        return str(run("sh", "-c", "ssh -V 2>&1").decode().split()[0].replace("_", " "))


class Peer(Tool):
    distribution: str

    def _python(self, *arguments: str | Path, **settings: str) -> Command:
        environment = {name: self.lab.environment[name] for name in ("PATH", "HOME", "LANG")}
        return Command([peers_python(), *arguments], environment | settings, PEERS)

    def _variables(self) -> dict[str, object]:
        keyring = self.directory / "rocm.gpg"
        keyring.write_bytes(key("amd").binary)
        return {"amd_key": str(keyring), "amd_mirror": self.lab.mirror.amd, "packages": job.PACKAGES}

    def version(self) -> str:
        ask = f"from importlib.metadata import version; print(version({self.distribution!r}))"
        return self._python("-c", ask).run().output.strip()


class Ansible(Peer):
    name, distribution = "ansible", "ansible-core"

    def _settings(self) -> dict[str, str]:
        return {
            "ANSIBLE_CONFIG": str(PEERS / "ansible.cfg"),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self.directory / "control"),
        }

    def apply(self, hosts: Sequence[Host]) -> Command:
        inventory = self.lab.inventory(hosts, mitogen_ssh_compression=False, **self._variables())
        return self._python("-m", "ansible", "playbook", "-i", inventory, "playbook.yml", **self._settings())

    def changed(self, output: str) -> bool:
        return set(re.findall(r" ok=\d+ +changed=(\d+)", output)) != {"0"}

    def offline(self) -> dict[str, Command]:
        return {"--help": self._python("-m", "ansible", "playbook", "--help")}


class Mitogen(Ansible):
    name, distribution = "mitogen", "mitogen"

    def _settings(self) -> dict[str, str]:
        (plugins,) = peers_python().parents[1].glob("lib/*/site-packages/ansible_mitogen/plugins/strategy")
        strategy = {"ANSIBLE_STRATEGY": "mitogen_linear", "ANSIBLE_STRATEGY_PLUGINS": str(plugins)}
        return super()._settings() | strategy

    def offline(self) -> dict[str, Command]:
        return {}


class Pyinfra(Peer):
    name, distribution = "pyinfra", "pyinfra"

    def apply(self, hosts: Sequence[Host]) -> Command:
        shared = self._variables() | {
            "ssh_hostname": Host.address,
            "ssh_user": Host.user,
            "ssh_key": str(self.lab.ssh_key),
            "ssh_known_hosts_file": str(self.lab.known_hosts),
            "ssh_strict_host_key_checking": "yes",
        }
        inventory = self.directory / "inventory.py"
        inventory.write_text(f"gpu = {([(host.name, {'ssh_port': host.port}) for host in hosts], shared)!r}")
        # --yes leaves out the pass that only predicts changes.
        options = ("--yes", "--sudo", "--json", f"--parallel={FORKS}")
        return self._python("-m", "pyinfra", *options, inventory, "deploy.py")

    def changed(self, output: str) -> bool:
        # pyinfra counts every shell command as a change, the verification too.
        operations = json.loads(output)["results"]["operations"]
        return any(step["success"] for step in operations if step["name"] != "Verify")

    def offline(self) -> dict[str, Command]:
        return {"--help": self._python("-m", "pyinfra", "--help")}


TOOLS: dict[str, Callable[[Lab], Tool]] = {
    "gpuprov": Gpuprov,
    "floor": Floor,
    "pyinfra": Pyinfra,
    "mitogen": Mitogen,
    "ansible": Ansible,
}
