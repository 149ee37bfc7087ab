"""The download phase: the host's cache gets the change's files, from a mirror or from the controller."""

import re
from collections.abc import Sequence
from functools import partial

from gpuprov.core.runtime import call
from gpuprov.core.sizes import human_size
from gpuprov.downloads.meter import Meter, await_blobs
from gpuprov.downloads.store import Blob, RemoteFile, UnavailableError
from gpuprov.host.change import lock_owner
from gpuprov.host.rehearsal import Rehearsal
from gpuprov.host.relay import package_files, wheel_requests
from gpuprov.host.session import Session
from gpuprov.host.transfer import Wanted, deliver


def download(session: Session, rehearsal: Rehearsal, pending: Sequence[int], *, is_ahead: bool) -> None:
    """`pending` has the calls that will change something. A host `is_ahead` while it waits for its batch."""
    total = rehearsal.solution.download_bytes
    is_relayed = rehearsal.program.conditions.is_relayed
    files = _relayed_files(session, rehearsal, pending) if is_relayed else {}
    if not (files or rehearsal.solution.arriving or rehearsal.solution.unpacking):
        _fill_cache(session, rehearsal, None)
        return

    def while_waiting() -> None:
        session.phase("waiting: other hosts are downloading")
        session.pause(0)

    with session.supply.gate.turn(while_waiting, is_ahead=is_ahead):
        session.phase(f"downloading {human_size(total)}" if total else "downloading wheels")
        if files:
            opened = session.ask(rehearsal.program.standalone(f"{_under_lock()}gp_open_cache"))
            # There is none while another run's change is pending, and then the commit starts nothing.
            for directory in opened.texts("cache"):
                deliver(session, {f"{directory}/{name}": each for name, each in files.items()})
        cached = 1024 * int("".join(rehearsal.frames.texts("cached")) or 0)
        _fill_cache(session, rehearsal, None if is_relayed else Meter(session.announce, total, cached))


def _relayed_files(session: Session, rehearsal: Rehearsal, pending: Sequence[int]) -> dict[str, Wanted]:
    """By name in the host's cache. The wheels are fetched here, since they say which others are needed."""
    staged = rehearsal.picked.staged
    files = {
        name: Wanted(file, partial(session.store(staged.logins).file, file))
        for name, file in package_files(rehearsal.frames, staged).items()
    }
    for request, logins in wheel_requests(session, rehearsal.program, pending):
        session.phase("looking for wheels")
        wheels = session.store(logins).wheels(request, partial(await_blobs, session.announce, what="wheels"))
        files |= {f"wheels/{blob.file.name}": _whole(blob) for blob in wheels}
    for name in files:
        if not re.fullmatch(r"(wheels/)?\w[\w.+~%^!:-]*", name, re.A):
            raise UnavailableError(f"an index names the file {name!r}, which is no package's name")
    return files


def _whole(blob: Blob) -> Wanted:
    return Wanted(RemoteFile(blob.file.url, blob.checksum(), blob.arrived()), lambda: blob)


def _fill_cache(session: Session, rehearsal: Rehearsal, meter: Meter | None) -> None:
    """The package manager fetches what the cache lacks, and checks the signatures."""

    def on_pulse(usage: str) -> None:
        kilobytes = usage.partition("\t")[0]
        if meter and kilobytes.isdigit():
            meter.show(1024 * int(kilobytes))

    body = f"{_under_lock()}gp_with_keepalive gp_download"
    session.ask(rehearsal.program.standalone(body), on_pulse=on_pulse)
    if meter:
        session.phase(meter.summary())


def _under_lock() -> str:
    return f"set -e\ngp_use_scratch\n{call('gp_lock_host', lock_owner())}\n"
