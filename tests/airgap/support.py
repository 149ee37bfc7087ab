"""Hosts that can reach no repository, and the two ways to serve them."""

import json
import random
import tarfile
from contextlib import contextmanager

from tests.hosts.support import Outcome, mirror_off, run, write_roles
from tests.lab import Package, key

CONTROLLER = ("--download", "controller")


@contextmanager
def cut_off(lab):
    """The mirror answers only the controller, and no host tries it."""
    with lab.mirror.cut_off_hosts():
        yield
    assert lab.mirror.turned_away == []


def make_bundle(lab, *hosts, arguments, outside=(), name="gpu", **variables):
    """One trip out and one in: the mirror is off for the request, and the hosts are off for the bundle."""
    request, bundle = lab.directory / f"{name}.request", lab.directory / f"{name}.tar"
    with mirror_off(lab):
        inventory = lab.inventory(*hosts, **variables)
        described = lab.gpuprov("bundle", "-i", inventory, *arguments, "--request", "-o", request)
    assert described.code == 0, described
    with cut_off(lab):
        fetched = lab.gpuprov("bundle", "--from", request, "-o", bundle, *outside)
    assert fetched.code == 0, fetched
    return bundle


def from_bundle(lab, host, command, bundle, *arguments, **variables):
    with mirror_off(lab):
        return run(lab, host, command, "--bundle", bundle, *arguments, **variables)


def outcomes(result):
    return {name: Outcome(result, name) for name in result.json["hosts"]}


def manifest_of(bundle):
    with tarfile.open(bundle) as archive:
        return json.load(archive.extractfile("manifest.json"))


def packages_sent(lab):
    return {path: count for path, count in lab.mirror.sent.items() if path.endswith((".deb", ".rpm", ".whl"))}


def own_sources(host):
    return host.run(
        "find /etc/apt/sources.list.d /etc/yum.repos.d -name 'gpuprov-*'", check=False
    ).stdout.split()


def big_package(megabytes):
    return Package("big", files={"/opt/big/data": random.Random(1).randbytes(megabytes * 10**6)})


def role_for(lab, host, packages, names, **release):
    """Publishes the packages, and gives the arguments for a role that pins `names` from them."""
    if host.system.apt:
        url = lab.mirror.add_apt_repository("site", packages, **release)
    else:
        url = lab.mirror.add_rpm_repository("site", packages)
    tasks = f"""
        - repository:
            name: site
            url: {url}
            key_url: {lab.mirror.url}/os/key.asc
            fingerprints: [{key("os").fingerprint}]
        - packages: {{pin: site, name: {names}, repositories: [site]}}
    """
    return (*write_roles(lab, {"site/tasks/main.yml": tasks}), "--roles", "site")
