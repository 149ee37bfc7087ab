"""The check runs against the lab's mirror, whose packages were not written from the catalog."""

import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gpuprov.catalog.load import load_catalog
from gpuprov.core.settings import Settings
from tests.lab import Package, checkout, key, two_keys
from tests.lab.keys import bound_with_sha1
from tools.check_catalog.claims import claims
from tools.check_catalog.main import main

ROCM_APT, ROCM_RPM = ("rocm=6.1", "--os", "ubuntu22.04"), ("rocm=6.1", "--os", "ubi9")
KEY = "/amd/rocm/rocm.gpg.key"


@pytest.fixture
def mirror(module_lab):
    yield module_lab.mirror
    module_lab.mirror.heal()


@pytest.fixture
def flags(module_lab, mirror):
    return [*module_lab.mirror_flags, "--pip-mirror", f"{mirror.url}/wheels"]


@pytest.fixture
def check(flags):
    """The rows of the table, as (kind, the rest), after a look at the exit status."""

    def run(*arguments):
        result = CliRunner().invoke(main, [*flags, *arguments], catch_exceptions=False)
        rows = re.findall(r"^\| ([a-z][a-z-]+) \| (.*)", result.output, re.M)
        assert result.exit_code == (1 if rows else 0), result.output
        assert f"Differences: {len(rows)}." in result.output
        return rows

    return run


def only(rows, kind):
    assert [each for each, _ in rows] == [kind]
    return rows[0][1]


@pytest.mark.parametrize(
    ("os", "subjects"),
    [
        (
            "ubuntu18.04",
            "rocm=3.5.1 amd_driver=3.10 amd_driver=4.5.2 cuda=10.* cudnn=7.3.1.* cudnn=auto+10.*",
        ),
        ("ubuntu20.04", "rocm=3.5.1 rocm=5.4.1 cuda=10.1 cudnn=8.0.2.* nccl=11.8 nvidia_driver=470"),
        ("ubuntu24.04", "rocm=7.2 amd_driver=7.2 cuda=13.0 nvidia_driver=5[789]0 nvidia_container_toolkit"),
        (
            "debian12",
            "rocm=7.2 amd_driver=7.2 cuda=13.[01] cudnn=9.10.* cudnn=auto+12.8 nvidia_container_toolkit",
        ),
        ("debian13", "rocm=7.2 amd_driver=7.2 cuda=13.1 cudnn=9.* cudnn=auto+13.1"),
        ("rhel9", "rocm=6.2.4 amd_driver=6.1 cuda=10.2 cudnn=7.6.5.* cudnn=auto+12.8 nvidia_driver=5[78]0"),
    ],
)
def test_the_catalog_agrees_with_the_stand_ins(check, mirror, os, subjects):
    mirror.requests.clear()

    assert check("--os", os, *subjects.split()) == []

    assert any(path.endswith((".deb", ".rpm")) for path in mirror.requests)
    indexes = [path for path in mirror.requests if path.endswith(("Packages.gz", "primary.xml.gz"))]
    assert len(indexes) == len(set(indexes))


def test_every_row_of_the_catalog_is_asked_about():
    catalog = load_catalog()
    systems = ["ubuntu18.04", "ubuntu22.04", "ubuntu20.04", "ubuntu24.04", "debian12", "debian13"]
    wanted = ["rocm", "amd_driver", "cuda", "cudnn=[0-9]*", "nvidia_driver"]

    subjects = {claim.subject for claim in claims(Settings(), catalog, systems, wanted)}

    packaged = [row.name for row in catalog.rocm.values() if row.name not in ("7.9", "7.10")]
    assert subjects >= {f"{role}={name}" for name in packaged for role in wanted[:2]}
    assert subjects >= {f"cuda={name}" for name in catalog.cuda}
    assert subjects >= {f"nvidia_driver={name}" for name in catalog.branches}
    for_apt = [name for name, build in catalog.cudnn.items() if re.search("ubuntu|debian", str(build.repos))]
    assert subjects >= {f"cudnn={name}" for name in for_apt}


def test_a_driver_is_asked_for_in_each_flavour_and_with_its_fabric_manager():
    asked = claims(Settings(), load_catalog(), ["ubuntu22.04"], ["nvidia_driver=570"])

    names = {spec.partition("=")[0] for claim in asked for spec in claim.component.packages}

    assert names == {"cuda-drivers-570", "nvidia-open-570", "nvidia-fabricmanager-570"}


@pytest.mark.parametrize(
    ("request_", "fault", "glob", "kind"),
    [
        (ROCM_APT, "missing", KEY, "url-missing"),
        (ROCM_APT, "missing", "/amd/rocm/*Release", "url-missing"),
        (ROCM_APT, "missing", "/amd/rocm/*/rocm-dev_*", "url-missing"),
        (ROCM_RPM, "missing", "/amd/rocm/*/repomd.xml", "url-missing"),
        (ROCM_APT, "corrupt", "/amd/rocm/*/InRelease", "bad-signature"),
        (ROCM_APT, "corrupt", "/amd/rocm/*/Packages.gz", "bad-index"),
        (ROCM_RPM, "corrupt", "/amd/rocm/*primary.xml.gz", "bad-index"),
        (ROCM_APT, "down", "/amd/rocm/*/Packages.gz", "unreachable"),
    ],
)
def test_a_fault_of_the_server_is_one_row(check, mirror, request_, fault, glob, kind):
    getattr(mirror, fault)(glob)

    assert f"{mirror.amd}/rocm/" in only(check(*request_), kind)


def test_a_passing_fault_and_a_detached_signature_are_no_differences(check, mirror):
    mirror.down("/amd/rocm/*/Packages.gz", times=1)
    mirror.missing("/amd/rocm/*/InRelease")

    assert check(*ROCM_APT) == []


def test_a_login_page_is_neither_an_index_nor_a_key(check, mirror):
    mirror.substitute("/amd/rocm/*/repomd.xml", "<html><p>Sign in")
    only(check(*ROCM_RPM), "bad-index")

    mirror.substitute(KEY, "<html><p>Sign in")
    assert "not an OpenPGP public key" in only(check(*ROCM_RPM), "key-untrusted")


def test_a_key_that_is_added_has_expired_or_soon_will(check, mirror):
    assert "expires on 2060-01-01" in only(check(*ROCM_APT, "--notice", "36500"), "key-expiring")
    with mirror.substitute(KEY, two_keys()):
        assert key("stranger").fingerprint in only(check(*ROCM_APT), "key-untrusted")
    with mirror.substitute(KEY, key("amd").expired):
        assert "expired on 2021-08-01" in only(check(*ROCM_RPM), "key-expired")


def test_a_key_that_is_bound_with_sha1_is_a_difference_only_where_apt_refuses_it(check, mirror):
    mirror.substitute(KEY, bound_with_sha1("amd"))

    assert check("rocm=7.2", "--os", "debian12") == []
    assert "SHA-1" in only(check("rocm=7.2", "--os", "debian13"), "key-weak")


@pytest.mark.parametrize("request_", [ROCM_APT, ROCM_RPM])
def test_a_trusted_key_must_be_the_one_that_signs(check, mirror, request_):
    mirror.substitute(KEY, key("nvidia-apt").binary)

    assert {kind for kind, _ in check(*request_)} == {"bad-signature"}


def test_a_name_and_a_version_that_the_repository_lacks(check, mirror, tmp_path):
    extra = tmp_path / "mine.yml"
    extra.write_text('rocm: {6.1.0: {packages: rocm-dev rocm-new}}\ncuda: {"11.8": {update: 11.8.9}}\n')

    rows = check("--catalog", str(extra), "--os", "ubuntu22.04", "--os", "rhel9", "rocm=6.1", "cuda=11.8")

    assert [kind for kind, _ in rows] == ["package-missing"] * 2 + ["version-missing"] * 2
    assert all("no rocm-new" in text for _, text in rows[:2])
    assert all("no cuda-toolkit-11-8=11.8.9-*; it has 11.8.0-1" in text for _, text in rows[2:])


def test_a_driver_branch_without_a_stream(check):
    rows = check("nvidia_driver=575", "--os", "rhel9")

    assert [text for kind, text in rows if kind == "stream-missing" and "nvidia-driver:575-open" in text]


def own_nvidia_mirror(mirror, name, packages, **release):
    path = f"{name}/compute/cuda/repos/ubuntu2204/x86_64"
    mirror.add_apt_repository(path, packages, "nvidia-apt", **release)
    mirror.substitute(f"/{path}/*.pub", key("nvidia-apt").armored)
    return "--nvidia-mirror", f"{mirror.url}/{name}", "--os", "ubuntu22.04"


def test_packages_in_lockstep_need_one_version(check, mirror):
    packages = [Package("libnccl2", "2.15.5-1+cuda11.8"), Package("libnccl-dev", "1:2.16.2-1+cuda11.8")]

    rows = check("nccl=11.8", *own_nvidia_mirror(mirror, "skewed", packages))

    assert "no version in common" in only(rows, "version-missing")


def test_an_index_that_apt_would_refuse_as_stale(check, mirror):
    stale = own_nvidia_mirror(mirror, "stale", [], **{"Valid-Until": "Mon, 08 Jan 2024 00:00:00 UTC"})

    assert "valid until" in only(check("cuda=11.8", *stale), "bad-index")


def test_a_wheel_must_exist_for_the_systems_python(check, mirror, tmp_path):
    wheels = ["2.4.0+rocm6.1-cp310-cp310-manylinux_2_28", "2.3.1+rocm6.0-cp39-cp39-linux"]
    (tmp_path / "torch").mkdir()
    page = "".join(f'<a href="torch-{wheel}_x86_64.whl">torch</a>' for wheel in wheels)
    (tmp_path / "torch" / "index.html").write_text(page)

    rows = check("torch=2.[34]", "--os", "ubuntu22.04", "--pip-mirror", tmp_path.as_uri())

    missing = {re.search(r"no torch==(\S+) for Python 3.10", text)[1] for _, text in rows}
    assert {kind for kind, _ in rows} == {"wheel-missing"}
    assert {"2.3.1+rocm6.0", "2.4.0+cu118"} <= missing
    assert "2.4.0+rocm6.1" not in missing


def test_a_password_is_sent_and_never_shown(check, mirror):
    mirror.require_login("ops", "se:cret")
    mirror.missing("/amd/*/rocm-dev_*")

    rows = check(*ROCM_APT, "--amd-mirror", mirror.amd.replace("://", "://ops:se%3Acret@"))

    assert "cret" not in only(rows, "url-missing")
    assert "rocm-dev_" in rows[0][1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--os", "ubuntu2204"], "Did you mean ubuntu22.04"),
        (["rocm=9.9", "--os", "ubi9"], "no 'rocm=9.9'"),
        (["--amd-mirror", "ftp://127.0.0.1"], "--amd-mirror: expected a URL"),
    ],
)
def test_bad_usage_contacts_nobody(flags, mirror, arguments, message):
    mirror.requests.clear()

    result = CliRunner().invoke(main, [*flags, *arguments])

    assert (result.exit_code, mirror.requests) == (2, [])
    assert message in result.output


def test_the_script_exits_1_with_a_table(flags, tmp_path):
    command = [
        sys.executable,
        checkout.TOP / "scripts/check-catalog",
        *flags,
        "rocm=3.7",
        "--os",
        "ubuntu20.04",
    ]

    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert result.returncode == 1, result.stderr
    assert "| url-missing | rocm=3.7 | ubuntu20.04 |" in result.stdout
