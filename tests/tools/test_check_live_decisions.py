"""check-live's requests, verdicts and table. No engine is on the PATH, so nothing can start."""

import pytest
from click.testing import CliRunner

from gpuprov import api
from gpuprov.catalog.load import load_catalog
from tests.docs.pages import section
from tools.check_live.main import main
from tools.check_live.requests import BUILT_IN, load_requests
from tools.check_live.table import markdown
from tools.check_live.verdicts import EXIT_CODES, NotPassedError, Row, exit_code, judge


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_the_resolver_accepts_every_built_in_request():
    for request in load_requests(BUILT_IN, load_catalog()):
        for settings in filter(None, (request.before, request.settings)):
            answer = api.explain(os=request.os, **settings)
            blockers = [each.message for each in answer.findings if each.blocks]
            assert all(request.may_lack and request.may_lack in text for text in blockers), request.name


def test_names_and_systems_select_requests(invoke):
    result = invoke("--list", "rocm-3.*", "cuda-10.0-*", "--os", "ubuntu20.04", "--image", "ubuntu20.04=mine")

    assert [line.split(None, 2) for line in result.stdout.splitlines()] == [
        ["rocm-3.5.1-ubuntu20.04", "mine", "--rocm 3.5.1"],
        ["rocm-3.8-to-3.5.1-ubuntu20.04", "mine", "--rocm 3.8, then --rocm 3.5.1"],
    ]


@pytest.mark.parametrize(
    ("arguments", "requests", "message"),
    [
        (["rocm-6.1-ubi"], "", "Did you mean rocm-6.1-ubi9"),
        (["rocm-3.5.1-*", "--os", "ubi9"], "", "none for 'ubi9'"),
        (["--image", "ubi9"], "", "expected SYSTEM=IMAGE"),
        (["--image", "ubi9=--privileged"], "", "expected SYSTEM=IMAGE"),
        (["--image", "ubi=mine"], "", "the os 'ubi' is not one of"),
        (["--time-limit", "0"], "", "at least 1s"),
        (["--time-limit", "soon"], "", "not a duration"),
        (["--trusted-keys", "1A693C5C"], "", "full fingerprint"),
        (["--requests", "absent.yml"], "", "absent.yml"),
        ([], "[]", "expected a map of names"),
        ([], "a,b: {os: ubi9, rocm: 6.1}", "mine.yml:1: 'a,b' is not a name"),
        ([], "a: ubi9", "a must be a map"),
        ([], "a: {rocm: 6.1}", "the os '' is not one of"),
        ([], "a: {os: ubi9}", "name a release"),
        ([], "a: {os: ubi9, rcom: 6.1}", "Did you mean rocm?"),
        ([], "a:\n  os: ubi9\n  rocm: 6.1\n  before: {rocm: 1.1}", "mine.yml:4: there is no ROCm 1.1"),
    ],
)
def test_bad_input_is_named(invoke, tmp_path, arguments, requests, message):
    (tmp_path / "mine.yml").write_text(requests)

    result = invoke("--list", *arguments, *(["--requests", "mine.yml"] if requests else []))

    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_engine_that_is_missing_or_does_not_work_is_an_error(invoke, tmp_path):
    nowhere = ("rocm-6.1-ubi9", "--pull=never", "--image=ubi9=localhost/none", "--amd-mirror=file:///none")
    missing = invoke(*nowhere)
    (tmp_path / "docker").write_text("#!/bin/sh\necho the daemon is not running >&2; exit 1\n")
    (tmp_path / "docker").chmod(0o755)
    broken = invoke(*nowhere)

    assert (missing.exit_code, missing.stdout, broken.exit_code, broken.stdout) == (7, "", 7, "")
    assert "there is no podman or docker" in missing.stderr
    assert "`docker ps` exited 1: the daemon is not running" in broken.stderr


def verdict_of(status, *findings, checks=(), packages=1, applied=False):
    """A finding is `SEVERITY CODE MESSAGE`."""
    report = {
        "status": status,
        "stack": {"rocm": "6.0"},
        "packages": [{"download_bytes": 1}] * packages,
        "findings": [
            dict(zip(("severity", "code", "message"), f.split(" ", 2), strict=True)) for f in findings
        ],
        "checks": [{"name": "a check", "result": result, "detail": ""} for result in checks],
        "notes": [],
    }
    try:
        judge(report, applied=applied, may_lack="perl-File-BaseDir")
    except NotPassedError as error:
        return error.verdict
    return "passed"


def test_a_pass_needs_packages_from_every_repository_and_after_apply_a_check():
    assert verdict_of("pending", "warning no-gpu none") == "passed"
    assert verdict_of("pending", packages=0) == "failed"
    assert verdict_of("ok", packages=0) == "failed"
    assert verdict_of("skipped", packages=0) == "failed"
    assert verdict_of("pending", "warning repository-skipped URL") == "unreachable"
    assert verdict_of("changed", checks=["passed", "skipped"], applied=True) == "passed"
    assert verdict_of("changed", checks=["skipped"], applied=True) == "failed"
    assert verdict_of("failed", checks=["passed", "failed"], applied=True) == "failed"


def test_a_refusal_is_put_down_to_its_cause():
    lacking = "blocker solver-failed nothing provides perl-File-BaseDir"

    assert verdict_of("refused", lacking) == "expected"
    assert verdict_of("refused", "blocker solver-failed nothing provides libdrm") == "failed"
    assert verdict_of("refused", lacking, "blocker foreign-removal bash") == "failed"
    assert verdict_of("failed", "blocker package-failed perl-File-BaseDir") == "failed"
    assert verdict_of("refused", lacking, "warning source-failed URL") == "unreachable"
    assert verdict_of("refused", "blocker key-untrusted URL", "warning source-failed URL") == "failed"
    assert verdict_of("refused", "blocker disk-space 20 GB") == "no-space"


@pytest.mark.parametrize(
    ("verdicts", "code"),
    [
        ("passed partial expected", 0),
        ("passed no-image timeout", 4),
        ("unreachable failed", 1),
        ("failed interrupted", 130),
    ],
)
def test_the_exit_code_of_several_rows(verdicts, code):
    assert exit_code(Row("a", verdict, "") for verdict in verdicts.split()) == code


def test_a_repositorys_text_stays_in_its_cell():
    row = Row("a", "failed", "x | `y`\n\x1b[31m<b> http://me:secret@mirror/z", "rhel 9.4", 2)

    assert markdown([row]).splitlines()[2:] == [
        r"| a | **failed** | rhel 9.4 | 2 s | `x \| y <b> http://mirror/z` |"
    ]


def test_the_manual_has_every_verdict_and_flag():
    page = section("docs/check-live.md")

    assert [name for name, code in EXIT_CODES.items() if f"| `{name}` | {code} |" not in page] == []
    assert [each.opts[0] for each in main.params[1:] if f"`{each.opts[0]}" not in page] == []
