"""Runs the real command against lab hosts, and looks at them afterwards."""

import textwrap
from contextlib import contextmanager

import pytest

both_managers = pytest.mark.parametrize("system", ["ubuntu20.04", "ubi9"])


class Outcome:
    """One host's part of a `--json` run."""

    def __init__(self, result, name):
        self.result = result
        self.code = result.code
        self.document = result.json["hosts"][name]

    def __getattr__(self, key):
        return self.document[key]

    def __repr__(self):
        return str(self.result)

    @property
    def blockers(self):
        return {each["code"]: each for each in self.findings if each["severity"] == "blocker"}

    @property
    def warnings(self):
        return {each["code"]: each for each in self.findings if each["severity"] == "warning"}

    def results(self, result):
        return [check["name"] for check in self.checks if check["result"] == result]

    def said(self, code):
        return " ".join(
            f"{each['message']} {each['remedy']}" for each in self.findings if each["code"] == code
        )


def run(lab, host, *arguments, code=0, **variables):
    result = lab.gpuprov(*arguments, "-i", lab.inventory(host, **variables), "--json")
    assert result.code == code, str(result)
    return Outcome(result, host.name)


@contextmanager
def mirror_off(lab):
    lab.mirror.stop()
    try:
        yield
    finally:
        lab.mirror.start()


@contextmanager
def unchanged(host, *, ignoring=()):
    def look():
        return {path: state for path, state in host.snapshot().items() if not path.startswith(ignoring)}

    before = look()
    yield
    assert look() == before


def apply(lab, host, *arguments, **variables):
    """Applies, then applies again with the mirror switched off and finds nothing to do."""
    first = run(lab, host, "apply", *arguments, **variables)
    assert first.status == "changed", first
    with mirror_off(lab), unchanged(host):
        second = run(lab, host, "apply", *arguments, **variables)
    assert (second.status, second.packages, second.changes) == ("ok", [], []), second
    return first


def refused(lab, host, *arguments, **variables):
    """Applies, and finds the host as it was. Only a finished download may stay, in the cache."""
    with unchanged(host, ignoring=("/var/cache/gpuprov",)):
        outcome = run(lab, host, "apply", *arguments, code=1, **variables)
    assert outcome.status in ("refused", "failed"), outcome
    assert (outcome.packages, outcome.changes) == ([], []), outcome
    return outcome


def assert_survives_an_upgrade(host, *words):
    """A full upgrade succeeds, and moves no package whose name has one of `words`."""

    def stack():
        return {name: version for name, version in host.packages().items() if any(w in name for w in words)}

    before = stack()
    assert before
    host.upgrade()
    assert stack() == before


def assert_package_manager_works(host):
    if host.system.apt:
        assert host.run("dpkg --audit").stdout == ""
        host.run("apt-get check")
    else:
        assert (
            host.run("rpm -qa --qf '%{NAME}\\n' | grep -Ev '^(kernel|gpg-pubkey)' | sort | uniq -d").stdout
            == ""
        )
        host.run("dnf -q check")


def driver_versions(host):
    packages = host.packages().items()
    names = (
        "nvidia-driver",
        "nvidia-dkms",
        "libnvidia-compute",
        "cuda-drivers",
        "kmod-nvidia",
        "nvidia-fabric",
    )
    return {
        version.rpartition(":")[2].partition("-")[0] for name, version in packages if name.startswith(names)
    }


def trees(host, pattern="/opt/rocm*"):
    return host.run(f"ls -d {pattern} 2>/dev/null", check=False).stdout.split()


def target_of(host, link):
    return host.run(f"readlink -f {link}").stdout.strip()


def as_user(host, script):
    return host.run(script, user=host.user).stdout.strip()


def read_until(process, text):
    lines = ""
    while text not in lines and (line := process.stderr.readline()):
        lines += line if isinstance(line, str) else line.decode()
    return lines


def status_of(lab, host):
    return Outcome(lab.gpuprov("status", "-i", lab.inventory(host), "--json"), host.name)


def write_roles(lab, files):
    for name, text in files.items():
        path = lab.directory / "roles" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
    return "--roles-path", lab.directory / "roles"


def host_with_dkms_in_reach(lab, system, **options):
    host = lab.host(system, **options)
    if not host.system.apt:
        host.install("epel-release")
    return host
