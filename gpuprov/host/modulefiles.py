"""Looks into a directory for module files that the user has named."""

from dataclasses import replace

from gpuprov.facts.model import Facts
from gpuprov.host.session import Session
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.modulefiles import unwatched_directories


def facts_with_modules(session: Session, setting: str) -> Facts:
    facts = session.facts
    directories = unwatched_directories(setting, HostState(facts, session.catalog))
    if not directories or facts.manager not in ("apt", "dnf"):
        return facts
    found = session.ask_runtime("gp_report_entries", *directories).texts("path")
    return replace(facts, owners={**dict.fromkeys(found, ()), **facts.owners})
