"""Rival package sources are disabled, and every other line is left as it is."""

import subprocess

import pytest

from gpuprov.core.runtime import call, library

URL, PART = "mirror.test/cuda/x86_64", "/rocm/apt/"
OFF = "# disabled by gpuprov: "


@pytest.mark.parametrize(
    ("suffix", "before", "after"),
    [
        (
            "list",
            "deb https://mirror.test/cuda/x86_64/ /\n",
            OFF + "deb https://mirror.test/cuda/x86_64/ /\n",
        ),
        (
            "list",
            "deb [a=b]http://u:p@mirror.test/cuda/x86_64 /",
            OFF + "deb [a=b]http://u:p@mirror.test/cuda/x86_64 /\n",
        ),
        (
            "list",
            "deb http://a.test/rocm/apt/3.8/ xenial main\n",
            OFF + "deb http://a.test/rocm/apt/3.8/ xenial main\n",
        ),
        ("list", "deb https://mirror.test/cuda/x86_64/more /\n", None),
        ("list", "# deb https://mirror.test/cuda/x86_64 /\n", None),
        ("list", "deb http://a.test/ubuntu focal main # not http://a.test/rocm/apt/\n", None),
        (
            "sources",
            "URIs: http://a.test/ubuntu\n\nTypes: deb\nURIs:\n http://a.test/rocm/apt/6.0\n",
            f"URIs: http://a.test/ubuntu\n\n{OFF}Types: deb\n{OFF}URIs:\n{OFF} http://a.test/rocm/apt/6.0\n",
        ),
        ("sources", "URIs: http://a.test/rocm/apt/6.0\nEnabled: no\n", None),
        (
            "repo",
            "[os]\nbaseurl=http://a.test/os\n[rocm]\nbaseurl = http://a.test/rocm/apt/6\nenabled=1\n",
            "[os]\nbaseurl=http://a.test/os\n[rocm]\n# disabled by gpuprov\nenabled=0\nbaseurl = http://a.test/rocm/apt/6\n",
        ),
        ("repo", "[rocm]\nenabled = 0\nbaseurl=http://a.test/rocm/apt/6\n", None),
        ("repo", "[os]\nbaseurl=http://a.test/os\ngpgkey=http://a.test/rocm/apt/key\n", None),
    ],
)
def test_rivals_are_disabled(tmp_path, suffix, before, after):
    file = tmp_path / f"vendor.{suffix}"
    file.write_text(before)
    script = library("", frozenset({"gp_has_no_rival"})) + f"gp_urls={URL} gp_parts={PART}\n"

    result, tested = (
        subprocess.run(
            ["sh", "-c", script + call(function, file)], capture_output=True, text=True, check=False
        )
        for function in ("gp_without_rivals", "gp_has_no_rival")
    )

    assert (result.returncode, result.stdout) == ((1, after) if after else (0, before))
    assert tested.returncode == result.returncode
