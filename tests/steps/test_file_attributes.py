"""What a rewritten file keeps, by the real sh and coreutils in a temporary directory."""

import os
import struct
import subprocess

import pytest

from gpuprov.core.runtime import call, library

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")

ACL = "system.posix_acl_access"


def rewrite(path, mode="", owner=":"):
    fix = call("gp_fix_file", path, mode, owner, "new")
    script = f"{library('', frozenset({'gp_fix_file'}))}{fix}"
    subprocess.run(["sh", "-ec", script], env=os.environ | {"GP_CHANGE": str(path.parent)}, check=True)
    found = path.lstat()
    assert path.read_text() == "new"
    return f"{found.st_mode & 0o7777:o} {found.st_uid}:{found.st_gid}"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    os.chown(path, 4001, 4002)
    path.chmod(0o4750)
    return path


@pytest.mark.parametrize(
    ("mode", "owner", "after"),
    [
        ("", ":", "4750 4001:4002"),
        ("", "4001:", "4750 4001:4002"),
        ("", "root:", "750 0:4002"),
        ("640", ":0", "640 4001:0"),
    ],
)
def test_what_is_not_stated_stays_but_no_new_owner_gets_the_set_user_id_bit(file, mode, owner, after):
    assert rewrite(file, mode, owner) == after


def test_a_file_in_the_place_of_a_link_is_as_private_as_its_target(file):
    link = file.with_name("link")
    link.symlink_to(file)

    assert rewrite(link) == "750 4001:4002"
    assert file.read_text() == "old"


def test_an_access_control_list_stays(file):
    # The owner, one further user, the group, the mask and all others, as the kernel stores them.
    entries = [(1, 6, -1), (2, 4, 4003), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    try:
        os.setxattr(file, ACL, acl)
    except OSError:
        pytest.skip("this file system has no access control lists")

    rewrite(file)

    assert os.getxattr(file, ACL) == acl
