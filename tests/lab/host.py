"""A test's own view of a host, and its hands on it. Nothing here goes through gpuprov or SSH."""

import shlex
import subprocess
import time
from pathlib import Path

from tests.lab import by_hand, checkout, images, snapshot
from tests.lab.cache import LabError, run
from tests.lab.result import Result
from tests.lab.standins import kernels

APT_GET = "DEBIAN_FRONTEND=noninteractive apt-get -y -q"


class Host:
    address = "127.0.0.1"
    user = images.USER

    def __init__(self, name, system, port, machine, mirror):
        self.name, self.system, self.port, self.machine, self.mirror = name, system, port, machine, mirror
        self._small_disks = {}

    def __repr__(self):
        return f"<{self.system.name} host {self.name}>"

    def _execute(self, script, user="root", stdin=b"", timeout=240):
        shell = ("sh", "-c", script) if user == "root" else ("su", "-", user, "-c", script)
        command = self.machine.command(*shell)
        return subprocess.run(command, input=stdin, capture_output=True, timeout=timeout, check=False)

    def run(self, script, user="root", check=True, stdin="", timeout=240):
        """Run shell on the host: plain `sh` for root, a fresh login shell for anyone else."""
        data = stdin.encode() if isinstance(stdin, str) else stdin
        result = Result.of(self._execute(script, user, data, timeout))
        if check and result.code:
            raise AssertionError(f"{self.name}: {script}\n{result}")
        return result

    def spawn(self, script, user="root"):
        """Leave shell running in the background, and return its process id on the host."""
        return int(self.run(f"setsid sh -c {shlex.quote(script)} >/dev/null 2>&1 & echo $!", user).stdout)

    def wait_until(self, script, timeout=60):
        deadline = time.monotonic() + timeout
        while self.run(script, check=False).code:
            if time.monotonic() > deadline:
                raise AssertionError(f"{self.name}: still false after {timeout} s: {script}")
            time.sleep(0.05)

    def gpuprov(self, *arguments, user="root"):
        """Run this checkout's command line on the host itself, for `--local`."""
        return self.run(
            shlex.join([checkout.PYTHON, "-m", "gpuprov", *map(str, arguments)]), user, check=False
        )

    def read(self, path):
        return self.run(f"cat {shlex.quote(path)}").stdout

    def write(self, path, content, mode=0o644):
        parent, quoted = shlex.quote(str(Path(path).parent)), shlex.quote(path)
        self.run(f"mkdir -p {parent} && cat >{quoted} && chmod {mode:o} {quoted}", stdin=content)

    def exists(self, path):
        """True for a dangling link too."""
        return not self.run(f'set -- {shlex.quote(path)}; test -e "$1" || test -L "$1"', check=False).code

    def packages(self):
        """Name to version, for all that is fully installed. Versions carry their epoch."""
        if self.system.apt:
            listing = self.run(r"dpkg-query -W -f '${db:Status-Status} ${Package} ${Version}\n'").stdout
        else:
            listing = self.run(r"rpm -qa --qf 'installed %{NAME} %{EVR}\n' | sort -V").stdout
        rows = (line.split() for line in listing.splitlines())
        return {row[1]: row[2] for row in rows if row[0] == "installed" and row[1] != "gpg-pubkey"}

    def snapshot(self):
        """Path to mode, owner and hash, for every file that is not as in the host's image."""
        live, pristine = Path(f"/proc/{self.machine.pid}/root"), images.pristine(self.machine.layers)
        return snapshot.differences(live, pristine, self.machine.disk, list(self._small_disks))

    def install(self, *names, check=True):
        """Install from the sources that the host has, as its administrator would."""
        tool = f"{APT_GET} update && {APT_GET} --allow-downgrades" if self.system.apt else "dnf -y"
        return self.run(f"{tool} install {shlex.join(names)}", check=check)

    def upgrade(self, check=True):
        """A full upgrade. Kernels stay as they are: see `install_kernel`."""
        apt = f"{APT_GET} update && {APT_GET} dist-upgrade"
        return self.run(
            apt if self.system.apt else "dnf -y --refresh upgrade --exclude='kernel*'", check=check
        )

    def install_kernel(self, release, headers=True, check=True):
        if self.system.apt:
            extra = [f"linux-modules-extra-{release}"] if kernels.has_extra(release) else []
            names = [f"linux-image-{release}", *extra, f"linux-headers-{release}"]
        else:
            names = [f"kernel-{release}", f"kernel-devel-{release}"]
        return self.install(*(names if headers else names[:-1]), check=check)

    install_by_hand = by_hand.install
    add_vendor_sources = by_hand.add_vendor_sources
    add_packages = by_hand.add_packages
    install_perl_modules = by_hand.install_perl_modules

    @property
    def boots(self):
        return self.machine.boots

    def reboot(self, kernel=None):
        """Reboot into the newest kernel, or this once into the one named."""
        if kernel:
            (self.machine.state / "next-kernel").write_text(kernel)
        self.power_cut()

    def power_cut(self):
        self.machine.power_off()
        self.machine.power_on()

    def drop_connections(self):
        """Kill every SSH session's sshd; the listener stays."""
        self.run("""
            for pid in $(pgrep -x 'sshd(-session)?'); do
                [ "$pid" = "$(cat /run/sshd.pid)" ] || kill -9 "$pid"
            done; :""")

    def small_disk(self, path, free_kb):
        """Give the directory a file system with this much room. The first call restarts the host."""
        if path not in self._small_disks:
            disk = self.machine.directory / f"small-{len(self._small_disks)}"
            disk.mkdir()
            run("mount", "-t", "tmpfs", "-o", "mode=755", "small", disk)
            contents = self._execute(f"mkdir -p {shlex.quote(path)} && tar -C {shlex.quote(path)} -c .")
            if contents.returncode:
                raise LabError(contents.stderr.decode())
            run("tar", "-C", disk, "--numeric-owner", "-xp", input=contents.stdout)
            self._small_disks[path] = disk
            self.machine.mounts.append((disk, path, "bind"))
            self.reboot(kernel=self.run("uname -r").stdout)
        used = int(run("du", "-sk", self._small_disks[path]).split()[0])
        run("mount", "-o", f"remount,size={max(used + free_kb, 4)}k", self._small_disks[path])

    def fail_script(self, package, script="postinst", message="stand-in failure", once=False):
        """Make a package's preinst, postinst or prerm fail; `("dkms", "build")` fails module builds."""
        self._fault(f"{package}.{script}.{'fail-once' if once else 'fail'}", message)

    def pause_script(self, package, script="postinst"):
        """Make the script wait, the next time that it runs, until `clear_faults` or a power cut."""
        self._fault(f"{package}.{script}.pause", "")

    def wait_for_pause(self, timeout=120):
        self.wait_until("test -e /run/lab/paused", timeout)

    def clear_faults(self):
        self.run("rm -rf /.lab/faults /run/lab/paused")

    def _fault(self, name, text):
        (self.machine.state / "faults").mkdir(exist_ok=True)
        (self.machine.state / "faults" / name).write_text(f"{text}\n")

    def close(self):
        self.machine.power_off()
        while self._small_disks:
            run("umount", "--lazy", self._small_disks.popitem()[1])
