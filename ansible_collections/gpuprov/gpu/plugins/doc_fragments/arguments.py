"""The task's arguments for ansible-doc, from the gpuprov that is installed."""

import json

from gpuprov.playbook.arguments import documented


class ModuleDocFragment:
    DOCUMENTATION = json.dumps({"options": documented()})
