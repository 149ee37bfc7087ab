"""The options and exit codes of `status`, with the hosts' results given."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gpuprov.cli import console, hosts, main
from tests.reports.results import MIXED, read, report_of, saying

FORMATS = ("table", "csv", "html", "prometheus", "nagios")
OK, WARNED, BLOCKED, AWAY = MIXED


@pytest.fixture
def status(tmp_path, monkeypatch, capsys):
    """Runs the command in this process. Without an `outcome`, it must end before any host is contacted."""
    (tmp_path / "lab.ini").write_text("gpu01\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(main.signal, "signal", lambda *_: None)
    monkeypatch.setattr(main.gc, "freeze", lambda: None)
    monkeypatch.setattr(main.os, "_exit", sys.exit)

    def run(line, outcome=None):
        def run_job(*_, **__):
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome or pytest.fail("hosts were contacted")

        monkeypatch.setattr(hosts, "run_job", run_job)
        monkeypatch.setattr(sys, "argv", ["gpuprov", "status", "-i", "lab.ini", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main.main()
        return (ended.value.code, *capsys.readouterr())

    console.out.cache_clear()
    yield run
    console.out.cache_clear()


@pytest.mark.parametrize("form", [*(f"--format {each}" for each in FORMATS), "--json"])
def test_exit_codes(status, form):
    plain, strict = (
        [status(f"{form} {flag}", report_of(OK, each))[0] for each in MIXED] for flag in ("", "--strict")
    )

    if "nagios" in form:
        assert plain == strict == [0, 1, 2, 2]
    else:
        assert (plain, strict) == ([0, 0, 1, 1], [0, 1, 1, 1])


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_gets_the_report_even_when_a_host_is_unreachable(status, form):
    Path("report").write_text("old")

    _, out, err = status(f"--format {form} -o report", report_of(OK, AWAY))

    written = Path("report").read_text()
    assert "gpu04" in written and "unreachable" in written
    assert out == (written if form == "nagios" else "")
    assert err == "Wrote report: 1 unreachable, 1 ok\n"


def test_a_file_gets_the_table_or_the_json_that_a_pipe_gets(status):
    for flag in ("", "--json"):
        _, piped, _ = status(flag, report_of(*MIXED))
        status(f"{flag} -o report", report_of(*MIXED))
        assert Path("report").read_text() == piped
    assert json.loads(piped)["hosts"]["gpu04"]["status"] == "unreachable"


def test_the_table_has_one_row_for_a_host_and_shows_a_link_lost_after_the_probe(status):
    forged = replace(saying("6.8\ngpu09"), name="gpu01", findings=[])

    _, out, _ = status("", report_of(forged, read("gpu02", status="unreachable")))

    _, first, second, _ = out.splitlines()
    assert first.startswith("gpu01") and second.split() == ["gpu02", "unreachable"]


def test_a_table_in_a_file_has_no_colour(status, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")

    status("-o report", report_of(*MIXED))

    assert "gpu-xid" in Path("report").read_text() and "\x1b" not in Path("report").read_text()


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ("--no-such-flag", "--no-such-flag"),
        ("--forks 0", "--forks"),
        ("--timeout soon", "--timeout"),
        ("--limit nobody|x", "nobody"),
        ("-i missing.yml", "missing.yml"),
        ("-o gone/report", "cannot be written"),
        ("-o lab.ini", "an input of this command"),
        ("--json", "two formats"),
    ],
)
def test_bad_input_is_unknown_to_nagios_alone(status, mistake, said):
    for line in (f"{mistake} --format nagios", f"--format=nagios {mistake}"):
        code, out, _ = status(line)
        assert (code, out.count("\n"), out.count("|")) == (3, 1, 0)
        assert out.startswith("GPUPROV UNKNOWN - ") and said in out

    code, out, err = status(f"--format nagios --format csv {mistake}")
    assert code == 2 and said in err and "GPUPROV" not in out


def test_a_crash_is_unknown_to_nagios_and_not_a_warning(status):
    code, out, err = status("--format nagios", RuntimeError("no threads"))

    assert (code, out) == (3, "GPUPROV UNKNOWN - RuntimeError: no threads\n")
    assert "Traceback" in err


def test_help_is_no_failure(status):
    code, out, _ = status("--format nagios --help")

    assert code == 0 and "UNKNOWN" not in out


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("outcome", [report_of(OK, interrupted=True), KeyboardInterrupt()])
def test_an_interrupted_run_leaves_the_old_report(status, form, outcome):
    Path("report").write_text("old")

    code, out, _ = status(f"--format {form} -o report", outcome)

    assert (code, out) == ((3, "GPUPROV UNKNOWN - interrupted\n") if form == "nagios" else (130, ""))
    assert Path("report").read_text() == "old"


def test_other_formats_do_not_load_the_prometheus_library():
    program = (
        "import sys, gpuprov.cli.status, gpuprov.cli.status_table, gpuprov.cli.reports.page,"
        "gpuprov.cli.reports.spreadsheet; print('prometheus_client' in sys.modules)"
    )

    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
