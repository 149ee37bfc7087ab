"""A role that was written for Ansible leaves a host as ansible-playbook does."""

import subprocess

import pytest

from gpuprov import api
from tests.export.exporting import export, run_script, runs_in
from tests.hosts.support import apply, refused, run, unchanged, write_roles

SITE = {
    "site/defaults/main.yml": "tools: [make]\nbanner: nobody\n",
    "site/vars/Debian.yml": "admins: adm\n",
    "site/vars/RedHat.yml": "admins: disk\n",
    "site/files/blob": "\0\1",
    "site/templates/motd.j2": """\
        # {{ ansible_managed }}
        {{ banner }}: {{ ansible_distribution }} {{ ansible_facts['distribution_major_version'] }}
        {% for tool in tools %}
        {{ tool }} on {{ ansible_architecture }}
        {% endfor %}
        """,
    "site/tasks/main.yml": """\
        - ansible.builtin.include_vars: "{{ ansible_os_family }}.yml"
        - assert: {that: "ansible_pkg_mgr in ['apt', 'dnf']"}
        - name: Files
          become: true
          block:
            - ansible.builtin.file: path=/srv/site/data state=directory owner=ops mode=u=rwx,g=rxs,o=
            - template: {src: motd.j2, dest: /srv/site/motd, group: "{{ admins }}"}
              notify: site changed
            - copy: src=blob dest=/srv/site/data owner=ops
            - file: {src: data/blob, dest: /srv/site/blob, state: link}
            - ansible.builtin.file: {path: /srv/old, state: absent}
            - name: Port
              lineinfile: path=/srv/conf regexp='^#?Port\\s' line="Port {{ item }}" validate='test -s %s'
              with_items: [2200]
            - name: Limits
              blockinfile: {path: /srv/conf, block: "memlock = $all\\n", insertafter: Port 2200}
        - user: {name: ops, groups: "video,{{ admins }}", append: true}
        - shell: echo {{ banner | quote }} | tr a-z A-Z >shouted
          args: {chdir: /srv/site, creates: shouted}
        """,
    "site/handlers/main.yml": "- {name: Count, listen: site changed, shell: echo once >>/srv/count}",
    "units/defaults/main.yml": "tools: [make]",
    "units/tasks/main.yml": """\
        - apt: name={{ tools | join(',') }} state=present update_cache=yes
          tags: apt
        - copy:
            dest: /etc/systemd/system/{{ item }}.service
            content: "[Service]\\nExecStart=/bin/sleep 1d\\n[Install]\\nWantedBy=multi-user.target\\n"
          loop: [now, later, idle, named]
          notify: [Restart, Reload]
        - ansible.builtin.service: {name: now, state: started}
        - systemd: {name: later, enabled: true, daemon_reload: true}
        - copy:
            dest: /etc/systemd/system/indirect.service
            content: "[Service]\\nExecStart=/bin/true\\n[Install]\\nAlso=named.service\\n"
        - systemd: {name: indirect, enabled: true}
        - service: {name: old, state: stopped, enabled: false}
        - systemd: {name: never, masked: true}
        - copy: {dest: /srv/size, content: "{{ ansible_processor_vcpus }} {{ ansible_memtotal_mb }}"}
        """,
    "units/handlers/main.yml": """\
        - {name: Restart, systemd: name=now state=restarted daemon_reload=yes}
        - {name: Reload, service: name=idle state=reloaded}
        """,
}
LOOK = """
    find /srv -printf '%p %y %m %u %g %l\\n' | sort
    find /srv -type f | sort | xargs sha256sum
    id -nG ops
"""
BANNER = ("-e", "banner='the $(lab)'")


def prepared(host):
    host.write("/srv/conf", "#Port 22\nlast", mode=0o664)
    host.write("/srv/old/deep/file", "")
    return host


def test_one_role_leaves_two_hosts_the_same(lab):
    theirs, ours = (prepared(lab.host("ubuntu22.04", python=True, systemd=True)) for _ in range(2))
    unit = "[Service]\nExecStart=/bin/sleep 1d\n[Install]\nWantedBy=multi-user.target\n"
    for host in (theirs, ours):
        host.write("/etc/systemd/system/old.service", unit)
        host.run("systemctl enable --now old")
    # Ansible's apt needs python3-apt, which the lab lacks.
    theirs.install("make")
    request = ("--roles", "site,units", *write_roles(lab, SITE), *BANNER, "-b")
    (lab.directory / "play.yml").write_text("- {hosts: all, become: true, roles: [site, units]}")
    played = subprocess.run(
        ["ansible-playbook", "-i", lab.inventory(theirs), *BANNER, "--skip-tags", "apt", "play.yml"],
        cwd=lab.directory,
        env=lab.environment
        | {"ANSIBLE_PIPELINING": "1", "ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=5s"},
        input="",
        capture_output=True,
        text=True,
    )
    assert played.returncode == 0, played.stdout + played.stderr

    with unchanged(ours, ignoring=("/var/log/journal",)):
        plan = run(lab, ours, "plan", *request)
    done, again = (run(lab, ours, "apply", *request) for _ in range(2))

    units = "now later old never idle named"
    look = LOOK + f"for unit in {units}; do systemctl is-enabled $unit; systemctl is-active $unit; done"
    assert ours.run(look, check=False).stdout == theirs.run(look, check=False).stdout
    assert again.status == "ok"
    assert ours.packages() == theirs.packages()
    diffs = {change["step"]: change["diff"] for change in plan.changes}
    assert "-#Port 22\n+Port 2200\n" in diffs["Port"]
    assert " Port 2200\n+# BEGIN" in diffs["Limits"]
    assert [each for each in plan.changes if "reads its units" not in each["diff"]] == done.changes


@pytest.mark.parametrize("system", ["ubuntu20.04", "ubi9"])
def test_the_exports_leave_a_host_as_apply_does(lab, system):
    applied, scripted, built = map(prepared, lab.hosts(3, system, container=True))
    request = ("--roles", "site", *write_roles(lab, SITE), *BANNER)

    apply(lab, applied, *request)
    script = export(lab, "script", "--os", system, "--container", *request)
    assert [run_script(scripted, script).code for _ in range(2)] == [0, 0]
    for command in runs_in(export(lab, "dockerfile", "--os", system, *request)):
        built.run(command)

    assert applied.read("/srv/site/shouted") == "THE $(LAB)\n"
    assert scripted.run(LOOK).stdout == built.run(LOOK).stdout == applied.run(LOOK).stdout
    assert not built.exists("/gpuprov-steps.sh")


@pytest.mark.remedy("role-refused")
def test_a_role_refuses_a_host_before_anything_changes(lab):
    host = lab.host("ubuntu20.04")
    tasks = """\
        - debug: {msg: "on {{ ansible_hostname }}"}
        - lineinfile: {path: /srv/first, line: a, create: true}
        - lineinfile: {path: /srv/conf, line: a, mode: '0600'}
        - fail: {msg: "{{ ansible_distribution }} is too old"}
          when: not (old_will_do | default(false) | bool)
        """
    request = ("--roles", "site", *write_roles(lab, {"site/tasks/main.yml": tasks}))

    assert "Ubuntu is too old (" in refused(lab, host, *request).said("role-refused")
    request += ("-e", "old_will_do=yes")
    assert "/srv/conf does not exist" in refused(lab, host, *request).said("role-refused")
    host.write("/srv/conf", "hunter2\n")
    shown = lab.gpuprov("apply", "-i", lab.inventory(host), *request, "--diff")

    assert (shown.code, host.read("/srv/conf")) == (0, "hunter2\na\n"), shown
    assert "+a" in shown.stdout and "mode 644 -> 600" in shown.stdout and "hunter2" not in shown.output
    assert f"site: on {host.run('uname -n').stdout.strip()}" in shown.stdout


def test_tags_can_leave_the_stack_out(lab):
    host = lab.host("ubuntu20.04", gpus=["mi210"])
    tasks = """\
        - {copy: {dest: /srv/motd, content: a}, tags: motd}
        - {copy: {dest: /srv/home, content: "{{ stack.rocm.home if stack.rocm else '' }}"}, tags: home}
        """
    request = ("--rocm", "6.1", "--roles", "site", *write_roles(lab, {"site/tasks/main.yml": tasks}))

    done = run(lab, host, "apply", *request, "--tags", "motd")
    needy = lab.gpuprov("apply", "-i", lab.inventory(host), *request, "--skip-tags", "stack")
    stack = run(lab, host, "plan", *request, "--tags", "stack")

    assert (done.packages, done.stack, len(done.changes)) == ([], {}, 1)
    assert needy.code and "add the tag stack" in needy.output and not host.exists("/srv/home")
    assert stack.packages and "site" not in {each["role"] for each in stack.changes}


def test_a_link_that_keeps_its_target_is_not_shown_as_removed_and_added(lab):
    host = lab.host("ubuntu20.04")
    host.run("mkdir /opt/tool-1 && update-alternatives --install /opt/tool tool /opt/tool-1 1")
    tasks = "- link: {path: /opt/tool, target: /opt/tool-1}"

    done = apply(lab, host, "--roles", "site", *write_roles(lab, {"site/tasks/main.yml": tasks}))

    assert [each["diff"] for each in done.changes] == [
        "~ /opt/tool (still leads to /opt/tool-1, and is set to stay so)"
    ]


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ("lineinfile: {path: /srv/conf, regexp: '(l.*)', line: '\\1 more', backrefs: true}", "again"),
        ("lineinfile: {path: /bin/true, line: a}", "is not a text file"),
        ("lineinfile: {path: /srv/conf, line: a, validate: 'grep -q nothing %s'}", "validate refused"),
        ("file: {path: /srv/conf, src: /etc, state: link}", "force: true replaces it"),
        ("file: {path: /srv/old, state: absent}", "ansible.builtin.file removes"),
        ("user: {name: ops, groups: nobodies}", "there is no group nobodies"),
        ("service: {name: misspelt, state: stopped}", "there is no unit misspelt"),
        ("dnf: {name: make}", "the host has apt"),
    ],
)
def test_a_task_that_cannot_succeed_leaves_its_subject_alone(lab, task, said):
    host = prepared(lab.host("ubuntu20.04"))
    path = write_roles(lab, {"site/tasks/main.yml": f"- {task}"})

    with unchanged(host, ignoring=("/var",)):
        done = run(lab, host, "apply", "--roles", "site", *path, code=1)

    assert said in done.said("role-refused") + done.said("step-failed")


def test_the_api_takes_extra_variables_and_tags(lab):
    host = lab.host("ubuntu20.04", container=True)
    tasks = """
        - {copy: {dest: /etc/said, content: '{{ word }}'}, tags: mine}
        - {copy: {dest: /etc/other, content: x}}
    """
    _, path = write_roles(lab, {"site/tasks/main.yml": tasks})
    inventory, asked = lab.inventory(host), {"cuda": "11.8", "roles": "site", "roles_path": str(path)}

    report = api.apply(inventory, **asked, extra_vars={"word": "a b"}, tags="mine")

    assert (report.exit_code, host.read("/etc/said")) == (0, "a b")
    assert not host.exists("/etc/other") and not host.exists("/usr/local/cuda")
    with pytest.raises(api.InputError, match="only plan, apply and export"):
        api.remove("cuda", inventory, tags="mine")
