"""The manual's example system, which only a user's catalog describes, from `apply` to `remove`."""

import re
from dataclasses import replace

import pytest

from tests.catalog import acme
from tests.hosts.support import apply, assert_package_manager_works, run
from tests.lab import key
from tests.lab.package import SCRIPTS, Link
from tests.lab.standins import cuda, cudnn, rocm_modern
from tests.lab.standins.rocm_releases import MODERN


def rebuilt(packages, paths):
    """The vendor's stand-ins with `acme-` before each name, and with their paths replaced."""
    names = {package.name for package in packages}

    def moved(value):
        if isinstance(value, Link):
            return Link(moved(value.target))
        for old, new in paths.items() if isinstance(value, str) else ():
            value = value.replace(old, new)
        return value

    def renamed(text):
        return re.sub(r"[a-z][\w.+-]*", lambda word: f"acme-{word[0]}" if word[0] in names else word[0], text)

    return [
        replace(
            package,
            name=renamed(package.name),
            depends=[renamed(each) for each in package.depends],
            files={moved(path): moved(file) for path, file in package.files.items()},
            **{script: moved(getattr(package, script)) for script in SCRIPTS},
        )
        for package in packages
    ]


def publish_rocm(lab):
    packages = list(rocm_modern.packages(MODERN["6.1"], "~22.04"))
    paths = {"/opt/rocm-": "/opt/acme/rocm", "/opt/rocm": "/opt/acme/rocm"}
    lab.mirror.add_apt_repository("acme/gpu/rocm-6.1", rebuilt(packages, paths), "stranger", "anvil")


def publish_cuda(lab):
    packages = [*cuda.packages(["12.2"], rpm=False), *cudnn.cudnn_build("8.9.7.29", "12.2", rpm=False)]
    paths = {"/usr/local/cuda-": "/opt/cuda/", "/usr/local/cuda": "/opt/cuda/current"}
    lab.mirror.add_apt_repository("acme/gpu/cuda", rebuilt(packages, paths), "stranger", "anvil")


@pytest.mark.parametrize(
    ("toolkit", "release", "publish", "link", "home", "check"),
    [
        ("rocm", "6.1", publish_rocm, "/opt/acme/rocm", "/opt/acme/rocm6.1.0", "hipcc compiles a kernel"),
        ("cuda", "12.2", publish_cuda, "/opt/cuda/current", "/opt/cuda/12.2", "nvcc compiles a kernel"),
    ],
    ids=["rocm", "cuda"],
)
def test_a_system_with_its_own_layout(lab, toolkit, release, publish, link, home, check):
    host = lab.host("ubuntu22.04")
    host.write("/etc/os-release", "ID=acme\nVERSION_ID=4\n")
    publish(lab)
    lab.mirror.add_file("acme/keys/acme.asc", key("stranger").armored)
    text = acme.TEXT.replace(acme.SITE, f"{lab.mirror.url}/acme")
    catalog = lab.directory / "acme.yml"
    catalog.write_text(text.replace(acme.FINGERPRINT, key("stranger").fingerprint.upper()))
    own = dict.fromkeys(["gpuprov_amd_mirror", "gpuprov_nvidia_mirror", "gpuprov_trusted_keys"])
    own["gpuprov_catalog"] = str(catalog)

    done = apply(lab, host, f"--{toolkit}", release, **own)

    assert f"{toolkit}: {check}" in done.results("passed")
    assert [name for name in done.results("skipped") if "loader" in name or "header" in name] == []
    assert host.run(f"readlink -e {link}").stdout.strip() == home
    assert [path for path in lab.mirror.requests if not path.startswith(("/acme/", "/os/"))] == []

    status = run(lab, host, "status", **own)
    assert (status.os, status.stack[toolkit], status.pinned, status.findings) == ("acme4", release, True, [])

    run(lab, host, "remove", toolkit, **own)
    assert [name for name in host.packages() if name.startswith("acme-")] == []
    assert host.run(f"ls -d {link} {home}", check=False).stdout == ""
    assert_package_manager_works(host)
