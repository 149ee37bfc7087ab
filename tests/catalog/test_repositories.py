"""A user's file alone adds a system or a release whose repositories are laid out in another way."""

from dataclasses import replace

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.core.errors import InputError
from gpuprov.facts.model import OsRelease
from gpuprov.resolve.resolver import resolve
from gpuprov.status.diagnose import diagnose
from gpuprov.vendors.installed import installed_stack
from tests.catalog import acme
from tests.catalog import hosts as h


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "mine.yml").write_text(text)
        return load_catalog(str(tmp_path / "mine.yml"))

    return load


def acme_host(*gpus):
    return h.host("22.04", *gpus, os=OsRelease("acme", "4"))


def stack_for(facts, catalog, **values):
    resolution = resolve(h.settings(**values), facts, catalog)
    assert h.codes(resolution, "blocker") == []
    return resolution.stack


def test_a_new_system_gets_rocm_in_its_own_layout(load):
    stack = stack_for(acme_host(h.MI210), load(acme.TEXT), rocm="6.1", amd_driver="dkms")

    (source,) = stack.rocm.sources
    assert (source.url, source.suite) == (f"{acme.SITE}/gpu/rocm-6.1", "anvil main")
    assert (source.key_url, source.fingerprints) == (f"{acme.SITE}/keys/acme.asc", (acme.FINGERPRINT,))
    assert stack.rocm.packages == ("acme-rocm-dev=6.1.0.*", "acme-rocm-libs=6.1.0.*")
    assert (stack.rocm.home, stack.rocm.bin_dirs) == ("/opt/acme/rocm6.1.0", ("/opt/acme/rocm/bin",))
    assert (stack.amd_driver.sources, stack.amd_driver.packages) == ((source,), ("amdgpu-dkms",))


def test_a_new_system_gets_cuda_in_its_own_layout(load):
    values = {"cuda": "12.2", "nvidia_driver": "keep", "nvidia_mirror": "http://mirror.test"}
    stack = stack_for(acme_host(h.A100), load(acme.TEXT), **values)

    (source,) = stack.cuda.sources
    assert (source.url, source.key_url) == ("http://mirror.test/gpu/cuda", "http://mirror.test/keys/acme.asc")
    assert stack.cuda.packages == ("acme-cuda-toolkit-12-2=12.2.*",)
    assert stack.cudnn.packages == ("acme-libcudnn8=8.*+cuda12.2", "acme-libcudnn8-dev=8.*+cuda12.2")
    assert (stack.cuda.home, stack.cuda.environment["CUDA_HOME"]) == ("/opt/cuda/12.2", "/opt/cuda/current")


@pytest.mark.parametrize(("gpu", "values"), [(h.MI210, {"rocm": "6.1"}), (h.A100, {"cuda": "12.2"})])
def test_the_other_systems_keep_their_repositories(load, gpu, values):
    facts = h.host("22.04", gpu)

    assert stack_for(facts, load(acme.TEXT), **values) == h.ask(facts, **values).stack


def test_what_someone_installed_in_the_new_layout_is_seen_and_replaced(load):
    catalog = load(acme.TEXT)
    facts = h.install(acme_host(), {"acme-rocblas": "4.0.0-1"}, "/opt/acme/rocm6.0.0")
    facts = h.install(facts, {"acme-cuda-toolkit-11-8": "11.8.0-1", "acme-libcudnn8": "8.6.0.163-1+cuda11.8"})
    facts = replace(facts, links={"/opt/cuda/current": "/opt/cuda/11.2"})

    found = installed_stack(facts, catalog)

    assert found.versions == {"rocm": "6.0", "cuda": "11.8", "cudnn": "8.6.0"}
    assert {role: list(names) for role, names in found.packages.items()} == {
        "rocm": ["acme-rocblas"],
        "cuda": ["acme-cuda-toolkit-11-8"],
        "cudnn": ["acme-libcudnn8"],
    }
    wrong = h.only(diagnose(h.settings(), facts, catalog), "link-wrong")
    assert wrong.message == "/opt/cuda/current leads to /opt/cuda/11.2, not to /opt/cuda/11.8."
    assert stack_for(facts, catalog, rocm="6.1").rocm.replace == ("acme-rocblas",)


def test_a_driver_under_other_names_is_installed_and_seen(load):
    catalog = load("""
        nvidia_repositories:
          cuda@ubuntu2204: {like: cuda@apt, proprietary: {packages: "site-kmod-{branch}"}}
        names:
          nvidia-driver: {also: site-kmod-*}
          nvidia-module: {also: site-kmod-*}
    """)
    facts = h.host("22.04", h.A100)

    assert stack_for(facts, catalog, nvidia_driver="535").nvidia_driver.packages == ("site-kmod-535=535.*",)
    for name in ("site-kmod-535", "nvidia-dkms-535"):
        found = installed_stack(h.install(facts, {name: "535.104.05-1"}), catalog)
        assert found.versions == {"nvidia_driver": "535.104.05"}


def test_a_systems_row_wins_over_its_platforms_but_not_in_a_borrowed_repository(load):
    catalog = load("""
        nvidia_repositories:
          cuda@rhel9: {like: cuda@dnf, toolkit: "whole-{xy}"}
          cuda@ubi9: {like: cuda@dnf, toolkit: "compiler-{xy} libraries-{xy}"}
    """)

    def packages(cuda, **facts):
        return stack_for(h.host("9.4", **facts), catalog, cuda=cuda).cuda.packages

    assert packages("12.2") == ("whole-12-2=12.2.*",)
    assert packages("12.2", container=True) == ("compiler-12-2=12.2.*", "libraries-12-2=12.2.*")
    assert packages("11.2", container=True)[0] == "cuda-compiler-11-2=11.2.*"


def test_a_release_in_another_layout_replaces_the_old_one_and_back(load):
    catalog = load("""
        amd_repositories:
          core@apt:
            {like: rocm@apt, url: "{site}/core", packages: "sdk{series}",
             link: /opt/core, home: "/opt/core-{series}"}
        rocm:
          7.9.1: {like: 7.2.2, repository: core, supported: ubuntu22.04}
    """)
    old = h.install(h.host("22.04"), h.ROCM_6_1, "/opt/rocm-6.1.0")
    new = h.install(h.host("22.04"), {"sdk7.9": "7.9.1-1"}, "/opt/core-7.9", pinned_as=("rocm", "7.9.1"))
    new = h.install(new, {"sdk7.9-doc": "7.9.1-1"}, "/opt/core-7.9")

    forward = stack_for(old, catalog, rocm="7.9.1").rocm
    assert (forward.packages, forward.home) == (("sdk7.9",), "/opt/core-7.9")
    assert set(forward.replace) == set(h.ROCM_6_1)
    assert stack_for(new, catalog, rocm="7.9.1").rocm.replace == ()
    assert stack_for(new, catalog, rocm="6.1").rocm.replace == ("sdk7.9", "sdk7.9-doc")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            'rocm@apt:\n    url: "{site}/{relase}"',
            r":3: url: there is no placeholder \{relase\}.*mean release",
        ),
        ("rocm@apt:\n    home: /opt/rocm-{xy}", r":3: home: .*\{xy\}.*Known: \{release\}, \{version\}"),
        ("rocm@apt:\n    url: {site}", ":3: url: .*quote a value that begins with {"),
        ('rocm@apt:\n    url: "{site}/{release"', ":3: url: .*is not a URL"),
        ("rocm@apt:\n    url: rocm/apt", ":3: url: .*is not a URL"),
        ('rocm@apt:\n    url: ""', ":3: url: must not be empty"),
        ("rocm@apt:\n    home: /opt/rocm", ":3: home: .*ends in a placeholder"),
        ("rocm@apt:\n    home: /opt/my rocm-{version}", ":3: home: .*is not an absolute path"),
        ("rocm@apt:\n    home: /opt/../rocm-{version}", ":3: home: .*is not an absolute path"),
        ("rocm@apt:\n    packages: rocm;sdk", ":3: packages: 'rocm;sdk' is not a package"),
        ("rocm@apt:\n    home: /opt/rocm/core-{series}", ":2: link and home must be in the same directory"),
        ("rocm@apt:\n    packages: []", ":2: ROCm 3.3 uses it, so it needs packages"),
        ("rocm@apt:\n    signing_key: adm", ":2: .*'adm', which the catalog lacks"),
        ("rocm@apt:\n    components: []", ":2: a suite needs its components"),
        ("rocm@ubuntu2404: {like: rocm@apt}", ":2: .*Did you mean ubuntu24.04"),
        ("rcom@el9: {like: rocm@dnf}", ":2: no ROCm release has 'rcom'.*Did you mean rocm"),
        ("rocm: {like: rocm@apt}", ":2: .*the like of rocm@apt"),
        ("x@apt: {like: rocm@apt}\nrocm:\n  6.1.0: {repository: x}", ":4: .*RHEL 9, and there is no x@dnf"),
        ("x@apt: {like: rocm@apt}\nrocm:\n  6.1.0: {repository: x, driver_repository: y}", ":4: .*'y'"),
    ],
)
def test_a_mistake_in_amds_table_is_reported_with_its_line(load, row, message):
    with pytest.raises(InputError, match=rf"mine\.yml{message}"):
        load(f"amd_repositories:\n  {row}\n")


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("toolkit: cuda-{version}", r":3: toolkit: there is no placeholder \{version\}"),
        ("toolkit: []", ":3: toolkit: must not be empty"),
        ("cudnn: []", ":2: cudnn: must not be empty"),
        ("cudnn:\n      - {releases: 9, runtime: a}", ":4: the entry lacks 'headers'"),
        ("open:\n      packages: a\n      stream: a:{brnch}", r":5: stream: .*\{brnch\}.*mean branch"),
        ("open: nvidia-open", ":3: open: expected a map"),
        ("link: /usr/local", ":2: link and home must be in the same directory"),
    ],
)
def test_a_mistake_in_nvidias_table_is_reported_with_its_line(load, field, message):
    with pytest.raises(InputError, match=rf"mine\.yml{message}"):
        load(f"nvidia_repositories:\n  cuda@apt:\n    {field}\n")


def test_a_file_without_repositories_still_decides_sites_keys_and_names(load):
    catalog = load(f"""
        vendors:
          nvidia: {{site: "https://nvidia.test"}}
        systems:
          next: {{like: ubuntu24.04, releases: ubuntu-26.04, nvidia_repo: ubuntu2604}}
        cuda:
          "13.0": {{repos: ubuntu2604}}
        keys:
          next: {{file: next.pub, fingerprint: {acme.FINGERPRINT}, repos: ubuntu2604}}
        names:
          nvidia-container-toolkit: {{globs: nvidia-container-toolkit-base}}
    """)

    stack = stack_for(h.host("26.04"), catalog, cuda="13.0", roles="nvidia_container_toolkit")

    assert (
        stack.cuda.sources[0].key_url == "https://nvidia.test/compute/cuda/repos/ubuntu2604/x86_64/next.pub"
    )
    assert stack.nvidia_container_toolkit.packages == ("nvidia-container-toolkit-base",)
