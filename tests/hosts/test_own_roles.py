"""Users' own roles run with plan, apply and verify, like the built-in ones."""

import pytest

from tests.hosts.support import apply, as_user, both_managers, run, trees, unchanged, write_roles
from tests.lab import Package, key

ODD = 'it\'s $(touch /pwned) `touch /pwned` "%s" \\ {{ not_jinja\n'


@both_managers
def test_every_kind_of_task(lab, system):
    host = lab.host(system)
    publish = lab.mirror.add_apt_repository if host.system.apt else lab.mirror.add_rpm_repository
    url = publish("site", [Package("site-tool", "1.2-1"), Package("site-tool", "2.0-1")])
    host.write("/etc/site", "old\n")
    host.write("/etc/stale", "stale\n")
    path = write_roles(
        lab,
        {
            "site/tasks/main.yml": """\
            - repository:
                name: site
                url: "{{ site_url }}"
                key_url: "{{ site_key }}"
                fingerprints: "{{ site_fingerprint }}"
            - packages: {name: [site-tool=1.*], pin: site, repositories: [site], needs: [make]}
            - name: Say where we are
              file:
                path: /etc/site
                content: "{{ site_name }}"
              notify: Count
            - file: {path: /etc/token, content: hunter2, mode: "0600"}
            - file: {path: /etc/stale, state: absent}
            - file: {path: "/srv/our data", state: directory, owner: ops, mode: "2750"}
            - link: {path: /data, target: "/srv/our data"}
            - group: {name: science, members: "{{ gpu_users }}"}
            - command:
                test: test -f /srv/echo
                run: printf %s "{{ site_name }}" >/srv/echo
            """,
            "site/handlers/main.yml": "- name: Count\n  command: echo once >>/srv/count\n",
            "site/verify.py": """\
            def test_site_file(host, variables):
                assert host.file("/etc/site").content_string == variables["site_name"]

            def test_tool(host):
                assert host.package("site-tool").is_installed
            """,
        },
    )
    (lab.directory / "host_vars").mkdir()
    (lab.directory / "host_vars" / f"{host.name}.yml").write_text(f"site_name: !unsafe |\n  {ODD}")
    variables = {
        "site_url": url,
        "site_key": f"{lab.mirror.url}/os/key.asc",
        "site_fingerprint": key("os").fingerprint,
    }

    with unchanged(host):
        plan = run(lab, host, "plan", "--roles", "site", *path, **variables)
    assert "-old\n" in next(change["diff"] for change in plan.changes if change["step"] == "Say where we are")
    assert "hunter2" not in plan.result.output

    done = apply(lab, host, "--roles", "site", *path, **variables)

    assert done.results("passed") == ["site: site file", "site: tool"]
    assert [host.read(file) for file in ("/etc/site", "/srv/echo", "/srv/count")] == [ODD, ODD, "once\n"]
    assert trees(host, "/pwned /etc/stale") == []
    assert host.run("cat /var/lib/gpuprov/changes/*/backup/etc/s*").stdout == "old\nstale\n"
    assert host.run("stat -L -c '%a %U' /data /etc/token").stdout == "2750 ops\n600 root\n"
    assert "science" in as_user(host, "id -nG")
    host.upgrade()
    assert host.packages()["site-tool"] == "1.2-1"


def test_a_meta_package_is_not_taken_for_a_retired_branch(lab):
    host = lab.host("ubuntu20.04")
    metas = {"tool": "tool-9", "snake3": "snake38", "old-1": "old-2", "kit-4": "kit-4-bin"}
    metas["retired-470"] = "retired-535"
    packages = [Package(name, depends=[target]) for name, target in metas.items()]
    host.add_packages(*packages, *map(Package, metas.values()), install=False)
    tasks = """\
        - packages: {name: [old-1]}
        - packages: {name: [tool, snake3, kit-4], pin: site, lockstep: true}
        """
    retired = "- packages: {name: [retired-470], pin: retired, lockstep: true}\n"
    path = write_roles(lab, {"site/tasks/main.yml": tasks, "retired/tasks/main.yml": retired})

    planned = {package["name"] for package in run(lab, host, "plan", "--roles", "site", *path).packages}
    said = run(lab, host, "plan", "--roles", "site,retired", *path, code=1).said("package-missing")

    assert planned == {*metas, *metas.values()} - {"retired-470", "retired-535"}
    assert [name for name in metas if f"has {name}," in said] == ["retired-470"]


@pytest.mark.remedy("step-failed")
def test_a_step_that_does_not_take_is_a_failure_and_its_handler_is_not_lost(lab):
    host = lab.host("ubuntu20.04")
    path = write_roles(
        lab,
        {
            "site/tasks/main.yml": """\
            - file: {path: /etc/site, content: x}
              notify: Count
            - name: Wait for the licence
              command: {test: test -f /etc/licence, run: echo "no licence server" >&2}
            """,
            "site/handlers/main.yml": "- name: Count\n  command: echo once >>/srv/count\n",
            "fight/tasks/main.yml": "- file: {path: /etc/site, content: y}\n",
            "late/tasks/main.yml": '- file: {path: /etc/late, content: "{{ facts.kernal }}"}\n',
        },
    )

    said = run(lab, host, "apply", "--roles", "site", *path, code=1).said("step-failed")
    assert "Wait for the licence: still not so after the fix: no licence server" in said

    host.write("/etc/licence", "")
    apply(lab, host, "--roles", "site", *path)
    assert host.read("/srv/count") == "once\n"

    assert "still not as asked" in run(lab, host, "apply", "--roles", "site,fight", *path, code=1).said(
        "step-failed"
    )
    with unchanged(host):
        assert "late/tasks/main.yml:1" in run(lab, host, "apply", "--roles", "late", *path, code=2).said(
            "role-error"
        )


def test_a_role_of_the_same_name_replaces_a_built_in_one(lab):
    host = lab.host("ubuntu20.04")
    path = write_roles(
        lab, {"rocm/tasks/main.yml": '- file: {path: /etc/asked, content: "{{ stack.rocm.home }}"}\n'}
    )

    apply(lab, host, "--rocm", "6.1", *path)

    assert host.read("/etc/asked") == "/opt/rocm-6.1.0"
    assert trees(host) == []
