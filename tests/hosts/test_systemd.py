"""The `service` task under real systemd, and under the lab's imitation, which must agree with it."""

import pytest

from tests.hosts.support import run

either_systemd = pytest.mark.parametrize("systemd", [True, False], ids=["real", "imitated"])

STAYS = "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true\n"
INSTALL = "[Install]\nWantedBy=multi-user.target\n"
COMPLAINS = "ExecStart=/bin/sh -c 'echo the licence file is missing; exit 3'\n"


def apply_role(lab, host, tasks, handlers="[]", code=0):
    role = lab.directory / "roles/site"
    for name, text in (("tasks", tasks), ("handlers", handlers)):
        (role / name).mkdir(parents=True, exist_ok=True)
        (role / name / "main.yml").write_text(text)
    return run(lab, host, "apply", "--roles", "site", "--roles-path", role.parent, code=code)


@either_systemd
def test_units_that_cannot_be_enabled_run_now_and_after_a_reboot(lab, systemd):
    host = lab.host("ubuntu22.04", systemd=systemd)
    units = {"plain": STAYS + INSTALL, "static": STAYS, "unneeded": f"[Unit]\nStopWhenUnneeded=true\n{STAYS}"}
    for name, text in units.items():
        host.write(f"/lib/systemd/system/{name}.service", text)
    host.run("systemctl daemon-reload && systemctl enable unneeded && systemctl start unneeded")
    host.wait_until("! systemctl is-active unneeded")
    tasks = f"- service: {{name: '{{{{ item }}}}'}}\n  loop: [{', '.join(units)}]"

    assert apply_role(lab, host, tasks).status == "changed"
    assert apply_role(lab, host, tasks).status == "ok"

    host.reboot()
    assert host.run(f"systemctl is-active {' '.join(units)}").stdout.split() == ["active"] * 3


@either_systemd
def test_a_unit_that_fails_is_quoted_from_its_journal(lab, systemd):
    host = lab.host("ubuntu22.04", systemd=systemd)
    for kind in ("oneshot", "simple"):
        host.write(f"/lib/systemd/system/{kind}.service", f"[Service]\nType={kind}\n{COMPLAINS}{INSTALL}")
    notifies = "- file: {path: /etc/site, content: a}\n  notify: Restart"

    for failed in (
        apply_role(lab, host, "- service: {name: oneshot}", code=1),
        apply_role(lab, host, "- service: {name: simple}", code=1),
        apply_role(
            lab, host, notifies, "- name: Restart\n  service: {name: simple, state: restarted}", code=1
        ),
    ):
        assert "the licence file is missing" in failed.blockers["step-failed"]["message"]


def test_ubuntus_persistence_daemon_runs_after_a_reboot_by_systemd(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"], systemd=True)

    done = run(lab, host, "apply", "--nvidia-driver", "535", "--reboot")

    assert host.boots == 2 and "nvidia_driver: service is running: nvidia-persistenced" in done.results(
        "passed"
    )
    assert "StopWhenUnneeded=true" in host.run("systemctl cat nvidia-persistenced").stdout
    assert host.run("systemctl is-system-running").stdout == "running\n"
    assert run(lab, host, "apply", "--nvidia-driver", "535").status == "ok"
    run(lab, host, "remove", "cuda")
    assert not host.exists("/etc/systemd/system/multi-user.target.wants/nvidia-persistenced.service")
