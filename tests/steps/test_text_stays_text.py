"""No value becomes shell, a package pattern or a terminal escape. The judges are the real sh and awk."""

import re
import subprocess
from fnmatch import fnmatchcase

from hypothesis import given, settings
from hypothesis import strategies as st

from gpuprov.cli.console import cell
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import call, library
from gpuprov.packages.globs import any_of
from gpuprov.steps import templating, values

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
PIECES = [
    *"'\"`$\\;&|<>(){}*?[]#!~%= \t\n-a",
    "$(echo x)",
    "${HOME}",
    "{{ 1 }}",
    "\x1b[2J",
    "\x9b",
    "\r",
    "é",
    "@gp\t",
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def sh(script):
    return subprocess.run(["sh"], input=script.encode(), capture_output=True, check=True).stdout.decode()


@seeded
@given(st.lists(hostile, min_size=1, max_size=3))
def test_the_arguments_of_a_call_arrive_as_they_are(words):
    assert sh(call("printf", "%s\\0", *words)).split("\0")[:-1] == words


@seeded
@given(hostile)
def test_a_value_in_a_command_is_one_word_wherever_it_stands(value):
    command = (
        "printf '%s\\0' {{ v }} \"a {{ v }}\" 'b {{ v }}' {{ v | quote }} {{ [v, v] }} # it's a comment\n"
        "printf '%s\\0' \"$(printf %s. {{ v }})\" \\'{{ v }}"
    )
    printed = sh(templating.template(command, shell=True).render({"v": value})).split("\0")[:-1]
    assert printed == [value, f"a {value}", f"b {value}", value, value, value, f"{value}.", f"'{value}"]


@seeded
@given(hostile)
def test_relayed_output_cannot_pose_as_a_frame(text):
    script = (
        library("", frozenset({"gp_relay", "gp_say"}))
        + f"{call('printf', '%s', text)} | gp_relay log; gp_say end"
    )
    frames = Frames(sh(script))
    assert [kind for kind, _ in frames if kind != "log"] == ["end"]
    assert "\n".join(frames.texts("log")) == text.removesuffix("\n")


@seeded
@given(hostile)
def test_nothing_shown_can_steer_a_terminal(text):
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", cell(text).plain)


@seeded
@given(hostile)
def test_a_package_name_is_never_a_pattern_or_an_option(text):
    try:
        name = values.package(f"lib{text}")
    except ValueError:
        assert text.strip("a-") or text.endswith("-")
    else:
        assert re.fullmatch(r"lib[a-]*(?<!-)", name)


@seeded
@given(
    st.lists(
        st.sampled_from(["1", "0", ".", "+", "~", "-", "*", "?", "[.-]", "[!1]"]), min_size=1, max_size=5
    ).map("".join),
    st.lists(st.text("10.+~-", min_size=1, max_size=5), min_size=8, max_size=8),
)
def test_awk_reads_a_glob_as_python_does(glob, versions):
    select = call("awk", "-v", f"p={any_of([glob])}", "{ for (i = 1; i <= NF; i++) if ($i ~ p) print $i }")
    script = f"{call('printf', '%s ', *versions)} | {select}"
    assert sh(script).split() == [version for version in versions if fnmatchcase(version, glob)]
