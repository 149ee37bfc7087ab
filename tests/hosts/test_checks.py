"""Checks share round trips and logins, and still each get their own answer."""

from tests.hosts.support import run, write_roles


def verify(lab, host, checks, code=0):
    path = write_roles(lab, {"site/tasks/main.yml": "[]\n", "site/verify.py": checks})
    outcome = run(lab, host, "verify", "--roles", "site", *path, code=code)
    return {check["name"].removeprefix("site: "): check for check in outcome.checks}


def test_checks_share_one_login_and_nothing_else(lab):
    host = lab.host("ubuntu20.04")
    host.write("/etc/profile.d/noise.sh", "echo login >>/tmp/logins; printf hello; printf oh >&2\n")
    checks = """
        def seen(output):
            return output.rc, output.stdout, output.stderr

        def test_first(login):
            assert seen(login("cd /; X=1; printf out; printf err >&2; exit 3")) == (3, "out", "err")

        def test_broken(login):
            assert login("if").rc == 2

        def test_last(login):
            assert seen(login('echo "$PWD $X"')) == (0, "/home/ops \\n", "")

        def test_any_bytes(host):
            result = host.run(r"printf 'a\\0\\377\\n==> x <==\\n\\n'; printf '\\0' >&2; exit 9")
            assert (result.rc, result.stderr_bytes) == (9, b"\\0")
            assert result.stdout_bytes == b"a\\0\\xff\\n==> x <==\\n\\n"
        """

    assert [check["result"] for check in verify(lab, host, checks).values()] == ["passed"] * 4
    assert host.read("/tmp/logins") == "login\n"
    assert host.run("ls /run | grep gpuprov", check=False).stdout == ""


def test_a_command_that_hangs_in_a_login_costs_the_others_nothing(lab):
    checks = """
        def test_before(login):
            assert login("echo a", seconds=2).stdout == "a\\n"

        def test_hangs(login):
            output = login("echo begun; sleep 60", seconds=2)
            assert output.rc == 0, f"{output.said} after {output.stdout.strip()}"

        def test_after(login):
            assert login("echo b", seconds=2).stdout == "b\\n"
        """

    checks = verify(lab, lab.host("ubuntu20.04"), checks, code=1)

    assert checks["before"]["result"] == checks["after"]["result"] == "passed"
    assert checks["hangs"]["detail"] == "no answer in time after begun"


def test_a_profile_that_ends_the_login_passes_no_command(lab):
    host = lab.host("ubuntu20.04")
    host.write("/etc/profile.d/away.sh", "echo 'use the other node' >&2; exit 0\n")
    checks = """
        def test_command(login):
            assert login("true").rc == 0

        def test_variables(login_environment):
            assert "SECRET" not in login_environment
        """

    checks = verify(lab, host, checks, code=1)

    assert checks["command"]["result"] == checks["variables"]["result"] == "failed"
    assert "use the other node" in checks["variables"]["detail"]


def test_joined_streams_and_a_read_only_run_swap_no_answers(lab):
    host = lab.host("ubuntu20.04")
    host.write("/etc/profile.d/joined.sh", "exec 2>&1\n")
    host.run("mount -B /run/lab /run/lab && mount -R /run /run && mount -o remount,ro,bind /run")
    checks = "".join(
        f"def test_{code}(login):\n    assert login('echo {code}; exit {code}').rc == {code}\n"
        for code in (1, 2, 3)
    )

    assert [check["result"] for check in verify(lab, host, checks).values()] == ["passed"] * 3


def test_the_checks_see_what_a_users_programs_see(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    host.run("useradd -m bob && echo 'exec bash' >~bob/.profile")
    host.run("echo 'alias rocminfo=rocminfo; readonly PATH; LD_LIBRARY_PATH=/opt/rocm/lib' >>~ops/.profile")
    request = ("--rocm", "6.1", "--amd-driver", "kernel", "--users", "ops,bob")
    assert run(lab, host, "apply", *request).results("skipped") == []

    host.run("rm /etc/ld.so.conf.d/*rocm*; ldconfig; gpasswd -d bob render; gpasswd -d bob video")

    assert set(run(lab, host, "verify", *request, code=1).results("failed")) == {
        "rocm: loader finds the release",
        "rocm: hip starts",
        "rocm: ordinary user can open the device",
    }


def test_pytests_own_outcomes_and_the_built_in_ones_count_alike(lab):
    checks = """
        import pytest

        def test_skips():
            pytest.skip("not here")

        def test_fails():
            pytest.fail("wrong")

        def test_waits_for_a_gpu(gpus_ready):
            raise RuntimeError

        def test_misses_a_package(packages):
            try:
                packages.assert_installed(["absent"])
            except Exception:
                pass
        """

    found = verify(lab, lab.host("ubuntu20.04"), checks, code=1).values()

    assert [(check["result"], check["detail"]) for check in found] == [
        ("skipped", "not here"),
        ("failed", "wrong"),
        ("skipped", "the host has no GPU"),
        ("failed", "absent is not installed"),
    ]


def test_a_program_is_followed_through_every_link(lab):
    host = lab.host("ubuntu20.04")
    host.run("install -D /bin/true /opt/real/plain && ln -s plain /opt/real/linked && ln -s real /opt/way")
    host.write("/etc/profile.d/way.sh", "PATH=$PATH:/opt/way\n")
    checks = """
        def test_which(which):
            assert [which(name) for name in ("plain", "linked", "absent")] == ["/opt/real/plain"] * 2 + [""]
        """

    assert verify(lab, host, checks)["which"]["result"] == "passed"
