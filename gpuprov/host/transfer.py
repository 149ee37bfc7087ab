"""Streams files from the controller to a host through its root shell, while they may still be arriving."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from posixpath import dirname
from typing import NamedTuple

from gpuprov.core.errors import HostError
from gpuprov.core.runtime import call
from gpuprov.downloads.meter import TICK_SECONDS, Meter, await_blobs
from gpuprov.downloads.store import CHUNK_BYTES, Blob, RemoteFile, UnavailableError
from gpuprov.host.session import Session
from gpuprov.transport.stream import last_words

# A busy disk can keep the host from reading for longer than a mirror may be silent.
_SILENCE_IN_TIMEOUTS = 4


class Wanted(NamedTuple):
    file: RemoteFile
    """With its size and its checksum."""
    fetch: Callable[[], Blob]
    """Called only if the host lacks the file."""


class _Piece(NamedTuple):
    path: str
    blob: Blob
    offset: int
    length: int


def send(session: Session, files: Mapping[str, Blob]) -> None:
    """For whole files that are new to the host, by their paths there."""
    _send_pieces(
        session, [_Piece(path, blob, 0, blob.arrived()) for path, blob in files.items()], lambda _: None
    )


def deliver(session: Session, wanted: Mapping[str, Wanted]) -> None:
    """Sends what the host lacks of these files, and sees each have its checksum there."""
    report = session.ask_runtime("gp_report_received", *wanted)
    held = {path: int(size) for size, path in report.rows("has", 2)}
    whole = {path: each for path, each in wanted.items() if held.get(path, -1) >= each.file.size}
    damaged = _damaged(session, whole)
    lacking = {path: each for path, each in wanted.items() if path not in whole} | damaged
    held = {path: size for path, size in held.items() if path not in whole}
    # The second time is for a file whose beginning an earlier run has left damaged, on either side.
    for known in (held, {}):
        blobs = {path: each.fetch() for path, each in lacking.items()}
        _send_the_rest(session, blobs, known)
        lacking = _damaged(session, lacking)
        # Raises the error of a download that has failed.
        await_blobs(session.announce, [blobs[path] for path in lacking])
    for each in lacking.values():
        raise UnavailableError(f"{each.file.url} does not have its checksum on the host")


def _send_the_rest(session: Session, files: Mapping[str, Blob], held: Mapping[str, int]) -> None:
    sizes = {path: blob.file.size or blob.arrived() for path, blob in files.items()}
    sent = {path: held.get(path, 0) for path in sizes}
    first = done = sum(sent.values())
    meter = Meter(session.announce, sum(sizes.values()), first)

    def on_sent(count: int) -> None:
        nonlocal done
        done += count
        meter.show(done)

    while waiting := [path for path in files if sent[path] < sizes[path]]:
        # Each round costs the host some processes, so it takes all that has arrived in a while.
        files[waiting[-1]].wait(TICK_SECONDS)
        pieces = []
        for path in waiting:
            is_whole, arrived = files[path].wait(0), min(files[path].arrived(), sizes[path])
            if arrived > sent[path]:
                pieces.append(_Piece(path, files[path], sent[path], arrived - sent[path]))
            sent[path] = sizes[path] if is_whole else max(arrived, sent[path])
        _send_pieces(session, pieces, on_sent)
        meter.show(done)
    if done > first:
        session.phase(meter.summary())


def _send_pieces(session: Session, pieces: list[_Piece], on_sent: Callable[[int], None]) -> None:
    if not pieces:
        return
    lines = ["set -e", call("mkdir -p", *sorted({dirname(piece.path) for piece in pieces}))]
    lines += [call("gp_receive", piece.path, piece.offset, piece.length) for piece in pieces]
    completed = session.shell.feed(
        session.with_runtime("\n".join(lines)),
        (chunk for piece in pieces for chunk in _chunks(piece, on_sent)),
        sum(piece.length for piece in pieces),
        silence=_SILENCE_IN_TIMEOUTS * session.options.timeout,
    )
    if completed.status:
        said = last_words(completed.data)
        code = "disk-space" if "No space left" in said else "step-failed"
        raise HostError(code, f"the host cannot store a download: {said}")


def _chunks(piece: _Piece, on_sent: Callable[[int], None]) -> Iterator[bytes]:
    """A download that has failed meanwhile is gone. Zeros take its place, and fail the checksum."""
    left = piece.length
    with suppress(OSError), piece.blob.open() as content:
        content.seek(piece.offset)
        while chunk := content.read(min(left, CHUNK_BYTES)):
            left -= len(chunk)
            yield chunk
            on_sent(len(chunk))
    for start in range(0, left, CHUNK_BYTES):
        yield bytes(min(CHUNK_BYTES, left - start))


def _damaged(session: Session, wanted: Mapping[str, Wanted]) -> dict[str, Wanted]:
    """The files whose checksum is wrong on the host, which deletes them."""
    if not wanted:
        return {}
    sums: dict[str, str] = {}
    for path, each in wanted.items():
        algorithm, _, digest = each.file.checksum.partition(":")
        sums[algorithm] = f"{sums.get(algorithm, '')}{digest}  {path}\n"
    checks = (f"gp_with_keepalive {call('gp_check_received', *each)}" for each in sums.items())
    intact = session.ask(session.with_runtime("\n".join(["gp_use_scratch", *checks]))).texts("intact")
    damaged = {path: each for path, each in wanted.items() if path not in intact}
    if damaged:
        session.ask(call("rm -f", *damaged))
    return damaged
