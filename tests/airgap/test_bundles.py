"""Bundles on hosts: mixed fleets, drift, expiry, signatures and the way back."""

import json
import subprocess
from pathlib import Path

import pytest

from gpuprov import api
from tests.airgap.support import (
    cut_off,
    from_bundle,
    make_bundle,
    manifest_of,
    outcomes,
    own_sources,
    packages_sent,
    role_for,
)
from tests.hosts.support import (
    Outcome,
    assert_package_manager_works,
    both_managers,
    mirror_off,
    refused,
    run,
    unchanged,
    write_roles,
)
from tests.lab import Package, key

ROCM = ("--rocm", "6.1")


@pytest.mark.remedy("bundle-mismatch")
def test_one_bundle_serves_a_mixed_fleet_and_has_a_shared_file_once(lab):
    amd = [lab.host("ubuntu20.04", "a1", ["mi210"]), lab.host("ubuntu20.04", "a2", ["mi50"])]
    amd += [lab.host("ubi9", "a3", ["mi210"])]
    nvidia, login = lab.host("ubuntu22.04", "n1", ["t4"]), lab.host("ubuntu20.04", "login")
    groups = {"amd": {"gpuprov_rocm": "6.1"}, "nvidia": {"gpuprov_cuda": "11.8"}}
    members = ({"amd": amd, "nvidia": nvidia}, login)
    lab.mirror.require_login("reader", "s3cret-word", "/amd/*")
    private = lab.mirror.amd.replace("://", "://reader:s3cret-word@")
    bundle, inventory = (
        lab.directory / "gpu.tar",
        lab.inventory(*members, group_vars=groups, gpuprov_amd_mirror=private),
    )

    with cut_off(lab), unchanged(amd[0]), unchanged(amd[2]):
        made = lab.gpuprov("bundle", "-i", inventory, "-o", bundle, "--json")

    assert made.code == 0 and made.json["written"]["bytes"] == bundle.stat().st_size, made
    assert b"s3cret" not in bundle.read_bytes()
    assert len(lab.mirror.requests) == len(set(lab.mirror.requests))
    unpacked = lab.directory / "unpacked"
    unpacked.mkdir()
    subprocess.run(
        f"tar -xf {bundle} && sha256sum --quiet -c SHA256SUMS", shell=True, cwd=unpacked, check=True
    )
    contents = [path.read_bytes() for path in (unpacked / "files").iterdir()]
    assert len(contents) == len(set(contents))
    assert manifest_of(bundle)["hosts"]["n1"]["settings"]["cuda"] == "11.8"

    twin, stranger = lab.host("ubuntu20.04", "a4", ["mi210"]), lab.host("ubuntu24.04", "other")
    everyone = lab.inventory(amd, nvidia, login, twin, stranger)
    with mirror_off(lab):
        done = outcomes(lab.gpuprov("apply", "-i", everyone, "--bundle", bundle, "--json"))
        assert lab.gpuprov("apply", "-i", everyone, "--bundle", bundle, "--limit", "!other").code == 0
    statuses = {name: each.status for name, each in done.items()}
    assert statuses == dict.fromkeys(["a1", "a2", "a3", "a4", "n1"], "changed") | {
        "login": "skipped",
        "other": "refused",
    }
    assert "this is ubuntu24.04" in done["other"].said("bundle-mismatch")
    assert "MI210 (1002:740f)" in done["other"].said("bundle-mismatch")
    assert "libcudnn8" in nvidia.packages() and twin.packages() == amd[0].packages()


def test_a_lone_machine_writes_its_own_request_and_applies_the_bundle(lab):
    host = lab.host("ubuntu22.04", gpus=["mi210"])
    request, bundle = lab.directory / "gpu.request", lab.directory / "gpu.tar"
    with mirror_off(lab):
        described = host.gpuprov("bundle", "--local", *ROCM, "--request", "-o", "/root/gpu.request")
    assert described.code == 0, described
    # As an editor on Windows saves it.
    request.write_text(host.read("/root/gpu.request"), encoding="utf-8-sig", newline="\r\n")
    fetched = lab.gpuprov("bundle", "--from", request, "-o", bundle, "--amd-mirror", lab.mirror.amd)
    assert fetched.code == 0 and "Wrote" in fetched.stderr, fetched
    host.write("/root/gpu.tar", bundle.read_bytes())
    apply = ("apply", "--local", "--bundle", "/root/gpu.tar", "--json")

    with mirror_off(lab):
        # The lab's key stands for one that the site trusts, and the bundle cannot vouch for it.
        assert "key-untrusted" in Outcome(host.gpuprov(*apply), "localhost").blockers
        done = host.gpuprov(*apply, "--trusted-keys", key("amd").fingerprint)

    assert done.code == 0 and host.packages()["rocm-core"].startswith("6.1"), done
    assert "repo.radeon.com" in json.dumps(manifest_of(bundle)) and not own_sources(host)


@both_managers
@pytest.mark.remedy("bundle-incomplete")
def test_a_host_that_has_drifted_is_told_what_is_missing(lab, system):
    host = lab.host(system)
    host.add_packages(Package("libsite"), Package("unrelated"))
    role = role_for(
        lab, host, [Package("app", depends=["tool"]), Package("tool", depends=["libsite"])], "[app]"
    )
    bundle = make_bundle(lab, host, arguments=role)
    host.run("dpkg -P libsite unrelated" if host.system.apt else "rpm -e libsite unrelated")

    with mirror_off(lab):
        said = refused(lab, host, "--bundle", bundle, *role[:2]).said("bundle-incomplete")

    assert "also needs libsite" in said and "unrelated" not in said
    lab.mirror.sent.clear()
    assert (
        from_bundle(lab, host, "apply", make_bundle(lab, host, arguments=role), *role[:2]).status == "changed"
    )
    assert len(packages_sent(lab)) == 1


@both_managers
def test_the_solver_takes_what_the_bundle_has_where_its_first_choice_is_lacking(lab, system):
    host = lab.host(system)
    providers = [Package(name, provides=["mailer"]) for name in ("zz", "another-mailer")]
    host.add_packages(*providers, install=False)
    if host.system.apt:
        host.write("/etc/apt/preferences.d/site", "Package: libsite\nPin: version 1*\nPin-Priority: 900\n")
    packages = [
        Package("app", depends=["libsite", "mailer"]),
        Package("libsite", "1-1"),
        Package("libsite", "2-1"),
    ]
    role = role_for(lab, host, packages, "[app]")
    online = {each["name"]: each["to"] for each in run(lab, host, "plan", *role).packages}

    done = from_bundle(lab, host, "apply", make_bundle(lab, host, arguments=role), *role[:2])

    bundled = {each["name"]: each["to"] for each in done.packages}
    assert bundled != online and bundled.items() >= {"app": "1.0-1", "libsite": "2-1", "zz": "1.0-1"}.items()
    assert_package_manager_works(host)


def test_a_held_package_need_not_move_for_a_dependency(lab):
    host = lab.host("ubi9")
    builds = [
        package
        for version in ("1-1", "2-1")
        for package in (Package("libc", version), Package("libc-devel", version, [f"libc (= {version})"]))
    ]
    host.add_packages(*builds, install=False)
    host.run("dnf -y install libc-1-1 && echo exclude=libc >>/etc/dnf/dnf.conf")
    role = role_for(lab, host, [Package("app", depends=["libc-devel"])], "[app]")

    from_bundle(lab, host, "apply", make_bundle(lab, host, arguments=role), *role[:2])

    assert host.packages()["libc-devel"] == "1-1"


@both_managers
@pytest.mark.remedy("source-unbundled")
def test_what_only_a_hosts_dvd_has_is_left_to_it(lab, system):
    host = lab.host(system)
    host.add_packages(Package("compiler"), install=False)
    disc = f"{lab.mirror.url}/own/{host.name}/local-compiler"
    files = lab.directory / "mirror" / disc.removeprefix(f"{lab.mirror.url}/")
    for file in filter(Path.is_file, files.rglob("*")):
        host.write(f"/mnt/dvd/{file.relative_to(files)}", file.read_bytes())
    host.run(f"sed -i '/^gpgkey/d; s,{disc},file:///mnt/dvd,' $(grep -rls {disc} /etc/apt /etc/yum.repos.d)")
    role = role_for(lab, host, [Package("app", depends=["compiler"])], "[app]")

    made = run(lab, host, "bundle", *role, "-o", bundle := lab.directory / "gpu.tar")
    from_bundle(lab, host, "apply", bundle, *role[:2])

    assert "the host must find these" in made.said("source-unbundled")
    assert host.packages().keys() >= {"app", "compiler"}


def test_a_bundle_brings_no_key_for_a_hosts_own_repository(lab):
    host, mirror = lab.host("ubi9"), lab.mirror
    url = mirror.add_rpm_repository("own/tools", [Package("tool")], key="stranger")
    mirror.add_file("own/key", key("stranger").armored)
    host.write("/etc/yum.repos.d/own.repo", f"[own]\nname=own\nbaseurl={url}\ngpgkey={mirror.url}/own/key\n")
    role = role_for(lab, host, [Package("app", depends=["tool"])], "[app]")
    make_bundle(lab, host, arguments=role)
    # A forger's request asks for the key too.
    request = json.loads((path := lab.directory / "gpu.request").read_text())
    for source in request["groups"][0]["needs"]["change"]["sources"]:
        source["keys"] = source.get("keys") or [f"{mirror.url}/own/key"]
    path.write_text(json.dumps(request))
    assert lab.gpuprov("bundle", "--from", path, "-o", bundle := lab.directory / "gpu.tar").code == 0
    assert key("stranger").armored in bundle.read_bytes()

    with mirror_off(lab):
        assert "tool-1.0-1" in refused(lab, host, "--bundle", bundle, *role[:2]).said("key-untrusted")

    host.run("cat >/tmp/key && rpm --import /tmp/key", stdin=key("stranger").armored)
    assert from_bundle(lab, host, "apply", bundle, *role[:2]).status == "changed"


@pytest.mark.remedy("index-expired")
def test_an_expired_index_is_announced_and_then_refused(lab):
    host = lab.host("ubuntu20.04")
    role = role_for(lab, host, [Package("app")], "[app]", **{"Valid-Until": "Tue, 02 Jan 2024 00:00:00 UTC"})
    bundle, request = make_bundle(lab, host, arguments=role), lab.directory / "gpu.request"
    assert "2024-01-02" in lab.gpuprov("bundle", "--from", request, "-o", bundle).stderr

    with mirror_off(lab):
        assert "/site/" in refused(lab, host, "--bundle", bundle, *role[:2]).said("index-expired")

    role_for(lab, host, [Package("app")], "[app]", **{"Valid-Until": "Fri, 01 Jan 2100 00:00:00 UTC"})
    assert lab.gpuprov("bundle", "--from", request, "-o", bundle).code == 0
    assert from_bundle(lab, host, "apply", bundle, *role[:2]).status == "changed"


@both_managers
def test_the_host_refuses_a_forgery_whose_checksums_all_agree(lab, system):
    host = lab.host(system)
    role = role_for(lab, host, [Package("app")], "[app]")
    publish = lab.mirror.add_apt_repository if host.system.apt else lab.mirror.add_rpm_repository
    publish("site", [Package("app", "1.0-2")], key="stranger")
    bundle = make_bundle(lab, host, arguments=role)

    with mirror_off(lab):
        outcome = refused(lab, host, "--bundle", bundle, *role[:2])

    said = " ".join(each["message"] for each in outcome.blockers.values())
    assert ("/site" if host.system.apt else "app-1.0-2") in said and "/tmp/" not in said


@both_managers
def test_a_bundle_has_the_way_back_for_a_failed_change_and_for_a_rollback(lab, system):
    host = lab.host(system)
    if not host.system.apt:
        host.install_perl_modules("6.0")
    run(lab, host, "apply", "--rocm", "6.0")
    before = host.packages()
    bundle = make_bundle(lab, host, arguments=ROCM)
    plan = from_bundle(lab, host, "plan", bundle)
    assert "no-way-back" not in plan.warnings and f"rollback --bundle {bundle}" in " ".join(plan.notes)
    host.fail_script("rocblas", once=True)

    assert "restored" in from_bundle(lab, host, "apply", bundle, code=1).warnings
    assert before.items() <= host.packages().items()
    from_bundle(lab, host, "apply", bundle)
    assert host.packages()["rocm-core"].startswith("6.1")
    with mirror_off(lab):
        assert "add --bundle" in run(lab, host, "rollback", code=1).said("mirror-failed")
    from_bundle(lab, host, "rollback", bundle)

    assert before.items() <= host.packages().items() and not own_sources(host)


@pytest.mark.remedy("no-way-back")
def test_without_the_way_back_the_plan_says_so_and_the_earlier_bundle_serves(lab):
    host = lab.host("ubuntu20.04")
    earlier = make_bundle(lab, host, arguments=("--rocm", "6.0"), name="earlier")
    assert "no-way-back" not in from_bundle(lab, host, "apply", earlier).warnings
    with mirror_off(lab):
        run(lab, host, "rollback")
    assert "rocm-core" not in host.packages()
    earlier = make_bundle(lab, host, arguments=("--rocm", "6.0"), name="earlier")
    from_bundle(lab, host, "apply", earlier)
    later = make_bundle(lab, host, arguments=ROCM, outside=["--no-rollback"])

    assert "cannot be rolled back" in from_bundle(lab, host, "plan", later).said("no-way-back")
    from_bundle(lab, host, "apply", later)
    assert "bundle-incomplete" in from_bundle(lab, host, "rollback", later, code=1).blockers
    from_bundle(lab, host, "rollback", earlier)
    assert host.packages()["rocm-core"].startswith("6.0")


@pytest.mark.remedy("bundle-impossible")
def test_a_new_kernel_and_a_lock_go_into_a_bundle(lab):
    model, host = lab.hosts(2, "ubuntu22.04", gpus=["t4"])
    run(lab, model, "apply", "--cuda", "11.8", "--nvidia-driver", "535")
    run(lab, model, "lock", "-o", lock := lab.directory / "gpu.lock")
    request = ("--lock", lock, "--upgrade-kernel")
    outcome = run(lab, host, "bundle", *request, "newest", "--request", "-o", "r", code=1)
    assert "newest kernel" in outcome.said("bundle-impossible") and not (lab.directory / "r").exists()

    bundle = make_bundle(lab, host, arguments=(*request, "5.15.0-139-generic"))
    from_bundle(lab, host, "apply", bundle, "--reboot")

    assert host.run("uname -r").stdout == "5.15.0-139-generic\n" and host.exists("/dev/nvidia0")
    assert host.packages()["libcudnn8"] == model.packages()["libcudnn8"]


def test_a_secret_url_goes_into_no_request(lab):
    tasks = f"""
        - repository:
            name: site
            url: {lab.mirror.url}/t0ken
            key_url: {lab.mirror.url}/os/key.asc
            fingerprints: [{key("os").fingerprint}]
          no_log: true
    """
    role = (*write_roles(lab, {"site/tasks/main.yml": tasks}), "--roles", "site")
    outcome = run(lab, lab.host("ubuntu20.04"), "bundle", *role, "--request", "-o", "r", code=1)
    assert "no_log" in outcome.said("bundle-impossible") and "t0ken" not in str(outcome)


def test_what_the_outside_cannot_reach_is_fetched_from_elsewhere_through_the_api(lab, monkeypatch):
    host, request, bundle = lab.host("ubuntu20.04"), lab.directory / "r", lab.directory / "b.tar"
    host.run(f"sed -i 's,{lab.mirror.url},http://inside.invalid,' $(grep -rl {lab.mirror.url} /etc/apt)")
    for name, value in lab.environment.items():
        monkeypatch.setenv(name, value)
    inventory = lab.inventory(host)
    assert api.bundle(inventory, request, request=True, rocm="6.1").exit_code == 0

    lacking = api.bundle_from(request, bundle)
    assert lacking.exit_code == 1 and not bundle.exists()
    assert "--fetch-from" in lacking.hosts[host.name].findings[0].remedy
    assert "inside.invalid" in " ".join(each.message for each in lacking.hosts[host.name].findings)

    assert (
        api.bundle_from(request, bundle, fetch_from={"http://inside.invalid": lab.mirror.url}).exit_code == 0
    )
    with mirror_off(lab):
        assert api.apply(inventory, bundle=bundle).hosts[host.name].status == "changed"
