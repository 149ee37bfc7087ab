"""How well a release suits a GPU and an operating system."""

from gpuprov.catalog.rows import Level, Release, RocmRelease, Support, System, Target
from gpuprov.catalog.span import Span, numbers
from gpuprov.core.wording import listed, runs
from gpuprov.vendors.constraints import TITLES, Constraints
from gpuprov.vendors.hardware import label
from gpuprov.vendors.stack import Gpu
from gpuprov.vendors.verdict import Verdict

INDEX_DECIDES = "The repository's index decides, before anything is changed."
CHECK_AFTERWARDS = "Run `gpuprov verify --compute` afterwards."
HOW_SURE = {
    Level.WORKS: "guides do the same, but NVIDIA does not support it",
    Level.UNPROVEN: "this is unproven",
}


def support_for(target: Target, release: Release) -> Support | None:
    return next((entry for entry in target.support if release.key in entry.releases), None)


def judge_gpu(constraints: Constraints, gpu: Gpu, target: Target, release: Release) -> Verdict:
    card, title = label(gpu), constraints.title(release)
    entry = support_for(target, release)
    if entry is None:
        return Verdict(
            "gpu",
            Level.BROKEN,
            _out_of_range(constraints, card, target, release),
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
    return Verdict("gpu", entry.level, text, evidence, "gpu-unofficial", CHECK_AFTERWARDS)


def usable_span(target: Target) -> Span | None:
    """From the first release that runs on the target to the last."""
    spans = [entry.releases for entry in target.support if entry.level is not Level.BROKEN]
    if not spans:
        return None
    lasts = [span.last for span in spans]
    return Span(
        min((span.first for span in spans), key=numbers), max(lasts, key=numbers) if all(lasts) else ""
    )


def _out_of_range(constraints: Constraints, card: str, target: Target, release: Release) -> str:
    toolkit, span = TITLES[constraints.toolkit], usable_span(target)
    if span and span.starts_after(release.key):
        return (
            f"The {card} is newer than {constraints.title(release)}: it needs {toolkit} {span.first} or later"
        )
    if span and span.ends_before(release.key):
        return f"{constraints.title(release)} has dropped the {card}: the last that runs on it is {span.last}"
    return (
        f"No {toolkit} in the catalog runs on the {card}"
        if not span
        else f"{constraints.title(release)} does not run on the {card}"
    )


def os_level(system: System, release: Release) -> Level:
    if isinstance(release, RocmRelease):
        lists = (release.supported, release.works, release.unproven)
        return next((Level(n) for n, names in enumerate(lists) if system.platform in names), Level.BROKEN)
    repo = release.repo_for(system)
    if repo == system.nvidia_repo:
        return Level.SUPPORTED if repo in release.repos else Level.UNPROVEN
    return borrowing_level(system) if repo else Level.BROKEN


def borrowing_level(system: System) -> Level:
    """Guides use the 18.04 repositories on later Ubuntu. No report was found of rhel8's on EL9."""
    return Level.WORKS if system.manager == "apt" else Level.UNPROVEN


def judge_os(constraints: Constraints, system: System, release: Release) -> Verdict:
    level, title = os_level(system, release), constraints.title(release)
    if level is Level.BROKEN:
        return Verdict(
            "os", level, f"{title} is not published for {system.title}", release.evidence, "not-published"
        )
    if isinstance(release, RocmRelease) and not release.listed:
        text = f"{title} is not in the catalog, and is taken to be like the release before it"
        return Verdict("os", max(level, Level.UNPROVEN), text, "", "packages-unconfirmed", INDEX_DECIDES)
    if level is Level.SUPPORTED:
        return Verdict("os", level, f"{title} is published for {system.title}", release.evidence)
    if isinstance(release, RocmRelease):
        text = f"AMD never supported {title} on {system.title}; the pair is {level}"
        return Verdict("os", level, text, release.evidence, "os-unofficial", CHECK_AFTERWARDS)
    if release.repo_for(system) == system.nvidia_repo:
        text = f"Whether {title} is published for {system.title} is unconfirmed"
        return Verdict("os", level, text, release.evidence, "packages-unconfirmed", INDEX_DECIDES)
    text = f"{title} is not published for {system.title}, so it comes from {system.borrows}"
    text += f"'s repository; {HOW_SURE[level]}"
    remedy = f"The repository is not left on the host. {CHECK_AFTERWARDS}"
    return Verdict("os", level, text, release.evidence, "borrowed-repository", remedy)


def what_is_published(constraints: Constraints, system: System, release: Release) -> str:
    releases = list(constraints.catalog.releases(constraints.toolkit).values())
    here = [other.name for other in releases if os_level(system, other) is not Level.BROKEN]
    systems = [
        other.title
        for other in constraints.catalog.systems.values()
        if os_level(other, release) is Level.SUPPORTED
    ]
    available = runs(here, [other.name for other in releases]) or "none"
    return (
        f"Available here: {available}. It is published for: {listed(systems) or 'no system in the catalog'}."
    )
