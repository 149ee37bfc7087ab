"""Exports of releases side by side leave what `apply` would."""

import pytest

from tests.export.exporting import assert_apply_finds_nothing, export, run_script, runs_in
from tests.hosts.support import both_managers

pytestmark = pytest.mark.timeout(900)
REQUESTS = {
    "cudnn 8": ("--cuda", "12.2,11.8", "--modulefiles", "/opt/modules"),
    "cudnn 9": ("--cuda", "12.2,12.8", "--cudnn", "9"),
    "rocm": ("--rocm", "6.1,6.0"),
}
each_request = pytest.mark.parametrize("asked", REQUESTS.values(), ids=REQUESTS)


@both_managers
@each_request
def test_a_script_installs_every_release_and_can_run_again(lab, system, asked):
    host = lab.host(system, container=True)
    host.install_perl_modules()
    script = export(lab, "script", "--os", system, "--container", *asked)

    for _ in range(2):
        result = run_script(host, script)
        assert result.code == 0, result
        assert_apply_finds_nothing(lab, host, *asked)


@both_managers
@each_request
def test_a_dockerfile_installs_every_release(lab, system, asked):
    host = lab.host(system, container=True)
    host.install_perl_modules()
    host.write("/etc/ssl/certs/ca-certificates.crt", "none is needed")

    for command in runs_in(export(lab, "dockerfile", "--os", system, *asked)):
        host.run(command)

    assert_apply_finds_nothing(lab, host, *asked)
