"""A CDI file is there if one was asked for, and each names the devices as they are."""

import pytest
from testinfra.host import Host

from gpuprov.checks import Facts

_PROGRAM = "/usr/local/sbin/gpuprov-amd-cdi"


def test_cdi_files_fit_the_driver(host: Host, facts: Facts, gpus_ready: None) -> None:
    if not host.file(_PROGRAM).exists:
        pytest.skip("gpuprov does not look after this host's CDI files yet")
    assert "/dev/kfd" in facts.device_groups, "there is no /dev/kfd, so no container can have a GPU"
    result = host.run(f"{_PROGRAM} --check {'--create' if 'amd_container_toolkit' in facts.sets else ''}")
    files = ", ".join(result.stdout.splitlines())
    assert result.rc == 0, f"missing, or naming devices that have changed: {files}; `apply` writes it"
