"""What the process behind warm.py loads once."""

import gc
from importlib import import_module

from gpuprov.catalog.load import load_catalog
from gpuprov.steps.roles import built_in_roles, find_roles

for module in (
    "cli.main",
    "cli.bundle",
    "cli.hosts",
    "cli.summary",
    "inventory.load",
    "transport.ssh.network",
    "verify.runner",
):
    import_module(f"gpuprov.{module}")
load_catalog("")
find_roles(tuple(built_in_roles()), ())
gc.freeze()
