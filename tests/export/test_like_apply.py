"""The exports have their own shell code. These tests hold it to what `apply` does."""

import pytest

from tests.export.exporting import assert_apply_finds_nothing, export, run_script, runs_in, write_role
from tests.lab import Package, key
from tests.lab.wheel_index import publish, wheel
from tests.release import released

TEXT = "it's $(touch /ran) `too` \"$HOME\" \\n %s é <<END\n# a comment\n\n\ttab \\\n{{ '{{' }} x }}\nEND"
ODD_PATH = "/etc/it's a $(touch ran) é"


def records(host):
    """With the pins and holds, and without the id of the boot."""
    script = "cd /var/lib/gpuprov/sets; grep -Hv ^boot *; apt-mark showhold; cat /etc/apt/preferences.d/*"
    found = host.run(f"{script} /etc/dnf/plugins/versionlock.list /etc/dnf/modules.d/*", check=False)
    return sorted(found.stdout.splitlines())


@pytest.mark.parametrize(
    ("system", "gpus", "request_"),
    [
        ("ubuntu20.04", ("mi210",), ("--rocm", "6.1")),
        # The newest driver has no fabric manager yet, and cuDNN is borrowed.
        ("ubuntu20.04", ("a100", "10de:1af1"), ("--cuda", "11.0", "--cudnn", "8.0.2")),
        # The newest packages of 470 are empty, and lead to 535.
        ("ubuntu22.04", ("t4",), ("--nvidia-driver", "470")),
        # A later branch's NVML obsoletes this one's.
        ("rocky9", ("a100", "10de:1af1"), ("--cuda", "11.8", "--nvidia-driver", "535")),
    ],
)
def test_a_script_installs_and_records_what_apply_does(lab, system, gpus, request_):
    applied, scripted = hosts = lab.hosts(2, system, gpus=gpus[:1], nvswitches=6 * len(gpus[1:]))
    for host in hosts if system == "rocky9" else ():
        host.install("epel-release")
    applying = lab.popen("apply", "-i", lab.inventory(applied), *request_, "--no-verify")

    script = export(lab, "script", "--os", system, *(f"--gpu={gpu}" for gpu in gpus), *request_)

    result = run_script(scripted, script)

    assert result.code == 0, result
    assert lab.finish(applying).code == 0
    assert scripted.packages() == applied.packages()
    assert records(scripted) == records(applied)
    assert any(":package " in line for line in records(scripted))
    before = applied.snapshot()
    assert run_script(applied, script).stdout.count("\n") == 1
    assert applied.snapshot() == before


def every_kind_of_task(lab, host):
    packages = [
        Package("tool", f"{version}-1", [f"part (= {version}-1)"]) for version in ("1.9", "1.10", "2.0")
    ]
    packages += [Package("part", each.version) for each in packages]
    packages += [Package("renumbered", version) for version in ("1:1.0-1", "2.0-1")]
    add = lab.mirror.add_apt_repository if host.system.apt else lab.mirror.add_rpm_repository
    repository = {"name": "own", "url": add("own/tools", packages), "key_url": f"{lab.mirror.url}/os/key.asc"}
    index = publish(lab.mirror, "simple", wheel("greeter", "1.0", {}))
    wanted = ["tool=1.*", "renumbered=?.0*"]
    pinned = {"pin": "tools", "name": wanted, "repositories": "own", "optional": ["file", "nowhere"]}
    write_role(
        lab,
        [
            {"repository": repository | {"fingerprints": key("os").fingerprint}},
            {"packages": pinned | {"limits": "part=1.*"}},
            {"packages": {"name": "unwanted", "state": "absent"}},
            {"name": "It's $(touch /ran) \\", "file": {"path": ODD_PATH, "content": TEXT}, "notify": "Count"},
            {"file": {"path": "/etc/issue", "content": f"{TEXT}\n", "mode": "0640", "owner": "ops"}},
            {"file": {"path": "/etc/tool", "content": "@VERSION@\n", "version_of": "tool"}},
            {"file": {"path": "/srv/shared", "state": "directory", "mode": "2775", "group": "video"}},
            {"file": {"path": "/etc/stale", "state": "absent"}},
            {"link": {"path": "/etc/in-the-way", "target": "/etc/tool"}},
            {"link": {"path": "/etc/dead", "state": "pruned"}},
            {"group": {"name": "builders", "members": "ops"}},
            {"group": {"name": "unknown", "members": "ops", "create": False}},
            {
                "command": {
                    "test": "test -e /etc/made",
                    "run": '# Two lines.\nprintf %s {{ "a\'$b" }} >/etc/made',
                }
            },
            {"venv": {"path": "/opt/env", "requirements": "greeter==1.0", "index_url": index}},
        ],
    )
    (lab.directory / "roles/motd/handlers").mkdir()
    (lab.directory / "roles/motd/handlers/main.yml").write_text(
        "- {name: Count, command: echo 1 >>/etc/count}"
    )
    host.add_packages(Package("unwanted"))
    host.run("touch /etc/stale; echo mine >/etc/in-the-way; ln -s nowhere /etc/dead")


@pytest.mark.parametrize("kind", ["script", "dockerfile"])
@pytest.mark.parametrize("system", ["ubuntu20.04", "ubi9"])
def test_every_kind_of_task_works_and_text_stays_text(lab, system, kind):
    host = lab.host(system, container=True, python=True)
    every_kind_of_task(lab, host)
    request = ("--roles", "motd", "--roles-path", "roles")

    text = export(lab, kind, "--os", system, *request)
    for script in runs_in(text) if kind == "dockerfile" else [text, text]:
        host.run("sh", stdin=script)

    written = TEXT.replace("{{ '{{' }}", "{{")
    assert (host.read(ODD_PATH), host.read("/etc/issue")) == (written, f"{written}\n")
    assert [host.read(f"/etc/{name}") for name in ("tool", "made", "count")] == ["1.10\n", "a'$b", "1\n"]
    assert host.read("/etc/in-the-way.before-gpuprov") == "mine\n"
    assert not host.exists("/ran")
    assert "package part 1.10-1 own\n" in host.read("/var/lib/gpuprov/sets/tools")
    assert "package renumbered 1:1.0-1 own\n" in host.read("/var/lib/gpuprov/sets/tools")
    assert "unwanted" not in host.packages()
    assert_apply_finds_nothing(lab, host, *request)


@pytest.mark.parametrize(
    ("system", "gpu", "request_"),
    [
        ("ubuntu20.04", "a100", ("--cuda", "11.0", "--cudnn", "8.0.2")),
        ("ubi9", "mi210", ("--rocm", "6.1")),
        ("ubi9", "t4", ("--cuda", "12.8")),
    ],
)
def test_apply_finds_nothing_to_change_in_an_image(lab, system, gpu, request_):
    host = lab.host(system, gpus=[gpu], container=True)

    for run in runs_in(export(lab, "dockerfile", "--os", system, "--gpu", gpu, *request_)):
        host.run(run)

    assert_apply_finds_nothing(lab, host, *request_)


def test_a_service_is_started_and_a_replaced_file_is_saved(lab):
    host = lab.host("ubuntu20.04")
    host.write("/etc/systemd/system/own.service", "old")
    unit = "[Service]\nType=oneshot\nExecStart=/bin/touch /run/own\n[Install]\nWantedBy=multi-user.target\n"
    write_role(
        lab,
        [
            {"file": {"path": "/etc/systemd/system/own.service", "content": unit}},
            {"service": {"name": "own"}},
        ],
    )
    request = ("--roles", "motd", "--roles-path", "roles")

    result = run_script(host, export(lab, "script", "--os", "ubuntu20.04", *request))

    assert result.code == 0, result
    assert host.exists("/run/own")
    assert host.read("/var/lib/gpuprov/backup/etc/systemd/system/own.service") == "old"
    assert_apply_finds_nothing(lab, host, *request)


@pytest.mark.parametrize("system", ["ubuntu20.04", "ubi9"])
def test_the_hosts_sources_for_another_release_are_disabled(lab, system):
    host = lab.host(system, container=True)
    host.add_vendor_sources(rocm="6.2.4")
    stanzas = f"Types: deb\nURIs: {lab.mirror.amd}/rocm/apt/6.1\nSuites: focal\nComponents: main\n\n# kept\n"
    host.write("/etc/apt/sources.list.d/more.sources", stanzas)

    result = run_script(host, export(lab, "script", "--os", system, "--rocm", "6.1", "--container"))

    assert result.code == 0, result
    assert host.packages()["rocm-core"].startswith("6.1.0")
    offered = host.run(
        "apt-get -qq update; apt-cache madison rocm-core || dnf -q repoquery --disableplugin='*'"
    )
    assert "6.1.0" in offered.stdout and "6.2.4" not in offered.stdout
    assert host.read("/etc/apt/sources.list.d/more.sources").endswith("main\n\n# kept\n")
    assert_apply_finds_nothing(lab, host, "--rocm", "6.1")


def test_a_host_that_the_releases_export_set_up_needs_nothing(lab):
    host = lab.host("ubuntu20.04", gpus=["rx580"])
    request = ("--os", "ubuntu20.04", "--gpu", "rx580", "--rocm", "3.5.1")
    exporting = lab.popen("export", "script", *request, *lab.mirror_flags, env=released.environment())
    old_script = lab.finish(exporting).stdout
    assert "gp_script" in old_script
    assert run_script(host, old_script).code == 0
    assert run_script(host, export(lab, "script", *request)).code == 0

    assert_apply_finds_nothing(lab, host, *request[4:])
