"""Ansible's modules. Each turns its arguments into actions of gpuprov's kinds."""

from collections.abc import Mapping

from gpuprov.steps.ansible.blockinfile import Blockinfile
from gpuprov.steps.ansible.command import Command, Shell
from gpuprov.steps.ansible.copy import Copy, Template
from gpuprov.steps.ansible.file import File
from gpuprov.steps.ansible.include_vars import IncludeVars
from gpuprov.steps.ansible.lineinfile import Lineinfile
from gpuprov.steps.ansible.messages import Assert, Debug, Fail
from gpuprov.steps.ansible.module import AnsibleModule
from gpuprov.steps.ansible.package import Apt, Dnf, Package
from gpuprov.steps.ansible.service import Service, Systemd
from gpuprov.steps.ansible.user import User

MODULES: Mapping[str, type[AnsibleModule]] = {
    module.keyword(): module
    for module in (
        *(Copy, Template, File, Lineinfile, Blockinfile, Apt, Dnf, Package, Service, Systemd, User),
        *(Command, Shell, Assert, Fail, Debug, IncludeVars),
    )
} | {"yum": Dnf, "systemd_service": Systemd}
