"""Seeded interruptions at any moment: each round must end, after one rerun, with what was last asked for."""

import random
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from tests.hosts.support import Outcome, assert_package_manager_works, driver_versions, run, trees
from tests.lab import LabError

NOTHING = ""
# Each walk has a host and a seed of its own, so that a failure can be run again alone.
ROUNDS_PER_WALK = 12


def assert_rocm(host, release):
    if release == NOTHING:
        assert ("rocm-core" not in host.packages(), trees(host)) == (True, [])
    else:
        assert host.packages()["rocm-core"].startswith(f"{release}.")
        assert trees(host) == ["/opt/rocm", f"/opt/rocm-{(release + '.0')[:5]}"]
        host.run("hipcc --version && /sbin/ldconfig -p | grep librocblas", user=host.user)


def assert_driver(host, branch):
    assert {version.partition(".")[0] for version in driver_versions(host)} == {branch} - {NOTHING}
    if branch != NOTHING:
        assert f" {branch}." in host.run("nvidia-smi").stdout


@dataclass(frozen=True)
class Scene:
    system: str
    gpus: tuple[str, ...]
    releases: tuple[str, str]
    install: tuple[str, ...]
    remove: tuple[str, ...]
    assert_has: Callable

    def command(self, goal):
        return ("remove", *self.remove) if goal == NOTHING else ("apply", *self.install, goal)


ROCM = (), ("6.1", "6.2.4"), ("--rocm",), ("rocm",)
DRIVER = ("a100",), ("535", "570"), ("--nvidia-driver",), ("cuda",)
SCENES = {
    "apt-rocm": Scene("ubuntu22.04", *ROCM, assert_rocm),
    "dnf-rocm": Scene("ubi9", *ROCM, assert_rocm),
    "apt-driver": Scene("ubuntu22.04", *DRIVER, assert_driver),
    "dnf-driver": Scene("rhel9", *DRIVER, assert_driver),
}


def pytest_generate_tests(metafunc):
    each = -(-metafunc.config.getoption("rounds") // len(SCENES))
    walks = [
        pytest.param(name, start, min(ROUNDS_PER_WALK, each - start), id=f"{name}-{start}")
        for start in range(0, each, ROUNDS_PER_WALK)
        for name in SCENES
    ]
    metafunc.parametrize(("name", "seed", "rounds"), walks)


def lose_unsynced_writes(host, chance):
    """Before its packages are all in, a change has not synced what their scripts wrote."""
    damage = chance.choice(
        [': >"$file"', 'size=$(stat -c %s "$file"); : >"$file"; truncate -s $size "$file"']
    )
    host.run(
        f"""cd /var/lib/gpuprov && read -r name <pending && cd changes/$name || exit 0
        grep -qx installing phase || exit 0
        for file in $(find /lib/modules /var/lib/dkms -name 'nvidia*.ko' -newer phase) report
        do {damage}; done"""
    )


def rerun(lab, host, command):
    """A controller that was killed may just have asked for a reboot, which is one more interruption."""
    boots = host.machine.boots
    arguments = (*command, "--reboot", "-i", lab.inventory(host), "--json")
    outcome = Outcome(lab.gpuprov(*arguments), host.name)
    if outcome.status == "unreachable":
        host.machine.wait_for_boot(after=boots)
        outcome = Outcome(lab.gpuprov(*arguments), host.name)
    assert outcome.status in ("ok", "changed") and outcome.results("failed") == [], outcome


def interrupt(lab, host, command, chance, seconds):
    """True if the command had ended by itself. Half of the cuts wait for the change to begin."""
    unverified = () if command[0] == "remove" else ("--no-verify",)
    process = lab.popen(*command, "-i", lab.inventory(host), "--reboot", *unverified)
    if chance.random() < 0.5:
        deadline = time.monotonic() + 4 * seconds
        pending = host.machine.disk / "var/lib/gpuprov/pending"
        while process.poll() is None and not pending.is_file() and time.monotonic() < deadline:
            time.sleep(0.01)
        seconds /= 2
    time.sleep(seconds * chance.random())
    fault = chance.choice(["power", "power", "power", "link", signal.SIGINT, signal.SIGKILL])
    if fault == "power":
        # The controller goes first, or it would find the host again before the damage is done.
        process.kill()
        host.power_cut()
        lose_unsynced_writes(host, chance)
    elif fault == "link":
        try:
            host.drop_connections()
        except (LabError, AssertionError):
            process.kill()  # the host is rebooting
    else:
        process.send_signal(fault)
    result = lab.finish(process)
    print(f"{' '.join(command)}: {fault}, exit {result.code}\n{result.stdout}")
    assert result.code != 2, result
    return result.code == 0


@pytest.mark.sweep
def test_a_walk_with_interruptions(lab, name, seed, rounds):
    scene, chance = SCENES[name], random.Random(f"{name}-{seed}")
    host = lab.host(scene.system, gpus=scene.gpus)
    if scene.system == "rhel9":
        host.install("epel-release")
    began = time.monotonic()
    run(lab, host, *scene.command(scene.releases[0]), "--reboot", "--no-verify")
    seconds = time.monotonic() - began
    # `before` is None where a cut leaves it open whether a change took place.
    before, now = NOTHING, scene.releases[0]

    for _ in range(rounds):
        goals = [goal for goal in (*scene.releases, NOTHING) if goal != now]
        goal = chance.choice(goals)
        command = scene.command(goal)
        if before is not None and chance.random() < 0.3:
            command, goal = ("rollback",), before
        ended = interrupt(lab, host, command, chance, seconds)
        if not ended and chance.random() < 0.25:
            ended = interrupt(lab, host, command, chance, seconds / 2)
        before = now
        if chance.random() < 0.25:
            before, goal, ended = None, chance.choice(scene.releases), False
            command = scene.command(goal)
        if not ended:
            print(f"{now or 'nothing'}: {' '.join(command)}")
            rerun(lab, host, command)
        now = goal
        scene.assert_has(host, now)
        assert_package_manager_works(host)
