"""Chooses the cuDNN for a toolkit, and the repositories that may have it."""

from collections.abc import Sequence
from dataclasses import dataclass

from gpuprov.catalog.model import Catalog, CudaRelease, CudnnBuild, Level
from gpuprov.catalog.span import Span, begins_with, leading, numbers
from gpuprov.vendors.demands import Demands, Verdict
from gpuprov.vendors.fit import HOW_SURE, INDEX_DECIDES, borrowing_level, cuda_repo
from gpuprov.vendors.hardware import label
from gpuprov.vendors.nvidia.installed import InstalledCudnn

# NVIDIA stopped adding to the machine-learning repositories after this.
_IN_ML_REPOSITORY = Span(last="8.0")


@dataclass(frozen=True)
class CudnnChoice:
    version: str = ""
    """Leading numbers; empty for no cuDNN."""
    tag: str = ""
    repos: tuple[str, ...] = ()
    """Those to look in besides the toolkit's."""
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


def choose_cudnn(demands: Demands, release: CudaRelease, needs: Sequence[CudnnNeed]) -> CudnnChoice:
    if demands.cudnn == "none":
        lacks = [
            f"{need.framework} needs cuDNN {need.version}, and none is to be installed" for need in needs
        ]
        return CudnnChoice(
            verdicts=tuple(Verdict("cudnn", Level.UNPROVEN, text, "", "cudnn-missing") for text in lacks)
        )
    builds = builds_for(demands, release)
    version = demands.cudnn if demands.cudnn != "auto" else _automatic(demands, release, builds, needs)
    kept = None if demands.update else _suitable_installed(demands, release, needs)
    if kept and not begins_with(kept.version, version):
        version = leading(kept.version, 1)
    matching = [build for build in builds if begins_with(build.version, version)]
    own = [build for build in matching if begins_with(release.key, build.tag)]
    best = _best(demands, release, own or (matching if version not in release.cudnn else []))
    expected = kept.version if kept else best.version if best else version
    verdicts = _judge_users(demands, expected, needs)
    tag = kept.tag if kept else best.tag if best else release.key
    repos = _repos(demands, release, version, best)
    if kept:
        verdicts.append(
            Verdict("cudnn", Level.SUPPORTED, f"cuDNN {kept.version} is installed and suits, so it stays")
        )
    else:
        verdicts += _judge_build(demands, release, version, best, builds, repos)
    return CudnnChoice(version, tag, repos, kept, tuple(verdicts))


def _best(demands: Demands, release: CudaRelease, builds: list[CudnnBuild]) -> CudnnBuild | None:
    """The newest, and from the toolkit's own repository if that has any: nothing is borrowed idly."""
    repo = cuda_repo(demands.system, release) if demands.system else ""
    return next(reversed([build for build in builds if repo in build.repos] or builds), None)


def serves(catalog: Catalog, installed: InstalledCudnn, cuda: str) -> bool:
    """Whether an installed build is one for this toolkit. The catalog need not know its very patch."""
    series = leading(installed.version, 2)
    kin = (b for b in catalog.cudnn.values() if b.tag == installed.tag and begins_with(b.version, series))
    return begins_with(cuda, installed.tag) or any(build.also and cuda in build.also for build in kin)


def builds_for(demands: Demands, release: CudaRelease) -> list[CudnnBuild]:
    """The builds that serve the toolkit and that this system can reach, oldest first."""
    reachable = set(_reachable(demands, release))
    return [
        build
        for build in demands.catalog.cudnn.values()
        if (build.tag in (release.key, release.major) or (build.also and release.key in build.also))
        and (not reachable or not reachable.isdisjoint(build.repos))
    ]


def _reachable(demands: Demands, release: CudaRelease) -> list[str]:
    system = demands.system
    if not system:
        return []
    repos = list(dict.fromkeys(filter(None, (cuda_repo(system, release), system.borrows))))
    known = {repo for build in demands.catalog.cudnn.values() for repo in build.repos}
    return repos + [f"ml/{repo}" for repo in repos if f"ml/{repo}" in known]


def _automatic(
    demands: Demands, release: CudaRelease, builds: list[CudnnBuild], needs: Sequence[CudnnNeed]
) -> str:
    major = leading(needs[0].version, 1) if needs else release.default_cudnn
    if not needs and not any(target.cudnn.last for _, target in demands.targets):
        return major
    fitting = [
        b for b in builds if begins_with(b.version, major) and not _judge_users(demands, b.version, needs)
    ]
    best = _best(demands, release, [build for build in fitting if build.tag == release.key] or fitting)
    return leading(best.version, 2) if best and "." in best.tag else major


def _suitable_installed(
    demands: Demands, release: CudaRelease, needs: Sequence[CudnnNeed]
) -> InstalledCudnn | None:
    for one in demands.host.cudnn:
        if not one.tag or not serves(demands.catalog, one, release.key):
            continue
        if demands.cudnn != "auto":
            suits = begins_with(one.version, demands.cudnn)
        else:
            # A new toolkit gets its own build, even where the old toolkit's would serve it.
            is_at_home = begins_with(release.key, one.tag) or demands.host.cuda == release.key
            suits = is_at_home and not _judge_users(demands, one.version, needs)
        if suits:
            return one
    return None


def _judge_users(demands: Demands, version: str, needs: Sequence[CudnnNeed]) -> list[Verdict]:
    """What the frameworks and the cards have against this cuDNN."""
    verdicts = []
    for need in needs:
        if not need.met_by(version):
            later = f" or a later {leading(need.version, 1)}.x" if "." in need.version else ""
            text = f"{need.framework} needs cuDNN {need.version}{later}, not {version}"
            verdicts.append(Verdict("cudnn", Level.BROKEN, text, need.evidence, "framework-mismatch"))
    for gpu, target in demands.targets:
        if version not in target.cudnn:
            text = f"cuDNN {version} has dropped the {label(gpu)}; its last is {target.cudnn.last}"
            verdicts.append(Verdict("cudnn", Level.BROKEN, text, "cuDNN's support matrix", "gpu-unsupported"))
    return verdicts


def _repos(demands: Demands, release: CudaRelease, version: str, best: CudnnBuild | None) -> tuple[str, ...]:
    reachable = _reachable(demands, release)
    if best:
        found = [repo for repo in reachable if repo in best.repos]
        return () if found[:1] == reachable[:1] else tuple(found)
    return tuple(repo for repo in reachable[1:] if repo.startswith("ml/") and version in _IN_ML_REPOSITORY)


def _judge_build(
    demands: Demands,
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
    system = demands.system
    if system and repos and not any(repo.endswith(system.nvidia_repo) for repo in repos):
        level = borrowing_level(system)
        text = f"{pair} is not published for {system.title}, so it comes from {system.borrows}"
        text += f"'s repositories; {HOW_SURE[level]}"
        remedy = "The repositories are not left on the host."
        verdicts.append(Verdict("cudnn", level, text, best.evidence, "borrowed-repository", remedy))
    return verdicts
