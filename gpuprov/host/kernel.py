"""Finds the release that `upgrade_kernel` stands for on one host."""

from gpuprov.host.pick import look_up, warnings_in
from gpuprov.host.session import Session
from gpuprov.packages.kernels import kernel_query, newest_kernel
from gpuprov.packages.managers import Dependencies
from gpuprov.packages.pick import Offer
from gpuprov.vendors.host_state import HostState


def wanted_kernel(session: Session, asked: str) -> str:
    """Empty for none. The repositories are asked once in a session, so that the answer holds through it."""
    facts = session.facts
    if not asked or not HostState(facts, session.catalog).has_own_kernel:
        session.kernel = ""
    elif asked != "newest":
        is_bare = facts.manager == "dnf" and f".{facts.arch}" not in asked
        session.kernel = f"{asked}.{facts.arch}" if is_bare else asked
    elif not session.kernel:
        session.phase("looking for a kernel")
        frames = look_up(session, kernel_query(facts))
        offers = (Offer(*row) for row in frames.rows("offer", 3))
        dependencies = (Dependencies(*row) for row in frames.rows("depends", 3))
        session.kernel = newest_kernel(facts, offers, dependencies)
        session.result.findings += warnings_in(frames)
    return session.kernel
