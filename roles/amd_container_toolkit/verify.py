"""The container toolkit is installed, pinned, and runs."""

import pytest
from testinfra.host import Host

from gpuprov.checks import Facts, PackageState, Settings, skip_unless_managed


def test_toolkit_is_pinned_and_runs(host: Host, facts: Facts, packages: PackageState) -> None:
    result = host.run("amd-ctk version")
    assert result.rc == 0, f"amd-ctk does not run: {result.stderr.strip()}"
    skip_unless_managed(facts, "amd_container_toolkit", "it runs, and nothing pins it")
    packages.assert_pinned("amd_container_toolkit")


def test_docker_is_installed_if_it_was_asked_for(host: Host, settings: Settings) -> None:
    if "docker" not in settings.container_runtime:
        pytest.skip("--container-runtime does not name docker")
    assert not host.run("command -v dockerd").rc, (
        "docker is not installed, so the runtime is not registered with it"
    )
