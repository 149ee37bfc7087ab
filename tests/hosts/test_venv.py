"""`--venv` installs the frameworks' wheels with the host's real pip. tests/recipes swaps one for another."""

from urllib.parse import quote

import pytest

from tests.hosts.support import Outcome, mirror_off, refused, run, unchanged
from tests.lab.wheel_index import installed, publish, source_package, torch, wheel

PASSWORD = "s3cret/w@rd$x"


def test_a_framework_alone_chooses_the_stack_and_fills_a_users_venv_from_a_private_index(lab):
    host, venv = lab.host("ubuntu22.04", gpus=["mi210"], container=True, python=True), "/home/ops/my envs/ml"
    builds = [torch(f"2.4.0{tag}", ["termcolor"]) for tag in ("", "+cpu", "+cu124", "+rocm6.1")]
    index = publish(
        lab.mirror, "simple", *builds, torch("2.5.0+rocm6.2"), *source_package("termcolor", "1.1.0")
    )
    # pip trusts plain HTTP by itself only under a loopback address.
    host.run("echo 127.0.0.1 wheels.test >>/etc/hosts")
    index = index.replace("127.0.0.1", "wheels.test")
    lab.mirror.require_login("reader", PASSWORD, "/simple/*")
    private = {"gpuprov_pip_mirror": index.replace("://", f"://reader:{quote(PASSWORD, safe='')}@")}
    request = ("--framework", "torch==2.4", "--venv", venv)

    with unchanged(host):
        plan = run(lab, host, "plan", "--rocm", "auto", *request, **private)
    assert plan.stack["rocm"].startswith("6.1")
    assert "+ torch==2.4.0+rocm6.1" in [change["diff"] for change in plan.changes]

    # A pip that fetches a build's backend is the child of another, and has the index on its command line.
    with lab.mirror.stall("/simple/backend/*.whl") as building:
        process = lab.popen("apply", *request, "-i", lab.inventory(host, **private), "--json")
        assert building.hit.wait(120), lab.finish(process)
        processes = host.run("ps -eww -o user,args").stdout
    done = Outcome(lab.finish(process), host.name)

    assert (done.code, done.stack) == (0, plan.stack), done
    assert installed(host, venv) == {"torch-2.4.0+rocm6.1", "termcolor-1.1.0"}
    assert "venv: framework trains on every gpu: torch" in done.results("passed")
    assert host.run("find '/home/ops/my envs' ! -user ops").stdout == ""
    assert {line.split()[0] for line in processes.splitlines() if index in line} == {"ops"}
    logs = "".join(path.read_text() for path in lab.home.rglob("*.log"))
    assert "s3cret" not in f"{plan}{done}{processes}{logs}"
    assert host.run("grep -rls s3cret /var/log /var/lib/gpuprov /home /etc /tmp", check=False).stdout == ""
    with mirror_off(lab), unchanged(host):
        assert run(lab, host, "apply", *request, **private).status == "ok"


def test_a_rival_leaves_only_once_its_successor_is_at_hand(lab, tmp_path):
    host, venv = lab.host("ubuntu22.04", gpus=["mi210"], container=True, python=True), "/opt/the venv"
    shared = "tensorflow/__init__.py"
    general = publish(
        lab.mirror,
        "general",
        wheel("tensorflow", "2.14.0", {shared: "print('for NVIDIA')"}),
        wheel("tensorflow-rocm", "2.14.0.600", {shared: "print('for AMD')"}, ["absl-py"]),
        wheel("absl-py", "2.0", {"absl.py": ""}),
        wheel("filelock", "3.0", {"filelock.py": ""}),
    )
    # The vendor's index lacks one of its wheel's dependencies, which the host's usual index has.
    vendor = publish(lab.mirror, "whl/rocm6.0", torch("2.3.1+rocm6.0", ["filelock"]))
    catalog = tmp_path / "catalog.yml"
    catalog.write_text(f"builds:\n  torch==2.3: {{index: '{vendor}'}}\n")
    host.write("/etc/pip.conf", f"[global]\nindex-url = {general}\n")
    host.run(f"python3 -m venv '{venv}' && '{venv}/bin/python' -m pip install tensorflow")
    request = ("apply", "--rocm", "6.0", "--framework", "torch,tensorflow==2.14", "--venv", venv)
    request += ("--catalog", catalog, "--no-verify")

    def build():
        return host.run(f"'{venv}/bin/python' -c 'import tensorflow'").stdout.strip()

    with lab.mirror.missing("/general/absl-py/*.whl"):
        failed = run(lab, host, *request, code=1)
    assert "404" in failed.said("step-failed") and "absl_py" in failed.said("step-failed"), failed
    assert installed(host, venv) == {"tensorflow-2.14.0", "torch-2.3.1+rocm6.0", "filelock-3.0"}
    assert build() == "for NVIDIA"

    run(lab, host, *request)

    assert build() == "for AMD"
    assert {"tensorflow_rocm-2.14.0.600", "absl_py-2.0"} <= installed(host, venv)
    assert "tensorflow-2.14.0" not in installed(host, venv)
    assert not host.exists(f"{venv}/.gpuprov")


@pytest.mark.remedy("venv-occupied")
def test_a_directory_of_other_things_is_not_made_a_venv(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"], container=True, python=True)
    outcome = refused(lab, host, "--framework", "torch==2.4", "--venv", "/usr")
    assert "/usr is neither a venv nor an empty directory" in outcome.said("venv-occupied")
    assert run(lab, host, "plan", "--framework", "torch==2.4", "--venv", "/opt/new").status == "pending"
