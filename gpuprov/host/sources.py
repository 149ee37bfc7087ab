"""The sources that a rehearsal will see: the request's repositories, and those that the host reports."""

from dataclasses import dataclass, replace
from posixpath import normpath

from gpuprov.core.frames import Frames
from gpuprov.core.redact import without_credentials
from gpuprov.downloads.access import Login, logins_in_netrc, logins_in_urls
from gpuprov.downloads.sources import Source, is_remote
from gpuprov.packages.globs import any_of
from gpuprov.steps.kinds.repository import Repository, debian_arch
from gpuprov.steps.program import Program


@dataclass(frozen=True)
class Sources:
    sources: tuple[Source, ...]
    """In the order in which the host's solver prefers them."""
    logins: tuple[Login, ...]
    local: tuple[str, ...]
    """The names or URLs of those that only the host can read."""


def sources_of(program: Program, report: Frames) -> Sources:
    """`report` is that of gp_pm_sources."""
    manager, repositories = program.transaction.manager, program.transaction.ordered_repositories()
    ours = [_of_role(each, manager, program.arch) for each in repositories if is_remote(each.url)]
    urls = [url for each in repositories for url in (each.url, each.key_url)]
    urls += [row[0] for row in report.rows("target", 3)] + [row[2] for row in report.rows("source", 3)]
    logins = (*logins_in_urls(urls), *logins_in_netrc("\n".join(report.texts("login"))))
    local = [without_credentials(url) for url in (each.url for each in repositories) if not is_remote(url)]
    local += [without_credentials(url) for url, _, _ in report.rows("target", 3) if not is_remote(url)]
    theirs = _of_apt(report) if manager == "apt" else _of_dnf(report)
    return Sources((*ours, *theirs), logins, tuple(dict.fromkeys([*local, *report.texts("own-source")])))


def _of_role(repository: Repository, manager: str, arch: str) -> Source:
    url, key = without_credentials(repository.url), without_credentials(repository.key_url)
    source = Source(
        (url,),
        name=f"gpuprov-{repository.name}",
        keys=(key,) if is_remote(key) else (),
        repository=repository.name,
        is_required=repository.required,
        exclude=any_of(repository.exclude),
    )
    if manager == "dnf":
        return source
    suite, *components = (repository.suite or "/").split()
    if not components:
        return replace(source, suite=f"{url}{normpath(f'/./{suite}')}".rstrip("/"), lists=("Packages",))
    lists = (f"{name}/binary-{each}/Packages" for name in components for each in (debian_arch(arch), "all"))
    return replace(source, suite=f"{url}/dists/{suite}", lists=tuple(lists))


def _of_apt(report: Frames) -> list[Source]:
    lists: dict[tuple[str, str], dict[str, None]] = {}
    for root, name, url in report.rows("target", 3):
        if is_remote(root):
            suite = without_credentials(url).removesuffix(name).removesuffix("./").rstrip("/")
            lists.setdefault((without_credentials(root).rstrip("/"), suite), {})[name] = None
    return [Source((root,), suite=suite, lists=tuple(names)) for (root, suite), names in lists.items()]


def _of_dnf(report: Frames) -> list[Source]:
    repositories: dict[str, dict[str, list[str]]] = {}
    for name, option, value in report.rows("source", 3):
        repositories.setdefault(name, {}).setdefault(option, []).append(without_credentials(value))
    return [
        Source(
            tuple(filter(is_remote, options.get("url", ()))),
            name=name,
            mirror_list="".join(options.get("mirror-list", ())),
            keys=tuple(options.get("key", ())),
            is_spare="spare" in options,
        )
        for name, options in repositories.items()
    ]
