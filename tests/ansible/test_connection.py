"""The task reaches the host that the play means, in the way that the play says."""

from tests.ansible.support import needs_ansible, play, write
from tests.lab.checkout import PYTHON
from tests.lab.slurm import Cluster

pytestmark = needs_ansible
SITE = "gpuprov.gpu.stack: {roles: site, roles_path: own}"
NO_LOGIN = dict.fromkeys(("ansible_user", "ansible_ssh_private_key_file", "ansible_ssh_common_args"))


def login_flags(lab):
    return "--private-key", lab.ssh_key, f"--ssh-common-args=-o UserKnownHostsFile={lab.known_hosts}"


def test_keywords_flags_and_passwords(lab):
    host = lab.host("ubuntu20.04")
    host.run("echo ops:sesame-42 | chpasswd; echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/90-lab")
    host.run("echo 'Defaults timestamp_timeout=0' >>/etc/sudoers.d/90-lab")
    for role in ("meek", "plain"):
        write(lab, f"plays/roles/{role}/tasks/main.yml", f"- {{name: {role}, {SITE}, check_mode: true}}")
    body = f"""
    remote_user: ops
    port: {host.port}
    ignore_errors: true
    ignore_unreachable: true
    roles: [{{role: meek, become: false}}, plain]
    tasks:
      - {{name: wrong, {SITE}, become: true, vars: {{ansible_become_password: not-sesame}}}}
      - {{name: stranger, {SITE}, vars: {{ansible_ssh_common_args: ""}}}}
      - block: [{{name: declined, {SITE}}}]
        become: false
      - {{name: become, {SITE}, become: true}}
      - {{name: unsaid, {SITE}}}
    """
    password = ("--become-password-file", write(lab, "password", "sesame-42"))

    played = play(lab, f"{host.address},", body, *login_flags(lab), *password, "-vvv")

    expected = {"wrong": "failed", "stranger": "unreachable", "declined": "failed"}
    expected |= {"meek": "failed", "plain": "changed"}
    assert played.verdicts() == expected | {"become": "changed", "unsaid": "ok"}, str(played.result)
    assert played.of("wrong")["msg"].startswith("sudo-failed")
    assert played.of("stranger")["msg"].startswith("host-key-unknown")
    assert played.of("declined")["msg"].startswith("become: is off")
    assert "sesame-42" not in played.result.output


def test_a_login_by_password(lab):
    host = lab.host("ubuntu20.04")
    host.run("echo ops:sesame-42 | chpasswd")
    inventory = lab.inventory(host, ansible_ssh_private_key_file=None)
    body = f"""
    ignore_unreachable: true
    tasks:
      - {{name: wrong, {SITE}, vars: {{ansible_password: not-sesame}}}}
      - {{name: right, {SITE}, vars: {{ansible_control_path_dir: /dev/null/cp}}}}
    """

    played = play(lab, inventory, body, "--connection-password-file", write(lab, "password", "sesame-42"))

    assert played.verdicts() == {"wrong": "unreachable", "right": "changed"}, str(played.result)
    assert "could not close its own connection" in played.result.stderr


def test_a_delegate_is_provisioned_by_its_own_variables(lab):
    first, second = hosts = lab.host("ubuntu20.04"), lab.host("ubuntu20.04")
    own = {
        first.name: {"gpuprov_rocm": "6.1", "site": "first"},
        second.name: {"site": "{{ inventory_hostname }}"},
    }
    body = f"tasks: [{{name: stack, {SITE}, delegate_to: {second.name}}}]"

    played = play(lab, lab.inventory(hosts, host_vars=own), body, "--limit", first.name)

    assert played.of("stack", first)["verdict"] == "changed"
    assert (second.read("/etc/site"), first.exists("/etc/site")) == (second.name, False)
    assert "rocm-core" not in second.packages()


def test_a_local_play_provisions_the_machine_that_runs_it(lab):
    host = lab.host("ubuntu22.04")
    host.write("/srv/own/site/tasks/main.yml", "- file: {path: /etc/site, content: here}\n")
    host.write("/srv/play.yml", f"- {{hosts: localhost, gather_facts: false, tasks: [{{{SITE}}}]}}\n")

    done = host.run(
        f"LC_ALL=C.UTF-8 {PYTHON} -B -m ansible playbook /srv/play.yml 2>&1 | cat", user=host.user
    )

    assert "changed=1" in done.stdout, done.stdout
    assert host.read("/etc/site") == "here"


def test_a_node_is_drained_through_the_inventorys_slurm_controller(lab):
    cluster = Cluster(lab, 1)
    (node,), seen = cluster.nodes, lab.directory / "seen"
    node.run("chmod 0 /usr/bin/scontrol")
    own = {"gpuprov_drain": "slurm", "gpuprov_slurm_controller": "ctl"}
    inventory = lab.inventory(cluster.controller, node, host_vars={node.name: own}, **NO_LOGIN)
    body = f"""
    remote_user: ops
    module_defaults: {{gpuprov.gpu.stack: {{wait: 1m}}}}
    tasks:
      - name: stack
        gpuprov.gpu.stack: {{roles: site, roles_path: own, after_change: echo $GPUPROV_STATUS >{seen}}}
    """

    played = play(lab, inventory, body, *login_flags(lab), "--limit", node.name)

    assert "out_of_service_seconds" in played.of("stack"), str(played.result)
    assert seen.read_text() == "changed\n"
    assert cluster.controller.run("sinfo -hN -o %t").stdout == "idle\n"
