"""A set that a user's role pinned comes off again with `state: absent`."""

import pytest

from tests.hosts.support import (
    apply,
    assert_package_manager_works,
    both_managers,
    refused,
    run,
    unchanged,
    write_roles,
)
from tests.lab import Package, key

NAMES = ("site-lib", "site-tool", "site-viewer")
TASKS = """\
- repository: {{name: site, url: "{url}", key_url: "{key_url}", fingerprints: "{fingerprint}"}}
- packages:
    name: [site-tool=1.*, site-viewer=1.*]
    limits: [site-lib=1.*]
    pin: site
    repositories: [site]
"""
WHERE_PINS_ARE = "/etc/apt/preferences.d /etc/dnf/plugins /var/lib/gpuprov/sets"


@pytest.fixture
def host(lab, system):
    host = lab.host(system)
    publish = lab.mirror.add_apt_repository if host.system.apt else lab.mirror.add_rpm_repository
    packages = [
        Package(name, version, depends=["site-lib"] if name == "site-tool" else [])
        for name in NAMES
        for version in ("1.2-1", "2.0-1")
    ]
    tasks = TASKS.format(
        url=publish("site", packages),
        key_url=f"{lab.mirror.url}/os/key.asc",
        fingerprint=key("os").fingerprint,
    )
    run(lab, host, "apply", "--roles", "site", *write_roles(lab, {"site/tasks/main.yml": tasks}))
    assert installed(host) == dict.fromkeys(NAMES, "1.2-1")
    assert pinned(host) == set(NAMES)
    assert has_repository(host)
    return host


def installed(host):
    return {name: version for name, version in host.packages().items() if name in NAMES}


def pinned(host):
    """Those of which a pin, a hold or a record speaks."""
    text = host.run(f"grep -rhs site- {WHERE_PINS_ARE}; apt-mark showhold", check=False).stdout
    return {name for name in NAMES if name in text}


def has_repository(host):
    return bool(host.run("grep -rs /site /etc/apt/sources.list.d /etc/yum.repos.d", check=False).stdout)


def absent(lab, arguments, roles="strip"):
    tasks = f"- packages: {{state: absent, {arguments}}}\n"
    return "--roles", roles, *write_roles(lab, {"strip/tasks/main.yml": tasks})


@both_managers
@pytest.mark.parametrize("arguments", ["pin: site, name: [site-tool]", f"name: [{', '.join(NAMES)}]"])
def test_a_whole_set_comes_off(lab, host, arguments):
    apply(lab, host, *absent(lab, arguments))

    assert (installed(host), pinned(host), has_repository(host)) == ({}, set(), False)
    assert_package_manager_works(host)


@both_managers
def test_one_package_leaves_and_the_rest_stays_pinned(lab, host):
    request = absent(lab, "name: [site-viewer]")
    with unchanged(host):
        plan = run(lab, host, "plan", *request)
    assert [change["diff"] for change in plan.changes] == ["- 1 package pinned"]

    apply(lab, host, *request)
    host.upgrade()

    assert installed(host) == {"site-lib": "1.2-1", "site-tool": "1.2-1"}
    assert pinned(host) == {"site-lib", "site-tool"}
    host.install("site-viewer")
    assert installed(host)["site-viewer"] == "2.0-1"


@pytest.mark.parametrize("system", ["ubuntu20.04"])
def test_the_pins_of_a_package_that_is_already_gone_come_off(lab, host):
    host.run("apt-get purge -y --allow-change-held-packages site-viewer")

    apply(lab, host, *absent(lab, "name: [site-viewer]"))

    assert pinned(host) == {"site-lib", "site-tool"}


@both_managers
def test_what_the_set_still_needs_is_refused(lab, host):
    assert "site-tool" in refused(lab, host, *absent(lab, "name: [site-lib]")).said("foreign-removal")

    at_odds = absent(lab, "name: [site-viewer]", roles="site,strip")
    said = refused(lab, host, *at_odds, "--allow", "package-held").said("solver-failed")
    assert "site-viewer must be absent" in said
    assert "strip/tasks/main.yml:1" in said


@both_managers
def test_a_built_in_sets_package_is_held_until_that_is_allowed(lab, system):
    host = lab.host(system)
    run(lab, host, "apply", "--rocm", "6.1")
    request = absent(lab, "name: [rocm-libs]")

    for more in ((), ("--rocm", "6.1")):
        assert "gpuprov pins that for rocm" in refused(lab, host, *request, *more).said("package-held")

    run(lab, host, "apply", *request, "--allow", "package-held")
    assert "rocm-libs" not in host.packages()
    assert host.run(f"grep -rs rocm-libs {WHERE_PINS_ARE}", check=False).stdout == ""
    run(lab, host, "apply", "--rocm", "6.1")
    assert "rocm-libs" in host.packages()


@both_managers
def test_update_moves_a_set_that_comes_from_the_hosts_own_sources(lab, system):
    host = lab.host(system)

    def release(version):
        return [
            Package("site-tool", version, [f"site-library (= {version})"]),
            Package("site-library", version),
        ]

    host.add_packages(*release("1.0-1"), install=False)
    tasks = "- packages: {name: [site-tool], members: [site-library], pin: site}\n"
    request = ("--roles", "site", *write_roles(lab, {"site/tasks/main.yml": tasks}))
    run(lab, host, "apply", *request)
    host.add_packages(*release("1.0-1"), *release("1.1-1"), install=False)
    assert run(lab, host, "apply", *request).status == "ok"

    run(lab, host, "apply", *request, "--update")

    assert [host.packages()[name] for name in ("site-tool", "site-library")] == ["1.1-1", "1.1-1"]
