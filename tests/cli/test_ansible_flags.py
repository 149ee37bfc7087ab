"""-e, --list-hosts and --tags, as far as they need no host."""

import json
import subprocess
import sys

import pytest


@pytest.fixture
def gpuprov(tmp_path):
    (tmp_path / "hosts.ini").write_text("a.invalid gpuprov_cuda=11.8\nb.invalid\n")
    (tmp_path / "more.yml").write_text("gpuprov_cuda: 12.10\n")

    def run(*arguments):
        command = [sys.executable, "-m", "gpuprov", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("extra", "cuda", "origin"),
    [
        (["other='a b' gpuprov_cuda=12.2"], "12.2", "-e"),
        (["gpuprov_cuda=12.2", "@more.yml"], "12.10", "more.yml:1"),
        (['{"gpuprov_cuda": "12.4"}'], "12.4", "-e:1"),
    ],
)
def test_extra_variables_win_over_the_inventorys(gpuprov, extra, cuda, origin):
    done = gpuprov("inventory", "-i", "hosts.ini", "--json", *(f"-e{each}" for each in extra))

    host = json.loads(done.stdout)["hosts"]["a.invalid"]
    assert (host["settings"]["cuda"], host["origins"]["cuda"]) == (cuda, origin)


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("token=a s3cr3t", "Quote a value with blanks"),
        ("token='s3cr3t", "never closed"),
        ("@gone.yml", "gone.yml: cannot be read"),
        ("[1]", "must be a map"),
        ("gpuprov_cuad=12.2", "Did you mean gpuprov_cuda"),
    ],
)
def test_a_bad_extra_variable_is_refused(gpuprov, extra, said):
    done = gpuprov("inventory", "-i", "hosts.ini", "-e", extra)

    assert done.returncode == 2 and said in " ".join(done.stderr.split()) and "s3cr3t" not in done.stderr


def test_listing_hosts_needs_no_request(gpuprov):
    done = gpuprov("apply", "-i", "hosts.ini", "-l", "b*", "-b", "--list-hosts")

    assert (done.returncode, done.stdout) == (0, "  hosts (1):\n    b.invalid\n")


def test_tags_that_leave_nothing_are_refused(gpuprov):
    done = gpuprov("plan", "-i", "hosts.ini", "--tags", "motd")

    assert done.returncode == 2 and "the tags leave out the GPU stack" in done.stderr
