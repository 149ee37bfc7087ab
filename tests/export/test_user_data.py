import gzip
import re
import subprocess
import textwrap
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
import yaml

from gpuprov.core.errors import InputError
from gpuprov.core.settings import Settings
from gpuprov.export import render as rendering
from gpuprov.export.cloud_init import OwnUserData, read_user_data, user_data
from gpuprov.export.request import Request, resolve_request
from gpuprov.export.script import first_boot_script
from tests.export.exporting import content_of
from tests.export.prepare import cloud_config_schema

EL9 = Request(settings=Settings(cuda="12.2"), os="rhel9", gpus=("a100",))
both_forms = pytest.mark.parametrize("compressed", [False, True])
OWN = """\
#cloud-config
packages: &tools [git, [libfoo, 1.10]]
write_files:
  - {path: /etc/motd, permissions: '0644', content: "caf\\u00e9\\n"}
runcmd:
  - [chmod, 0644, /etc/motd]
  - echo one
bootcmd: *tools
"""


def assert_valid(data):
    config, validator = yaml.safe_load(data), jsonschema.Draft4Validator(cloud_config_schema())
    validator.validate(config)
    # The schema takes any top-level key, so each is shown to be one that it knows.
    assert not any(validator.is_valid({key: 1}) for key in config)


@pytest.mark.hosts
def test_the_largest_plain_request_fits_ec2_and_cloud_inits_schema():
    data = rendering.render(
        "cloud-init", EL9, merge=read_user_data("#cloud-config\npackages: [epel-release]", "")
    ).data

    assert len(data) <= 16_384
    assert data.startswith(b"#cloud-config\n# Made by gpuprov for RHEL 9 with A100. Installs cuda 12.2")
    assert_valid(data)


@pytest.mark.hosts
def test_with_room_the_script_is_in_the_clear():
    data = rendering.render("cloud-init", EL9, max_bytes=262_144).data

    script = first_boot_script(resolve_request(EL9)[0], reboot=True)
    assert textwrap.indent(script, "    ") in data.decode()
    assert [file["content"] for file in yaml.safe_load(data)["write_files"]] == [script]
    assert "\nprovision() {\n" in script
    assert_valid(data)


@pytest.mark.parametrize("script", ["a\n\tb \n\n---\n \n\n", "\ta\n", " a\nb", "a\r\nb\n", "é\x85\n\x1b\n"])
def test_any_script_survives_in_the_clear(script):
    text = user_data(script, OwnUserData(), compressed=False, reboot=False)

    assert yaml.safe_load(text)["write_files"][0]["content"] == script


@both_forms
def test_a_merge_keeps_the_users_values_as_they_were_spelt(compressed):
    text = user_data(":", read_user_data(OWN, "own.yml"), compressed=compressed, reboot=True)

    merged, own = yaml.load(text, yaml.BaseLoader), yaml.load(OWN, yaml.BaseLoader)
    assert merged.pop("power_state")["mode"] == "reboot"
    assert "first-boot" in merged["runcmd"].pop(0)
    assert "first-boot" in merged["write_files"].pop(0)["path"]
    assert merged == own
    assert yaml.safe_load(text)["runcmd"][1] == yaml.safe_load(OWN)["runcmd"][0]


@both_forms
def test_our_failure_fails_runcmd_after_the_users_commands(tmp_path, compressed):
    own = read_user_data("#cloud-config\nruncmd: [echo on]", "")
    config = yaml.safe_load(user_data("echo ours; exit 1\n", own, compressed=compressed, reboot=False))
    (file,) = config["write_files"]
    (tmp_path / Path(file["path"]).name).write_text(content_of(file))
    commands = "\n".join(config["runcmd"]).replace("/var/lib/gpuprov", str(tmp_path))

    done = subprocess.run(["sh", "-c", commands], capture_output=True, text=True)

    assert (done.returncode, done.stdout, done.stderr) == (1, "ours\non\n", "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("#!/bin/sh\necho", "begins with #cloud-config"),
        ("#cloud-config-archive\n[]", "begins with #cloud-config"),
        ("#cloud-config\nruncmd: echo", "own.yml:2: runcmd must be a list"),
        ("#cloud-config\nwrite_files: [{path: /var/lib/gpuprov/first-boot.py}]", "already holds"),
        ("#cloud-config\n- a", "expected a map"),
        ("#cloud-config\na: &a {runcmd: [b]}\n<<: *a", "not through <<"),
        ("#cloud-config\n" + user_data(":", OwnUserData(), compressed=True, reboot=False), "already holds"),
        ("#cloud-config\n" + user_data(":", OwnUserData(), compressed=False, reboot=False), "already holds"),
    ],
)
def test_what_cannot_be_merged_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        read_user_data(text, "own.yml")


def test_no_reboot_and_the_users_own_power_state_are_obeyed():
    own = read_user_data("#cloud-config\npower_state: {mode: poweroff}", "")

    without = rendering.render("cloud-init", replace(EL9, reboot=False))
    assert "power_state" not in yaml.safe_load(without.data)
    export = rendering.render("cloud-init", EL9, merge=own)
    assert yaml.safe_load(export.data)["power_state"] == {"mode": "poweroff"}
    assert "reboot-required" in [each.code for each in export.findings]


def test_past_the_limit_the_error_offers_gzip():
    plain = rendering.render("cloud-init", EL9).data

    with pytest.raises(InputError, match=f"is {len(plain):,} bytes, past the limit.*With --gzip"):
        rendering.render("cloud-init", EL9, max_bytes=len(plain) - 1)
    zipped = rendering.render("cloud-init", EL9, max_bytes=len(plain) - 1, gzip=True).data
    assert gzip.decompress(zipped) == rendering.render("cloud-init", EL9, max_bytes=262_144).data
    assert len(zipped) == len(gzip.compress(gzip.decompress(zipped)))


def test_far_past_the_limit_the_error_names_a_limit_that_will_do():
    keys = "".join(f"  - ssh-ed25519 {number}\n" for number in range(100))
    own = read_user_data(f"#cloud-config\nssh_authorized_keys:\n{keys}", "")

    with pytest.raises(InputError, match="#include URL") as error:
        rendering.render("cloud-init", EL9, merge=own, max_bytes=100)

    limit = int(re.search(r"--max-bytes (\d+)", str(error.value))[1])
    assert len(rendering.render("cloud-init", EL9, merge=own, max_bytes=limit).data) == limit
