"""One role through the real ansible-playbook and through the runtime, each in a directory of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpuprov.core.runtime import call, library
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts, OsRelease
from gpuprov.inventory.load import local_host
from gpuprov.steps.context import Context, program_for
from gpuprov.steps.program import Conditions
from gpuprov.steps.tags import Tags
from gpuprov.vendors.stack import Stack

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="the runtime gives new files to root")

CONFIG = "# Port 22\nPort 2200\n\n[a]\nkey = 1\n[b]\nkey = 2\nlast"
BLOCK = "top\n# BEGIN ANSIBLE MANAGED BLOCK\nold\n# END ANSIBLE MANAGED BLOCK\nbottom\n"
ODD = 'it\'s $(touch pwned) `id` "%s" \\n \\1 & é [a-z]* -e'
LINES = [
    (CONFIG, {"line": "new"}),
    (CONFIG, {"line": "last"}),
    (CONFIG, {"line": ODD, "insertbefore": "BOF"}),
    (CONFIG, {"line": "Port 1", "regexp": r"^#?\s*Port\b"}),
    (CONFIG, {"line": "key = 3", "regexp": "(?i)^KEY", "firstmatch": True}),
    (CONFIG, {"line": "key = 3", "search_string": "key ="}),
    (CONFIG, {"line": "x", "insertafter": r"^\[.\]$"}),
    (CONFIG, {"line": "x", "insertafter": r"^\[.\]$", "firstmatch": True}),
    (CONFIG, {"line": "key = 2", "insertafter": r"^\[a", "firstmatch": True}),
    (CONFIG, {"line": "x", "insertbefore": "^[^#P]", "firstmatch": True}),
    (CONFIG, {"line": "x", "insertbefore": "nowhere", "regexp": "neither"}),
    (CONFIG, {"line": r"\2\t\g<k>", "regexp": r"^(?P<k>P.{,2}?t) (\d+)(x)?$", "backrefs": True}),
    (CONFIG, {"line": r"\1", "regexp": "^(nowhere)", "backrefs": True}),
    ('A="quiet"\n', {"line": r'\1 iommu=pt"', "regexp": r'^(A=(?!.*iommu)"[^"]*)"', "backrefs": True}),
    (CONFIG, {"state": "absent", "regexp": r"^(#|\s*$)"}),
    (CONFIG, {"state": "absent", "regexp": r"\d\s\Z"}),
    (CONFIG, {"state": "absent", "line": "[a]"}),
    ("a\r\nb\r\n", {"line": "a"}),
    ("", {"line": ""}),
    (None, {"line": "x", "create": True, "mode": "u=rw,g=r,o="}),
    (None, {"line": "x", "state": "absent"}),
]
BLOCKS = [
    (CONFIG, {"block": f"{ODD}\n\nb"}),
    (CONFIG, {"block": "a\n", "insertafter": "^key", "prepend_newline": True, "append_newline": True}),
    (CONFIG, {"block": "a", "insertbefore": r"^\[a", "prepend_newline": True, "marker": "<!-- {mark}* -->"}),
    (CONFIG, {"block": "a", "insertbefore": "BOF", "marker_begin": "(", "marker_end": ")"}),
    (CONFIG, {"block": "a", "insertafter": "BOF"}),
    (BLOCK, {"block": "new", "insertbefore": "BOF"}),
    (BLOCK, {"block": ""}),
    (BLOCK, {"block": "new", "state": "absent"}),
    (None, {"block": "a", "create": True}),
]
MODES = ["2750", "+x", "go-r", "u=rwX,g=rX,o=", "a+t,g+s", "u-w+x", "a-x,a+X", "u+x,g+X", "u=rw,g=rX"]
EXPRESSIONS = [
    "site.gone.deeper | default('none')",
    "site | combine({'b': {'d': 2}}, recursive=true) | to_json",
    "site | to_nice_json",
    "site | to_nice_yaml(indent=2)",
    "site | to_yaml",
    "site | dict2items | items2dict | list | join",
    "[1, [2, [3, none]]] | flatten | union([3, 4]) | difference([1]) | intersect([2, 4]) | sort | join",
    "'gpu07.lab' | regex_replace('^GPU0*', 'n', ignorecase=true) | regex_search('[0-9]+')",
    "'a1b22' | regex_findall('[0-9]+') | zip('xy') | map('join') | join(' ')",
    "'a b' | quote ~ 'a.b' | regex_escape ~ 'é' | b64encode ~ 'x' | hash('sha256')",
    "['/a', 'b.tar.gz'] | path_join | splitext | first | ansible.builtin.basename",
    "ansible_managed | comment",
    "['' | bool, none | bool, none | quote, '~no-such-account/a/' | expanduser]",
    "[{'a': 1, 'b': 2}] | difference([{'b': 2, 'a': 1}])",
    "[from_undefined | default('none'), from_undefined is defined, folded]",
    "'a' | comment('cblock')",
    "('yes' | bool) | ternary('on', 'off')",
    "['12.10' is version('12.9', 'gt'), 'abc' is match('b'), 'abc' is search('b'), [1] is subset([1, 2])]",
    "lookup('file', 'tree/a.txt') ~ role_name ~ inventory_hostname ~ groups['all'] | length",
    "[in_defaults, in_vars, included, extra, named.included] | join(' ')",
]
CONTENTS = [
    r"{{ 'gpu07 a' | regex_replace('^gpu(\d+)\b', 'n\1') }} {{ 'a1' | regex_search('(\d)', '\1') }}",
    "{{ site }}\n",
    "{{ 'line\n' }}\n",
    "{% if true %}a{% endif %}\n",
    "a{{ omit }}b",
    "{a}\r\n",
    {"a": "{{ omit }}", "b": [1, "{{ omit }}"]},
    "{{ 3 / 2 }}",
]
TAGGED = [
    {"copy": {"dest": "{{ top }}/untagged", "content": ""}},
    {"copy": {"dest": "{{ top }}/always", "content": ""}, "tags": "always"},
    {"copy": {"dest": "{{ top }}/never", "content": ""}, "tags": ["never", "b"]},
    {"block": [{"copy": {"dest": "{{ top }}/in-block", "content": ""}, "tags": "c"}], "tags": "a,b"},
    {"import_tasks": "inner.yml", "tags": "a", "vars": {"how": "imported"}},
    {"include_tasks": "inner.yml", "tags": "a", "vars": {"how": "included"}},
]


def tasks():
    edits = [*(("lineinfile", *each) for each in LINES), *(("blockinfile", *each) for each in BLOCKS)]
    for number, (module, _, arguments) in enumerate(edits):
        yield {module: {"path": f"{{{{ top }}}}/edit-{number}", **arguments}}
    for number, mode in enumerate(MODES):
        yield {"file": {"path": f"{{{{ top }}}}/mode-{number}", "mode": mode, "recurse": True}}
    for number, content in enumerate(CONTENTS):
        yield {"copy": {"dest": f"{{{{ top }}}}/content-{number}", "content": content}}
    touch = {"file": {"path": "{{ top }}/item-{{ item }}", "state": "touch"}}
    yield {**touch, "with_items": "{{ site.keys() }}"}
    yield {**touch, "with_items": "{{ ['c', 'd'] }}\n", "when": "is_wanted"}
    yield {"file": {"path": "{{ top }}/symbolic", "state": "directory", "mode": "u=rwx,go="}}
    yield {"file": {"path": "{{ top }}/symbolic", "state": "{{ omit }}", "mode": "0700"}}
    yield {"lineinfile": {"path": "{{ top }}/dead-edited", "line": "a", "create": True}}
    yield {"command": "rm {{ top }}/dead-removed removes={{ top }}/dead-removed"}
    yield {"command": "ln -s ~daemon/gone {{ top }}/home creates={{ top }}/home"}
    yield {"include_vars": "{{ item }}", "with_first_found": ["gone.yml", "more.yml"]}
    yield {"include_vars": {"file": "more.yml", "name": "named"}}
    yield {"template": "src=all.j2 dest={{ top }}/into mode=0600"}
    yield {"copy": {"src": "tree", "dest": "{{ top }}/whole", "directory_mode": "0750", "mode": "preserve"}}
    yield {"copy": {"src": "tree/", "dest": "{{ top }}/inside"}}
    yield {"copy": {"content": "new", "dest": "{{ top }}/kept", "force": False}}
    yield {"copy": {"content": "{{ site }}", "dest": "{{ top }}/json", "validate": "grep -q c %s"}}
    yield {"file": "src=kept dest={{ top }}/link state=link"}
    yield {"ansible.builtin.file": {"path": "{{ top }}/a/b", "state": "directory", "mode": "0700"}}
    yield {"ansible.builtin.file": {"path": "{{ top }}/full", "state": "absent"}}
    yield {
        "file": {
            "path": "{{ top }}/{{ at }}{{ it.n }}",
            "state": "touch",
            "mode": "{{ it.m | default(omit) }}",
        },
        "with_items": [[{"n": "a"}], {"n": "b", "m": "0600"}],
        "loop_control": {"loop_var": "it", "index_var": "at"},
    }
    yield {"command": "touch {{ words }} '$(id); x' $NAME $UNSET chdir={{ top }} creates=on*", **SETTING}
    yield {
        "shell": "false; cat >read$script && rm stale",
        "args": {"chdir": "{{ top }}", **FEEDING},
        "environment": {"script": "-input"},
    }


DERIVED = """
from_undefined: "{{ nowhere }}"
is_wanted: "{{ item | default('') != 'c' }}"
folded: >
  {{ 1 > 2 }}
"""
SETTING = {"vars": {"words": "one two"}, "environment": {"NAME": "a b"}}
FEEDING = {"removes": "stale", "stdin": ODD, "executable": "/bin/bash"}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def state_of(top):
    return {
        str(path.relative_to(top)): (
            oct(path.lstat().st_mode),
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in top.rglob("*")
    }


def by_ansible(root, top, *flags):
    write(root, {"play.yml": "- {hosts: all, gather_facts: false, roles: [site]}"})
    command = [Path(sys.executable).with_name("ansible-playbook"), "-i", "localhost,", "-c", "local"]
    command += ["-e", f"top={top} extra=flag ansible_python_interpreter={sys.executable}", *flags, "play.yml"]
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(root),
        "LANG": "C.UTF-8",
        "ANSIBLE_PIPELINING": "1",
    }
    done = subprocess.run(command, cwd=root, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return state_of(top)


def by_gpuprov(root, top, tags, shell="sh"):
    settings = Settings(roles=("site",), roles_path=(str(root / "roles"),))
    variables = local_host([f"top={top} extra=flag"]).variables
    context = Context(settings, Stack(), Facts(os=OsRelease("", ""), manager="apt"), (), (), variables, tags)
    program = program_for(context, Conditions(), lock={})
    steps = "".join(
        call("gp_apply", 0, each.step.title, "", "failed", each.kind, *each.arguments) + "\n"
        for each in program.calls[1:]
    )
    functions = library("apt", program.functions() | {"gp_apply"})
    script = f"set -e\nexport LC_ALL=C\nGP_CHANGE={root}/change\n{functions}{steps}echo again\n{steps}"
    done = subprocess.run([shell], input=script, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.endswith("again\n"), done.stdout[-500:] + done.stderr[-500:]
    return state_of(top)


def test_files_edits_commands_and_variables_come_out_the_same(tmp_path):
    template = "".join(f"{{{{ {each} }}}}\n" for each in EXPRESSIONS)
    weak = "in_vars: {0}\nincluded: {0}\nextra: {0}\n"
    role = {
        "tasks/main.yml": json.dumps(list(tasks())),
        "defaults/main.yml": "in_defaults: default\nsite: {a: [1, 2], b: {c: x}}\n" + weak.format("default"),
        "vars/main.yml": weak.format("var") + DERIVED,
        "vars/more.yml": "included: more\nextra: more\n",
        "templates/all.j2": template + "{% for n in [1, 2] %}{{ n }}{% endfor %}\n",
        "files/tree/a.txt": "a\r\n",
        "files/tree/deep/b.bin": b"\0\xff\n",
    }
    write(tmp_path / "roles/site", role)
    (tmp_path / "roles/site/files/tree/a.txt").chmod(0o750)
    start = {f"edit-{number}": text for number, (text, _) in enumerate(LINES + BLOCKS) if text is not None}
    start |= {f"mode-{number}/{name}": "" for number in range(len(MODES)) for name in ("plain", "deep/run")}
    write(tmp_path / "ansible", start | dict.fromkeys(("kept", "stale", "into/other", "full/a/b"), "old"))
    for path in (tmp_path / "ansible").rglob("run"):
        path.chmod(0o744)
    for name in ("edited", "removed"):
        (tmp_path / f"ansible/dead-{name}").symlink_to(f"target-{name}")
    for shell in ("dash", "bash"):
        shutil.copytree(tmp_path / "ansible", tmp_path / shell, symlinks=True)

    expected = by_ansible(tmp_path, tmp_path / "ansible")

    assert {"$(id); x", "a b", "1b", "into/all.j2"} <= expected.keys()
    for shell in ("dash", "bash"):
        assert by_gpuprov(tmp_path, tmp_path / shell, Tags(), shell) == expected


def test_touch_creates_what_a_dead_link_leads_to(tmp_path):
    write(tmp_path, {"roles/site/tasks/main.yml": "- file: path={{ top }}/link state=touch"})
    (tmp_path / "link").symlink_to("target")

    assert "target" in by_gpuprov(tmp_path, tmp_path, Tags())


@pytest.mark.parametrize(("only", "skipped"), [("all", "c"), ("a", ""), ("b,c", "always"), ("untagged", "")])
def test_tags_choose_the_same_tasks(tmp_path, only, skipped):
    inner = [
        {"copy": {"dest": "{{ top }}/{{ how }}", "content": ""}},
        {"copy": {"dest": "{{ top }}/{{ how }}-c", "content": ""}, "tags": "c"},
    ]
    files = {
        "site/tasks/main.yml": json.dumps(TAGGED),
        "site/tasks/inner.yml": json.dumps(inner),
        "site/meta/main.yml": "dependencies: [{role: base, tags: b}]",
        "base/tasks/main.yml": "- copy: {dest: '{{ top }}/base', content: ''}",
    }
    write(tmp_path / "roles", files)
    write(tmp_path, {"ansible/.keep": "", "ours/.keep": ""})

    expected = by_ansible(tmp_path, tmp_path / "ansible", "--tags", only, "--skip-tags", skipped or "none")

    assert len(expected) > 2
    assert by_gpuprov(tmp_path, tmp_path / "ours", Tags.of(only, skipped)) == expected
