"""The API's offline functions give what their commands give."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest
from click.testing import CliRunner

from gpuprov import api
from gpuprov.cli import explain, export
from tests.docs.pages import blocks, section

ROCM = {"os": "ubuntu20.04", "gpu": "mi210", "rocm": "6.1"}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.yml").write_text("#cloud-config\npackages: [git]\n")
    Path("lab.ini").write_text("a gpuprov_users=ada gpuprov_reboot=false\nb\n")


def printed(command, *words, **arguments):
    flags = [
        f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}"
        for name, value in arguments.items()
    ]
    return json.loads(CliRunner().invoke(command, [*words, *flags, "--json"], catch_exceptions=False).stdout)


@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("cloud-init", {"merge": "own.yml", "max_bytes": 262_144}),
        ("cloud-init", {"inventory": "lab.ini", "limit": "a", "max_bytes": 262_144}),
        ("script", {"container": True, "reboot": True}),
        ("dockerfile", {"base": "localhost/base"}),
    ],
)
def test_an_export_is_the_commands(kind, more):
    made = api.export(kind, **ROCM, **more)

    document = printed(export.command, kind, **ROCM, **more)
    assert (made.data.decode(), made.stack) == (document["text"], document["stack"])
    assert made.stack["rocm"] == "6.1"
    assert (b"\npower_state:" in made.data) == ("merge" in more)


def test_the_manuals_example_runs():
    names = {}

    exec(blocks(section("docs/api.md", "Without a host"), "python")[0], names)

    assert names["made"].stack["rocm"] == names["answer"].stack["rocm"] == "6.1"


def test_a_blocked_export_is_empty():
    made = api.export("script", os="ubuntu18.04", gpu=["a100"], cuda="10.2")

    assert made.data == b""
    assert any("A100" in each.message for each in made.findings if each.blocks)


@pytest.mark.parametrize(
    ("question", "fits"),
    [
        ({"gpu": "rx580"}, True),
        ({"gpu": "mi210", "os": "ubuntu22.04", "framework": "torch==2.4", "python": "3.10"}, True),
        ({"gpu": "mi210", "os": "ubuntu22.04", "framework": "torch==2.4", "python": "3.6"}, False),
        ({"gpu": "rx580", "rocm": "3.8"}, False),
        ({"gpu": "rx580", "rocm": "3.8", "allow": "gpu-unsupported"}, True),
        ({"gpu": "t4", "rocm": "6.1"}, False),
    ],
)
def test_an_answer_is_the_commands(question, fits):
    answer = api.explain(**question)

    document = printed(explain.command, **question)
    assert (answer.stack, list(map(asdict, answer.findings))) == (document["stack"], document["findings"])
    assert bool(answer.stack) == fits


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: api.export("scrip", **ROCM), "Did you mean script"),
        (lambda: api.export("script", **ROCM, merge="own.yml"), "merge: is only for cloud-init"),
        (lambda: api.export("script", **ROCM, allow="gpu-mismach"), "Did you mean gpu-mismatch"),
        (lambda: api.export("script", os="ubi9", rocn="6.1"), "Did you mean rocm"),
        (lambda: api.export("dockerfile", **ROCM, profile="driver"), "would install nothing"),
        (lambda: api.explain(rocm="6.99"), "there is no ROCm 6.99"),
        (lambda: api.explain(gpu="a100", kernel="new"), "is not a version"),
    ],
)
def test_bad_input_raises(call, said):
    with pytest.raises(api.InputError, match=said):
        call()


def test_a_later_call_reads_edited_roles_and_catalog_files():
    Path("roles/site/tasks").mkdir(parents=True)
    Path("roles/site/templates").mkdir()
    for word, target, is_refused in (("first", "sm_120", False), ("second", "sm_35", True)):
        Path("roles/site/tasks/main.yml").write_text(f"- file: {{path: /etc/{word}, template: text}}\n")
        Path("roles/site/templates/text").write_text(f"the {word} text\n")
        Path("cards.yml").write_text(f"targets: {{{target}: {{cards: {{2fff: {word}}}}}}}\n")

        script = api.export("script", os="ubuntu22.04", roles="site", roles_path="roles").data.decode()
        answer = api.explain(os="ubuntu22.04", gpu="10de:2fff", cuda="12.8", catalog="cards.yml")

        assert f"/etc/{word}" in script and f"the {word} text" in script
        assert any(finding.blocks for finding in answer.findings) == is_refused
