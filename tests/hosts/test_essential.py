"""Nothing removes a package that the host cannot do without, whatever `--allow` says."""

from tests.hosts.support import both_managers, refused, write_roles
from tests.lab import Package

ALLOW = ("--allow", "foreign-removal,essential-removal")


def add_essential(host, package):
    host.add_packages(package)
    if host.system.apt:
        host.run(f"sed -i '/^Package: {package.name}$/a Essential: yes' /var/lib/dpkg/status")
    else:
        host.write("/etc/dnf/protected.d/site.conf", f"{package.name}\n")


@both_managers
def test_a_role_cannot_remove_it(lab, system):
    host = lab.host(system)
    add_essential(host, Package("site-shell"))
    roles = write_roles(lab, {"tidy/tasks/main.yml": "- packages: {name: [site-shell], state: absent}\n"})

    assert "site-shell" in refused(lab, host, "--roles", "tidy", *roles, *ALLOW).said("essential-removal")


@both_managers
def test_it_does_not_leave_with_what_it_depends_on(lab, system):
    host = lab.host(system)
    host.install_by_hand(rocm="6.1")
    host.install_perl_modules("6.0")
    add_essential(host, Package("site-shell", depends=["rocprofiler-register"]))

    for allow in ((), ALLOW):
        outcome = refused(lab, host, "--rocm", "6.0", *allow)
        assert list(outcome.blockers) == ["essential-removal"]
        assert "--allow" not in outcome.said("essential-removal")
