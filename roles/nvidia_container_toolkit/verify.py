"""The container toolkit is installed, pinned as one set, and runs."""

import pytest
from testinfra.host import Host

from gpuprov.checks import Facts, PackageState, Settings, skip_unless_managed


def test_toolkit_is_pinned_and_runs(host: Host, facts: Facts, packages: PackageState) -> None:
    result = host.run("nvidia-ctk --version")
    assert result.rc == 0, f"nvidia-ctk does not run: {result.stderr.strip()}"
    skip_unless_managed(facts, "nvidia_container_toolkit", "it runs, and nothing pins it")
    packages.assert_pinned("nvidia_container_toolkit")


def test_engines_that_were_asked_for_are_installed(host: Host, settings: Settings) -> None:
    """The role registers the runtime only with an engine that is there."""
    daemons = {"docker": "dockerd", "containerd": "containerd"}
    if not (asked := [name for name in settings.container_runtime if name in daemons]):
        pytest.skip("--container-runtime names no engine")
    missing = [name for name in asked if host.run("command -v %s", daemons[name]).rc]
    assert not missing, f"{' and '.join(missing)} is not installed, so the runtime is not registered with it"
