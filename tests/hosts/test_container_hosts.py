"""A driver and NVIDIA's container toolkit, with no CUDA."""

import json

import pytest

from tests.hosts.support import (
    apply,
    assert_survives_an_upgrade,
    driver_versions,
    host_with_dkms_in_reach,
    refused,
    run,
)

TOOLKIT = ("--roles", "nvidia_container_toolkit")
CDI = "/etc/cdi/nvidia.yaml"
CHECK = "nvidia_cdi: cdi files fit the driver"
pytestmark = pytest.mark.timeout(600)


def assert_fits_the_driver(host, path):
    (version,) = driver_versions(host)
    assert f"libcuda.so.{version}" in host.run(f"cat {path}").stdout


def install_engines(host):
    for daemon in ("dockerd", "containerd"):
        host.write(f"/usr/bin/{daemon}", "#!/bin/sh\n")
        host.run(f"chmod 755 /usr/bin/{daemon}")
    host.run("mkdir -p /etc/docker")
    host.write("/etc/docker/daemon.json", '{"data-root": "/data"}\n')


@pytest.mark.parametrize("system", ["ubuntu20.04", "rocky9"])
def test_the_cdi_file_follows_the_driver_through_a_reboot_a_reload_and_a_rollback(lab, system):
    host = host_with_dkms_in_reach(lab, system, gpus=["a100"])

    done = apply(lab, host, "--nvidia-driver", "535", *TOOLKIT, "--reboot")

    assert list(done.stack) == ["nvidia_driver"]
    assert not [name for name in host.packages() if "cudart" in name or "cudnn" in name]
    assert CHECK in done.results("passed")
    assert_fits_the_driver(host, CDI)
    assert_survives_an_upgrade(host, "nvidia")
    host.run(f"mv {CDI} /root/")
    assert run(lab, host, "verify", code=1).results("failed") == [CHECK]
    host.reboot()
    assert "nvidia_container_toolkit: toolkit is pinned and runs" in run(lab, host, "verify").results(
        "passed"
    )

    moved = apply(lab, host, "--nvidia-driver", "570", *TOOLKIT)
    assert "The new driver was loaded without a reboot." in moved.notes
    assert_fits_the_driver(host, CDI)

    run(lab, host, "rollback")
    assert {version[:3] for version in driver_versions(host)} == {"535"}
    assert_fits_the_driver(host, CDI)

    run(lab, host, "remove", "cuda")
    assert (
        host.run("find /etc/cdi /etc/systemd /usr/local/sbin -name '*nvidia.yaml*' -o -name '*-cdi*'").stdout
        == ""
    )


@pytest.mark.parametrize("path", [CDI, "/etc/cdi/my gpus.json"])
def test_a_hand_made_file_is_renewed_and_kept_although_the_toolkit_is_not_ours(lab, path):
    host = lab.host("ubuntu20.04", gpus=["a100"])
    run(lab, host, "apply", "--nvidia-driver", "535", "--reboot")
    host.install("nvidia-container-toolkit")
    host.run(f"nvidia-ctk cdi generate --output='{path}'")
    host.write("/etc/cdi/other.yaml", other := "kind: vendor.com/device\nhostPath: /usr/lib/gone\n")
    theirs = host.run(f"cat '{path}'").stdout

    apply(lab, host, "--nvidia-driver", "570")

    assert_fits_the_driver(host, f"'{path}'")
    assert host.run(f"cat '{path}.before-gpuprov'").stdout == theirs
    assert host.run("cat /etc/cdi/other.yaml").stdout == other
    assert len(host.run("ls /etc/cdi").stdout.splitlines()) == 3

    host.write(path, theirs)
    assert run(lab, host, "verify", code=1).results("failed") == [CHECK]
    apply(lab, host, "--nvidia-driver", "570")
    assert_fits_the_driver(host, f"'{path}'")


@pytest.mark.parametrize("system", ["ubuntu20.04", "rocky9"])
def test_an_engine_is_configured_only_on_request_and_keeps_its_settings(lab, system):
    host = host_with_dkms_in_reach(lab, system, gpus=["a100"])
    request = ("--cuda", "12.2", "--profile", "driver", *TOOLKIT, "--reboot")
    absent = run(lab, host, "apply", *request, "--container-runtime", "docker", code=1)
    assert absent.results("failed") == ["nvidia_container_toolkit: engines that were asked for are installed"]
    install_engines(host)

    assert run(lab, host, "apply", *request).status == "ok"
    apply(lab, host, *request, "--container-runtime", "docker,containerd")

    assert json.loads(host.run("cat /etc/docker/daemon.json").stdout).keys() == {"data-root", "runtimes"}
    assert host.run("cat /etc/docker/daemon.json.before-gpuprov").stdout == '{"data-root": "/data"}\n'
    assert "nvidia-container-runtime" in host.run("cat /etc/containerd/config.toml").stdout


def test_beside_cuda_docker_is_configured_unless_declined(lab):
    host = lab.host("ubuntu20.04")
    install_engines(host)

    run(lab, host, "apply", "--cuda", "11.8", *TOOLKIT, "--container-runtime", "none")
    run(lab, host, "apply", "--cuda", "11.4", *TOOLKIT, "--container-runtime", "none")
    run(lab, host, "rollback")
    assert "nvidia" not in host.run("cat /etc/docker/daemon.json").stdout

    apply(lab, host, "--cuda", "11.8", *TOOLKIT)
    assert "nvidia" in host.run("cat /etc/docker/daemon.json").stdout


def test_a_kept_driver_stays_guarded_when_cuda_leaves_a_container_host(lab):
    host = lab.host("ubuntu20.04", gpus=["a100"])
    request = ("--cuda", "11.8", "--nvidia-driver", "keep")
    run(lab, host, "apply", "--nvidia-driver", "570", "--reboot")
    run(lab, host, "apply", *request, *TOOLKIT)

    apply(lab, host, *request, "--profile", "driver")

    assert host.run("ls /etc/apt/preferences.d | grep zz").stdout == "gpuprov-zz-container-host.pref\n"


def test_an_engine_without_the_toolkit_is_refused(lab):
    host = lab.host("ubuntu20.04")

    said = refused(lab, host, "--cuda", "11.8", "--container-runtime", "docker").said("toolkit-missing")

    assert said.endswith("Add --roles nvidia_container_toolkit.")
