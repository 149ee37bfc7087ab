"""Each format, read back as its reader would."""

import csv
import io
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from prometheus_client.parser import text_string_to_metric_families

from gpuprov.cli.reports import nagios, page, prometheus, spreadsheet
from gpuprov.core.findings import blocker, warning
from gpuprov.host.result import HostResult
from tests.catalog import hosts as h
from tests.reports.results import DRIFT, MIXED, SEVERAL, XID, read, saying, unreachable, views


def rows(*results):
    return list(csv.DictReader(io.StringIO(spreadsheet.render(views(*results)))))


def series(*results):
    """By metric, without its prefix, the value for each tuple of label values in the labels' order."""
    found = {}
    for family in text_string_to_metric_families(prometheus.render(views(*results))):
        values = {tuple(v for _, v in sorted(each.labels.items())): each.value for each in family.samples}
        assert len(values) == len(family.samples), "a repeated series fails the scrape"
        assert all(each.timestamp is None for each in family.samples)
        found[family.name.removeprefix("gpuprov_")] = values
    return found


def soup(*results):
    return BeautifulSoup(page.render(views(*results)), "html.parser")


def texts(document, selector):
    return [" ".join(each.get_text().split()) for each in document.select(selector)]


@pytest.mark.parametrize(
    ("result", "state", "code"),
    [
        (read("a"), "ok", 0),
        (read("a", DRIFT), "warning", 1),
        (read("a", DRIFT, XID), "blocker", 2),
        (unreachable("a"), "unreachable", 2),
        (read("a", blocker("connection-lost", "after the probe"), status="unreachable"), "unreachable", 2),
        (HostResult("a", "refused", findings=[blocker("record-format", "too new")]), "unread", 2),
        (HostResult("a", "failed", findings=[blocker("role-error", "bad input")]), "unread", 3),
        (HostResult("a", "skipped", findings=[warning("rollout-stopped", "not tried")]), "unread", 2),
    ],
)
def test_only_a_host_that_was_read_to_the_end_has_a_stack_or_passes(result, state, code):
    [host] = views(result)

    assert (host.state, nagios.code_of([host])) == (state, code)
    assert bool(host.stack) == (state in ("ok", "warning", "blocker"))


@pytest.mark.parametrize("module", [nagios, page, prometheus, spreadsheet])
def test_no_format_carries_a_terminal_escape_or_a_password(module):
    text = module.render(views(saying("a\x1b[2Jb\x07\u202e\udcff https://ops:secret@mirror/x")))

    assert "ab https://mirror/x" in text
    assert not set(text) & set("\x1b\x07\u202e\udcff") and "secret" not in text


def test_csv_has_a_row_for_each_host_and_claims_nothing_of_an_unreachable_one():
    _, _, broken, away = ({key: value for key, value in row.items() if value} for row in rows(*MIXED))

    assert "T4" in broken.pop("gpus")
    assert broken == {
        "host": "gpu03",
        "state": "blocker",
        "os": "ubuntu20.04",
        "kernel": "5.15.0-91-generic",
        "gpu_count": "2",
        "cuda": "11.2",
        "nvidia_driver": "470.82.01",
        "pinned": "no",
        "reboot_required": "no",
        "blockers": "gpu-xid",
        "warnings": "drift",
        "messages": "gpu-xid: GPU 0 has logged Xid 79; drift: cuda is 11.2, not 11.8",
    }
    assert away == {
        "host": "gpu04",
        "state": "unreachable",
        "blockers": "unreachable",
        "messages": "unreachable: cannot connect to gpu04",
    }


def test_csv_has_the_same_columns_whatever_the_hosts_have():
    [several], [away] = rows(read("a", versions=SEVERAL)), rows(unreachable("a"))

    assert list(several) == list(away)
    assert {key: several[key] for key in SEVERAL} == SEVERAL


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((f"{sign}SUM(1,2)", f"'{sign}SUM(1,2)") for sign in "=+-@\uff1d"),
        ("\t\r\n =1+1", "'=1+1"),
        ("\x1b[0m=1+1", "'=1+1"),
        ("6.8;=1+1", "6.8;'=1+1"),
        ('a "b",\nc-d', 'a "b", c-d'),
    ],
)
def test_csv_has_no_formula(text, cell):
    [row] = rows(saying(text))

    assert [row[name] for name in ("host", "os", "kernel", "cuda")] == [cell] * 4


def test_prometheus_has_only_the_bad_news_of_an_unreachable_host():
    found = series(*MIXED)

    assert found["host_up"] == {("gpu01",): 1, ("gpu02",): 1, ("gpu03",): 1, ("gpu04",): 0}
    assert [labels for labels, value in found["host_state"].items() if value] == [
        ("gpu01", "ok"),
        ("gpu02", "warning"),
        ("gpu03", "blocker"),
        ("gpu04", "unreachable"),
    ]
    assert [found["findings"][name, "blocker"] for name in ("gpu01", "gpu02", "gpu03")] == [0, 0, 1]
    assert list(found["gpus"].values()) == [2, 2, 2]
    with_it = {name for name, values in found.items() if any("gpu04" in labels for labels in values)}
    assert with_it == {"host_up", "host_state", "finding"}


def test_prometheus_has_a_series_for_each_release_and_one_for_a_repeated_code():
    result = read("a", XID, replace(XID, message="GPU 1 too"), versions=SEVERAL, pinned=True)
    found = series(replace(result, reboot_required=True), read("bare", facts=h.host("22.04")))

    assert set(found["component_info"]) == {
        ("cuda", "true", "a", "12.2"),
        ("cuda", "false", "a", "11.8"),
        ("cuda", "false", "a", "10.1"),
        ("rocm", "unknown", "a", "5.7.1"),
        ("rocm", "unknown", "a", "6.0"),
    }
    assert found["finding"] == {("gpu-xid", "a", "blocker"): 2}
    assert (found["pinned"], found["reboot_required"]) == ({("a",): 1}, {("a",): 1, ("bare",): 0})


def test_a_label_cannot_add_a_series():
    text = 'x\\"} 1\ngpuprov_host_up{host="other"} 1'

    assert series(saying(text))["host_up"] == {(text.replace("\n", " "),): 1}


def test_nagios_names_the_hosts_on_its_first_line():
    assert nagios.render(views(*MIXED)).splitlines() == [
        "GPUPROV CRITICAL - 4 hosts: 1 unreachable (gpu04), 1 with a blocker (gpu03), "
        "1 with a warning (gpu02), 1 ok | "
        "unreachable=1;;0;0;4 unread=0;;0;0;4 blocker=1;;0;0;4 warning=1;0;;0;4 ok=1;;;0;4",
        "gpu04: blocker unreachable: cannot connect to gpu04",
        "gpu03: blocker gpu-xid: GPU 0 has logged Xid 79",
        "gpu[02-03]: warning drift: cuda is 11.2, not 11.8",
    ]


def test_a_host_cannot_give_nagios_a_line_performance_data_or_markup():
    text = nagios.render(views(saying("<b>x|ok=9\nGPUPROV OK")))

    assert (text.count("|"), text.count("\n"), text.count("<")) == (1, 2, 0)
    assert text.partition("|")[2].startswith(" unreachable=0")


def test_nagios_gets_no_more_than_it_reads_and_is_told_of_the_rest():
    text = nagios.render(views(*(unreachable(f"rack{number}-\u00e9{number}") for number in range(200))))

    first, *shown, last = text.splitlines()
    assert len(text.encode()) <= 4096 and len(first.encode()) < 1024
    assert "unreachable=200;" in first
    assert last == f"and {200 - len(shown)} more; run gpuprov status"


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        (MIXED, "2 of 4 hosts need attention"),
        (MIXED[:2], "1 of 2 hosts has a warning"),
        (MIXED[:1], "No problem was found on 1 host"),
        (MIXED[3:], "1 of 1 host needs attention"),
    ],
)
def test_the_page_opens_with_its_verdict(results, verdict):
    assert texts(soup(*results), "h1") == [verdict]


def test_the_page_puts_the_worst_first_and_says_what_its_figures_leave_out():
    document = soup(*MIXED)

    assert texts(document, "#hosts .badge") == ["Unreachable", "Needs repair", "Warning", "OK"]
    assert texts(document, "#problems h3 small") == ["unreachable", "gpu-xid", "drift"]
    assert texts(document, "#problems p")[-1] == "What to do: Run gpuprov apply."
    assert texts(document, "#gpus h2") == ["6 GPUs"]
    assert "leave out 1 host that could not be read" in document.get_text()


def test_the_page_counts_every_release():
    document = soup(read("a", versions=SEVERAL), read("b", versions={"cuda": "11.8"}))

    assert texts(document, "#software tr")[1] == "CUDA 12.2 on 1 host 11.8 on 2 hosts 10.1 on 1 host"
    assert "CUDA 12.2 (default), CUDA 11.8, CUDA 10.1, ROCm 5.7.1, ROCm 6.0" in texts(document, "#hosts td")


def test_the_page_of_200_hosts_is_short_and_loses_nothing():
    names = [f"gpu{number:03}" for number in range(1, 201)]
    document = soup(*map(read, names[:170]), *map(unreachable, names[170:]))

    assert texts(document, "#hosts td:first-child small") == ["gpu[171-200]", "gpu[001-170]"]
    assert [each.split()[1] for each in texts(document, "#names li")] == names
    assert (len(document.select("#problems li")), len(document.select("#problems details li"))) == (30, 26)
    assert texts(document, "summary") == ["More, on gpu[175-200]"]


def test_the_page_loads_nothing_and_a_host_adds_no_markup():
    text = '"><script>alert(1)</script>`<img src=x>`,{{ 7 * 7 }}'
    document = soup(saying(text), read("a"), read("b"))

    assert document.select("script, img, link, iframe, [src], [href]") == []
    assert "url(" not in document.style.string and "@import" not in document.style.string
    assert f"1 \u00d7 {text}" in texts(document, "#hosts td")
