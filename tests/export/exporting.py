"""Exports for the lab's hosts, and what to expect of those hosts afterwards."""

import base64
import gzip
import json
import re

RESULT = "/var/lib/gpuprov/first-boot.result"
A100 = ("--os", "ubuntu20.04", "--gpu", "a100", "--cuda", "11.0", "--cudnn", "8.0.2")
MOTD = ("--os", "ubuntu20.04", "--roles", "motd", "--roles-path", "roles")


def write_role(lab, tasks):
    (lab.directory / "roles/motd/tasks").mkdir(parents=True)
    (lab.directory / "roles/motd/tasks/main.yml").write_text(json.dumps(tasks))


def export(lab, kind, *arguments):
    result = lab.gpuprov("export", kind, *arguments, *lab.mirror_flags)
    assert result.code == 0, result
    return result.stdout


def run_script(host, script, **options):
    """As its login user would."""
    host.write("/tmp/gpu.sh", script)
    return host.run("sudo sh /tmp/gpu.sh", user=host.user, check=False, **options)


def content_of(file):
    """An entry of write_files, as cloud-init decodes it."""
    if file.get("encoding") == "gz+b64":
        return gzip.decompress(base64.b64decode(file["content"])).decode()
    return file["content"]


def write_files_and_runcmd(host, config):
    for file in config["write_files"]:
        host.write(file["path"], content_of(file))
    host.run("\n".join(config["runcmd"]))


def runs_in(dockerfile):
    """The commands of its RUNs, with their lines joined as a builder joins them."""
    without_comments = re.sub(r"^ *#.*\n", "", dockerfile, flags=re.M)
    return re.findall(r"^RUN (.*)", without_comments.replace("\\\n", ""), re.M)


def assert_apply_finds_nothing(lab, host, *request):
    lab.mirror.stop()
    before = host.snapshot()
    result = lab.gpuprov("apply", "-i", lab.inventory(host), *request, "--json")
    report = result.json["hosts"][host.name]
    assert (result.code, report["status"], report["changes"], report["packages"]) == (0, "ok", [], []), result
    assert not report["reboot_required"]
    assert host.snapshot() == before
