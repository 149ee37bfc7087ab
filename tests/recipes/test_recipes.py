"""Each recipe of docs/recipes.md, on hosts that begin as it describes, judged by how they end."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.compute import cpu_gpu
from tests.export.exporting import runs_in, write_files_and_runcmd
from tests.hosts.support import as_user, assert_survives_an_upgrade, driver_versions, trees
from tests.lab import Package
from tests.lab.wheel_index import installed, publish, torch, wheel
from tests.recipes.recipe import following, sections

AMD = ("roc", "hip", "hsa", "amdgpu", "miopen", "rccl", "comgr")
NVIDIA = ("cuda", "cudnn", "cublas", "nvidia", "nccl")


def rocm_of(host):
    return {name: version for name, version in host.packages().items() if any(word in name for word in AMD)}


def test_every_recipe_has_a_test():
    followed = re.findall(r'following\(\s*lab,\s*"(.*?)"', Path(__file__).read_text())
    assert followed == list(sections())


@pytest.mark.remedy("framework-mismatch")
def test_ubi9_moves_to_6_1_with_its_pytorch_and_one_lock_feeds_the_rest(lab):
    host, second, booted, image = lab.hosts(4, "ubi9", gpus=["mi210"])
    host.name, second.name, venv = "nb01", "nb02", "/opt/app-root"
    builds = [torch(version) for version in ("2.3.1+rocm6.0", "2.4.0", "2.4.0+rocm6.1", "2.5.0+rocm6.2")]
    index = publish(lab.mirror, "simple", *builds, wheel("torchvision", "0.18.1+rocm6.0", {}))
    host.install_by_hand(rocm="6.0")
    host.run(f"install -d -o ops {venv}")
    as_user(host, f"python3 -m venv {venv} && {venv}/bin/pip install -i {index} torch==2.3.1 torchvision")

    with following(
        lab, "Move UBI9 from ROCm 6.0 to 6.1, with its PyTorch", host, second, gpuprov_pip_mirror=index
    ) as recipe:
        recipe.run("apply", host)
        assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]
        assert not [version for version in rocm_of(host).values() if "60000" in version]

        mismatch = "torch 2.3.1+rocm6.0 in the venv is built for ROCm 6.0, and the host has ROCm 6.1"
        assert mismatch in recipe.prose
        assert mismatch in recipe.read("status", code=1)
        assert mismatch in recipe.read("verify", code=1)

        with lab.mirror.corrupt("/simple/torch/*.whl"):
            assert "HASHES" in recipe.rehearse("apply", host, code=1).said("step-failed")
        assert as_user(host, f"{venv}/bin/python -c 'import torch; print(torch.version.hip)'") == "6.0"

        mended = recipe.run("apply", host)
        assert installed(host, venv) == {"torch-2.4.0+rocm6.1", "torchvision-0.18.1+rocm6.0"}
        assert "venv: framework trains on every gpu: torch" in mended.results("passed")
        assert mended.warnings["framework-mismatch"]["message"].startswith("torchvision 0.18.1+rocm6.0 ")

        recipe.read("lock")
        recipe.run("apply", second)
        recipe.read("export")
        recipe.read("export")

    write_files_and_runcmd(booted, yaml.safe_load((lab.directory / "user-data").read_text()))
    # tests/export builds such a file with a real builder.
    dockerfile = (lab.directory / "Dockerfile").read_text()
    assert re.search(r"^FROM \S+/ubi9/", dockerfile, re.M)
    for command in runs_in(dockerfile):
        image.run(command)
    assert rocm_of(host)["rocm-core"].startswith("6.1.0.")
    assert rocm_of(host) == rocm_of(second) == rocm_of(booted) == rocm_of(image)


def test_a_hand_installed_3_8_on_an_rx580_desktop_goes_back_to_3_5_1(lab):
    host = lab.host("ubuntu20.04", gpus=["rx580"], kernel="5.4.0-42-generic")
    host.install_by_hand(rocm="3.8", amd_driver=True)
    # Names that a search for "llvm" or "hip" would take along.
    host.add_packages(Package("libllvm10"), Package("battleship"), Package("desktop", depends=["libllvm10"]))
    host.reboot()

    with following(lab, "Take an RX 580 back to ROCm 3.5.1", host) as recipe:
        status = recipe.run("status", host, code=1)
        assert (status.stack["rocm"], status.pinned) == ("3.8", False)
        assert "3.5.1" in status.said("gpu-unsupported")
        assert "3.5.1" in recipe.refused(host).said("gpu-unsupported")
        done = recipe.apply(host)
        assert "TensorFlow 2.2.0 is built for ROCm 3.5" in recipe.read("explain")

    packages = host.packages()
    assert packages["rocm-dev"] == "3.5.1-34"
    assert not [version for version in packages.values() if re.search(r"rel-3\.8|^3\.8|30800", version)]
    assert {"libllvm10", "battleship", "desktop", "libtinfo5"} <= packages.keys()
    assert "rock-dkms" not in packages
    assert trees(host) == ["/opt/rocm", "/opt/rocm-3.5.1"]
    assert "os-unofficial" in done.warnings
    assert done.results("skipped") == []
    assert "gfx803" in as_user(host, "rocminfo")
    assert "/3.8" not in host.run("apt-get update --print-uris").stdout
    assert_survives_an_upgrade(host, *AMD)


def test_cudnn_goes_down_to_an_exact_build_and_the_variables_tell_the_truth(lab):
    host = lab.host("ubuntu18.04", gpus=["v100"])
    host.install_by_hand(cuda="10.0", cudnn="7.6.5.32-1+cuda10.0", nvidia_driver="470")
    host.write("/etc/profile.d/cuda.sh", "export CUDNN_VERSION=7.1.4\n")
    host.reboot()
    driver = driver_versions(host)

    with following(lab, "Pin cuDNN 7.3.1, with variables that tell the truth", host) as recipe:
        assert "cudnn: variable names the version" in recipe.run("verify", host, code=1).results("failed")
        done = recipe.apply(host)

    packages = host.packages()
    assert packages["libcudnn7"] == packages["libcudnn7-dev"] == "7.3.1.20-1+cuda10.0"
    assert as_user(host, "echo $CUDA_VERSION $CUDNN_VERSION $CUDA_HOME") == "10.0 7.3.1.20 /usr/local/cuda"
    assert "release 10.0" in as_user(host, "nvcc --version")
    assert driver_versions(host) == driver
    assert (done.results("failed"), done.reboot_required) == ([], False)
    assert "nvidia_gpus: driver sees every card" in done.results("passed")
    assert_survives_an_upgrade(host, *NVIDIA)


def test_11_0_with_cudnn_8_0_2_on_20_04_borrows_and_leaves_nothing_borrowed(lab):
    host = lab.host("ubuntu20.04", gpus=["a100"])

    with following(lab, "Put CUDA 11.0 and cuDNN 8.0.2 on Ubuntu 20.04", host) as recipe:
        conflict = "0.13 needs CUDA 10.1, 10.2 or 11.0; the RTX 3090 (sm_86) needs CUDA 11.1 or later"
        assert conflict in recipe.read("explain", code=1)
        assert "cuda 11.0" in recipe.read("explain")
        assert "11.0" in recipe.refused(host).said("gpu-unsupported")
        assert "needs CUDA 11.0 or later" in recipe.read("export", code=1)
        assert not (lab.directory / "user-data").exists()
        done = recipe.apply(host)

    packages = host.packages()
    assert packages["libcudnn8"] == "8.0.2.39-1+cuda11.0"
    assert {"libncurses5", "libtinfo5", "cuda-toolkit-11-0"} <= packages.keys()
    assert not {"cuda", "cuda-11-0", "cuda-drivers"} & packages.keys()
    assert "borrowed-repository" in done.warnings
    assert "ubuntu1804" not in host.run("cat /etc/apt/sources.list.d/*").stdout
    assert {check["result"] for check in done.checks} == {"passed"}
    assert not host.exists("/sys/module/nouveau")
    host.run("systemctl is-active nvidia-persistenced")
    assert_survives_an_upgrade(host, *NVIDIA)


def test_an_intermittent_fault_is_pinned_to_its_gpu_and_the_odd_node_stands_out(lab):
    kernels = {"gpu01": "5.15.0-105-generic", "gpu02": "5.15.0-139-generic", "gpu03": "5.15.0-105-generic"}
    hosts = [lab.host("ubuntu20.04", name, ["mi50"] * 2, kernel) for name, kernel in kernels.items()]
    setup = ("--rocm", "5.7.1", "--amd-driver", "kernel", "--no-verify")
    assert lab.gpuprov("apply", "-i", lab.inventory(hosts), *setup).code == 0
    cpu_gpu.equip(hosts[1])
    cpu_gpu.inject(hosts[1], 1, "backward", "fp16", ".niw")

    with following(lab, "Find the GPU that now and then computes wrongly", {"train": hosts}) as recipe:
        verdict = "GPU 1: wrong in 3 of 4 runs"
        assert verdict in recipe.prose
        assert verdict in recipe.read("verify", code=1)
        status = recipe.read("status")

    assert status.count("differs from its siblings") == 1
    assert re.search(r"gpu02 .* kernel 5.15.0-139-generic, where 2 others have 5.15.0-105-generic", status)
    cases = {
        case.get("name"): case for case in ElementTree.parse(lab.directory / "report.xml").iter("testcase")
    }
    assert sum(name.startswith("rocm compute: ") for name in cases) == 1 + 2 * 3 * 2
    [(name, fault)] = [
        (name, each) for name, case in cases.items() for each in case if each.tag != "system-out"
    ]
    assert (name, fault.tag) == ("rocm compute: GPU 1 batch norm backward fp16", "failure")
    assert fault.text.startswith(f"{verdict} (1 NaN, 1 inf, 1 wrong values); in run 2, element ")
    assert cases["rocm compute: GPU 0 batch norm backward fp16"][0].text == "GPU 0: right in 4 of 4 runs"
