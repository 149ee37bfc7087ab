"""The container toolkit is installed, pinned as one set, and runs."""

from testinfra.host import Host

from gpuprov.checks import Facts, PackageState, skip_unless_managed


def test_toolkit_is_pinned_and_runs(host: Host, facts: Facts, packages: PackageState) -> None:
    result = host.run("nvidia-ctk --version")
    assert result.rc == 0, f"nvidia-ctk does not run: {result.stderr.strip()}"
    skip_unless_managed(facts, "nvidia_container_toolkit", "it runs, and nothing pins it")
    packages.assert_pinned("nvidia_container_toolkit")
