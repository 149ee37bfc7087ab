"""The mission's requests, on hosts that can reach no repository: by the controller, and from a bundle."""

import pytest

from tests.airgap.support import CONTROLLER, cut_off, from_bundle, make_bundle, own_sources
from tests.hosts.support import (
    assert_package_manager_works,
    assert_survives_an_upgrade,
    mirror_off,
    run,
    unchanged,
)
from tests.lab.wheel_index import installed, publish, source_package, torch, wheel

REQUESTS = {
    "ubi9 to 6.1": ("ubi9", {"gpus": ["mi210"]}, {"rocm": "6.0"}, "--rocm 6.1", {"rocm-core": "6.1.0"}),
    "rx580 back to 3.5.1": (
        "ubuntu20.04",
        {"gpus": ["rx580"], "kernel": "5.4.0-42-generic"},
        {"rocm": "3.8"},
        "--rocm 3.5.1 --reboot",
        {"rocm-dev": "3.5.1"},
    ),
    "cuda 10.0": (
        "ubuntu18.04",
        {"gpus": ["v100"]},
        {},
        "--cuda 10.0 --cudnn 7.3.1 --reboot",
        {"libcudnn7": "7.3.1", "linux-headers-5.4.0-150-generic": "5.4.0"},
    ),
    "cuda 11.0, borrowed": (
        "ubuntu20.04",
        {"gpus": ["a100"]},
        {},
        "--cuda 11.0 --cudnn 8.0.2 --reboot",
        {"libcudnn8": "8.0.2"},
    ),
    "cuda 11.8 with a driver from EPEL's dkms": (
        "rocky9",
        {"gpus": ["a100"]},
        {},
        "--cuda 11.8 --allow repository-disabled --reboot",
        {"libcudnn8": "8.", "kernel-devel": "5.14.0-427.13.1"},
    ),
}


@pytest.mark.parametrize("way", ["controller", "bundle"])
@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_is_met_with_no_route_out(lab, name, way):
    system, hardware, by_hand, request, expected = REQUESTS[name]
    host, request = lab.host(system, **hardware), request.split()
    if by_hand:
        host.install_by_hand(**by_hand)
    if system == "rocky9":
        host.install("epel-release")

    if way == "controller":
        arguments = (*request, *CONTROLLER)
        with cut_off(lab):
            done = run(lab, host, "apply", *arguments)
    else:
        arguments = ("--bundle", make_bundle(lab, host, arguments=request), "--reboot")
        with mirror_off(lab):
            done = run(lab, host, "apply", *arguments)

    assert done.status == "changed" and done.results("passed") and not done.results("failed"), done
    assert not done.warnings.keys() & {"source-failed", "no-way-back"}, done
    packages = host.packages()
    assert all(packages[name].startswith(version) for name, version in expected.items()), packages
    assert own_sources(host) == []
    assert host.run("ls /var/cache/gpuprov").stdout == ""
    assert_package_manager_works(host)
    with mirror_off(lab), unchanged(host):
        assert run(lab, host, "apply", *arguments).status == "ok"
        assert run(lab, host, "apply", *request).status == "ok"
    assert_survives_an_upgrade(host, "rocm", "cudnn")


@pytest.mark.parametrize("way", ["controller", "bundle"])
def test_a_venv_gets_the_wheels_of_the_hosts_own_python(lab, way):
    """The host has Python 3.9, and the controller a later one."""
    host, venv = lab.host("ubuntu20.04", gpus=["mi210"], container=True, python=True), "/home/ops/ml env"
    host.run(f"python3 -m venv '{venv}'", user="ops")
    requires = ["termcolor", 'old; python_version < "3.10"', 'new; python_version >= "3.10"', "kit[all]<2"]
    index = publish(
        lab.mirror,
        "simple",
        *(torch(f"2.4.0{tag}", requires) for tag in ("", "+rocm6.1")),
        *source_package("termcolor", "1.1.0"),
        *(wheel(name, "1", {}) for name in ("old", "new", "extra")),
        *(wheel("kit", version, {}, ['extra; extra == "all"'], extras=["all"]) for version in "12"),
    )
    lab.mirror.require_login("reader", "s3cret-word", "/simple/*")
    private = index.replace("://", "://reader:s3cret-word@")
    request = ("--framework", "torch==2.4", "--venv", venv)

    if way == "controller":
        with cut_off(lab):
            done = run(lab, host, "apply", *request, *CONTROLLER, gpuprov_pip_mirror=private)
    else:
        outside = ("--pip-mirror", private)
        bundle = make_bundle(lab, host, arguments=request, outside=outside, gpuprov_pip_mirror=private)
        done = from_bundle(lab, host, "apply", bundle)
        assert b"s3cret" not in bundle.read_bytes() + bundle.with_suffix(".request").read_bytes()

    assert installed(host, venv) == {"torch-2.4.0+rocm6.1", "termcolor-1.1.0", "old-1", "kit-1", "extra-1"}
    assert "venv: framework trains on every gpu: torch" in done.results("passed")
    assert not [path for path in lab.mirror.requests if "/new" in path or "kit-2" in path]
