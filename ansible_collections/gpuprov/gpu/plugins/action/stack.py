"""The task's code is in gpuprov, so a collection that was installed on its own cannot fall out of step."""

from ansible.errors import AnsibleError

try:
    from gpuprov.playbook.action import StackAction
except ImportError as error:
    message = f"gpuprov.gpu.stack needs the package gpuprov in the Python that runs Ansible: {error}"
    raise AnsibleError(message) from None


class ActionModule(StackAction):
    """The name that Ansible looks for."""
