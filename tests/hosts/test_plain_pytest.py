"""The roles' checks run under plain pytest, over testinfra's own ssh."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from gpuprov.core.resources import ROLES
from tests.hosts.support import run

OWN_CHECKS = """
import pytest

def test_knows_the_host(host, stack, user):
    assert (stack.versions["rocm"], user, host.user().name) == ("6.1", "ops", "root")

def test_parts(check_each):
    check_each("first", lambda: pytest.fail("is wrong"))
    check_each("second", lambda: None)
    check_each("third", lambda: 1 / 0)
    pytest.skip("a skip hides no failure")

def test_skipped_parts(check_each):
    check_each("only", lambda: pytest.skip("is not there"))
"""


@pytest.fixture(scope="module")
def gpu_host(module_lab):
    host = module_lab.host("ubuntu20.04", gpus=["mi210"])
    run(module_lab, host, "apply", "--rocm", "6.1", "--amd-driver", "kernel", "--no-verify")
    return host


@pytest.fixture
def plain_pytest(module_lab, gpu_host, tmp_path):
    """Gives the process, and each check's outcome and message."""
    config, report = tmp_path / "ssh_config", tmp_path / "report.xml"

    def start(*arguments, host=gpu_host):
        config.write_text(
            f"Host gpu01\nHostName {host.address}\nPort {host.port}\nUser {host.user}\n"
            f"IdentityFile {module_lab.ssh_key}\nUserKnownHostsFile {module_lab.known_hosts}\n"
            f"ControlPath {module_lab.directory}/control-%p\n"
        )
        command = [sys.executable, "-m", "pytest", "--hosts=ssh://gpu01", f"--ssh-config={config}"]
        done = subprocess.run(
            [*command, f"--junitxml={report}", *map(str, arguments)],
            cwd=tmp_path,
            env=module_lab.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        outcomes = {}
        for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
            name = f"{case.get('classname').split('.')[-2]}: {case.get('name').partition('[')[0]}"
            outcomes[name] = f"{case[0].tag}: {case[0].get('message')}" if len(case) else "passed"
        return done, outcomes

    return start


def test_a_host_is_held_against_what_it_has_and_other_roles_are_skipped(plain_pytest):
    done, outcomes = plain_pytest("--sudo", ROLES)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {outcome for name, outcome in outcomes.items() if name.startswith("rocm: ")} == {"passed"}
    assert "the role cuda is neither in this host's stack" in outcomes["cuda: test_packages_are_installed"]
    assert outcomes["venv: test_framework_trains_on_the_cpu"].startswith("skipped: ")


def test_a_setting_that_the_host_does_not_meet_fails(plain_pytest):
    done, outcomes = plain_pytest(
        "--sudo", "--gpuprov", "rocm=6.0", ROLES / "rocm/verify.py", "-k", "packages"
    )
    assert done.returncode == 1
    assert "is at 6.1.0" in outcomes["rocm: test_packages_are_installed"]
    assert outcomes["rocm: test_packages_are_pinned"] == "passed"


def test_a_role_of_ones_own_gets_the_fixtures(plain_pytest, tmp_path):
    shutil.copytree(ROLES / "legacy_libs", tmp_path / "roles/legacy_libs")
    (tmp_path / "roles/mine").mkdir()
    (tmp_path / "roles/mine/verify.py").write_text(OWN_CHECKS)
    done, outcomes = plain_pytest("-p", "gpuprov.verify.plugin", "--sudo", "roles")
    assert done.returncode == 1
    assert outcomes.pop("mine: test_parts").startswith(
        "failure: Failed: first: is wrong\nthird: ZeroDivision"
    )
    assert outcomes.pop("legacy_libs: test_loader_finds_ncurses_5").startswith(
        "skipped: the role legacy_libs"
    )
    assert outcomes == {
        "mine: test_knows_the_host": "passed",
        "mine: test_skipped_parts": "skipped: only: is not there",
    }


def test_without_root_every_check_says_so(plain_pytest):
    done, outcomes = plain_pytest(ROLES / "rocm")
    (outcome,) = set(outcomes.values())
    assert done.returncode == 1
    assert "ssh://gpu01: the checks need root: pass --sudo, or log in as root" in outcome


def test_a_mistyped_setting_is_bad_usage(plain_pytest):
    done, outcomes = plain_pytest("--gpuprov", "rcom=6.1", ROLES)
    assert (done.returncode, outcomes) == (pytest.ExitCode.USAGE_ERROR, {})
    assert "there is no setting 'rcom'" in done.stderr


def test_a_built_in_skip_is_pytests_from_a_fixture_and_from_a_check(plain_pytest, module_lab, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/verify.py").write_text(
        "import pytest\n"
        "from gpuprov.verify.outcomes import skip\n"
        "@pytest.fixture\ndef own(): skip('mine')\n"
        "def test_own(own): pass\n"
        "def test_own_again(own): pass\n"
        "def test_fixture(gpus_ready): pass\n"
        "def test_check(): skip('not here')\n"
    )
    bare = module_lab.host("ubuntu20.04")
    done, outcomes = plain_pytest("-p", "gpuprov.verify.plugin", "--sudo", "mine", host=bare)
    assert done.returncode == 0, done.stdout
    assert list(outcomes.values()) == [
        *["skipped: mine"] * 2,
        "skipped: the host has no GPU",
        "skipped: not here",
    ]
