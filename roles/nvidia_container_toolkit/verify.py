"""The container toolkit is installed, pinned as one set, and runs."""

from testinfra.host import Host

from gpuprov.checks import PackageState


def test_toolkit_is_pinned_and_runs(host: Host, packages: PackageState) -> None:
    packages.assert_pinned("nvidia_container_toolkit")
    result = host.run("nvidia-ctk --version")
    assert result.rc == 0, f"nvidia-ctk does not run: {result.stderr.strip()}"
