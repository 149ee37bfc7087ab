"""Findings on the picked versions and on the solver's answer."""

from collections.abc import Iterator, Mapping, Sequence

from gpuprov.core.findings import Finding, blocker, warning
from gpuprov.facts.model import Facts
from gpuprov.packages.kernels import KERNEL_RELEASE
from gpuprov.packages.ownership import versions_after
from gpuprov.packages.pick import Missing
from gpuprov.packages.rules import Rules
from gpuprov.packages.solution import Solution
from gpuprov.packages.versions import any_matches
from gpuprov.resolve.draft import ROLES

EXTRA_REPOSITORY_HINT = (
    "No repository that this host knows has it. UBI has only a part of RHEL's AppStream and CRB: a "
    "subscribed host, Rocky or Alma has all. For a package of EPEL, install epel-release (on RHEL, from "
    "https://dl.fedoraproject.org/pub/epel/), which may stay disabled."
)
_LISTED_VERSIONS = 12


def judge_solution(rules: Rules, facts: Facts, solution: Solution) -> Iterator[Finding]:
    ours = {name for owner in rules.by_name if owner in facts.sets for name in facts.sets[owner].packages}
    yield from _foreign_removals(rules, solution, ours)
    yield from _holds(rules, facts, solution, ours)
    yield from _unwanted_arrivals(rules, solution)
    yield from _unasked_kernels(rules, solution)
    yield from _disabled_repositories(solution)
    yield from _broken_limits(rules, facts, solution)
    yield from _left_unconfigured(rules, facts, solution)


def _foreign_removals(rules: Rules, solution: Solution, ours: set[str]) -> Iterator[Finding]:
    foreign = [
        name
        for name, removal in solution.leaving.items()
        if not removal.purged and name not in ours and not any(each.claims(name) for each in rules.sets)
    ]
    if any(each.is_kernel for each in rules.sets):
        # Precompiled modules for an old kernel may go if the same package arrives for the new one.
        successors = {KERNEL_RELEASE.sub("", name) for name in solution.arriving}
        foreign = [name for name in foreign if KERNEL_RELEASE.sub("", name) not in successors]
    if foreign:
        yield blocker("foreign-removal", f"the change would also remove {', '.join(foreign)}")


def _holds(rules: Rules, facts: Facts, solution: Solution, ours: set[str]) -> Iterator[Finding]:
    """A change may lift gpuprov's holds on the request's sets, and no others."""
    liftable = ours - {name for each in rules.sets for name in each.unwanted if name in solution.arriving}
    # A task may take a package out of a user's set, but not out of a built-in one.
    for owner, names in rules.unpin.items():
        liftable = liftable.difference(names) if owner.partition("-")[0] in ROLES else liftable.union(names)
    if any(each.is_kernel for each in rules.sets):
        liftable = liftable.union(facts.files.get("/var/lib/gpuprov/kernel-holds", "").split())
    theirs = {name for record in facts.sets.values() for name in record.held_by_others}
    held = sorted((facts.holds & solution.moving) - (liftable - theirs))
    for owner, record in facts.sets.items():
        if pinned := [name for name in held if name in record.packages and name not in theirs]:
            yield blocker(
                "package-held", f"{', '.join(pinned)} must change, and gpuprov pins that for {owner}"
            )
            held = [name for name in held if name not in pinned]
    if held:
        yield blocker(
            "package-held", f"{', '.join(held)} {'is' if len(held) == 1 else 'are'} held, not by gpuprov"
        )


def _unwanted_arrivals(rules: Rules, solution: Solution) -> Iterator[Finding]:
    for each in rules.sets:
        if back := [name for name in each.unwanted if name in solution.arriving]:
            message = f"{', '.join(back)} must be absent, and a package that stays or arrives needs that"
            yield blocker("solver-failed", message, f"Change the task at {each.where}, or the request.")


def _unasked_kernels(rules: Rules, solution: Solution) -> Iterator[Finding]:
    """Precompiled modules pull in only a kernel's image, which would boot without its other modules."""
    if any(each.unpinned_parts for each in rules.sets) and not any(each.is_kernel for each in rules.sets):
        for name in solution.arriving:
            if name.startswith("linux-image-") and KERNEL_RELEASE.search(name):
                yield blocker("kernel-unasked", f"the driver's modules would bring {name}")


def _disabled_repositories(solution: Solution) -> Iterator[Finding]:
    for repository in sorted({each.repository for each in solution.arriving.values()}):
        if repository.startswith("+"):
            names = ", ".join(
                name for name, each in solution.arriving.items() if each.repository == repository
            )
            message = f"the repository {repository[1:]} is disabled, and only it has {names}"
            yield blocker("repository-disabled", message)


def _broken_limits(rules: Rules, facts: Facts, solution: Solution) -> Iterator[Finding]:
    """A limit that no offer meets is never given to the solver, so its answer is checked here."""
    for name, version in versions_after(facts, solution).items():
        versions = (version,) if name in solution.arriving else facts.packages[name].versions
        for limit in rules.limits_on(name):
            if not any_matches(versions, limit.versions):
                asked = " or ".join(limit.versions)
                yield blocker("package-missing", f"{name} would be {version}, and no repository has {asked}")


def _left_unconfigured(rules: Rules, facts: Facts, solution: Solution) -> Iterator[Finding]:
    """dpkg configures half-installed packages only in a change that installs or removes some."""
    present = {spec.name for _, spec in rules.requirements()} & facts.packages.keys()
    if not solution.moving and (stuck := sorted(n for n in present if not facts.packages[n].configured)):
        yield blocker("packages-unconfigured", f"dpkg has not finished installing {', '.join(stuck)}")


def judge_substitutes(exact: Mapping[str, str], solution: Solution) -> Iterator[Finding]:
    """Refuses any other version than the exact one: an automatic restore has no user to approve it."""
    if others := [
        f"{name} {exact[name]} (only {each.version})"
        for name, each in solution.arriving.items()
        if exact.get(name, each.version) != each.version
    ]:
        yield blocker("package-missing", f"no repository still has {', '.join(others)}")


def judge_missing(rules: Rules, manager: str, missing: Sequence[Missing]) -> Iterator[Finding]:
    for each in rules.sets:
        if each.remedy and (specs := [one.spec for one in missing if one.spec.name in each.named]):
            listed = ", ".join(" ".join([spec.name, *spec.versions[:1]]) for spec in specs)
            yield blocker("package-missing", f"no repository has {listed}", each.remedy)
            missing = [one for one in missing if one.spec not in specs]
    yield from (_missing(rules, manager, one) for one in missing)


def _missing(rules: Rules, manager: str, missing: Missing) -> Finding:
    name, kind, available = missing.spec.name, missing.spec.kind, missing.available
    asked = f"{name} {' or '.join(missing.spec.versions)}".strip()
    older = "..., " if len(available) > _LISTED_VERSIONS else ""
    others = f"; they have {older}{', '.join(available[-_LISTED_VERSIONS:])}" if available else ""
    if missing.is_in_the_way:
        message = f"{name} is left out: it lacks a dependency, or would move a package that must stay"
        return warning("package-unavailable", message, f"Try `{manager} install {name}` to see which.")
    if kind == "optional":
        return warning("package-unavailable", f"no repository has {name}")
    if kind == "needed" and ("headers" in name or name.startswith(("kernel-", "linux-modules-"))):
        remedy = (
            "Upgrade the kernel and reboot, so that its packages can be had; or keep the driver as it is."
        )
        return blocker("package-missing", f"no repository has the running kernel's {name}{others}", remedy)
    if kind == "needed" and manager == "dnf":
        return blocker("package-missing", f"no repository has {asked}{others}", EXTRA_REPOSITORY_HINT)
    if not available and (task := next((each for each in rules.sets if name in each.named), None)):
        remedy = f"Check the name at {task.where}, and that the mirror is complete."
        return blocker("package-missing", f"no repository has {name}, for the role {task.role}", remedy)
    return blocker("package-missing", f"the repositories have no {asked}{others}")
