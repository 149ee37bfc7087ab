"""The main job where sudo and coreutils are the Rust programs that Ubuntu 26.04 has by default."""

import pytest

from tests.airgap.support import CONTROLLER, big_package, cut_off, role_for
from tests.compute.prepare import unpack
from tests.export.exporting import assert_apply_finds_nothing, export, run_script
from tests.hosts.support import apply, assert_package_manager_works, refused, run, status_of, trees
from tests.lab import cache
from tests.lab.isolation import machine_network

PASSWORD = "s3cret word"
# Debian 13's are far older than Ubuntu's. Those of unstable need its C library.
PACKAGES = ("rust-coreutils", "sudo-rs", "libc6")
# Ubuntu keeps GNU's cp, mv and rm. uname is the lab's.
LINK_COREUTILS = """
for name in $(dpkg -L coreutils | sed -n 's,^/usr/s\\?bin/,,p' | grep -vx -e cp -e mv -e rm -e uname); do
    ! coreutils --list | grep -qxF "$name" || coreutils ln -sf /usr/bin/coreutils "$(which "$name")"
done
"""


def programs():
    def build(target):
        with machine_network():
            unpack(target, "sid", "download", *PACKAGES)

    return cache.cached("rust-userland", cache.digest(PACKAGES), build)


@pytest.fixture
def host(lab):
    host = lab.host("ubuntu26.04", gpus=["mi210"])
    files = cache.run("tar", "-C", programs(), "-c", "usr")
    host.run("tar -C / -xp --no-overwrite-dir --keep-directory-symlink", stdin=files)
    host.run(f"ldconfig; chmod 4755 /usr/bin/sudo-rs; ln -sf sudo-rs /usr/bin/sudo; {LINK_COREUTILS}")
    assert "uutils" in host.run("install --version").stdout
    assert "sudo-rs" in host.run("sudo --version").output
    return host


def test_install_change_of_release_rollback_and_removal(lab, host):
    done = apply(lab, host, "--rocm", "10.0")
    assert {check["result"] for check in done.checks} == {"passed"}
    assert status_of(lab, host).findings == []

    apply(lab, host, "--rocm", "7.14", "--no-verify")
    run(lab, host, "rollback")
    assert trees(host, "/opt/rocm/core-*.*") == ["/opt/rocm/core-10.0"]

    run(lab, host, "remove", "rocm")
    assert trees(host) == []
    assert_package_manager_works(host)


def test_a_full_disk_and_a_wrong_key_are_refused(lab, host):
    assert "key-untrusted" in refused(lab, host, "--rocm", "10.0", gpuprov_trusted_keys=None).blockers
    host.small_disk("/opt", free_kb=100)
    assert refused(lab, host, "--rocm", "10.0").said("disk-space").startswith("/opt has")


def test_an_exported_script(lab, host):
    result = run_script(host, export(lab, "script", "--os", "26.04", "--gpu", "mi210", "--rocm", "10.0"))

    assert result.code == 0, result
    assert_apply_finds_nothing(lab, host, "--rocm", "10.0")


def test_a_sudo_password(lab, host):
    host.run("chpasswd; sed -i 's/NOPASSWD: *//' /etc/sudoers.d/*", stdin=f"{host.user}:{PASSWORD}\n")

    assert run(lab, host, "status", ansible_become_password=PASSWORD).status == "ok"
    assert "refused the password" in run(lab, host, "status", code=1, ansible_become_password="no").said(
        "sudo-failed"
    )
    assert "needs the password" in run(lab, host, "status", code=1).said("sudo-failed")


def test_files_arrive_from_the_controller(lab, host):
    role = role_for(lab, host, [big_package(20)], "[big]")
    with cut_off(lab):
        run(lab, host, "apply", "--rocm", "10.0", *role, *CONTROLLER)
    assert "big" in host.packages() and trees(host, "/opt/rocm/core-*.*") == ["/opt/rocm/core-10.0"]
