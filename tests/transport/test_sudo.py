"""From a login to root."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.lab import checkout
from tests.transport.site import PASSWORD, Person, failure

pytestmark = pytest.mark.hosts

WITH_PASSWORD = "ALL=(ALL) ALL"


def borrow(site, name):
    """Copy a program from this machine to the host, to run there with this machine's libraries."""
    program = shutil.which(name) or pytest.skip(f"{name} is not installed")
    site.machine.write(f"/opt/real/{name}", Path(program).read_bytes(), mode=0o755)
    loader = "/.lab/libraries/ld-linux-x86-64.so.2 --library-path /.lab/libraries"
    site.machine.write(f"/opt/{name}", f'#!/bin/sh\nexec {loader} /opt/real/{name} "$@"\n', mode=0o755)
    return f"/opt/{name}"


@pytest.mark.parametrize(
    "defaults", ["lecture=always", "requiretty,!use_pty", "requiretty,use_pty,pwfeedback"]
)
def test_password(site, defaults):
    site.sudoers(WITH_PASSWORD, f"{defaults},timestamp_timeout=0")
    shell = site.open(site.host(become_password=f"{PASSWORD}\n"), become_password="the host's own wins")
    seen = shell.run("id -u; ps -ewwo args; cat /proc/[0-9]*/environ").output
    assert seen.startswith("0\n")
    assert 'w"ord' not in seen
    assert "refused the password" in failure("sudo-failed", site.open, become_password="wrong").message


def test_a_password_is_not_sent_unless_sudo_asks(site):
    assert site.reaches(become_password=f"touch {site.home}/leaked")
    assert "leaked" not in site.sh(f"ls {site.home}")
    assert site.reaches(prompter=Person())


@pytest.mark.remedy("sudo-failed")
def test_a_missing_password_is_named_or_asked_for_once(site):
    site.sudoers(WITH_PASSWORD, "timestamp_timeout=0")
    assert "-K" in failure("sudo-failed", site.open).remedy
    assert failure("sudo-failed", site.open, become_password="wrong").remedy.startswith("Check the password")
    person = Person(PASSWORD)
    connector = site.connector(prompter=person)
    assert [connector.open(site.host()).run("id -u").output for _ in range(2)] == ["0\n", "0\n"]
    assert len(person.asked) == 1


def test_a_password_with_a_line_break_never_reaches_the_root_shell(site):
    site.sudoers(WITH_PASSWORD)
    assert "line break" in failure("sudo-failed", site.open, become_password=f"{PASSWORD}\nid").message


def test_a_user_who_may_not_run_a_shell(site):
    site.sudoers("ALL=(ALL) /usr/bin/id")
    error = failure("sudo-failed", site.open, become_password=PASSWORD)
    assert f"{site.user} is not allowed to execute /bin/sh as root" in error.message


def test_requiretty_where_sshd_gives_no_terminal(site):
    site.sudoers(defaults="requiretty")
    assert "PermitTTY" in failure("sudo-failed", site.open, site.host(site.sshd("PermitTTY no"))).remedy


def test_without_sudo_only_root_gets_in(site):
    site.sh("mv /usr/bin/sudo /usr/bin/sudo.away")
    try:
        assert site.open(site.host(user="root")).login_user == "root"
        assert "not installed" in failure("sudo-failed", site.open).message
    finally:
        site.sh("mv /usr/bin/sudo.away /usr/bin/sudo")


@pytest.mark.parametrize(
    ("name", "startup"), [("bash", ".bashrc"), ("tcsh", ".cshrc"), ("fish", ".config/fish/config.fish")]
)
def test_login_shells_that_print(site, name, startup):
    site.login_shell(borrow(site, name))
    site.sh(f"mkdir -p {site.home}/.config/fish; chown -R {site.user} {site.home}")
    noise = "sh -c 'seq 20000 >&2; printf \"[sudo] password: \\377\"'"
    site.write(f"{site.home}/{startup}", f"{noise}\ntouch {site.home}/sourced")
    site.sudoers(WITH_PASSWORD)
    assert site.reaches(become_password=PASSWORD)
    assert "sourced" in site.sh(f"ls {site.home}")


def test_an_account_without_a_shell(site):
    site.login_shell("/usr/sbin/nologin")
    assert "not available" in failure("auth-failed", site.open).message


def test_a_login_script_that_hangs_costs_one_timeout(site):
    server = site.sshd("ForceCommand cat")
    assert "login shell" in failure("unreachable", site.open, site.host(server), timeout=1).message


@pytest.mark.parametrize("defaults", ["!use_pty", "requiretty,use_pty"])
def test_a_local_shell_goes_through_sudo(site, defaults):
    site.sudoers(WITH_PASSWORD, defaults)
    program = """
import sys
from gpuprov.inventory.model import Host, Login
from gpuprov.transport.connect import Connector
shell = Connector(become_password=sys.stdin.read()).open(Host("here", Login("here", local=True)))
shell.define("trap 'echo bye >/tmp/$SUDO_USER' EXIT")
print(shell.login_user, shell.run("id -u #" + "x" * 200_000).output, end="")
shell.close()
"""
    done = site.machine.run(shlex.join([checkout.PYTHON, "-c", program]), site.user, stdin=PASSWORD)
    assert done.output == f"{site.user} 0\n"
    assert site.machine.read(f"/tmp/{site.user}") == "bye\n"
