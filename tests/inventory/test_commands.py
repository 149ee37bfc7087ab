"""`gpuprov inventory` and `gpuprov init`, and the example inventories."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.inventory.files import ROOT, hosts, only, write

EXAMPLES = ROOT / "inventories"


def gpuprov(*arguments):
    command = [Path(sys.executable).with_name("gpuprov"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_the_lab_example():
    found = hosts(str(EXAMPLES / "lab.yml"))
    assert len(found) == 8
    assert found["rx04.lab.example"].settings == {"rocm": "3.5.1"}
    assert found["mi01.lab.example"].settings == {"rocm": "6.1"}
    assert found["v100.lab.example"].settings == {"cuda": "10.0", "cudnn": "7.3.1"}


def test_the_cluster_example():
    found = hosts(str(EXAMPLES / "cluster"), limit="compute")
    assert len(found) == 24
    assert [found[f"gpu{n}.cluster.example"].settings["cuda"] for n in (15, 16)] == ["11.8", "12.2"]
    assert not any(host.warnings for host in found.values())


def test_the_bastion_example(monkeypatch):
    monkeypatch.setenv("GPU_SUDO_PASSWORD", "pw")
    login = only(str(EXAMPLES / "bastion.yml"), limit="gpu2").login
    assert (login.address, login.become_password) == ("gpu2.private.example", "pw")
    assert login.ssh_args == ("-o", "ProxyJump=jump@bastion.lab.example:2222")


def test_the_manual_shows_what_the_command_prints(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("COLUMNS", "80")
    manual = (ROOT / "docs/inventories.md").read_text()
    command, printed = re.search(r"\$ gpuprov (.*?)\n(.*?)```", manual, re.DOTALL).groups()
    assert gpuprov(*command.split()).stdout == printed


def test_json_and_text_show_origins_and_no_secrets():
    text = """
        [g]
        n1 ansible_host=192.0.2.1 ansible_port=2222 ansible_password=hunter2 gpuprov_rocm=3.10
        [g:vars]
        gpuprov_proxy=http://ann:hunter2@proxy.example
        gpuprov_users=ann,bo
        gpuprov_venv=/opt/[red]ml
        ansible_ssh_common_args=-o ProxyCommand="sshpass -p hunter2 ssh -W %h:%p b"
    """
    write("hosts", text)
    host = json.loads(gpuprov("inventory", "-i", "hosts", "--json").stdout)["hosts"]["n1"]
    assert [host[key] for key in ("address", "port", "user", "groups")] == ["192.0.2.1", 2222, None, ["g"]]
    assert host["settings"] == {
        "rocm": "3.10",
        "proxy": "http://proxy.example",
        "users": ["ann", "bo"],
        "venv": "/opt/[red]ml",
    }
    assert host["origins"]["proxy"] == "hosts:4"
    shown = gpuprov("inventory", "-i", "hosts").stdout
    assert "/opt/[red]ml" in shown and "a ProxyCommand" in shown
    assert "hunter2" not in shown + json.dumps(host)


def test_init_writes_an_inventory_and_never_overwrites():
    assert gpuprov("init").returncode == 0
    assert [host.settings for host in hosts("lab.yml").values()] == [{"rocm": "auto"}, {"cuda": "auto"}]
    write("lab.yml", "mine")
    again = gpuprov("init")
    assert (again.returncode, Path("lab.yml").read_text()) == (2, "mine")
    assert "already exists" in again.stderr


def test_every_commented_line_of_the_starter_works():
    starter = (ROOT / "templates/starter-inventory.yml").read_text()
    found = hosts(write("lab.yml", re.sub(r"(?m)^( +)# (?=\S+:( |$))", r"\1", starter)))
    assert len(found) == 9
    assert found["nvidia01.example"].login.port == 2222
    assert found["amd08.example"].settings["framework"] == ("torch==2.4",)


def test_thousands_of_hosts_that_all_differ_print_about_as_quickly_as_their_json():
    write("hosts", "".join(f"gpu{n} ansible_port={2000 + n} gpuprov_rocm=6.1\n" for n in range(5000)))

    def seconds(*flags):
        before = os.times().children_user
        assert "gpu4999" in gpuprov("inventory", "-i", "hosts", *flags).stdout
        return os.times().children_user - before

    assert seconds() < 2 * seconds("--json")
