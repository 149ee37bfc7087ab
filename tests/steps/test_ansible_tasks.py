"""What gpuprov refuses of Ansible's tasks, and how it tells them from its own."""

import subprocess

import pytest

from gpuprov import api
from gpuprov.core.errors import InputError
from gpuprov.inventory.load import local_host
from gpuprov.steps.kinds.file import File
from gpuprov.steps.kinds.path import Attributes, NoTree
from gpuprov.steps.kinds.service import Service
from gpuprov.steps.kinds.unit import Unit
from tests.steps.test_roles import steps_of, write_role


def test_one_message_lists_all_that_is_left_out(tmp_path):
    tasks = """\
        - file: {pth: /a}
        - command: nvidia-smi
          register: smi
        - block:
            - community.general.modprobe: {name: nvidia}
          rescue:
            - apt: {name: a, state: latest, autoremove: true}
        - ansible.builtin.pip: {name: torch}
          become_user: ann
        - service: {name: a, state: restarted}
        - import_tasks: more.yml
        """
    write_role(tmp_path, tasks=tasks, handlers="- {name: A, debug: {msg: a}}")
    (tmp_path / "site/tasks/more.yml").write_text("- set_fact: {a: 1}\n  delegate_to: localhost")

    with pytest.raises(InputError) as error:
        steps_of(tmp_path)

    _, *places, advice = error.value.message.replace(f"  {tmp_path}/site/", "").split("\n")
    assert places == [
        "handlers/main.yml:1: debug in a handler",
        "tasks/main.yml:2: a command needs a test, or creates or removes",
        "tasks/main.yml:3: register",
        "tasks/main.yml:5: the module community.general.modprobe",
        "tasks/main.yml:6: rescue",
        "tasks/main.yml:7: apt with autoremove",
        "tasks/main.yml:7: apt with state: latest",
        "tasks/main.yml:8: the module ansible.builtin.pip (gpuprov has venv)",
        "tasks/main.yml:9: become_user: ann",
        "tasks/main.yml:10: state: restarted outside a handler",
        "tasks/more.yml:1: the module set_fact",
        "tasks/more.yml:2: delegate_to",
    ]
    assert "gpuprov.gpu.stack" in advice


@pytest.mark.parametrize(
    ("task", "kind"),
    [
        ("file: {path: /a, state: absent}", File),
        ("ansible.builtin.file: {path: /a, state: absent}", NoTree),
        ("file: {path: /a, state: \"{{ 'directory' }}\"}", File),
        ("file: {path: /a, state: \"{{ 'touch' }}\"}", Attributes),
        ("file: {path: /a, mode: '0600'}", Attributes),
        ("service: {name: a, state: started}", Service),
        ("service: {name: a, state: started, enabled: false}", Unit),
        ("ansible.builtin.service: {name: a, state: started}", Unit),
    ],
)
def test_a_short_name_is_gpuprovs_own_wherever_that_takes_the_arguments(tmp_path, task, kind):
    write_role(tmp_path, tasks=f"- {task}")

    assert [type(step.action) for step in steps_of(tmp_path)] == [kind]


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ("- copy: {dest: /a, content: a, mode: 644}", "as a decimal number"),
        ("- copy: {dest: /a, src: ~gone}", "there is no file"),
        ("- copy: {dest: /a, content: a, validate: 'true'}", "must have %s"),
        ("- copy: {dest: /a, content: '{{ (1000 * r) | int }}'}\n  vars: {r: 0.8}", "0.8 is text"),
        ("- copy: {dest: /a, content: a}\n  vars: {wipe: 'false'}\n  when: wipe", "count as true"),
        ("- assert: {that: safe}\n  vars: {safe: 'no'}", "count as true"),
        ("- copy: {dest: /a, content: '{{ b }}'}\n  vars: {b: '{{ c }}'}", "'c' is undefined"),
        ("- file: {path: /a, src: ~ann/b, state: link}", "~ACCOUNT"),
        ("- cpoy: {dest: /a}", "Did you mean copy"),
        ("- ansible.builtin.file: {path: \"/usr/{{ '' }}\", state: absent}", "is never removed"),
        ("- lineinfile: {path: /a, line: a, regexp: '('}", "not a regular expression"),
        ("- lineinfile: {path: /a, line: a, regexp: '[[:space:]]'}", "no classes"),
        ("- lineinfile: {path: /a, line: '\\2', regexp: (a), backrefs: true}", "a group 2"),
        ('- lineinfile: {path: /a, line: "a\\nb"}', "use blockinfile"),
        ("- lineinfile: {path: /a, dest: /b, line: a}", "under two names"),
        ("- blockinfile: {path: /a, block: a, marker: '# ours'}", "marker needs"),
        ("- apt: {name: a, state: \"{{ 'latest' }}\"}", "gpuprov.gpu.stack"),
        ("- copy: {dest: /a, content: a}\n- lineinfile: {path: /a, line: b}", "writes the whole file"),
        ("- copy: {dest: /a/b, content: a}\n- ansible.builtin.file: path=/a state=absent", "this removes"),
        ("- copy: {dest: /a, content: '{{ ansible_hostname }}'}", "'ansible_hostname' is undefined"),
    ],
)
def test_a_mistake_is_found_without_a_host(tmp_path, tasks, said):
    write_role(tmp_path, tasks=tasks)

    with pytest.raises(InputError, match=said) as error:
        api.export("script", os="ubuntu22.04", roles="site", roles_path=str(tmp_path))

    assert error.value.where.startswith(f"{tmp_path}/site/tasks/main.yml:")


def test_a_links_target_may_begin_with_roots_home(tmp_path):
    write_role(tmp_path, tasks="- file: {path: /a, src: ~/b, state: link}")

    assert [step.action.target for step in steps_of(tmp_path)] == ["/root/b"]


def test_omit_is_never_written_out(tmp_path):
    tasks = """\
        - shell: echo "${A-unset}" {{ omit }} {{ map | to_json }} creates=gone
          environment: {A: "{{ omit }}"}
          vars: {map: {a: "{{ omit }}"}}
          loop: [a, "{{ omit }}"]
        """
    write_role(tmp_path, tasks=tasks)
    (step,) = steps_of(tmp_path)

    assert subprocess.check_output(["sh", "-c", step.action.run], text=True) == "unset {}\n"


def test_gpuprovs_own_kinds_keep_a_templates_line_break_and_take_any_text_for_true(tmp_path):
    write_role(tmp_path, tasks='- {file: {path: /a, content: "{{ [1] }}\\n"}, when: word}')

    assert [step.action.content for step in steps_of(tmp_path, word="off")] == ["[1]\n"]


def test_extra_variables_from_an_unknown_accounts_home_are_bad_input():
    with pytest.raises(InputError, match="cannot be read"):
        local_host(["@~no-such-account/vars.yml"])


@pytest.mark.parametrize(
    "task",
    [
        "shell: printf %s {{ text }} creates=gone",
        "shell: {cmd: 'printf %s \"{{ text }}\"', creates: '{{ text }}', executable: /bin/bash}",
        "command: printf %s {{ text | quote }} creates=gone",
        "command: {argv: [printf, '%s', '{{ text }}'], creates: gone}",
        "command: {cmd: cat, stdin: '{{ text }}', stdin_add_newline: false, creates: gone}",
        "{shell: 'printf %s \"$A\" creates=gone', environment: {A: '{{ text }}'}}",
    ],
)
def test_a_value_in_a_command_stays_text(tmp_path, task):
    text = "it's $(touch x) `touch x`; touch x \"\\ *"
    write_role(tmp_path, tasks=f"- {task}")
    (step,) = steps_of(tmp_path, text=text)

    test, run = (
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
        for script in step.calls()[0].arguments
    )

    assert (test.returncode, run.stdout, (tmp_path / "x").exists()) == (1, text, False)
