"""A cluster of lab hosts under Debian's own slurmctld, slurmd, munge and systemd."""

import shlex
from concurrent.futures import ThreadPoolExecutor

from tests.lab.cache import run

PORTS = 20000


class Cluster:
    """Slurm knows the host gpu01 as the node n-gpu01, since the two names may differ."""

    def __init__(self, lab, count, prepare=lambda host: None, gpu="t4"):
        # With 127.0.0.1 alone, glibc gives Slurm no address. With a second one, it gives later tests no IPv6.
        run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        lab.cleanup.callback(run, "ip", "address", "delete", "127.0.0.2/8", "dev", "lo")
        options = {"os_name": "ubuntu22.04", "systemd": True, "slurm": True}
        self.controller = lab.host(name="ctl", **options)
        self.nodes = [lab.host(name=f"gpu{n:02}", gpus=[gpu], **options) for n in range(1, count + 1)]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(prepare, self.nodes))
        has_gres = self.nodes[0].exists("/dev/nvidia0")
        for host in (self.controller, *self.nodes):
            host.write("/etc/slurm/slurm.conf", self._configuration(has_gres))
            host.write("/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
            host.write("/etc/slurm/gres.conf", "Name=gpu File=/dev/nvidia0\n" * has_gres)
            own, other = ("slurmctld", "slurmd") if host is self.controller else ("slurmd", "slurmctld")
            host.run(f"systemctl disable --now {other}; systemctl enable munge {own}")
            host.run(f"systemctl restart munge {own}")
        self.controller.wait_until(f"[ $(sinfo -hN -o %t | grep -cx idle) = {count} ]")

    def _configuration(self, has_gres):
        lines = [
            "ClusterName=lab",
            "SlurmctldHost=ctl(127.0.0.1)",
            f"SlurmctldPort={PORTS + self.controller.port}",
            "SlurmUser=slurm",
            "StateSaveLocation=/var/lib/slurm/slurmctld",
            "SlurmdSpoolDir=/var/lib/slurm/slurmd",
            "SlurmctldPidFile=/run/slurmctld.pid",
            "SlurmdPidFile=/run/slurmd.pid",
            "ProctrackType=proctrack/linuxproc",
            "SelectType=select/cons_tres",
            "SchedulerParameters=batch_sched_delay=0,sched_interval=1",
            "MpiDefault=none",
            "MessageTimeout=4",
            "GresTypes=gpu",
            *(
                f"NodeName=n-{node.name} NodeHostname={node.name} NodeAddr=127.0.0.1 "
                f"Port={PORTS + node.port} CPUs=1{' Gres=gpu:1' * has_gres}"
                for node in self.nodes
            ),
            "PartitionName=p Nodes=ALL Default=YES",
        ]
        return "".join(f"{line}\n" for line in lines)

    def submit(self, node, script, limit="30"):
        """A job of the login user's, by its id."""
        command = f"sbatch --parsable -D /tmp -t {limit} -w n-{node.name} --wrap {shlex.quote(script)}"
        return self.controller.run(command, user=node.user).stdout.strip()

    def occupy(self, node, limit="30"):
        """A job that runs until `release`."""
        job = self.submit(node, "until [ -e /tmp/release ]; do sleep 0.2; done; rm /tmp/release", limit)
        self.await_job(job, "RUNNING")
        return job

    def release(self, node):
        node.run("touch /tmp/release", user=node.user)

    def await_job(self, job, state):
        self.controller.wait_until(f"scontrol show job {job} | grep -q JobState={state}")

    def reason(self, node):
        """Empty for a node in service."""
        text = self.controller.run(f"sinfo -h -n n-{node.name} -o %E").stdout.strip()
        return "" if text == "none" else text

    def await_reason(self, node, words):
        self.controller.wait_until(f"sinfo -h -n n-{node.name} -o %E | grep -qF {shlex.quote(words)}", 120)

    def update(self, node, *fields):
        self.controller.run(shlex.join(["scontrol", "update", f"nodename=n-{node.name}", *fields]))
