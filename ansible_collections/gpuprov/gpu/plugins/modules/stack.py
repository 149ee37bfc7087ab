"""The manual page for ansible-doc. The task runs on the controller, as plugins/action/stack.py."""

DOCUMENTATION = """
module: stack
short_description: Install, pin, downgrade and verify ROCm, CUDA and cuDNN
description:
  - Does to the task's host what C(gpuprov apply) does, or C(gpuprov plan) in check mode.
  - A setting that the task leaves out comes from its variable, such as C(gpuprov_cuda).
  - It connects with the play's settings for C(ssh) or C(local), and works as root through sudo.
author: The gpuprov maintainers
requirements:
  - The Python package gpuprov, on the controller. The host needs no Python.
extends_documentation_fragment:
  - gpuprov.gpu.arguments
attributes:
  check_mode:
    description: Rehearses the change with the host's own solver, and changes nothing.
    support: full
  diff_mode:
    description: Shows the packages that move and the edits to files.
    support: full
  async:
    description: The task runs on the controller.
    support: none
notes:
  - Quote versions. YAML reads 3.10 as the number 3.1, and a number whose digits are in doubt fails the task.
  - With C(delegate_to), the delegate is provisioned, by its own variables.
"""

EXAMPLES = """
- name: Install CUDA with its cuDNN, and reboot if the driver needs it
  gpuprov.gpu.stack:
    cuda: "11.8"
    cudnn: "8.6"
    reboot: true

- name: Install what the inventory's gpuprov_ variables ask for
  gpuprov.gpu.stack:
  register: gpu

- name: Reproduce a lock
  gpuprov.gpu.stack:
    lock: gpu.lock
"""

RETURN = """
status:
  description: One of ok, changed, pending, skipped, refused, failed and unreachable.
  returned: unless the input is bad, as are all that follow
  type: str
reboot_required:
  description: Whether the host owes a reboot.
  type: bool
stack:
  description: The version of each component.
  type: dict
  sample: {rocm: "6.1", amd_driver: kernel}
packages:
  description: Those that move, each with name, from, to, download_bytes and installed_bytes.
  type: list
  elements: dict
changes:
  description: The other changes, each with role, step and diff.
  type: list
  elements: dict
findings:
  description: Blockers and warnings, each with code, severity, message and remedy.
  type: list
  elements: dict
checks:
  description: The checks that ran, each with name, result and detail.
  type: list
  elements: dict
notes:
  description: Remarks for people.
  type: list
  elements: str
logs:
  description: The directory on the controller that has the host's log.
  returned: when a log could be written
  type: str
"""
