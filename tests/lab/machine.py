"""The power switch of a host: namespaces, an overlay for a disk, and a supervisor that boots it again."""

import contextlib
import os
import shutil
import signal
import subprocess
import threading

from tests.lab import cgroups
from tests.lab.cache import HERE, LabError

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Root on a host has no business with this machine's kernel or clock.
RESTRAINED = ("setpriv", "--bounding-set=-sys_module,-sys_boot,-sys_time,-sys_rawio,-syslog,-net_admin")


class Machine:
    def __init__(self, directory, layers, hardware, systemd=False):
        self.directory, self.layers, self.hardware = directory, layers, hardware
        self.disk, self.state = directory / "disk", directory / "state"
        self.mounts = []  # (directory here, path on the host, options)
        self.boots, self.pid = 0, None
        self._process, self._on, self._failure = None, False, None
        self._systemd, self._cgroup = systemd, None
        self._changed = threading.Condition()
        for name in ("disk", "state", "work", "root"):
            (directory / name).mkdir(parents=True)

    def power_on(self):
        with self._changed:
            if not self._on:
                self._boot()
                self._on = True

    def power_off(self):
        """SIGKILL for every process at once. The disk stays as it is."""
        with self._changed:
            if self._on:
                self._on = False
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self.pid, signal.SIGKILL)
                self._reap()

    def wait_for_boot(self, after, timeout=60):
        with self._changed:
            if (
                not self._changed.wait_for(lambda: self.boots > after or self._failure, timeout)
                or self._failure
            ):
                raise LabError(f"{self.directory.name} did not boot again: {self._failure}")

    def command(self, *argv):
        """The command line that runs a program on the host, as root."""
        with self._changed:
            if not self._on:
                raise LabError(f"{self.directory.name} is switched off")
            enter = ("nsenter", f"--target={self.pid}", "--mount", "--pid", "--uts", "--ipc", "--net")
        return [*RESTRAINED, *enter, "env", "-i", f"PATH={PATH}", "HOME=/root", *argv]

    def _reap(self):
        self._process.wait()
        self._process.stdin.close()
        if self._cgroup:
            cgroups.remove(self._cgroup)
            self._cgroup = None

    def _boot(self):
        shutil.rmtree(self.directory / "sys", ignore_errors=True)
        self.hardware.write_sys(self.directory / "sys")
        (self.state / "gpus").write_text(self.hardware.table())
        self._write_fstab()
        unshare = ("unshare", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child")
        if self._systemd:
            self._cgroup = cgroups.create()
            unshare = (
                "sh",
                "-ec",
                'echo $$ >"$0/cgroup.procs"; exec "$@"',
                self._cgroup,
                *unshare,
                "--cgroup",
            )
        with (self.directory / "console").open("w") as console:
            # PID 1 ends when its input closes, so no host outlives this process.
            process = subprocess.Popen(
                [*RESTRAINED, *unshare, "sh", HERE / "guest/power-on.sh", self.directory],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=console,
                env={"PATH": PATH},
                start_new_session=True,
            )
        self._process = process
        with process.stdout:
            pid, ready = process.stdout.readline(), process.stdout.readline()
        if ready != b"ready\n":
            self._reap()
            raise LabError(f"{self.directory.name} did not boot:\n{(self.directory / 'console').read_text()}")
        self.pid = int(pid)
        self.boots += 1
        self._changed.notify_all()
        threading.Thread(target=self._supervise, args=(process,), daemon=True).start()

    def _supervise(self, process):
        process.wait()
        with self._changed:
            if self._on and process is self._process:
                self._reap()
                try:
                    self._boot()
                except LabError as error:
                    self._on, self._failure = False, error
                    self._changed.notify_all()

    def _write_fstab(self):
        lower = ":".join(map(str, self.layers))
        overlay = (
            f"lowerdir={lower},upperdir={self.disk},workdir={self.directory}/work,index=off,metacopy=off"
        )
        entries = [
            ("/dev/lab", "", "overlay", overlay),
            ("proc", "/proc", "proc", "defaults"),
            ("tmpfs", "/dev", "tmpfs", "mode=755"),
            ("tmpfs", "/run", "tmpfs", "mode=755"),
            (self.directory / "sys", "/sys", "none", "bind"),
            (self.state, "/.lab", "none", "bind,X-mount.mkdir"),
            *((source, path, "none", f"{options},X-mount.mkdir") for source, path, options in self.mounts),
        ]
        lines = []
        for source, path, kind, options in entries:
            fields = (str(source), f"{self.directory}/root{path}", kind, options)
            lines.append(" ".join(field.replace(" ", r"\040") for field in fields) + "\n")
        (self.directory / "fstab").write_text("".join(lines))
