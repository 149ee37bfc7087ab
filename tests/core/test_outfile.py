"""A file is replaced whole, and its readers keep their access."""

import os

import pytest

from gpuprov.core import outfile
from gpuprov.core.errors import InputError


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "fleet.prom"
    path.write_text("old")
    path.chmod(0o640)
    return path


def test_a_reader_sees_the_old_file_until_the_new_one_is_whole(old):
    with outfile.replacing(old) as file:
        file.write(b"new")
        file.flush()
        assert [path.read_text() for path in old.parent.glob("*.prom")] == ["old"]
        assert [path.stat().st_mode & 0o777 for path in old.parent.iterdir()] == [0o640, 0o640]

    assert [path.read_text() for path in old.parent.iterdir()] == ["new"]


def test_a_disk_that_fails_at_the_end_leaves_the_old_file_alone(old, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)

    with pytest.raises(InputError, match="No space left"):
        outfile.write_text(old, "new")

    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_and_the_group_stay(old):
    os.chown(old, 1234, 5678)

    outfile.write_text(old, "new")

    assert (old.stat().st_uid, old.stat().st_gid, old.read_text()) == (1234, 5678, "new")


def test_a_link_stays_a_link(old):
    link = old.with_name("link")
    link.symlink_to(old)

    outfile.write_text(link, "new", executable=True)

    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o750)


def test_a_writable_file_in_a_closed_directory_is_refused_before_the_work(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path != old.parent.resolve())

    with pytest.raises(InputError, match="cannot be written"):
        outfile.check_writable(old)
