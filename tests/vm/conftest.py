import json

import pytest

from tests.lab.cache import run
from tests.vm.disk import disk
from tests.vm.repositories import publish_system
from tests.vm.toolbox import Toolbox


@pytest.fixture
def toolbox(lab):
    publish_system(lab.mirror)
    with Toolbox(lab.directory, disk()) as made:
        yield made
    # libvirt's bridges outlive it, in a network that the next test shares.
    for bridge in json.loads(run("ip", "-json", "link", "show", "type", "bridge")):
        if bridge["ifname"].startswith("virbr"):
            run("ip", "link", "delete", bridge["ifname"])
