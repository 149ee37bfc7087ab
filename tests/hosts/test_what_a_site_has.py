"""Modes, secrets and users' own shells: what is a site's stays so, and is neither shown nor overlooked."""

import threading
from http.server import ThreadingHTTPServer
from socket import AF_INET6

import pytest

from gpuprov.core.runtime import call, library
from tests.export.exporting import assert_apply_finds_nothing, export, runs_in
from tests.hosts.support import apply, both_managers, run, unchanged, write_roles
from tests.lab import elf
from tests.lab.mirror import Handler

FILES = """\
    - file: {path: /srv/scratch, state: directory}
    - file: {path: /srv/shared, state: directory, group: video}
    - file: {path: /srv/new, state: directory}
    - file: {path: /srv/private, content: hunter2}
    - file: {path: /srv/opened, content: same, mode: "0644"}
    - file: {path: /srv/given, content: same, owner: root}
    - file: {path: /srv/fresh, content: x}
    - file: {path: /etc/profile.d/zz-gpuprov-site.sh, content: "true"}
    """
BEFORE = """
    cd /srv; mkdir -m 1777 scratch; mkdir -m 2770 shared; printf same | tee private opened given
    printf true >/etc/profile.d/zz-gpuprov-site.sh
    chown ops:ops * /etc/profile.d/zz-*; chmod 600 private opened given /etc/profile.d/zz-*
    """
AFTER = """\
fresh 644 root:root
given 600 root:ops
new 755 root:root
opened 644 ops:ops
private 600 ops:ops
scratch 1777 ops:ops
shared 2770 ops:video
/etc/profile.d/zz-gpuprov-site.sh 644 root:root
"""


@pytest.mark.parametrize("way", ["apply", "script", "dockerfile"])
def test_a_file_keeps_the_mode_and_owner_that_its_task_does_not_state(lab, way):
    host = lab.host("ubuntu20.04", container=True)
    host.run(BEFORE)
    request = ("--roles", "site", *write_roles(lab, {"site/tasks/main.yml": FILES}))

    if way == "apply":
        assert [change["diff"] for change in run(lab, host, "apply", *request).changes] == [
            "~ /srv/shared (group ops -> video)",
            "+ /srv/new/",
            "+ /srv/private (not shown: it is not readable by all)",
            "+ /srv/opened (not shown: it is not readable by all)\n~ /srv/opened (mode 600 -> 644)",
            "+ /srv/given (not shown: it is not readable by all)\n~ /srv/given (owner ops -> root)",
            "--- /srv/fresh\n+++ /srv/fresh\n@@ -0,0 +1 @@\n+x\n",
            "+ /etc/profile.d/zz-gpuprov-site.sh (not shown: it is not readable by all)\n"
            "~ /etc/profile.d/zz-gpuprov-site.sh (mode 600 -> 644, owner ops -> root, group ops -> root)",
        ]
    else:
        text = export(lab, way, "--os", "ubuntu20.04", *request)
        for script in runs_in(text) if way == "dockerfile" else [text]:
            host.run("sh", stdin=script)
        assert_apply_finds_nothing(lab, host, *request)

    assert host.run("cd /srv; stat -c '%n %a %U:%G' * /etc/profile.d/zz-*").stdout == AFTER
    assert host.read("/srv/private") == "hunter2"


def test_no_log_keeps_a_failure_out_of_the_output_and_of_both_logs(lab):
    host = lab.host("ubuntu20.04")
    path = write_roles(
        lab,
        {
            "site/tasks/main.yml": """\
            - {command: {test: 'echo error: {{ token }}', run: 'true'}, no_log: true}
            - name: Register {{ token }}
              command: {test: 'false', run: 'echo error: {{ token }} was refused >&2; false'}
              no_log: true
            """,
            "site/tasks/spare.yml": "[]",
            "shop/tasks/main.yml": """\
            - repository:
                {name: shop, url: '{{ url }}', key_url: '{{ url }}/key', fingerprints: '{{ "a" * 40 }}'}
              no_log: true
            """,
        },
    )
    variables = {"token": "s3cr3t", "url": f"{lab.mirror.url}/s3cr3t/apt"}

    failed = run(lab, host, "apply", "--roles", "site", *path, code=1, **variables)
    unfetched = run(lab, host, "plan", "--roles", "shop", *path, code=1, **variables)

    assert "Register {{ token }}: failed: no_log hides its output" in failed.said("step-failed")
    assert "spare.yml" in failed.said("role-ignored")
    assert "cannot fetch the signing key" in unfetched.said("mirror-failed")
    logs = "".join(path.read_text() for path in lab.home.rglob("*.log"))
    assert "no_log hides" in logs and "s3cr3t" not in f"{failed.result.output}{unfetched.result.output}{logs}"
    assert host.run("grep -rl s3cr3t /var/log /var/lib/gpuprov", check=False).stdout == ""
    assert list(lab.home.rglob(".no-change")) == []


@pytest.fixture
def mirror_on_ipv6(lab):
    """The lab's mirror once more, on the other loopback address."""
    server = type("Server", (ThreadingHTTPServer,), {"address_family": AF_INET6})(("::1", 0), Handler)
    server.owner = lab.mirror
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield f"[::1]:{server.server_port}"
    server.shutdown()
    server.server_close()


def host_with_another_release(lab, system, place):
    host = lab.host(system, container=True)
    host.add_vendor_sources(rocm="6.2.4")
    sources = "/etc/apt/sources.list.d" if host.system.apt else "/etc/yum.repos.d"
    host.run(f"sed -i '/amd.rocm/s,{lab.mirror.url},http://{place},' {sources}/*")
    return host, sources


@both_managers
def test_a_mirror_at_an_ipv6_address_serves_and_its_password_leaves_with_it(lab, mirror_on_ipv6, system):
    host, sources = host_with_another_release(lab, system, mirror_on_ipv6)
    lab.mirror.require_login("ann", "s3cr3t")
    mirror = {"gpuprov_amd_mirror": f"http://ann:s3cr3t@{mirror_on_ipv6}/amd"}
    saved = "/var/lib/gpuprov/changes/of-an-earlier-release/backup"
    host.write(f"{saved}/etc/apt/auth.conf.d/gpuprov-old.conf", "machine a login ann password s3cr3t\n")
    host.write(f"{saved}/etc/yum.repos.d/gpuprov-old.repo", "[old]\npassword=s3cr3t\n")

    run(lab, host, "apply", "--rocm", "6.1", "--no-verify", **mirror)

    assert "disabled by gpuprov" in host.run(f"cat {sources}/*").stdout
    refresh = (
        "apt-get update; apt-cache madison rocm-core"
        if host.system.apt
        else "dnf -qy repoquery --repo gpuprov-rocm rocm-core"
    )
    assert "6.1.0" in host.run(refresh).stdout

    run(lab, host, "remove", "rocm", **mirror)

    assert host.run("grep -rl s3cr3t /etc /var/lib/gpuprov /var/log /var/cache", check=False).stdout == ""
    assert host.read(f"{saved}/etc/yum.repos.d/gpuprov-old.repo") == "[old]\n"


@both_managers
def test_a_mirror_at_an_ipv6_address_serves_a_script(lab, mirror_on_ipv6, system):
    host, sources = host_with_another_release(lab, system, mirror_on_ipv6)
    request = ("--os", system, "--rocm", "6.1", "--container", *lab.mirror_flags)
    script = lab.gpuprov("export", "script", *request, "--amd-mirror", f"http://{mirror_on_ipv6}/amd").stdout

    host.run("sh", stdin=script)

    assert host.packages()["rocm-core"].startswith("6.1.0")
    assert mirror_on_ipv6 in host.run(f"cat {sources}/gpuprov-*").stdout
    assert "disabled by gpuprov" in host.run(f"cat {sources}/*").stdout


@pytest.mark.remedy("shell-differs")
def test_a_users_own_shell_that_finds_something_else_is_a_warning(lab):
    host = lab.host("ubuntu22.04")
    host.run("usermod -s /bin/bash ops; cp /etc/skel/.bashrc /etc/skel/.profile ~ops/")
    host.run("useradd -ms /bin/bash bob; useradd -ms /bin/bash eve; useradd -s /usr/sbin/nologin job")
    request = ("--cuda", "11.8", "--cudnn", "8.6", "--users", "ops,bob,eve,job")
    assert "shell-differs" not in apply(lab, host, *request).warnings
    host.write("/opt/old/libcudnn.so.8", elf("libcudnn.so.8"), mode=0o755)
    host.write("/opt/old/nvcc", "#!/bin/sh\n", mode=0o755)
    # A stock ~/.bashrc returns early in a shell that is not interactive.
    host.run("echo 'printf hello; read answer; export LD_LIBRARY_PATH=/opt/old' >>~ops/.bashrc")
    host.run("echo 'PATH=/opt/old:$PATH' >~bob/.bashrc; : >~bob/.bash_profile")
    host.run("echo PATH=/usr/bin >~eve/.bash_profile")

    with unchanged(host):
        outcome = run(lab, host, "verify", *request)

    assert [
        each["message"].partition(";")[0] for each in outcome.findings if each["code"] == "shell-differs"
    ] == [
        "for ops, libcudnn.so.8 is /opt/old/libcudnn.so.8 in an interactive shell",
        "for bob, nvcc is /opt/old/nvcc in an interactive shell and in `ssh HOST COMMAND`",
        "for eve, nvcc is missing in a login shell and in an interactive shell",
    ]

    host.run("sed -i /opt.old/d ~ops/.bashrc ~bob/.bashrc; : >~eve/.bash_profile")
    assert "shell-differs" not in run(lab, host, "verify", *request).warnings


def test_a_start_up_file_that_hangs_is_not_waited_for(lab):
    host = lab.host("ubuntu20.04")
    host.run(
        "usermod -s /bin/bash ops; echo 'case $- in *i*) sleep 600 ;; esac' >~ops/.bashrc; : >~ops/.profile"
    )
    script = library("", frozenset({"gp_ask_shells"})) + call("gp_ask_shells", 3, 'echo "$GP_ASKED"', "ops")

    answers = host.run(script).stdout.splitlines()

    assert "ops command" in answers and "ops terminal" not in answers
    host.wait_until("! grep -qsx 'sleep.600.' /proc/[0-9]*/cmdline")
