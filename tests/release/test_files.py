"""The release's roles and catalog, copied as a user's own, still serve."""

import runpy
import shutil

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.stated import stated_facts
from tests.catalog.hosts import codes, settings
from tests.hosts.support import assert_package_manager_works, run
from tests.release import released

pytestmark = pytest.mark.hosts


def copy_roles(lab, marked):
    """One role gets a task and a check that show that the copy is what ran."""
    roles = shutil.copytree(released.tree() / "roles", lab.directory / "roles")
    with (roles / marked / "tasks/main.yml").open("a") as tasks:
        tasks.write("\n- file: {path: /etc/copied, content: x}\n")
    with (roles / marked / "verify.py").open("a") as checks:
        checks.write("\n\ndef test_copied(host):\n    assert host.file('/etc/copied').exists\n")
    return "--roles-path", roles


@pytest.mark.parametrize(
    ("system", "gpu", "request_", "package"),
    [
        ("ubuntu20.04", "mi210", ("--rocm", "6.1", "--amd-driver", "dkms"), "rocblas"),
        ("ubuntu20.04", "a100", ("--cuda", "11.8", "--roles", "nccl,nvidia_container_toolkit"), "libcudnn8"),
        ("ubi9", "a100", ("--cuda", "12.2"), "cuda-compiler-12-2"),
    ],
)
def test_copies_of_the_built_in_roles_install_check_and_remove(lab, system, gpu, request_, package):
    host, toolkit = lab.host(system, gpus=[gpu]), request_[0].removeprefix("--")
    path = copy_roles(lab, toolkit)

    done = run(lab, host, "apply", *request_, *path, "--reboot")

    assert package in host.packages()
    assert f"{toolkit}: copied" in done.results("passed")
    assert len(done.results("passed")) > 5
    assert done.results("failed") == []

    run(lab, host, "remove", toolkit, *path)
    assert package not in host.packages()
    assert_package_manager_works(host)


def test_every_roles_checks_find_what_they_import():
    files = sorted(released.tree().glob("roles/*/verify.py"))

    assert len(files) == 10
    for file in files:
        assert any(name.startswith("test_") for name in runpy.run_path(str(file))), file


def test_each_data_file_loads_as_a_users_catalog():
    files = sorted(released.tree().glob("gpuprov/catalog/data/*.yml"))
    requests = [("rx580", "rocm", "3.5.1"), ("a100", "cuda", "11.8")]

    assert len(files) == 10
    for file in files:
        catalog = load_catalog(str(file))
        for gpu, toolkit, version in requests:
            answer = resolve(settings(**{toolkit: version}), stated_facts("20.04", [gpu], catalog), catalog)
            assert (codes(answer, "blocker"), answer.stack.versions[toolkit]) == ([], version), file
