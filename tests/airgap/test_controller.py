"""`--download controller`, `--download-only` and `--max-downloads`."""

import hashlib
import re

import pytest

from tests.airgap.support import (
    CONTROLLER,
    big_package,
    cut_off,
    outcomes,
    own_sources,
    packages_sent,
    role_for,
)
from tests.hosts.support import both_managers, mirror_off, read_until, refused, run, unchanged
from tests.lab import Package, key

ROCM = ("--rocm", "6.1", "--no-verify")
both_modes = pytest.mark.parametrize("mode", ["host", "controller"])


def apply_all(lab, hosts, *arguments, **variables):
    result = lab.gpuprov("apply", "-i", lab.inventory(hosts, **variables), *arguments, "--json")
    assert result.code == 0, result
    return outcomes(result)


def cached(lab):
    return lab.gpuprov("cache", "--json").json["bytes"]


@pytest.mark.remedy("index-cached")
def test_each_file_crosses_the_uplink_once_and_none_for_a_second_fleet(lab):
    first = [*lab.hosts(2, "ubuntu20.04", "a"), *lab.hosts(2, "ubi9", "b")]
    lab.mirror.resumes = True
    with cut_off(lab):
        apply_all(lab, first, *ROCM, *CONTROLLER)
        assert len(lab.mirror.requests) == len(set(lab.mirror.requests))
        assert packages_sent(lab) and cached(lab) >= sum(lab.mirror.sent.values())
        lab.mirror.sent.clear()
        apply_all(lab, [second := lab.host("ubuntu20.04")], *ROCM, gpuprov_download="controller")
    assert not lab.mirror.sent
    assert second.packages() == first[0].packages()

    with mirror_off(lab):
        third = run(lab, lab.host("ubi9"), "apply", *ROCM, *CONTROLLER)
    assert "its cached copy is used" in third.said("index-cached") and third.status == "changed"


@pytest.mark.remedy("cache-failed")
def test_the_cache_mends_itself_keeps_to_its_limit_and_can_be_cleared(lab):
    hosts = lab.hosts(3, "ubuntu20.04")
    role = (*role_for(lab, hosts[0], [big_package(2)], "[big]"), *CONTROLLER)
    (lab.home / ".cache").write_text("in the way")
    assert str(lab.home / ".cache") in refused(lab, hosts[0], *role).said("cache-failed")
    (lab.home / ".cache").unlink()
    run(lab, hosts[0], "apply", *role)
    for file in (lab.home / ".cache/gpuprov/files").iterdir():
        file.write_bytes(bytes(file.stat().st_size))

    run(lab, hosts[1], "apply", *role)
    assert cached(lab) > 2_000_000
    run(lab, hosts[2], "apply", *role, "--cache-limit", "1MB")

    assert {host.run("sha256sum </opt/big/data").stdout for host in hosts} == {
        f"{hashlib.sha256(big_package(2).files['/opt/big/data']).hexdigest()}  -\n"
    }
    assert cached(lab) < 1_000_000
    run(lab, hosts[0], "plan", "--rocm", "6.1", *CONTROLLER)
    assert cached(lab) and lab.gpuprov("cache", "--clear", "--json").json["bytes"] == 0


def test_a_proxy_and_a_mirror_with_logins_serve_the_controller(lab):
    host, proxy = lab.host("ubuntu20.04"), lab.proxy("gate", "pr0xy-word")
    lab.mirror.require_login("reader", "m1rr@r-word")
    variables = {
        "gpuprov_proxy": proxy.url.replace("://", "://gate:pr0xy-word@"),
        "gpuprov_amd_mirror": proxy.amd.replace("://", "://reader:m1rr%40r-word@"),
    }
    wrong = variables | {"gpuprov_amd_mirror": proxy.amd}
    assert "401" in refused(lab, host, *ROCM, *CONTROLLER, **wrong).said("mirror-failed")
    proxy.requests.clear()

    with cut_off(lab):
        done = run(lab, host, "apply", *ROCM, *CONTROLLER, "--no-proxy", "127.0.0.1", **variables)

    assert {url.split("/")[2] for url in proxy.requests} == {"mirror.invalid"}
    logs = "".join(path.read_text() for path in lab.home.rglob("*.log"))
    assert "-word" not in f"{done}{logs}"
    assert host.run("grep -rls -e r-word -e xy-word /etc /var /tmp", check=False).stdout == ""


def test_files_reach_a_host_behind_a_bastion(lab):
    bastion, host = lab.host("ubuntu20.04"), lab.host("ubuntu20.04")
    (lab.home / ".ssh").mkdir()
    (lab.home / ".ssh/config").write_text(
        f"Host gate\nHostName 127.0.0.1\nPort {bastion.port}\nUser ops\nIdentityFile {lab.ssh_key}\n"
        f"UserKnownHostsFile {lab.known_hosts}\n"
    )
    role = role_for(lab, host, [big_package(5)], "[big]")
    with cut_off(lab):
        run(lab, host, "apply", *role, *CONTROLLER, ansible_ssh_extra_args="-J gate")
    assert "big" in host.packages() and "Accepted" in bastion.read("/run/lab/sshd.log")


def test_apts_own_sources_come_with_their_logins_and_mirror_lists(lab):
    host = lab.host("ubuntu20.04")
    urls = [
        lab.mirror.add_apt_repository(f"own/{name}", [Package(name, "1+b~2")], suite="s") for name in "abc"
    ]
    lab.mirror.require_login("reader", "s3cret-word", "/own/[ab]/*")
    host.write("/etc/apt/auth.conf.d/a.conf", f"machine {urls[0]}\nlogin reader\npassword s3cret-word\n")
    host.write("/etc/apt/mirrors/c.list", f"# nearest first\n{urls[2]}\tpriority:1\n")
    host.write(
        "/etc/apt/sources.list.d/own.list",
        f"deb {urls[0]} s main\ndeb {urls[1].replace('://', '://reader:s3cret-word@')} s main\n"
        f"deb {lab.mirror.url}/gone s main\n",
    )
    host.write(
        "/etc/apt/sources.list.d/c.sources",
        "Types: deb\nURIs: mirror+file:///etc/apt/mirrors/c.list\nSuites: s\nComponents: main\n",
    )
    role = role_for(lab, host, [Package("app", depends=["a", "b", "c"])], "[app]")

    with cut_off(lab):
        done = run(lab, host, "apply", *role, *CONTROLLER)

    assert host.packages().keys() >= {"app", "a", "b", "c"}
    (failed,) = (each["message"] for each in done.findings if each["code"] == "source-failed")
    assert f"{lab.mirror.url}/gone/dists/s/InRelease: 404" in failed
    assert "s3cret" not in "".join([str(done), *(path.read_text() for path in lab.home.rglob("*.log"))])


def test_dnfs_own_sources_come_with_their_logins_mirror_lists_and_keys(lab):
    host, mirror = lab.host("ubi9"), lab.mirror
    urls = [mirror.add_rpm_repository(f"own/{name}", [Package(name)], key="stranger") for name in "abc"]
    mirror.add_file("own/key", key("stranger").armored)
    mirror.add_file("own/list", f"# two\n{mirror.url}/gone\n{mirror.url}/half/$basearch/\n{urls[1]}/\n")
    mirror.serve("half/x86_64", lab.directory / "mirror/own/b")
    mirror.missing("/half/*.rpm")
    digest = hashlib.sha256(mirror.read("/own/c/repodata/repomd.xml")).hexdigest()
    mirror.add_file(
        "own/metalink",
        f'<metalink><hash type="sha256">{digest}</hash><url>{urls[0]}/repodata/repomd.xml</url>'
        f"<url>{urls[2]}/repodata/repomd.xml</url></metalink>",
    )
    mirror.require_login("reader", "s3cret-word", "/own/a/*")
    options = {
        "a": f"baseurl={urls[0]}\nusername=reader\npassword=s3cret-word\nrepo_gpgcheck=1",
        "b": f"mirrorlist={mirror.url}/own/list?arch=$basearch",
        "c": f"metalink={mirror.url}/own/metalink",
    }
    host.write(
        "/etc/yum.repos.d/own.repo",
        "".join(
            f"[{name}]\nname={name}\ngpgkey={mirror.url}/own/key\n{text}\n" for name, text in options.items()
        ),
    )
    host.run("dnf -y --repo a makecache")
    role = role_for(lab, host, [Package("app", depends=["a", "b", "c"])], "[app]")

    with cut_off(lab):
        done = run(lab, host, "apply", *role, *CONTROLLER)

    assert "/half/x86_64/repodata/repomd.xml" in mirror.requests
    assert host.packages().keys() >= {"app", "a", "b", "c"} and "source-failed" not in done.warnings


def test_another_mode_alone_changes_no_source_and_an_update_brings_them(lab):
    direct, relayed = lab.hosts(2, "ubuntu20.04")
    run(lab, direct, "apply", *ROCM)
    run(lab, relayed, "apply", *ROCM, *CONTROLLER)

    with mirror_off(lab), unchanged(direct), unchanged(relayed):
        for mode in ("host", "controller"):
            apply_all(lab, [direct, relayed], *ROCM, "--download", mode)

    assert own_sources(direct) and not own_sources(relayed)
    run(lab, relayed, "apply", *ROCM, "--update")
    assert own_sources(relayed) == own_sources(direct)


@both_modes
@both_managers
def test_after_download_only_an_apply_downloads_no_package(lab, system, mode):
    host = lab.host(system, gpus=["mi210"])
    request = ("apply", *ROCM, "--amd-driver", "keep", "--download", mode)
    job = host.spawn("exec sleep 99 </dev/kfd")

    with unchanged(host, ignoring=("/var/cache/gpuprov",)):
        ahead = run(lab, host, *request, "--download-only")

    assert ahead.status == "pending" and "downloaded" in ahead.notes[-1] and ahead.packages
    host.run(f"kill {job}")
    lab.gpuprov("cache", "--clear")
    lab.mirror.sent.clear()
    assert run(lab, host, *request).status == "changed"
    assert packages_sent(lab) == {}


@both_modes
def test_no_more_hosts_download_at_once_than_asked_and_progress_has_figures(lab, mode):
    hosts = lab.hosts(2, "ubuntu20.04")
    role = role_for(lab, hosts[0], [big_package(3)], "[big]")

    with lab.mirror.stall("*/big_*"):
        process = lab.popen(
            "apply", "-i", lab.inventory(hosts), *role, "--download", mode, "--max-downloads", 1
        )
        said = read_until(process, "other hosts are downloading")
        said += "" if "%" in said else read_until(process, "%")
        for host in hosts:
            if f"{host.name}: downloading 3 MB\n" in said:
                host.wait_until("find /var/cache/gpuprov -name 'big_*' -size +1000k | grep -q .")
        begun = [host for host in hosts if host.exists("/var/cache/gpuprov")]
    ended = lab.finish(process)

    assert len(begun) == 1 and ended.code == 0, said
    assert re.search(r"downloading [0-9]+ .?B of 3 MB, [0-9]+ .?B/s(, [0-9:]+ left)?: [0-9]+%", said)
    assert re.search(r"downloaded 3 MB in [0-9:]+, [0-9]+ .?B/s", ended.stderr)
    assert all("big" in host.packages() for host in hosts)
