"""The root shell behaves the same over pipes and on a terminal."""

import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gpuprov.core.errors import InputError
from gpuprov.inventory.model import Host, Login
from gpuprov.transport.shell import Completed
from tests.transport.site import eventually, failure

pytestmark = pytest.mark.hosts

# /bin/sh is bash on EL hosts.
SET_UPS = {
    "pipes": ("dash", "!use_pty"),
    "pipes-bash": ("bash", "use_pty"),
    "terminal-bash": ("bash", "requiretty,!use_pty"),
    "two-terminals": ("dash", "requiretty,use_pty"),
}


@pytest.fixture(params=SET_UPS)
def shell(request, site):
    sh, defaults = SET_UPS[request.param]
    site.sudoers(defaults=defaults)
    site.sh(f"ln -sf {sh} /bin/sh")
    yield site.open()
    site.sh("ln -sf dash /bin/sh")


def test_runs_as_root_in_a_plain_environment(site, shell):
    assert shell.login_user == site.user
    assert shell.run('id -u; pwd; umask; echo "$LC_ALL $PATH"; cat').output.splitlines() == [
        "0",
        "/",
        "0022",
        "C /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    ]
    assert shell.run("echo out; echo err >&2; printf end >/dev/stderr; exit 7") == Completed(
        7, b"out\nerr\nend"
    )
    assert shell.run(r"printf 'a\377\0\r\n'") == Completed(0, b"a\xff\0\r\n")


def test_large_scripts_and_output_arrive_whole(shell):
    text = "".join(map(chr, range(1, 0x250))) * 200
    assert shell.run(f"printf %s {shlex.quote(text)}") == Completed(0, text.encode())
    assert shell.run("yes é€ | head -n 500000").output == "é€\n" * 500_000


def test_any_text_stays_text(site):
    shell = site.open()

    @settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=60,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.text("'\"\\\n\r$`(){};# !\x03\x04\x81é"))
    def check(text):
        assert shell.run(f"printf %s {shlex.quote(text)}") == Completed(0, text.encode())

    check()
    with pytest.raises(InputError, match="NUL"):
        shell.run("echo a\0b")


def test_broken_scripts_leave_the_shell_alive(shell):
    shell.define("greet() { echo hello $who; }; who=you")
    for script in ("if", "echo 'open", ")", "}", "cat <<EOF", "exit 3", "exec >&-", "cd /tmp; who=them", ""):
        shell.run(script)
        assert shell.run("greet; pwd") == Completed(0, b"hello you\n/\n")
    shell.define("fi")
    shell.define("set -e")
    assert shell.run("set -e; false; echo went on").status == 1
    assert shell.run("greet") == Completed(0, b"hello you\n")


def test_a_run_is_one_round_trip_and_a_definition_none(site, relay):
    link = relay(site.server.port)
    shell = site.open(site.host(link, f"HostKeyAlias={site.server.name}"))
    shell.run("true")
    link.turns = 0
    shell.define("answer=42")
    shell.define("say() { echo $answer; }")
    assert shell.run("say").output == "42\n"
    assert (link.turns, shell.round_trips) == (1, 2)


def test_lines_are_reported_as_they_arrive(site):
    lines = []

    def on_line(line):
        lines.append(line)
        site.sh(f"touch {site.home}/seen")

    script = f"echo first; until [ -e {site.home}/seen ]; do sleep 0.01; done; printf '\\nlast'"
    site.open().run(script, on_line=on_line, silence=10)
    assert lines == ["first", "", "last"]


def test_scripts_are_in_no_process_list(site):
    listing = site.open().run("ps -ewwo args # private words").output
    assert "/bin/sh -s" in listing
    assert "private words" not in listing


def test_close_runs_the_exit_trap_and_spares_detached_work(site, shell):
    shell.define(f"trap 'echo bye >>{site.home}/trap' EXIT")
    job = f"cd {site.home}; touch detached; until [ -e go ]; do sleep 0.02; done; touch done"
    shell.run(f"setsid sh -c '{job}' >/dev/null 2>&1 &")
    eventually(lambda: "detached" in site.sh(f"ls {site.home}"))
    shell.close()
    shell.close()
    assert site.sh(f"cat {site.home}/trap; touch {site.home}/go") == "bye\n"
    eventually(lambda: "done" in site.sh(f"ls {site.home}"))
    failure("connection-lost", shell.run, "true")


def test_close_from_another_thread_ends_the_script_and_runs_the_trap(site, shell):
    shell.define(f"trap 'sleep 0.05; echo bye >>{site.home}/trap' EXIT")
    lines = []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(shell.run, "sh -c 'echo $$; exec sleep 600'", on_line=lines.append)
        eventually(lambda: lines)
        shell.close()
        failure("connection-lost", waiting.result, 10)
    eventually(lambda: site.sh(f"cat {site.home}/trap || true") == "bye\n")
    assert site.sh(f"ps -o args= -p {lines[0]} || true") == ""


def test_silence_ends_a_run_and_output_prolongs_it(site):
    shell = site.open()
    assert shell.run("for i in $(seq 11); do sleep 0.1; echo; done", silence=1).status == 0
    assert "nothing for 0.1 s" in failure("connection-lost", shell.run, "sleep 600", silence=0.1).message


def test_a_frozen_link_times_out_even_while_uploading(site, relay):
    link = relay(site.server.port)
    shell = site.open(site.host(link, f"HostKeyAlias={site.server.name}"))
    link.flowing.clear()
    failure("connection-lost", shell.run, "#" * 20_000_000, silence=0.2)


def test_a_killed_shell_is_noticed_and_the_host_can_be_opened_again(site):
    connector = site.connector()
    assert "ended" in failure("connection-lost", connector.open(site.host()).run, "kill -9 $$").message
    assert connector.open(site.host()).run("echo back").output == "back\n"


def test_endless_output_is_cut_off(site):
    shell = site.open(Host("here", Login("here", local=True)))
    assert "64 MiB" in failure("connection-lost", shell.run, "yes").message


def test_rekeying_goes_unnoticed(site):
    shell = site.open(site.host(site.sshd("RekeyLimit 64K")))
    text = "0123456789" * 30_000
    assert shell.run(f"echo {text}").output == f"{text}\n"
