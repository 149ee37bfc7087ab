"""The collection builds, installs and documents itself with Ansible's own tools."""

import json

from gpuprov import __version__
from gpuprov.core.settings import SETTINGS
from gpuprov.host.result import HostResult
from gpuprov.playbook.arguments import OWN
from tests.ansible.support import needs_ansible, play, run, write
from tests.docs.pages import TOP, section


@needs_ansible
def test_a_built_collection_installs_shows_its_manual_and_runs(lab):
    run(lab, "ansible-galaxy", "collection", "build", TOP / "ansible_collections/gpuprov/gpu")
    alone = {
        "ANSIBLE_COLLECTIONS_PATH": str(lab.directory / "hub"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "no",
    }
    archive = f"gpuprov-gpu-{__version__}.tar.gz"
    run(lab, "ansible-galaxy", "collection", "install", "--offline", "--force", archive, env=alone)

    page = json.loads(run(lab, "ansible-doc", "--json", "gpuprov.gpu.stack", env=alone))["gpuprov.gpu.stack"]
    assert page["doc"]["filename"].startswith(str(lab.directory / "hub"))
    assert page["doc"]["options"].keys() == {*SETTINGS, *OWN}
    assert page["return"].keys() <= {*HostResult("").to_json(), "logs"}
    assert "gpuprov_cudnn" in run(lab, "ansible-doc", "gpuprov.gpu.stack", env=alone)

    inventory = lab.inventory(lab.host("ubuntu20.04"))
    body = "tasks: [{name: stack, gpuprov.gpu.stack: {roles: site, roles_path: own}}]"
    assert play(lab, inventory, body, env=alone).verdicts() == {"stack": "changed"}

    lacking = write(lab, "lacking/gpuprov.py", "").parent
    result = play(lab, inventory, body, env=alone | {"PYTHONPATH": str(lacking)}).result
    assert result.code != 0
    assert "needs the package gpuprov in the Python that runs Ansible" in result.output


def test_the_manual_names_every_argument_that_is_no_setting():
    assert [name for name in OWN if f"`{name}`" not in section("docs/ansible.md", "Arguments")] == []
