"""The script with a real podman, on local images and the lab's mirror. No test names a registry."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from gpuprov.catalog.load import load_catalog
from tests.lab import LabError, checkout
from tests.lab.result import Result
from tests.tools.podman import Podman, image_of
from tests.tools.tls import TlsMirror

FOCAL = "rocm-6.1-ubuntu20.04"


class Live:
    def __init__(self, lab, podman):
        self.lab, self.podman = lab, podman

    def start(self, *arguments, env=None):
        """Later flags win, so a test can replace an image or a mirror."""
        images = [f"--image={system}={image_of(system)}" for system in load_catalog().systems]
        lab = ["--engine=podman", "--pull=never", *self.lab.mirror_flags]
        lab += [f"--run-option={option}" for option in self.podman.run_options]
        return subprocess.Popen(
            [sys.executable, checkout.TOP / "scripts/check-live", *lab, *images, *map(str, arguments)],
            env=self.podman.environment | (env or {}),
            cwd=self.lab.directory,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def finish(self, process):
        """The exit code and the rows, once it is seen that nothing was left behind."""
        output = process.communicate(timeout=240)
        result = Result.of(subprocess.CompletedProcess(process.args, process.returncode, *output))
        print(result)
        assert "Traceback" not in result.stderr
        assert self.podman.containers() == []
        assert not re.search("[0-9a-f]{64}", self.podman("volume", "ls", "--quiet"))
        rows = re.findall(r"^\| ([a-z]\S+) \| \**([a-z-]+)\** \|.*\| `(.*)` \|$", result.stdout, re.M)
        return result.code, {name: (verdict, detail) for name, verdict, detail in rows}

    def __call__(self, *arguments, env=None):
        return self.finish(self.start(*arguments, env=env))

    def keep(self, name, path):
        """A flag that keeps a directory of the container, and where it is afterwards."""
        self.podman("volume", "create", name)
        place = Path(self.podman("volume", "inspect", "--format={{.Mountpoint}}", name))
        return f"--run-option=--volume={name}:{path}", place


@pytest.fixture(scope="module")
def module_live(module_lab):
    podman = Podman(module_lab)
    podman.add_image("ubuntu20.04")
    yield Live(module_lab, podman)
    podman("rm", "--all", "--force", "--time=0")


@pytest.fixture
def live(module_live):
    module_live.lab.mirror.requests.clear()
    yield module_live
    module_live.lab.mirror.heal()


def verdicts(rows):
    return {name: verdict for name, (verdict, _) in rows.items()}


def installed(dpkg):
    fields = r"^Package: (\S+)\nStatus: \w+ ok installed\n(?:.+\n)*?Version: (\S+)"
    return dict(re.findall(fields, (dpkg / "status").read_text(), re.M))


def test_apply_changes_the_release_in_a_container_without_python_or_sshd(live):
    (keep_dpkg, dpkg), (keep_log, log) = live.keep("dpkg", "/var/lib/dpkg"), live.keep("log", "/var/log")

    code, rows = live("--apply", "rocm-3.8-to-3.5.1-*", keep_dpkg, keep_log)

    [(verdict, detail)] = rows.values()
    assert (code, verdict) == (0, "passed")
    assert re.search(r"rocm 3\.5\.1.*checks: [1-9]\d* passed", detail)
    assert installed(dpkg)["rocm-dev"] == "3.5.1-34"
    assert re.search(r"status installed rocm-dev:\w+ 3\.8\.0-30", (log / "dpkg.log").read_text())


def test_plan_reads_apt_and_dnf_repositories_and_downloads_no_package(live):
    live.podman.add_image("ubi9")

    code, rows = live("rocm-6.1-ubi9", "cuda-11.0-ubuntu20.04", "--reports", "reports")

    assert (code, verdicts(rows)) == (0, {"rocm-6.1-ubi9": "passed", "cuda-11.0-ubuntu20.04": "passed"})
    assert not [path for path in live.lab.mirror.requests if path.endswith((".deb", ".rpm"))]
    report = json.loads((live.lab.directory / "reports/cuda-11.0-ubuntu20.04.plan.json").read_text())
    packages = {each["name"]: each["to"] for each in report["hosts"]["cuda-11.0-ubuntu20.04"]["packages"]}
    assert packages["libcudnn8"] == "8.0.2.39-1+cuda11.0"
    assert f"{len(packages)} packages" in rows["cuda-11.0-ubuntu20.04"][1]
    assert len(list(live.lab.directory.glob("reports/**/*.log"))) == 2


def test_an_image_without_certificates_reads_https_and_gains_no_package(live, tmp_path):
    keep_dpkg, dpkg = live.keep("dpkg-https", "/var/lib/dpkg")
    mirror = TlsMirror(live.lab.mirror, tmp_path)
    (tmp_path / "ansible.cfg").write_text("[privilege_escalation]\nbecome_method = su\n")
    env = {"SSL_CERT_FILE": str(mirror.certificate), "ANSIBLE_CONFIG": str(tmp_path / "ansible.cfg")}
    try:
        code, rows = live("rocm-3.8-to-3.5.1-*", "--amd-mirror", f"{mirror.url}/amd", keep_dpkg, env=env)
    finally:
        mirror.stop()

    assert (code, [*verdicts(rows).values()]) == (0, ["partial"])
    assert {"3.8", "3.5.1"} <= {path.split("/")[4] for path in live.lab.mirror.requests if "/apt/" in path}
    assert "apt" in installed(dpkg)
    assert not {"ca-certificates", "python3", "rocm-dev"} & installed(dpkg).keys()


def test_each_fault_gets_its_row_and_the_others_still_run(live):
    (live.lab.directory / "mine.yml").write_text(
        "absent: {os: ubuntu22.04, rocm: 6.1}\n"
        "mislabelled: {os: ubuntu18.04, rocm: 3.5.1}\n"
        "down: {os: ubuntu20.04, rocm: 6.1}\n"
        "refused: {os: ubuntu20.04, cuda: 10.0, cudnn: 8.6}\n"
    )
    live.lab.mirror.down("/amd/*")
    absent = f"--image=ubuntu22.04=oci-archive:{live.lab.directory}/absent.tar"
    mislabelled = f"--image=ubuntu18.04={image_of('ubuntu20.04')}"

    code, rows = live("--requests", "mine.yml", "--pull=missing", absent, mislabelled)

    assert code == 1
    assert [*verdicts(rows).values()] == ["no-image", "no-image", "unreachable", "failed"]
    assert "podman pull exited" in rows["absent"][1]
    assert "is Ubuntu 20.04" in rows["mislabelled"][1]
    assert live.lab.mirror.amd in rows["down"][1]
    assert "cudnn-unavailable" in rows["refused"][1]


def test_a_container_that_cannot_start_is_the_engines_failure(live):
    code, rows = live(FOCAL, "--run-option=--no-such-option")

    assert (code, verdicts(rows)) == (7, {FOCAL: "engine-failed"})
    assert "--no-such-option" in rows[FOCAL][1]


def test_a_request_is_stopped_at_its_time_limit(live):
    live.lab.mirror.stall("/amd/*")

    code, rows = live(FOCAL, "--time-limit", "2s")

    assert (code, verdicts(rows)) == (4, {FOCAL: "timeout"})


def test_ctrl_c_even_repeated_removes_the_container_and_prints_the_table(live):
    stall = live.lab.mirror.stall("/amd/*")
    process = live.start(FOCAL, "rocm-6.1-ubi9")
    assert stall.hit.wait(60)
    [name] = live.podman.containers()
    assert live.podman("exec", name, "find", "/sys/bus", "/sys/module", "-mindepth", "1") == ""

    for _ in range(5):
        process.send_signal(signal.SIGINT)
        time.sleep(0.05)

    code, rows = live.finish(process)
    assert (code, verdicts(rows)) == (130, {FOCAL: "interrupted", "rocm-6.1-ubi9": "interrupted"})


def test_the_container_stops_even_when_the_script_is_killed(live):
    stall = live.lab.mirror.stall("/amd/*")
    process = live.start(FOCAL)
    assert stall.hit.wait(60)
    assert len(live.podman.containers()) == 1

    process.kill()

    deadline = time.monotonic() + 120
    while live.podman("ps", "--quiet"):
        assert time.monotonic() < deadline, "the container still runs"
        time.sleep(0.1)
    # Removing it is left to podman's --rm, which a busy machine has been seen to miss.
    while names := live.podman.containers():
        assert time.monotonic() < deadline, "the container cannot be removed"
        with suppress(LabError):
            live.podman("rm", "--force", "--volumes", *names)
    assert live.finish(process) == (-signal.SIGKILL, {})
