"""How well a release suits a GPU and an operating system."""

from gpuprov.catalog.model import CudaRelease, Level, Release, RocmRelease, Support, System, Target
from gpuprov.catalog.span import Span, numbers
from gpuprov.core.wording import listed, runs
from gpuprov.vendors.demands import TITLES, Demands, Verdict
from gpuprov.vendors.hardware import label
from gpuprov.vendors.stack import Gpu

INDEX_DECIDES = "The repository's index decides, before anything is changed."
CHECK_AFTERWARDS = "Run `gpuprov verify --compute` afterwards."
HOW_SURE = {
    Level.WORKS: "guides do the same, but NVIDIA does not support it",
    Level.UNPROVEN: "this is unproven",
}


def support_for(target: Target, release: Release) -> Support | None:
    return next((entry for entry in target.support if release.key in entry.releases), None)


def judge_gpu(demands: Demands, gpu: Gpu, target: Target, release: Release) -> Verdict:
    card, title = label(gpu), demands.title(release)
    entry = support_for(target, release)
    if entry is None:
        return Verdict(
            "gpu",
            Level.BROKEN,
            _out_of_range(demands, card, target, release),
            target.evidence,
            "gpu-unsupported",
        )
    evidence = entry.evidence or target.evidence
    if entry.level is Level.SUPPORTED:
        return Verdict("gpu", entry.level, f"{title} supports the {card}", evidence)
    why = entry.why or (f"it needs HSA_OVERRIDE_GFX_VERSION={entry.override}" if entry.override else "")
    if entry.level is Level.BROKEN:
        text = f"The {card} does not work with {title}" + (f": {why}" if why else "")
        return Verdict("gpu", entry.level, text, evidence, "gpu-unsupported")
    text = f"The {card} is {entry.level} with {title}, but not fully supported" + (f": {why}" if why else "")
    remedy = CHECK_AFTERWARDS
    return Verdict("gpu", entry.level, text, evidence, "gpu-unofficial", remedy)


def usable_span(target: Target) -> Span | None:
    """From the first release that runs on the target to the last."""
    spans = [entry.releases for entry in target.support if entry.level is not Level.BROKEN]
    if not spans:
        return None
    lasts = [span.last for span in spans]
    return Span(
        min((span.first for span in spans), key=numbers), max(lasts, key=numbers) if all(lasts) else ""
    )


def _out_of_range(demands: Demands, card: str, target: Target, release: Release) -> str:
    toolkit, span = TITLES[demands.toolkit], usable_span(target)
    if span and span.starts_after(release.key):
        return f"The {card} is newer than {demands.title(release)}: it needs {toolkit} {span.first} or later"
    if span and span.ends_before(release.key):
        return f"{demands.title(release)} has dropped the {card}: the last that runs on it is {span.last}"
    return (
        f"No {toolkit} in the catalog runs on the {card}"
        if not span
        else f"{demands.title(release)} does not run on the {card}"
    )


def cuda_repo(system: System, release: CudaRelease) -> str:
    """The repository that has the toolkit for this system: its own, a borrowed one, or none."""
    repos = (*release.repos, *release.unproven)
    return next((repo for repo in (system.nvidia_repo, system.borrows) if repo in repos), "")


def os_level(system: System, release: Release) -> Level:
    if isinstance(release, RocmRelease):
        lists = (release.supported, release.works, release.unproven)
        return next((Level(n) for n, names in enumerate(lists) if system.platform in names), Level.BROKEN)
    repo = cuda_repo(system, release)
    if repo == system.nvidia_repo:
        return Level.SUPPORTED if repo in release.repos else Level.UNPROVEN
    return borrowing_level(system) if repo else Level.BROKEN


def borrowing_level(system: System) -> Level:
    """Guides use the 18.04 repositories on later Ubuntu; nobody was seen taking old toolkits from rhel8."""
    return Level.WORKS if system.manager == "apt" else Level.UNPROVEN


def judge_os(demands: Demands, system: System, release: Release) -> Verdict:
    level, title = os_level(system, release), demands.title(release)
    if level is Level.BROKEN:
        return Verdict(
            "os", level, f"{title} is not published for {system.title}", release.evidence, "not-published"
        )
    if level is Level.SUPPORTED:
        return Verdict("os", level, f"{title} is published for {system.title}", release.evidence)
    if isinstance(release, RocmRelease):
        text = f"AMD never supported {title} on {system.title}; the pair is {level}"
        return Verdict("os", level, text, release.evidence, "os-unofficial", CHECK_AFTERWARDS)
    if cuda_repo(system, release) == system.nvidia_repo:
        text = f"Whether {title} is published for {system.title} is unconfirmed"
        return Verdict("os", level, text, release.evidence, "packages-unconfirmed", INDEX_DECIDES)
    text = f"{title} is not published for {system.title}, so it comes from {system.borrows}"
    text += f"'s repository; {HOW_SURE[level]}"
    remedy = f"The repository is not left on the host. {CHECK_AFTERWARDS}"
    return Verdict("os", level, text, release.evidence, "borrowed-repository", remedy)


def what_is_published(demands: Demands, system: System, release: Release) -> str:
    releases = list(demands.catalog.releases(demands.toolkit).values())
    here = [other.name for other in releases if os_level(system, other) is not Level.BROKEN]
    systems = [
        other.title
        for other in demands.catalog.systems.values()
        if os_level(other, release) is Level.SUPPORTED
    ]
    available = runs(here, [other.name for other in releases]) or "none"
    return (
        f"Available here: {available}. It is published for: {listed(systems) or 'no system in the catalog'}."
    )
