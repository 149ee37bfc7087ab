"""Stands between a host and its repositories, with the controller's cache or with a bundle.

The host gets the original keys and signed indexes, and checks them as if it had fetched them itself.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import quote, unquote, urlsplit

from gpuprov.core.findings import warning
from gpuprov.core.frames import Frames
from gpuprov.core.redact import without_credentials
from gpuprov.downloads.access import Login, logins_in_urls
from gpuprov.downloads.indexes import Index, fetch_index
from gpuprov.downloads.meter import await_blobs
from gpuprov.downloads.sources import is_remote
from gpuprov.downloads.store import Blob, RemoteFile, UnavailableError, WheelRequest, checksum_of
from gpuprov.host.session import Session
from gpuprov.host.sources import sources_of
from gpuprov.host.transfer import send
from gpuprov.steps.kinds.venv import Venv
from gpuprov.steps.program import Program


@dataclass(frozen=True)
class Staged:
    """What the download must know of the indexes that the host was given."""

    logins: tuple[Login, ...] = ()
    indexes: Mapping[str, Index] = field(default_factory=dict)
    """By dnf's id."""


def stage_indexes(session: Session, program: Program, report: Frames) -> Staged:
    """Puts the keys and indexes into the open scratch directory. Raises UnavailableError."""
    found = sources_of(program, report)
    store, wait = session.store(found.logins), partial(await_blobs, session.announce, what="indexes")
    files: dict[str, Blob] = {}
    indexes = {}
    for repository in program.transaction.ordered_repositories():
        try:
            if is_remote(repository.key_url):
                files[f"fetched/{repository.name}"] = store.document(without_credentials(repository.key_url))
        except UnavailableError:
            if repository.required:
                raise
    for source in found.sources:
        try:
            index = fetch_index(store, source, wait)
        except UnavailableError as error:
            if source.is_required:
                raise
            # The host itself reports a role's repository that it has not been given.
            if not source.repository:
                session.warn(warning("source-failed", error.message))
        else:
            files |= {f"mirror/{path}": blob for path, blob in index.files.items()}
            indexes[source.name] = index
    send(session, {f"{session.work_directory}/{path}": blob for path, blob in files.items()})
    return Staged(found.logins, indexes)


def package_files(rehearsal: Frames, staged: Staged) -> dict[str, RemoteFile]:
    """By its name on the host, each file that the solver wants and that the host cannot read by itself."""
    files = {}
    for source, location, name, size, checksum in rehearsal.rows("wanted", 5):
        checksum = checksum_of(*checksum.partition(":")[::2])
        if source in staged.indexes:
            files[name] = staged.indexes[source].file(location, checksum, int(size))
        elif is_remote(location):
            files[name] = RemoteFile(_requoted(location), checksum, int(size))
    if weak := [file.url for file in files.values() if not file.checksum]:
        raise UnavailableError(f"the index has no usable checksum for {weak[0]}")
    return files


def _requoted(url: str) -> str:
    """Older apts print a URL unquoted."""
    parts = urlsplit(without_credentials(url))
    return parts._replace(path=quote(unquote(parts.path), safe="/:")).geturl()


def wheel_requests(
    session: Session, program: Program, pending: Sequence[int]
) -> Iterator[tuple[WheelRequest, tuple[Login, ...]]]:
    """One for each of these calls that installs in a venv."""
    tasks = [each for index in pending if isinstance(each := program.calls[index].step.action, Venv)]
    if not any(task.requirements for task in tasks):
        return
    report = session.ask_runtime("gp_report_wheel_platform")
    glibc, usual = "".join(report.texts("libc")).rpartition(" ")[2], "".join(report.texts("pip-index")[-1:])
    for task in tasks:
        urls = task.index_url, task.find_links, usual.strip()
        if local := [url for url in urls if url and not is_remote(url)]:
            raise UnavailableError(f"the controller cannot read the host's {without_credentials(local[0])}")
        index, links, usual_index = map(without_credentials, urls)
        python = _python_of(session, task)
        request = WheelRequest(task.requirements, python, glibc, index, links, task.fallback, usual_index)
        yield request, tuple(logins_in_urls(urls))


def _python_of(session: Session, task: Venv) -> str:
    """An existing venv keeps its Python."""
    existing = session.ask_runtime("gp_probe_venv", task.path).texts("venv-python")
    named = task.python.rpartition("python")[2]
    for version in (*existing, named, *session.facts.pythons):
        if version.count(".") == 1 and version.replace(".", "").isdigit():
            return version
    raise UnavailableError(
        f"the wheels for {task.path} depend on its Python, which the host lacks. Name one, as python3.10",
        code="package-missing",
    )
