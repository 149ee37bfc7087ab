"""Locks open whole or say what is wrong. format-1.lock is a released format, and must always open."""

from pathlib import Path

import pytest

from gpuprov.core.errors import InputError
from gpuprov.core.settings import Settings
from gpuprov.packages.lockfile import dump_locks, load_locks, parse_locks

SAMPLE = Path(__file__).with_name("format-1.lock")
TEXT = SAMPLE.read_text()


def test_format_1_opens_whole_and_is_written_back_the_same():
    (lock,) = load_locks(SAMPLE).values()

    assert (lock.os, lock.gpus, lock.absent) == ("ubuntu20.04", ("1002:66af",), ("amd_driver",))
    assert lock.settings == {"rocm": "3.10", "amd_mirror": "http://mirror.example/amd"}
    assert lock.packages == {"rocm": {"half": "1.10", "rocm-dev": "3.10.0.31000-27", "rocminfo": "1"}}
    assert dump_locks({"gpu01": lock}) == TEXT


def test_the_lock_decides_versions_and_the_user_the_mirror():
    (lock,) = load_locks(SAMPLE).values()

    settings = lock.over(Settings(rocm="6.1", amd_mirror="http://near.example", users=("ana",)))

    assert (settings.rocm, settings.amd_mirror, settings.users) == ("3.10", "http://near.example", ("ana",))
    assert lock.over(Settings()).amd_mirror == "http://mirror.example/amd"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lock_that_was_edited_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "gpu.lock").write_bytes(TEXT.replace("'", "").replace("\n", " \r\n").encode(encoding))

    assert load_locks(tmp_path / "gpu.lock") == load_locks(SAMPLE)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "not a gpuprov lock"),
        ("all:\n  hosts: {}\n", "not a gpuprov lock"),
        (TEXT.replace("format: 1", "format: 2"), r"gpu.lock:2: has format 2.*upgrade gpuprov"),
        (TEXT.replace("packages:", "pakages:"), "Did you mean packages"),
        (TEXT.partition("    packages:")[0], "cut short"),
        (TEXT.replace("half:", "half-:"), r"gpu.lock:\d+: 'half-'"),
        (TEXT.replace("'1.10'", "'1.*'"), "not a package with its version"),
        (TEXT.replace("rocminfo", "half"), "duplicate key"),
        (TEXT.replace("amd_mirror", "roles_path"), "unknown key 'roles_path'"),
    ],
)
def test_a_bad_lock_says_what_is_wrong(text, said):
    with pytest.raises(InputError, match=said):
        parse_locks(text, "gpu.lock")
