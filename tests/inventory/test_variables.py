"""Precedence, Jinja and the vault."""

import subprocess
import sys
from textwrap import indent

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from gpuprov.core.errors import InputError
from gpuprov.inventory.vault import password_source
from tests.inventory.files import ROOT, hosts, only, refusal, write


def encrypted(text, vault_id=None):
    return VaultLib().encrypt(text, VaultSecret(b"open sesame"), vault_id).decode()


def vaulted(name, text, vault_id=None):
    return f"{name}: !vault |\n{indent(encrypted(text, vault_id), '  ')}"


def password():
    return "open sesame"


def site(variables):
    write("group_vars/all.yml", variables)
    return write("hosts", "[g]\nn1.example\n[jump]\nb ansible_host=192.0.2.9")


def first(variables, **options):
    return only(site(variables), limit="g", **options)


def test_each_setting_knows_its_line():
    host = only(write("hosts", "[g]\nn1 gpuprov_rocm=6.1\n[g:vars]\ngpuprov_rocm=6.0\ngpuprov_reboot=no"))
    assert (host.origins, host.warnings) == ({"rocm": "hosts:2", "reboot": "hosts:5"}, ())


def test_groups_that_disagree_about_a_version():
    members = "[a]\nn1\nn2 gpuprov_rocm=5.7\n[b]\nn[1:2]\n"
    versions = "[a:vars]\ngpuprov_rocm=6.0\n[b:vars]\ngpuprov_rocm=6.1\n[all:vars]\ngpuprov_rocm=auto"
    found = hosts(write("hosts", members + versions))
    assert found["n1"].warnings == (
        "The groups b and a disagree about gpuprov_rocm: hosts:9 wins over hosts:7.",
    )
    assert found["n2"].warnings == ()


def test_group_vars_all_beats_an_inline_group_and_says_so():
    write("group_vars/all.yml", "gpuprov_rocm: 6.1")
    write("group_vars/all.yaml", "gpuprov_rocm: 5.7")
    host = only(write("hosts", "[rx580]\nn1\n[rx580:vars]\ngpuprov_rocm=3.5.1"))
    assert host.settings == {"rocm": "6.1"}
    assert "group_vars/all.yml:1 wins over hosts:4" in host.warnings[0]
    assert "all.yaml is ignored" in host.warnings[1]


def test_a_host_given_two_versions_in_one_file():
    host = only(write("hosts", "[a]\nn1 gpuprov_rocm=6.0\n[b]\nn1 gpuprov_rocm=6.1"))
    assert host.warnings == ("gpuprov_rocm is set at hosts:2 and again at hosts:4, which wins.",)


def test_paths_are_relative_to_the_file_that_sets_them(workplace):
    write("site/group_vars/all.yml", "gpuprov_roles_path: [../roles, /opt/roles]")
    assert only(write("site/hosts", "n1 gpuprov_catalog=gpus.yml")).settings == {
        "roles_path": (f"{workplace}/site/group_vars/../roles", "/opt/roles"),
        "catalog": f"{workplace}/site/gpus.yml",
    }


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ version }}", "3.10"),
        ("{{ versions.rocm }}", "3.10"),
        ("{{ [version] + group_names }}", ["3.10", "g"]),
        ("{{ inventory_hostname_short }}-{{ version }}", "n1-3.10"),
        ("{{ lookup('env', 'WHO') }}", "{{ ann }}"),
        ("{{ lookup('ansible.builtin.env', 'UNSET') | default('bo', true) }}", "bo"),
        ("{{ lookup('file', inventory_dir + '/note') }}", "text"),
        ("{{ versions.other | default(absent) | d('x') }}", "x"),
        ("{{ hostvars[groups['jump'][0]].ansible_host }}", "192.0.2.9"),
        ("{% if absent is defined %}{{ absent }}{% else %}none{% endif %}", "none"),
        ("{{ ('yes' | bool) | ternary('a b', '') | quote }}", "'a b'"),
        (r"{{ 'gpu07' | regex_replace('^gpu(.*)', 'n\\1') }}", "n07"),
    ],
)
def test_jinja(template, value, monkeypatch):
    monkeypatch.setenv("WHO", "{{ ann }}")
    write("note", "text\n")
    versions = "{rocm: '{{ version }}', again: '{{ versions.rocm }}', other: '{{ ansible_facts.x }}'}"
    assert first(f'version: 3.10\nversions: {versions}\nx: "{template}"').variables["x"] == value


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ verson }}", "verson is not defined. Did you mean version?"),
        ("{{ [absent] }}", "absent is not defined"),
        ("a{{ [absent] }}", "absent is not defined"),
        ("{{ ansible_user }}", "refers to itself"),
        ("{{ lookup('pipe', 'id') }}", "lookup 'pipe' needs Ansible"),
        ("{{ version | ipaddr }}", "ipaddr"),
        ("{{ version.__class__.__name__ }}", "unsafe"),
        ("{{ 1 // 0 }}", "zero"),
        ("{{ 1000 * '0.8' }}", "add `| float`"),
        ("{{ 'a' * 10 ** 12 }}", "limit"),
        ("s3cr{{et!", "!unsafe"),
    ],
)
def test_what_cannot_be_resolved_is_refused_by_variable_and_file(template, words):
    message = refusal(site(f'version: 1\nansible_user: "{template}"'))
    assert message.startswith("group_vars/all.yml:2: ansible_user cannot be resolved: ")
    assert words in message
    assert "s3cr" not in message


@pytest.mark.parametrize(("levels", "last"), [(28, "text"), (28, "{{ absent }}"), (200, "text")])
def test_references_that_multiply(levels, last):
    lines = [f"{name}{n}: '{{{{ a{n + 1} }}}}{{{{ b{n + 1} }}}}'" for n in range(levels) for name in "ab"]
    variables = first("\n".join([*lines, f"a{levels}: '{last}'", f"b{levels}: text"])).variables
    with pytest.raises(InputError, match=r"limit|absent"):
        variables["a0"]


def test_variables_are_a_lazy_mapping():
    variables = first("bad: '{{ absent }}'\nraw: !unsafe '{{ x }}'\n" + vaulted("secret", "s")).variables
    assert {"bad", "secret", "inventory_hostname", "group_names"} <= set(variables)
    assert ("bad" in variables, variables.get("absent"), variables["raw"]) == (True, None, "{{ x }}")
    with pytest.raises(InputError, match=r"all\.yml:3: secret .*--vault-password-file"):
        variables["secret"]


@pytest.mark.parametrize("vault_id", [None, "lab"])
@pytest.mark.parametrize("secret", ["pässword {{ x }}", "sixteen bytes 16"])
def test_a_vaulted_sudo_password(vault_id, secret):
    asked = []
    source = site("ansible_become_password: '{{ vault_sudo }}'\n" + vaulted("vault_sudo", secret, vault_id))
    assert hosts(source, vault_password=lambda: asked.append(1) or password(), connecting=False)
    assert not asked
    found = hosts(source, vault_password=lambda: asked.append(1) or password())
    assert [host.login.become_password for host in found.values()] == [secret, secret]
    assert len(asked) == 1
    assert "--ask-vault-pass" in refusal(source)
    assert "does not open it" in refusal(source, vault_password=lambda: "wrong")


def test_a_default_does_not_hide_a_locked_value():
    assert "encrypted" in refusal(
        site("ansible_user: \"{{ who | default('x') }}\"\n" + vaulted("who", "ann"))
    )


def test_a_locked_setting_stops_a_run_but_not_a_listing():
    source = site(vaulted("gpuprov_proxy", "http://ann:pw@proxy.example"))
    assert only(source, limit="g", connecting=False).warnings == (refusal(source),)


def test_an_encrypted_file():
    source = site(encrypted("gpuprov_rocm: 3.10\nvault_sudo: pw").replace("\n", "\r\n"))
    assert only(source, limit="g", vault_password=password).settings == {"rocm": "3.10"}
    assert "all.yml is encrypted and was skipped" in only(source, limit="g").warnings[0]
    write("group_vars/g.yml", "ansible_become_password: '{{ vault_sudo }}'")
    assert "unless in the encrypted group_vars/all.yml" in refusal(source)
    assert only(source, limit="g", vault_password=password).login.become_password == "pw"


def test_an_encrypted_inventory():
    assert only(write("hosts", encrypted("[g]\nn1")), vault_password=password).name == "n1"
    assert "--vault-password-file" in refusal("hosts")
    assert "damaged" in refusal(write("hosts", encrypted("n1")[:-4]), vault_password=password)


def test_where_the_vault_password_comes_from(monkeypatch):
    assert password_source(None, None) is None
    write("ansible.cfg", "[defaults]\nvault_password_file = " + write("configured", "one\r\n"))
    assert password_source(None, None)() == "one"
    monkeypatch.setenv("ANSIBLE_VAULT_PASSWORD_FILE", write("script", "#!/bin/sh\necho two", 0o700))
    assert password_source(None, None)() == "two"
    assert password_source(None, lambda: "three")() == "three"
    assert password_source(write("named", "four"), lambda: "three")() == "four"
    absent = password_source("absent", None)
    with pytest.raises(InputError, match="absent: cannot be read"):
        absent()


def test_slow_libraries_are_imported_only_when_needed():
    source = site("who: ann\nansible_user: '{{ who }}'\nother: '{{ a | b }}'\n" + vaulted("secret", "s"))
    program = (
        f"import sys; from gpuprov.inventory.load import load_hosts; host = load_hosts([{source!r}])[0];"
        "print(host.login.user, {'jinja2', 'cryptography'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], env={"PYTHONPATH": str(ROOT)})
        == b"ann set()\n"
    )
