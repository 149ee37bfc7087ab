"""A CDI file is there if one was asked for, and each names only libraries that the driver has."""

import pytest
from testinfra.host import Host

from gpuprov.checks import Facts

_PROGRAM = "/usr/local/sbin/gpuprov-cdi"


def test_cdi_files_fit_the_driver(host: Host, facts: Facts, gpus_ready: None) -> None:
    if not host.file(_PROGRAM).exists:
        pytest.skip("gpuprov does not look after this host's CDI files yet")
    if host.run("nvidia-ctk cdi generate --help && timeout 120 nvidia-smi -L").rc:
        pytest.skip("nvidia-ctk is too old for CDI, or the driver does not answer")
    create = "--create" if "nvidia_container_toolkit" in facts.sets else ""
    result = host.run(f"{_PROGRAM} --check {create}")
    files = ", ".join(result.stdout.splitlines())
    assert result.rc == 0, f"missing, or naming libraries that are gone: {files}; `apply` writes it"
