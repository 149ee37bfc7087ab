"""Chooses the cuDNN for a toolkit, and the repositories that may have it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog
from gpuprov.catalog.rows import CudaRelease, CudnnBuild, Level, Target
from gpuprov.catalog.span import Span, begins_with, leading, numbers
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.hardware import label
from gpuprov.vendors.nvidia.installed import InstalledCudnn
from gpuprov.vendors.stack import Gpu
from gpuprov.vendors.support import HOW_SURE, INDEX_DECIDES, borrowing_level
from gpuprov.vendors.verdict import Verdict

# NVIDIA stopped adding to the machine-learning repositories after this.
_IN_ML_REPOSITORY = Span(last="8.0")


@dataclass(frozen=True)
class CudnnChoice:
    version: str = ""
    """Leading numbers; empty for no cuDNN."""
    tag: str = ""
    repos: tuple[str, ...] = ()
    """The repositories to use besides the toolkit's."""
    kept: InstalledCudnn | None = None
    verdicts: tuple[Verdict, ...] = ()


@dataclass(frozen=True)
class CudnnNeed:
    """A framework runs on this cuDNN and on later ones of the same major version."""

    framework: str
    version: str
    evidence: str

    def met_by(self, version: str) -> bool:
        return version in Span(self.version, leading(self.version, 1))


def choose_cudnn(constraints: Constraints, release: CudaRelease, needs: Sequence[CudnnNeed]) -> CudnnChoice:
    if constraints.cudnn == "none":
        lacks = [
            f"{need.framework} needs cuDNN {need.version}, and none is to be installed" for need in needs
        ]
        return CudnnChoice(
            verdicts=tuple(Verdict("cudnn", Level.UNPROVEN, text, "", "cudnn-missing") for text in lacks)
        )
    builds = builds_for(constraints, release)
    version = (
        constraints.cudnn if constraints.cudnn != "auto" else _automatic(constraints, release, builds, needs)
    )
    version = _for_cards(constraints, builds, version)
    kept = None if constraints.update else _suitable_installed(constraints, release, needs)
    if kept and not begins_with(kept.version, version):
        version = leading(kept.version, 1)
    matching = [build for build in builds if begins_with(build.version, version)]
    own = [build for build in matching if begins_with(release.key, build.tag)]
    best = _best(constraints, release, own or (matching if version not in release.cudnn else []))
    expected = kept.version if kept else best.version if best else version
    verdicts = _judge_users(constraints, expected, needs)
    tag = kept.tag if kept else best.tag if best else release.key
    repos = _repos(constraints, release, version, best)
    if kept:
        verdicts.append(
            Verdict("cudnn", Level.SUPPORTED, f"cuDNN {kept.version} is installed and suits, so it stays")
        )
    else:
        verdicts += _judge_build(constraints, release, version, best, builds, repos)
    return CudnnChoice(version, tag, repos, kept, tuple(verdicts))


def _best(constraints: Constraints, release: CudaRelease, builds: list[CudnnBuild]) -> CudnnBuild | None:
    """The newest build in the toolkit's own repository, or else the newest in any."""
    repo = release.repo_for(constraints.system) if constraints.system else ""
    return next(reversed([build for build in builds if repo in build.repos] or builds), None)


def serves(catalog: Catalog, installed: InstalledCudnn, cuda: str) -> bool:
    """Whether an installed build is one for this toolkit. The catalog need only know its minor version."""
    series = leading(installed.version, 2)
    related = (b for b in catalog.cudnn.values() if b.tag == installed.tag and begins_with(b.version, series))
    return begins_with(cuda, installed.tag) or any(build.also and cuda in build.also for build in related)


def builds_for(constraints: Constraints, release: CudaRelease) -> list[CudnnBuild]:
    """The builds that serve the toolkit and that this system can reach, oldest first."""
    reachable = set(_reachable(constraints, release))
    return [
        build
        for build in constraints.catalog.cudnn.values()
        if (build.tag in (release.key, release.major) or (build.also and release.key in build.also))
        and (not reachable or not reachable.isdisjoint(build.repos))
    ]


def _reachable(constraints: Constraints, release: CudaRelease) -> list[str]:
    system = constraints.system
    if not system:
        return []
    repos = list(dict.fromkeys(filter(None, (release.repo_for(system), system.borrows))))
    known = {repo for build in constraints.catalog.cudnn.values() for repo in build.repos}
    return repos + [f"ml/{repo}" for repo in repos if f"ml/{repo}" in known]


def _automatic(
    constraints: Constraints, release: CudaRelease, builds: list[CudnnBuild], needs: Sequence[CudnnNeed]
) -> str:
    major = leading(needs[0].version, 1) if needs else release.default_cudnn
    if not needs and not _limits_within(constraints, major):
        return major
    fitting = [
        b for b in builds if begins_with(b.version, major) and not _judge_users(constraints, b.version, needs)
    ]
    best = _best(constraints, release, [build for build in fitting if build.tag == release.key] or fitting)
    return leading(best.version, 2) if best and "." in best.tag else major


def _limits_within(constraints: Constraints, major: str) -> list[str]:
    """The minor versions of this major one at which a card's support begins or ends."""
    ends = (end for _, target in constraints.targets for end in (target.cudnn.first, target.cudnn.last))
    return [end for end in ends if "." in end and begins_with(end, major)]


def _for_cards(constraints: Constraints, builds: list[CudnnBuild], version: str) -> str:
    """From cuDNN 9 a major version gets the very newest build, so it is narrowed to what the cards take."""
    if "." in version or any("." in build.tag for build in builds if begins_with(build.version, version)):
        return version
    return min(_limits_within(constraints, version), key=numbers, default=version)


def _suitable_installed(
    constraints: Constraints, release: CudaRelease, needs: Sequence[CudnnNeed]
) -> InstalledCudnn | None:
    host = constraints.host
    for one in host.unpacked_cudnn(release.key) if constraints.unpacks_cudnn else host.cudnn:
        if not one.tag or not serves(constraints.catalog, one, release.key):
            continue
        if constraints.cudnn != "auto":
            is_exact = "." in constraints.cudnn
            suits = begins_with(one.version, constraints.cudnn) and (
                is_exact or not _judge_users(constraints, one.version, ())
            )
        else:
            # A new toolkit gets its own build, even where the old toolkit's would serve it.
            is_for_toolkit = begins_with(release.key, one.tag) or release.key in (
                host.cuda,
                *host.pinned_releases("cuda"),
            )
            suits = is_for_toolkit and not _judge_users(constraints, one.version, needs)
        if suits:
            return one
    return None


def _judge_users(constraints: Constraints, version: str, needs: Sequence[CudnnNeed]) -> list[Verdict]:
    """A verdict for each framework and each card that cannot use this cuDNN."""
    verdicts = []
    for need in needs:
        if not need.met_by(version):
            later = f" or a later {leading(need.version, 1)}.x" if "." in need.version else ""
            text = f"{need.framework} needs cuDNN {need.version}{later}, not {version}"
            verdicts.append(Verdict("cudnn", Level.BROKEN, text, need.evidence, "framework-mismatch"))
    for gpu, target in constraints.targets:
        if text := misfit(version, gpu, target):
            verdicts.append(Verdict("cudnn", Level.BROKEN, text, "cuDNN's support matrix", "gpu-unsupported"))
    return verdicts


def misfit(version: str, gpu: Gpu, target: Target) -> str:
    """Why this cuDNN does not run on the card; empty if it does."""
    if target.cudnn.starts_after(version):
        return f"cuDNN {version} is older than the {label(gpu)}; its first is {target.cudnn.first}"
    if version not in target.cudnn:
        return f"cuDNN {version} has dropped the {label(gpu)}; its last is {target.cudnn.last}"
    return ""


def _repos(
    constraints: Constraints, release: CudaRelease, version: str, best: CudnnBuild | None
) -> tuple[str, ...]:
    reachable = _reachable(constraints, release)
    if best:
        found = [repo for repo in reachable if repo in best.repos]
        return () if found[:1] == reachable[:1] else tuple(found)
    return tuple(repo for repo in reachable[1:] if repo.startswith("ml/") and version in _IN_ML_REPOSITORY)


def _judge_build(
    constraints: Constraints,
    release: CudaRelease,
    version: str,
    best: CudnnBuild | None,
    builds: list[CudnnBuild],
    repos: tuple[str, ...],
) -> list[Verdict]:
    pair = f"cuDNN {version} for CUDA {release.key}"
    if not best:
        seen = ", ".join(sorted({leading(build.version, 3) for build in builds}, key=numbers)) or "none"
        if version in release.cudnn:
            text = f"{pair} has not been seen here, so the repository's index will decide. Seen: {seen}"
            return [Verdict("cudnn", Level.UNPROVEN, text, release.evidence, "cudnn-unproven")]
        text = f"There is no {pair}. Builds for it: {seen}"
        return [Verdict("cudnn", Level.BROKEN, text, release.evidence, "cudnn-unavailable")]
    verdicts = [
        Verdict("cudnn", Level.SUPPORTED, f"cuDNN {best.version} is built for CUDA {best.tag}", best.evidence)
    ]
    if not begins_with(release.key, best.tag):
        text = f"{pair} is the build made with CUDA {best.tag}, which also serves {release.key}"
        verdicts = [Verdict("cudnn", Level.WORKS, text, best.evidence, "cudnn-unproven")]
    if "repos" in best.unconfirmed:
        text = f"Whether a repository has cuDNN {best.version} for CUDA {best.tag} is unconfirmed"
        verdicts.append(
            Verdict("cudnn", Level.UNPROVEN, text, best.evidence, "packages-unconfirmed", INDEX_DECIDES)
        )
    system = constraints.system
    if system and repos and not any(repo.endswith(system.nvidia_repo) for repo in repos):
        level = borrowing_level(system)
        text = f"{pair} is not published for {system.title}, so it comes from {system.borrows}"
        text += f"'s repositories; {HOW_SURE[level]}"
        remedy = "The repositories are not left on the host."
        verdicts.append(Verdict("cudnn", level, text, best.evidence, "borrowed-repository", remedy))
    return verdicts
