"""Each way of installing gpuprov gives a program that works away from the checkout."""

import json
import os
import subprocess
import sys

import pytest

from tests.ansible.support import HAS_ANSIBLE
from tests.docs.pages import TOP
from tests.lab import Result


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-d", directory], cwd=TOP, check=True)
    return directory


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_installed_gpuprov_applies_exports_and_explains(lab, built, source):
    if source == "git" and not (TOP / ".git").exists():
        pytest.skip("this is no git checkout")
    target = lab.directory / "site"
    requirement = {
        "wheel": next(built.glob("*.whl")),
        "sdist": next(built.glob("*.tar.gz")),
        "git": f"git+{TOP.as_uri()}",
    }
    environment = lab.environment | {"PYTHONPATH": str(target)}
    # Root runs the tests, in a checkout that may be someone else's.
    (lab.home / ".gitconfig").write_text("[safe]\ndirectory = *\n")

    def run(*arguments):
        done = subprocess.run(arguments, cwd=lab.directory, env=environment, capture_output=True, check=False)
        assert done.returncode == 0, str(Result.of(done))
        return done.stdout.decode()

    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--isolated")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", target, requirement[source])
    where = run(sys.executable, "-c", "from gpuprov.core.resources import ROLES; print(ROLES)")
    assert where == f"{target}/gpuprov/_data/roles\n"
    assert {"py.typed", "Vagrantfile", "LICENSE"} <= {path.name for path in target.rglob("*")}
    assert os.access(target / "gpuprov/_data/templates/ssh/askpass.sh", os.X_OK)
    if HAS_ANSIBLE:
        page = json.loads(run("ansible-doc", "--json", "gpuprov.gpu.stack"))["gpuprov.gpu.stack"]
        assert page["doc"]["filename"].startswith(f"{target}/ansible_collections/")

    gpuprov, host = target / "bin/gpuprov", lab.host("ubuntu20.04", gpus=["rx580"])
    assert "3.5.1" in run(gpuprov, "explain", "--gpu", "rx580")
    assert run(gpuprov, "export", "cloud-init", "--os", "ubi9", "--rocm", "6.1").startswith("#cloud-config")
    assert "passed" in run(gpuprov, "apply", "-i", lab.inventory(host), "--rocm", "3.5.1")
    assert host.packages()["rocm-dev"] == "3.5.1-34"
