"""What is wrong with a host as it is, for `status`."""

from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import Level, RocmRelease
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts
from gpuprov.resolve.conflict import nearest
from gpuprov.resolve.host_findings import passed_through, platform_findings, unknown_gpus
from gpuprov.status.drift import drift_findings
from gpuprov.status.drivers import driver_findings
from gpuprov.status.venv_check import foreign_builds
from gpuprov.vendors.amd.diagnosis import incomplete_rocm, mixed_releases, skipped_devices
from gpuprov.vendors.amd.driver import judge_kept
from gpuprov.vendors.constraints import TITLES, VENDORS, Constraints
from gpuprov.vendors.distribution import distribution_findings
from gpuprov.vendors.hardware import distinct
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia.diagnosis import cudnn_findings
from gpuprov.vendors.nvidia.driver import judge_driver
from gpuprov.vendors.packagers import packager_findings
from gpuprov.vendors.remedies import apply_again, apply_with_nvidia_driver
from gpuprov.vendors.support import judge_gpu


def diagnose(settings: Settings, facts: Facts, catalog: Catalog) -> tuple[Finding, ...]:
    """Blockers come first. Here a blocker is what keeps the GPUs from computing correctly."""
    host = HostState(facts, catalog)
    findings = [
        *(replace(finding, severity="warning") for finding in platform_findings(host)),
        *passed_through(host),
        *_compatibility(host, "rocm"),
        *_compatibility(host, "cuda"),
        *mixed_releases(host),
        *incomplete_rocm(host),
        *distribution_findings(host),
        *packager_findings(host),
        *_links(host),
        *(driver_findings(host) if host.has_own_kernel else ()),
        *(replace(finding, severity="blocker") for finding in skipped_devices(host)),
        *cudnn_findings(host),
        *foreign_builds(host),
        *drift_findings(settings, host),
    ]
    return tuple(sorted(dict.fromkeys(findings), key=lambda finding: not finding.blocks))


def venv_findings(facts: Facts, catalog: Catalog) -> tuple[Finding, ...]:
    """The frameworks in the venv that were built for another release than the installed one."""
    return tuple(foreign_builds(HostState(facts, catalog)))


def _compatibility(host: HostState, toolkit: str) -> Iterator[Finding]:
    yield from unknown_gpus(host, toolkit)
    several = host.pinned_releases(toolkit) if host.has_several(toolkit) else ()
    for version in several or [host.in_use(toolkit)]:
        yield from _judge_release(host, toolkit, version, several)


def _judge_release(
    host: HostState, toolkit: str, version: str, several: tuple[str, ...]
) -> Iterator[Finding]:
    gpus = distinct(host.gpus_of(VENDORS[toolkit]))
    release = host.catalog.release(toolkit, version)
    constraints = Constraints(
        host=host, toolkit=toolkit, version=version, releases=several, system=host.system, gpus=gpus
    )
    if version and not release:
        message = f"{TITLES[toolkit]} {version} is installed, and the catalog does not know it."
        yield warning("release-unknown", message, "Add it with a --catalog file.")
    for verdict in [
        judge_gpu(constraints, gpu, target, release) for gpu, target in constraints.targets if release
    ]:
        if verdict.code:
            alternative = nearest(constraints) if verdict.level is Level.BROKEN else None
            yield verdict.finding(alternative.sentence if alternative else "")
    driver = host.nvidia_driver
    if isinstance(release, RocmRelease):
        yield from (verdict.finding() for verdict in judge_kept(host, release))
    elif toolkit == "cuda" and gpus and driver.version:
        verdicts = judge_driver(constraints, release, driver.version, driver.open)
        yield from (verdict.finding(f"Run {apply_with_nvidia_driver(host)}.") for verdict in verdicts)


def _links(host: HostState) -> Iterator[Finding]:
    facts, ours = host.facts, host.pinned_release("cuda")
    for role, repository, releases in (
        (
            "rocm",
            host.rocm_repository(host.in_use("rocm")),
            [host.in_use("rocm")] if host.has_several("rocm") else host.rocm.releases,
        ),
        ("cuda", host.cuda_repository(host.cuda), [ours] if ours else host.toolkits),
    ):
        link, pinned = repository.link, host.pinned_release(role)
        homes = [repository.home_of(release) for release in releases]
        # The probe resolves every link on the way, /opt's included, so only the last names are compared.
        names = [basename(facts.links.get(home, home)) for home in homes]
        target = facts.links.get(link)
        if target and homes and basename(target) not in names:
            message = f"{link} leads to {target}, not to {homes[-1]}."
        elif (
            not target and link not in facts.owners and pinned and repository.home_of(pinned) in facts.owners
        ):
            message = f"{link} does not exist."
        else:
            continue
        yield warning("link-wrong", message, f"Run {apply_again(host, role)}, which sets the link.")
