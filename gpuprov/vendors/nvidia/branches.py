"""The branches of NVIDIA's driver that a system has, and the kernels on which they build."""

from collections.abc import Iterable, Mapping

from gpuprov.catalog.rows import ArchiveDriver, Branch, CudaRelease, Level
from gpuprov.catalog.span import Span, leading, numbers
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.kernels import all_kernels, kernel_role, other_kernel
from gpuprov.vendors.verdict import Verdict


def archive_branches(constraints: Constraints) -> Mapping[str, ArchiveDriver]:
    return constraints.catalog.archive_drivers_of(constraints.system)


def published_branches(constraints: Constraints) -> list[Branch]:
    system = constraints.system
    rows = constraints.catalog.branches.values()
    if archive := archive_branches(constraints):
        return [row for row in rows if row.key in archive]
    return [
        row
        for row in rows
        if not system or row.may_be_in(system.nvidia_repo) or system.platform in row.archives
    ]


def needs_open(constraints: Constraints) -> bool:
    return any(target.flavour == "open" for _, target in constraints.targets)


def best_branch(constraints: Constraints, release: CudaRelease | None) -> Branch | None:
    """The oldest long-lived branch that is as new as the toolkit's own; failing that, the nearest.

    A branch that fails on one of the host's kernels is taken only if all do.
    """
    spans = [target.drivers for _, target in constraints.targets] + [Span(release.floor if release else "")]
    fitting = [
        row
        for row in published_branches(constraints)
        if all(row.key in span for span in spans) and (row.open or not needs_open(constraints))
    ]
    kernels = all_kernels(constraints)
    fitting = [row for row in fitting if not _failing(constraints, row, kernels)] or fitting
    new_enough = [row for row in fitting if release and row.key in Span(leading(release.driver, 1))]
    order = new_enough or fitting[::-1]
    return min(order, key=lambda row: (not row.maintained, not row.preferred), default=None)


def _failing(constraints: Constraints, branch: Branch, kernels: Iterable[str]) -> list[str]:
    # A distribution patches its own build for its kernels.
    if archive_branches(constraints):
        return []
    # A kernel that is less exact than the range is not judged: 5.14.0 says nothing of 5.14.0-687.
    return [
        kernel
        for kernel in kernels
        if any(
            kernel in span and len(numbers(kernel)) >= len(numbers(span.first)) for span in branch.fails_on
        )
    ]


def judge_builds(
    constraints: Constraints, release: CudaRelease | None, branch: Branch, kernels: Iterable[str]
) -> list[Verdict]:
    """A verdict for each of these kernels on which the branch's module does not build."""
    failing = _failing(constraints, branch, kernels)
    if not failing:
        return []
    other = best_branch(constraints, release)
    switch = f"Use --nvidia-driver {other.key}" if other and not _failing(constraints, other, failing) else ""
    verb = "is not expected to" if "fails_on" in branch.unconfirmed else "does not"
    verdicts = []
    for kernel in failing:
        role = kernel_role(constraints.host.facts, kernel)
        remedy = f"{switch or other_kernel(role)}."
        text = f"Driver {branch.key} {verb} build on the {role} kernel {kernel}"
        verdicts.append(Verdict("driver", Level.BROKEN, text, branch.evidence, "kernel-unsupported", remedy))
    return verdicts
