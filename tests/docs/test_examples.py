"""The manual's examples, run as they are written."""

import subprocess
import sys

import yaml

from tests.docs.pages import blocks, commands, section
from tests.hosts.support import target_of, trees


def write_inventory(lab, hosts, text):
    """The manual's inventory, and beside it the way to the lab's hosts and mirror."""
    reach = yaml.safe_load(lab.inventory(*hosts).read_text())["all"]
    (lab.directory / "lab.yml").write_text(text)
    for directory, entries in (("host_vars", reach["hosts"]), ("group_vars", {"all": reach["vars"]})):
        (lab.directory / directory).mkdir()
        for name, variables in entries.items():
            (lab.directory / directory / f"{name}.yml").write_text(yaml.safe_dump(variables))


def succeed(lab, arguments):
    result = lab.gpuprov(*arguments)
    assert result.code == 0, str(result)
    return result


def test_a_week_in_a_lab(lab):
    text = section("docs/getting-started.md", "A lab")
    hosts = [lab.host("ubuntu20.04", name=f"gpu0{number}.lab.example", gpus=["mi210"]) for number in (1, 2)]
    write_inventory(lab, hosts, *blocks(text, "yaml"))

    releases = []
    for arguments in commands(text):
        succeed(lab, arguments)
        releases.append("".join(trees(hosts[1], "/opt/rocm-*")).removeprefix("/opt/rocm-"))

    assert releases == ["", "", "6.1.0", "6.1.0", "6.0.0", "6.1.0", "6.1.0", ""]
    assert "rocm-dev: 6.1.0" in (lab.directory / "gpu.lock").read_text()


def test_one_workstation(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"])
    # `auto` takes the newest release, which the lab's mirror has only as 7.2.0.
    host.install_by_hand(rocm="7.2", packages=["rocm-core"])

    for arguments in commands(section("docs/getting-started.md", "One workstation")):
        result = host.gpuprov(*arguments, *lab.mirror_flags, user=host.user)
        assert result.code == 0, str(result)

    assert "rocm-libs" in host.packages()
    host.reboot()
    assert "gfx90a" in host.run("rocminfo", user=host.user).stdout


def test_a_cloud(lab):
    explained, _ = (succeed(lab, each) for each in commands(section("docs/getting-started.md", "A cloud")))

    assert "PyTorch 2.4" in explained.stdout
    assert (lab.directory / "user-data.yml").read_text().startswith("#cloud-config\n")


def test_the_example_role_and_the_api(lab):
    text = section("docs/roles.md")
    host = lab.host("ubuntu20.04", name="gpu01")
    write_inventory(lab, [host], "all:\n  hosts:\n    gpu01: {site_name: the lab}\n")
    (lab.directory / "roles/site/tasks").mkdir(parents=True)
    (lab.directory / "roles/site/tasks/main.yml").write_text("\n".join(blocks(text, "yaml")))
    (lab.directory / "roles/site/verify.py").write_text(*blocks(text, "python"))

    *_, verified = (succeed(lab, arguments) for arguments in commands(text))

    assert host.read("/etc/site") == "the lab"
    assert "passed site: site is named" in verified.stdout

    program = [sys.executable, "-c", blocks(section("docs/api.md"), "python")[0]]
    printed = subprocess.check_output(program, cwd=lab.directory, env=lab.environment, text=True)
    assert printed == "gpu01 changed ['no-gpu']\n"
    assert "rocm-dev" in host.packages()


def test_the_fabfile(lab):
    text = section("docs/api.md", "From a fabfile")
    hosts = [lab.host("ubuntu20.04", name=f"gpu0{number}", gpus=["mi210"]) for number in (1, 2)]
    (lab.directory / "fabfile.py").write_text(*blocks(text, "python"))
    mirror = {"amd_mirror": lab.mirror.amd, "trusted_keys": lab.trusted_keys}
    (lab.directory / "fabric.yml").write_text(yaml.safe_dump({"gpuprov": mirror}))
    (lab.home / ".ssh").mkdir()
    (lab.home / ".ssh/config").write_text(
        f"User {hosts[0].user}\nIdentityFile {lab.ssh_key}\nUserKnownHostsFile {lab.known_hosts}\n"
        + "".join(f"Host {host.name}\nHostName {host.address}\nPort {host.port}\n" for host in hosts)
    )

    script = "".join(["set -e\n", *blocks(text, "sh")])
    printed = subprocess.check_output(
        script, shell=True, cwd=lab.directory, env=lab.environment, input="", text=True
    )

    lines = printed.splitlines()
    assert {"gpu01 changed", "rocm-6.1.0"} <= set(lines)
    assert lines[-2:] == ["gpu01 ok", "gpu02 ok"]
    assert ["rocm-dev" in host.packages() for host in hosts] == [True, False]


def test_a_shared_server(lab):
    host = lab.host("ubuntu20.04", gpus=["v100"], real="lmod")
    write_inventory(lab, [host], f"all: {{hosts: {{{host.name}: }}}}")

    states = []
    for arguments in commands(section("docs/side-by-side.md", "A shared server")):
        succeed(lab, arguments)
        states.append(
            (host.run("ls /etc/lmod/modules/cuda").stdout.split(), target_of(host, "/usr/local/cuda")[-4:])
        )

    three = ["10.1", "11.8", "12.2"]
    assert states == [(three, "12.2"), (three, "11.8"), (three[1:], "11.8")]
