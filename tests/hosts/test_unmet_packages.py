"""A package that is not as asked is put right or reported, also where the solver sees nothing to do."""

import pytest

from tests.hosts.support import (
    Outcome,
    apply,
    assert_package_manager_works,
    both_managers,
    run,
    trees,
    unchanged,
    write_roles,
)
from tests.lab import Package, key

TOOL = Package("site-tool", "1.0-1", depends=["site-lib"])


def site_role(lab, packages, arguments):
    url = lab.mirror.add_apt_repository("site", packages)
    signed = f'key_url: "{lab.mirror.url}/os/key.asc", fingerprints: "{key("os").fingerprint}"'
    tasks = f'- repository: {{name: site, url: "{url}", {signed}}}\n'
    tasks += f"- packages: {{{arguments}, pin: site, repositories: [site]}}\n"
    return ["--roles", "site", *write_roles(lab, {"site/tasks/main.yml": tasks})]


def leave_half_configured(host, name):
    host.fail_script(name)
    reinstall = f"apt-get install -y --reinstall --allow-change-held-packages {name}"
    host.run(f"apt-get update -qq; {reinstall}", check=False)
    host.clear_faults()
    assert name in host.run("dpkg --audit").stdout


def test_a_limit_that_no_version_meets_is_refused_before_any_change(lab):
    host = lab.host("ubuntu20.04")
    role = site_role(lab, [TOOL, Package("site-lib", "2.0-1")], "name: [site-tool], limits: [site-lib=1.*]")

    with unchanged(host):
        refused = run(lab, host, "apply", *role, code=1)

    assert "site-lib would be 2.0-1, and no repository has 1.*" in refused.said("package-missing")


@pytest.mark.parametrize("name", ["site-tool", "site-lib"])
def test_a_half_installed_package_comes_back_in_its_pinned_version(lab, name):
    host = lab.host("ubuntu20.04")
    old = [TOOL, Package("site-lib", "1.0-1")]
    role = site_role(lab, old, "name: [site-tool=1.*]")
    run(lab, host, "apply", *role)
    before = host.packages()
    leave_half_configured(host, name)
    newer = [Package("site-tool", "1.1-1", depends=["site-lib"]), Package("site-lib", "1.1-1")]
    lab.mirror.add_apt_repository("site", old + newer)

    assert run(lab, host, "apply", *role).status == "changed"

    assert host.packages() == before
    assert_package_manager_works(host)


def test_a_half_installed_prerequisite_is_not_taken_for_installed(lab):
    host = lab.host("ubuntu20.04")
    run(lab, host, "apply", "--rocm", "6.1")
    leave_half_configured(host, "g++")

    assert "g++" in run(lab, host, "apply", "--rocm", "6.1", code=1).said("packages-unconfigured")

    host.run("dpkg --configure -a")
    assert run(lab, host, "apply", "--rocm", "6.1").status == "ok"


def test_a_release_that_arrives_after_the_probe_is_purged_too(lab):
    host = lab.host("ubuntu20.04")
    wait = "touch /run/testing; until [ -e /run/go ]; do sleep 0.1; done"
    roles = write_roles(lab, {"slow/tasks/main.yml": f"- command: {{test: '{wait}', run: 'true'}}\n"})

    process = lab.popen(
        "apply", "--rocm", "6.1", "--roles", "slow", *roles, "-i", lab.inventory(host), "--json"
    )
    host.wait_until("test -e /run/testing")
    host.install_by_hand(rocm="6.0")
    host.run("touch /run/go")
    outcome = Outcome(lab.finish(process), host.name)

    assert (outcome.status, outcome.results("failed")) == ("changed", [])
    assert trees(host) == ["/opt/rocm", "/opt/rocm-6.1.0"]


@both_managers
def test_an_optional_package_that_is_in_the_way_is_left_out(lab, system):
    host = lab.host(system)
    host.add_packages(Package("monitor"))
    extras = Package("broken", depends=["nowhere"]), Package("rival", conflicts=["monitor"]), Package("docs")
    host.add_packages(Package("site-tool"), *extras, install=False)
    task = "- packages: {name: [site-tool], optional: [broken, rival, docs], pin: site}\n"

    done = apply(lab, host, "--roles", "site", *write_roles(lab, {"site/tasks/main.yml": task}))

    assert {"site-tool", "docs", "monitor"} <= host.packages().keys()
    assert {"broken is left out", "rival is left out"} == {
        each["message"].partition(":")[0] for each in done.findings
    }
