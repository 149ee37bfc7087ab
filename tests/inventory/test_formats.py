"""Files as people save them, and the slips that they make."""

import json
import os
from pathlib import Path

import pytest

from gpuprov.inventory import programs
from tests.inventory.files import hosts, only, refusal, write

SAMPLES = {
    "hosts": "# Zürich\n[gpu]\nn1 gpuprov_rocm=3.10\n[gpu:vars]\ngpuprov_reboot=yes\ngpuprov_cuda=11.8\n",
    "tree": "# Zürich\ngpu:\n  hosts:\n    n1:\n      gpuprov_rocm: 3.10\n  vars:\n    gpuprov_reboot: True\n"
    "    gpuprov_cuda: 11-8\n",
    "hosts.json": '{\n\t"gpu": {"hosts": {"n1": {"gpuprov_rocm": 3.10, "note": "\\ud83d\\ude00 {["}},\n'
    '\t"vars": {"gpuprov_reboot": true, "gpuprov_cuda": "v11.8"}}\n}\n',
}
SAVED = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "trailing blanks": lambda text: text.replace("\n", "  \n\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_means_the_same_however_it_was_saved(name, saved):
    host = only(write(name, SAVED[saved](SAMPLES[name])))
    assert (host.name, host.groups) == ("n1", ("gpu",))
    assert host.settings == {"rocm": "3.10", "cuda": "11.8", "reboot": True}


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        ("gpuprov_rocm = 3.5.1  # for the RX 580", {"rocm": "3.5.1"}),
        ("gpuprov_rocm=3.10 ; it's old", {"rocm": "3.10"}),
        ("gpuprov_rocm='3.10'  # quoted", {"rocm": "3.10"}),
        ("gpuprov_cudnn=None", {"cudnn": "none"}),
        ("gpuprov_users=['ann', 'bo']", {"users": ("ann", "bo")}),
        ("gpuprov_users=ann, bo", {"users": ("ann", "bo")}),
        ("gpuprov_nvidia_driver=470.80", {"nvidia_driver": "470.80"}),
        ("gpuprov_framework=torch==2.10", {"framework": ("torch==2.10",)}),
    ],
)
def test_ini_values(line, settings):
    assert only(write("hosts", f"n1\n[all:vars]\n{line}")).settings == settings


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        ("a.ini", "[g]\nn1 gpuprov_rcom=6.1", 2, "Did you mean gpuprov_rocm"),
        ("a.ini", "n1 gpuprov_rocm_version=6.1", 1, "Did you mean gpuprov_rocm"),
        ("a.ini", "n1 GPUPROV_ROCM=6.1", 1, "Did you mean gpuprov_rocm?"),
        ("a.ini", "n1 gpuprov-amd-driver=keep", 1, "Did you mean gpuprov_amd_driver?"),
        ("a.ini", "n1 gpuporv_cuda=11.8", 1, "Did you mean gpuprov_cuda?"),
        ("a.ini", "n1 gpuprov_rocm=6.1 gpuprov_rocm=6.0", 1, "duplicate key"),
        ("a.ini", "n1\n[all:vars]\nansible_user=a\nansible_user=b", 4, "also on line 3"),
        ("a.ini", "n1 gpuprov_rocm = 6.1", 1, "no blank around ="),
        ("a.ini", "n1 gpuprov_rocm=six", 1, "not a version"),
        ("a.ini", "n1 a='open", 1, "no closing quotation"),
        ("a.ini", "[g]\nn1\ngpuprov_rocm=6.1", 3, "belongs in a group's vars"),
        ("a.ini", "[gpus]\nn1\n[gpu:vars]\na=1", 3, "never defined. Did you mean gpus?"),
        ("a.ini", "[a:children]\nb", 2, "never defined"),
        ("a.ini", "[a:var]", 1, "Did you mean vars?"),
        ("a.ini", "[two words]", 1, "expected [group]"),
        ("a.ini", "[gpu\nn1", 1, "expected [group]"),
        ("a.ini", "[all:vars]\ngpuprov_rocm: 6.1", 2, "expected key=value"),
        ("a.ini", "[a:children]\nb\n[b:children]\na", 4, "a is in b is in a"),
        ("a.ini", "[a:children]\nall", 2, "loop"),
        ("a.ini", "n1:", 1, "port number"),
        ("a.ini", "n1:70000", 1, "not a port"),
        ("a.ini", "n1,n2", 1, "one host"),
        ("a.ini", "n1\nn;2", 2, "needs an ansible_host"),
        ("a.ini", "-oProxyCommand", 1, "cannot be a host name"),
        ("a.ini", "../n1", 1, "cannot be a host name"),
        ("a.yml", "g:\n  hosts:\n    - n1", 2, "not a list. Drop the dashes"),
        ("a.yml", "g:\n  vars:\n    - a: 1", 2, "not a list"),
        ("a.yml", "g:\n  hosts:\n    n1\n    n2", 2, "must be a map"),
        ("a.yml", "g:\n  hosts:\n    n1:\n    n1:", 4, "duplicate key"),
        ("a.yml", "g:\n  host:\n    n1:", 2, "Did you mean hosts?"),
        ("a.yml", "g:\n  gpuprov_rocm: 6.1", 2, "Put it under vars"),
        ("a.yml", "hosts:\n  n1:", 2, "Put hosts under a group"),
        ("a.yml", "g:\n  hosts:\n    n1:\n    gpuprov_rocm: 6.1", 4, "indentation"),
        ("a.yml", "g:\n  hosts:\n    n1:\n    vars:\n      a: 1", 4, "indentation"),
        ("a.yml", "g:\n  vars:\n    gpuprov:\n      rocm: 6.1", 3, "gpuprov_ followed by rocm"),
        ("a.yml", "g:\n  hosts:\n    n1:\n      gpuprov_cudnn: [8.9]", 4, "not a list"),
        ("a.yml", "- hosts: all\n  roles: [x]", 1, "playbook"),
        ("a.yml", "plugin: amazon.aws.aws_ec2", 1, "ansible-inventory -i a.yml --list"),
        ("a.json", '{"g": {"hosts": {"n1": {}},\n"vars": {"gpuprov_rocm": 3.1}}}', 2, "may have been 3.10"),
        ("a.json", '{"g": {"hosts": {"n1": {},\n"n1": {}}}}', 2, "duplicate key"),
        ("a.json", '{"g": {\n// ours\n"hosts": {"n1": {}}}}', 2, "no comments"),
        ("a.yml", "```yaml\ng:\n```", 1, "Markdown fence"),
        ("a.yml", "g:\n  vars:\n    a:\xa01", 2, "no-break space"),
        ("a.json", '{"g": {\n"hosts": {"n1": {}]}', 2, "broken JSON"),
    ],
)
def test_a_slip_is_named_with_its_line(name, text, line, words):
    message = refusal(write(name, text))
    assert message.startswith(f"{name}:{line}: ")
    assert words in message


def test_a_pasted_host_line():
    host = only(write("hosts", "n1 ansible_port=22.0 note='x'\xa0gpuprov_rocm=6.1"))
    assert (host.login.port, host.settings) == (22, {"rocm": "6.1"})


def test_other_roles_variables_never_get_in_the_way():
    text = (
        "n1 cuda_version=11-8 gpu_provider=x gpu_users=y gpuproxy=z a=1 a=2 b='{{ broken' ansible_foo={{x}}"
    )
    host = only(write("hosts", text))
    assert (host.settings, host.warnings, host.variables["a"]) == ({}, (), 2)


def test_an_unknown_key_of_a_group_is_a_warning():
    (warning,) = only(write("a.yml", "g:\n  hosts: n1\n  owner: ann")).warnings
    assert warning.startswith("a.yml:3: the group g has the key 'owner'")


def test_half_a_password_is_not_quoted_back():
    assert "horse" not in refusal(write("hosts", "n1 ansible_password=correct horse"))


def test_host_lists():
    found = hosts("ann@a.example, b:2222,gpu[01-02,07],[2001:db8::1]:22")
    assert [(host.login.user, host.login.address, host.login.port) for host in found.values()] == [
        ("ann", "a.example", None),
        ("", "b", 2222),
        *(("", name, None) for name in ("gpu01", "gpu02", "gpu07")),
        ("", "2001:db8::1", 22),
    ]
    assert len(hosts(",".join(f"node{number}" for number in range(200)))) == 200


def test_sources_that_give_no_hosts():
    write("lab.yml", "# empty")
    assert "Did you mean lab.yml?" in refusal("lab.yaml")
    assert "-i gpu01," in refusal("gpu01")
    assert refusal("lab.yml") == "lab.yml: the inventory has no hosts."
    assert "--local" in refusal()
    assert "TOML" in refusal(write("hosts.toml", "[g.hosts.n1]"))


def test_a_pipe_is_read_once():
    reading, writing = os.pipe()
    os.write(writing, b"[g]\nn1\n")
    os.close(writing)
    assert only(f"/dev/fd/{reading}").name == "n1"
    os.close(reading)


def test_a_directory_that_links_to_itself():
    write("site/hosts", "n1")
    Path("site/again").symlink_to(".")
    assert "link to a directory that holds it" in refusal("site")


def test_a_plain_file_with_the_executable_bit_is_not_run():
    assert only(write("hosts", "n1", 0o777)).name == "n1"


def test_a_script_with_hostvars_runs_once():
    listing = json.dumps({"g": ["n1"], "_meta": {"hostvars": {"n1": {"gpuprov_rocm": "3.10"}}}})
    assert only(write("cloud", f"#!/bin/sh\necho $1 >> calls\necho '{listing}'", 0o755)).settings == {
        "rocm": "3.10"
    }
    assert Path("calls").read_text() == "--list\n"


@pytest.mark.parametrize(
    ("text", "mode", "words"),
    [
        ("#!/bin/sh\necho token expired >&2; exit 3", 0o755, "status 3: token expired"),
        ("#!/bin/sh\necho hello", 0o755, "cloud (output):1: broken JSON"),
        ("#!/bin/sh\nexec yes", 0o755, "limit of 32 MiB"),
        ("#!/bin/sh\r\necho {}", 0o755, "line ends"),
        ("#!/bin/sh\necho {}", 0o644, "chmod +x"),
    ],
)
def test_a_script_that_fails(text, mode, words):
    assert words in refusal(write("cloud", text, mode))


def test_a_script_that_hangs(monkeypatch):
    monkeypatch.setattr(programs, "TIMEOUT_SECONDS", 0.05)
    assert "did not finish" in refusal(write("cloud", "#!/bin/sh\nexec sleep 60", 0o755))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("range", "n[0:999999999999]", "100,000 hosts"),
        ("product", "a[1:999]b[1:999]c[1:999]", "100,000 hosts"),
        ("variables", "n[1:99999] " + " ".join(f"v{n}=1" for n in range(60)), "5,000,000 variables"),
        ("line", "n1 a=" + "'x'" * 50_000, "100,000 characters"),
        ("name", "n" * 2000, "1000 characters"),
        ("groups", "".join(f"[g{n}:children]\ng{n + 1}\n" for n in range(2000)) + "[g2000]", "100 levels"),
        ("deep.json", '{"a":' * 50_000, "100 levels"),
    ],
    ids=lambda value: value[:12],
)
def test_input_past_a_limit_is_refused(name, text, words):
    assert f"limit of {words}" in refusal(write(name, text))
