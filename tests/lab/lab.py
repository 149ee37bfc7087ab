"""A mirror, hosts, and the real command line pointed at them."""

import contextlib
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from tests.lab import checkout, debian, identity, images, isolation, keys, warm
from tests.lab.cache import CACHE, LabError
from tests.lab.hardware import GPUS, Hardware
from tests.lab.host import Host
from tests.lab.machine import Machine
from tests.lab.mirror import Mirror
from tests.lab.proxy import Proxy
from tests.lab.result import Result
from tests.lab.systems import SYSTEMS

_ports = itertools.count(2201)


class Lab:
    """Use it in a `with` block, on the main thread: it moves the process into a network of its own."""

    warm = False  # whether `gpuprov` spares Python its start-up; never where time is measured

    def __init__(self, on_disk=False):
        """Hosts' disks are in memory, unless they are to hold gigabytes."""
        if reason := isolation.unavailable():
            raise LabError(reason)
        os.umask(0o022)
        self.directory = Path(tempfile.mkdtemp(dir=CACHE if on_disk else isolation.scratch(), prefix="lab-"))
        self.home = self.directory / "home"
        self.ssh_key, self.known_hosts = self.directory / "id_ed25519", self.directory / "known_hosts"
        self.home.mkdir()
        private, self._authorized_key = identity.ssh_key()
        self.ssh_key.touch(0o600)
        self.ssh_key.write_text(private)
        self.known_hosts.touch()
        self.trusted_keys = [keys.key(name).fingerprint for name in keys.VENDORS]
        self.mirror = Mirror(self.directory / "mirror")
        self._hosts, self._servers, self._processes = [], [self.mirror], []
        self.cleanup = contextlib.ExitStack()
        self._inventories = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            with process:
                process.kill()
        self.mirror.heal()
        for host in self._hosts:
            host.close()
        for server in self._servers:
            server.stop()
        self.cleanup.close()
        shutil.rmtree(self.directory)

    def host(self, os_name, name=None, gpus=(), kernel=None, kernels=(), headers=False, container=None,
             secure_boot=None, python=False, nvswitches=0, no_atomics=(), systemd=False,
             cloud=False, slurm=False, real=""):  # fmt: skip
        """Boot a host. `kernel` runs, and `kernels` are beside it. `real` names packages of Debian's own."""
        system, port = (SYSTEMS | debian.SYSTEMS)[os_name], next(_ports)
        is_debian = os_name in debian.SYSTEMS
        name, kernel = name or f"host{len(self._hosts) + 1}", kernel or system.kernels[0]
        container = system.is_ubi if container is None else container
        releases = () if container else tuple(sorted({kernel, *kernels}))
        cards = tuple(GPUS.get(gpu, gpu) for gpu in gpus)
        if is_debian:
            layers, systemd = debian.image(system, python, container, headers), not container
        else:
            layers = images.image(system, python, releases, headers, systemd, cloud, slurm, real)
        hardware = Hardware(cards, nvswitches, secure_boot, tuple(no_atomics))
        machine = Machine(self.directory / f"{name}-{port}", layers, hardware, systemd)
        if container or not is_debian:
            (machine.state / ("outer-kernel" if container else "next-kernel")).write_text(kernel)
        checkout.lend(machine)
        host, host_key = Host(name, system.running(kernel), port, machine, self.mirror), identity.ssh_key()
        identity.write(host, host_key, self._authorized_key)
        with self.known_hosts.open("a") as known:
            known.write(f"[{host.address}]:{port} {host_key[1]}\n")
        self._hosts.append(host)
        if container and any(card.vendor == "10de" for card in cards):
            identity.lend_nvidia_driver(host)
        machine.power_on()
        if is_debian:
            debian.archive(system).add_to(host, ["main"])
        return host

    def hosts(self, count, os_name, prefix="node", **options):
        """Boot many hosts alike, named node001 and so on."""
        names = [f"{prefix}{number:03}" for number in range(1, count + 1)]
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda name: self.host(os_name, name, **options), names))

    def proxy(self, user=None, password=None):
        self._servers.append(Proxy(self.mirror, user, password))
        return self._servers[-1]

    def inventory(self, *members, host_vars=None, group_vars=None, **variables):
        """Write a YAML inventory of hosts, lists of them, or {group: hosts}. None leaves a variable out."""

        def entries(hosts):
            return {
                host.name: {"ansible_host": host.address, "ansible_port": host.port}
                | (host_vars or {}).get(host.name, {})
                for host in ([hosts] if isinstance(hosts, Host) else hosts)
            }

        defaults = {
            "ansible_user": Host.user,
            "ansible_ssh_private_key_file": str(self.ssh_key),
            "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.known_hosts}",
            "gpuprov_amd_mirror": self.mirror.amd,
            "gpuprov_nvidia_mirror": self.mirror.nvidia,
            "gpuprov_trusted_keys": self.trusted_keys,
        }
        top = {"vars": {name: value for name, value in (defaults | variables).items() if value is not None}}
        for member in members:
            if not isinstance(member, dict):
                top.setdefault("hosts", {}).update(entries(member))
                continue
            for group, hosts in member.items():
                own = {"vars": group_vars[group]} if group in (group_vars or {}) else {}
                top.setdefault("children", {})[group] = {"hosts": entries(hosts), **own}
        path = self.directory / f"inventory-{next(self._inventories)}.yml"
        path.write_text(yaml.safe_dump({"all": top}, sort_keys=False))
        return path

    @property
    def mirror_flags(self):
        """The inventory's mirror settings as flags, for `--local` and `export`."""
        mirrors = ["--amd-mirror", self.mirror.amd, "--nvidia-mirror", self.mirror.nvidia]
        return [*mirrors, "--trusted-keys", ",".join(self.trusted_keys)]

    @property
    def environment(self):
        """For programs on the controller: a home of their own, and no agent or proxy of the developer's."""
        return {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "XDG_STATE_HOME": str(self.home / "state"),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(checkout.TOP),
        }

    def popen(self, *arguments, env=None, **options):
        """Start gpuprov in a session of its own; `finish` waits for it."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [sys.executable, "-m", "gpuprov", *map(str, arguments)],
            env=self.environment | (env or {}),
            **({"cwd": self.directory, "start_new_session": True} | streams | options),
        )
        self._processes.append(process)
        return process

    def finish(self, process, timeout=240, stdin=None):
        stdout, stderr = process.communicate(stdin, timeout)
        return Result.of(
            subprocess.CompletedProcess(process.args, process.returncode, stdout or b"", stderr or b"")
        )

    def gpuprov(self, *arguments, env=None, stdin="", timeout=240):
        # A warm start always runs this checkout.
        if not self.warm or "PYTHONPATH" in (env or {}):
            return self.finish(
                self.popen(*arguments, env=env, stdin=subprocess.PIPE), timeout, stdin.encode()
            )
        environment = self.environment | (env or {})
        return Result.of(
            warm.run(list(map(str, arguments)), environment, self.directory, stdin.encode(), timeout)
        )
