"""The reports of real hosts, by the manual's own commands."""

import csv
import re
import socket

from gpuprov.cli.reports import prometheus
from tests.docs.pages import commands, section
from tests.reports.results import MIXED, views


def test_the_manuals_reports_of_a_host_that_answers_and_one_that_does_not(lab):
    here, away = (lab.host("ubuntu20.04", name=name, gpus=["mi210"]) for name in ("gpu01", "gpu02"))
    here.install_by_hand(rocm="6.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refusing = {"ansible_host": "127.0.0.1", "ansible_port": closed.getsockname()[1]}
        lab.inventory(here, away, host_vars={"gpu02": refusing}).rename(lab.directory / "lab.yml")

        examples = commands(section("docs/monitoring.md").partition("\n## ")[0])
        *written, plugin = (lab.gpuprov(*arguments) for arguments in examples)

    assert [each.code for each in (*written, plugin)] == [1, 1, 1, 2]
    assert plugin.stdout.startswith("GPUPROV CRITICAL - 2 hosts: 1 unreachable (gpu02), 1 ")
    rows = list(csv.DictReader((lab.directory / "fleet.csv").read_text().splitlines()))
    assert [(row["rocm"], row["gpu_count"]) for row in rows] == [("6.1", "1"), ("", "")]
    assert rows[1]["state"] == "unreachable"
    assert {
        'gpuprov_host_up{host="gpu01"} 1.0',
        'gpuprov_host_up{host="gpu02"} 0.0',
        'gpuprov_component_info{component="rocm",default="true",host="gpu01",version="6.1"} 1.0',
    } <= set((lab.directory / "gpuprov.prom").read_text().splitlines())
    page = (lab.directory / "fleet.html").read_text()
    assert "ROCm 6.1" in page and 'class="badge unreachable"' in page


def test_the_manual_lists_the_metrics_that_there_are():
    metrics = re.findall(r"^# TYPE (\w+)", prometheus.render(views(*MIXED)), re.M)

    assert re.findall(r"^\| `(gpuprov_\w+)`", section("docs/monitoring.md"), re.M) == metrics
