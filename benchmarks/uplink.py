"""A fleet behind one slow uplink: `python -m benchmarks.uplink`, as root. See docs/benchmarks.md."""

import copy
import hashlib
import random
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from statistics import median

import click

from benchmarks import job, report
from benchmarks.job import BenchError, Judge
from benchmarks.links import Link
from benchmarks.measure import Run
from benchmarks.supplies import apt_cacher_ng
from benchmarks.tools import Ansible, Gpuprov, Pyinfra, Tool
from tests.lab import Host, Lab, LabError, key
from tests.lab.cache import run
from tests.lab.keys import gpg, signing_home
from tests.lab.standins import amd

_ROWS = ("gpuprov", "cacher", "pyinfra", "ansible", "large")
_HEAVY = ("rocblas", "rocm-llvm", "miopen-hip", "rocfft", "rocsolver", "rocsparse", "rccl", "rocrand")
_REPOSITORY = f"rocm/apt/{job.ROCM}"
_CACHER_PORT = 3142


class Bench:
    def __init__(self, lab: Lab, hosts: int, megabytes: int, megabits: int) -> None:
        self._lab, self._count, self._judge = lab, hosts, Judge(lab)
        self._gpuprov, self._pyinfra, self._ansible = Gpuprov(lab), Pyinfra(lab), Ansible(lab)
        self._gpuprov.flags = ("--download", "controller")
        self._fatten(megabytes)
        lab.mirror.resumes = True
        assert self._judge.expected
        self.one_copy = sum(lab.mirror.sent.values())
        self._uplink = Link(bits_per_second=megabits * 1e6)
        # apt-cacher-ng 3.7.4 connects to no other port.
        self._uplink.port_for(lab.mirror.port, 80)
        self._direct, self._url = lab.mirror.url, "http://127.0.0.1"
        lab.mirror.amd = f"{self._url}/amd"
        self._distant = Link(round_trip=0.05)

    def _fatten(self, megabytes: int) -> None:
        """ROCm's stand-ins get data that does not compress."""
        (repository,) = (
            each
            for each in amd.repositories()
            if (each.path, getattr(each, "suite", "")) == (_REPOSITORY, "focal")
        )
        noise, size = random.Random(1), megabytes * 10**6 // len(_HEAVY)
        packages = [
            replace(
                each, files=each.files | {f"/opt/rocm-6.1.0/share/{each.name}.bin": noise.randbytes(size)}
            )
            if each.name in _HEAVY
            else each
            for each in repository.packages
        ]
        self._lab.mirror.add_apt_repository(
            f"amd/{_REPOSITORY}", packages, "amd", "focal", **repository.release
        )

    @contextmanager
    def _fleet(self, count: int) -> Iterator[list[Host]]:
        hosts = job.boot(self._lab, count)
        move = f"sed -i 's,{self._direct},{self._url},' $(grep -rl {self._direct} /etc/apt)"
        job.each(lambda host: host.run(move), hosts)
        yield hosts
        for host in hosts:
            host.close()
            shutil.rmtree(host.machine.disk)

    def _install(self, name: str, tool: Tool, hosts: Sequence[Host], *, watch_memory: bool = False) -> Run:
        self._uplink.received = 0
        done = tool.apply(hosts).run(watch_memory=watch_memory)
        tool.disconnect()
        self._judge.confirm_installed(name, hosts, with_source=tool is not self._gpuprov)
        time = f"peak {done.peak_mb:.0f} MB" if watch_memory else f"{done.seconds:.1f} s"
        crossed = self._uplink.received
        click.echo(
            f"{name}: {time}; controller CPU {done.cpu_seconds:.1f} s; "
            f"{crossed:,} bytes over the uplink, {crossed / self.one_copy:.3f} copies"
        )
        return done

    def _converged(self, tool: Tool, hosts: Sequence[Host], repeats: int) -> None:
        far = [copy.copy(host) for host in hosts]
        for host in far:
            near, host.port = host.port, self._distant.port_for(host.port)
            known = self._lab.known_hosts.read_text()
            (line,) = (line for line in known.splitlines() if f"]:{near} " in line)
            self._lab.known_hosts.write_text(f"{known}{line.replace(f']:{near} ', f']:{host.port} ')}\n")
        for count in dict.fromkeys((1, len(far))):
            runs = []
            for _ in range(repeats):
                runs.append(tool.apply(far[:count]).run())
                tool.disconnect()
            if any(tool.changed(each.output) for each in runs):
                raise BenchError(f"{tool.name} reports a change on converged hosts")
            click.echo(
                f"{tool.name}, converged, {count} at 50 ms: {median(each.seconds for each in runs):.2f} s"
            )

    def _warm_up(self, tool: Tool) -> None:
        """No tool's first start, with cold caches of its own, is timed."""
        tool.offline()["--help"].run()

    def gpuprov(self) -> None:
        tool = self._gpuprov
        for name, is_cold, watch_memory in (
            ("gpuprov, memory", True, True),
            ("gpuprov", True, False),
            ("gpuprov, second fleet", False, False),
        ):
            if is_cold:
                shutil.rmtree(self._lab.home / ".cache/gpuprov", ignore_errors=True)
            with self._fleet(self._count) as hosts:
                self._install(name, tool, hosts, watch_memory=watch_memory)
                if not is_cold:
                    self._converged(tool, hosts, 3)

    def cacher(self) -> None:
        directory = self._lab.directory / "cacher"
        directory.mkdir()
        # With 127.0.0.1 alone, its address lookups find nothing.
        run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
        settings = ["ForeGround=1", "BindAddress=127.0.0.1", f"Port={_CACHER_PORT}"]
        settings += [f"{name}={directory}" for name in ("CacheDir", "LogDir")] + ["SocketPath="]
        # It answers 503 when several hosts have it renew one index within a second, so they count as static.
        settings.append("SPfilePatternEx=/dists/")
        proxy = f'Acquire::http::Proxy "http://127.0.0.1:{_CACHER_PORT}";\n'
        self._warm_up(self._pyinfra)
        with subprocess.Popen([*apt_cacher_ng(), *settings]) as server, self._fleet(self._count) as hosts:
            try:
                job.each(lambda host: host.write("/etc/apt/apt.conf.d/90proxy", proxy), hosts)
                self._install("pyinfra behind apt-cacher-ng", self._pyinfra, hosts)
            finally:
                server.terminate()

    def pyinfra(self) -> None:
        self._peer(self._pyinfra, 3)

    def ansible(self) -> None:
        self._peer(self._ansible, 1)

    def _peer(self, tool: Tool, repeats: int) -> None:
        self._warm_up(tool)
        with self._fleet(self._count) as hosts:
            self._install(tool.name, tool, hosts)
            self._converged(tool, hosts, repeats)

    def large(self) -> None:
        """One package of 2.5 GB, to two hosts. The uplink is not shaped, so that it cannot hide a buffer."""
        url = _large_repository(self._lab, 2500)
        tasks = self._lab.directory / "roles/large/tasks/main.yml"
        tasks.parent.mkdir(parents=True)
        source = f"name: large, url: '{url}', key_url: '{self._direct}/os/key.asc'"
        tasks.write_text(
            f"- repository: {{{source}, fingerprints: [{key('os').fingerprint}]}}\n"
            "- packages: {pin: large, name: [large], repositories: [large]}\n"
        )
        tool, self._uplink.bits_per_second = self._gpuprov, 0
        tool.flags += ("--roles", "large", "--roles-path", str(tasks.parents[2]))
        with self._fleet(2) as hosts:
            done = tool.apply(hosts).run(watch_memory=True)
            if {host.run("stat -c %s /opt/large").stdout for host in hosts} != {"2500000000\n"}:
                raise BenchError("the large package is not installed")
        click.echo(f"gpuprov, one package of 2.5 GB: peak {done.peak_mb:.0f} MB")


def _large_repository(lab: Lab, megabytes: int) -> str:
    """The lab's own packages are put together in memory, so dpkg-deb builds this one."""
    tree, top = lab.directory / "large-tree", lab.directory / "large"
    control = "Package: large\nVersion: 1\nArchitecture: amd64\nMaintainer: lab\nDescription: large\n"
    control += f"Installed-Size: {megabytes * 1000}\n"
    for directory in (tree / "DEBIAN", tree / "opt", top):
        directory.mkdir(parents=True)
    (tree / "DEBIAN/control").write_text(control)
    run("sh", "-c", f'head -c {megabytes}MB /dev/urandom >"$0"', tree / "opt/large")
    run("dpkg-deb", "-Znone", "--build", tree, deb := top / "large_1_amd64.deb")
    shutil.rmtree(tree)
    digest = run("sha256sum", deb).decode().split()[0]
    index = f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n".encode()
    (top / "Packages").write_bytes(index)
    sums = f" {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
    release = f"Date: Mon, 01 Jan 2024 00:00:00 UTC\nSHA256:\n{sums}".encode()
    with signing_home() as home:
        signed = gpg(home, "--local-user", key("os").fingerprint, "--clearsign", input=release)
    (top / "InRelease").write_bytes(signed)
    return str(lab.mirror.serve("large", top))


@click.command(context_settings={"show_default": True, "help_option_names": ["-h", "--help"]})
@click.option("--only", "rows", multiple=True, type=click.Choice(_ROWS), help="Which rows [all].")
@click.option("--hosts", default=20, type=click.IntRange(1, 200))
@click.option("--megabytes", default=100, type=click.IntRange(1), help="The size of the stack.")
@click.option("--megabits", default=50, type=click.IntRange(1), help="The uplink's rate, each second.")
def main(rows: Sequence[str], hosts: int, megabytes: int, megabits: int) -> None:
    """Time a first install through one slow uplink, and a converged run on distant hosts."""
    click.echo(", ".join(report.machine().values()))
    try:
        with Lab() as lab:
            bench = Bench(lab, hosts, megabytes, megabits)
            click.echo(f"One copy, as plain apt-get fetches it: {bench.one_copy:,} bytes")
            for row in _ROWS:
                if row in rows or not rows:
                    getattr(bench, row)()
    except (BenchError, LabError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
