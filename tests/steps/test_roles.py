"""A mistake in a role is an error with its file and line, before any host is contacted."""

import textwrap

import pytest

from gpuprov.core.errors import InputError
from gpuprov.core.settings import Settings
from gpuprov.facts.model import Facts, OsRelease
from gpuprov.steps.context import Context, check_roles, program_for
from gpuprov.steps.expand import expand
from gpuprov.steps.program import Conditions
from gpuprov.steps.roles import built_in_roles, find_roles
from gpuprov.vendors.stack import Stack

FILE = "- name: Say where we are\n  file:\n    path: /etc/site\n"


def write_role(root, name="site", **files):
    for stem, text in files.items():
        path = root / name / (f"templates/{stem}.j2" if stem == "motd" else f"{stem}/main.yml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())


def steps_of(root, **variables):
    *_, role = check_roles(Settings(roles=("site",), roles_path=(str(root),)), variables)
    return expand(role, variables)


def test_every_built_in_role_loads():
    names = built_in_roles()
    assert {"rocm", "cuda", "cudnn"} <= set(names)
    assert {role.name for role in find_roles(tuple(names), ())} == {*names, "driver_handlers"}


@pytest.mark.parametrize(
    ("tasks", "line", "said"),
    [
        (FILE + "    contents: x\n", 4, "Did you mean content?"),
        (FILE + "    content: x\n  wen: true\n", 5, "Did you mean when?"),
        (FILE, 2, "either content or template"),
        (FILE + "    content: x\n    mode: rw\n", 5, "not an octal mode"),
        (FILE + '    content: "{{ site_nam }}"\n', 4, "'site_nam' is undefined"),
        (FILE + '    content: "{{ [site_nam] | list }} x"\n', 4, "'site_nam' is undefined"),
        (FILE + '    content: "{{ site_name"\n', 4, "unexpected end of template"),
        (FILE + '    content: "{{ site_name | shout }}"\n', 4, "No filter named 'shout'"),
        (FILE + '    content: "{{ site_name.__class__ }}"\n', 4, "unsafe"),
        (FILE + "    content: {{ site_name }}\n", 4, "quote a value"),
        (FILE + "    template: gone.j2\n", 4, "there is no template"),
        (FILE + "    content: x\n  notify: Restart\n", 5, "there is no handler 'Restart'"),
        (FILE + '    content: x\n  when: "{{ site_name }}"\n', 5, "without {{ }}"),
        (FILE + "    content: x\n  loop: 3\n", 5, "expected a list"),
        ("- copy: {dest: /x}\n", 1, "copy needs src or content"),
        ("- ansible.builtin.apt: {nmae: x}\n", 1, "apt has no argument 'nmae'"),
        ("- command: reboot\n", 1, "needs a test"),
        ("- name: Nothing\n", 1, "exactly one of"),
        ("- file: /x\n", 1, "a map of arguments"),
        ("- file: {path: etc/x, content: x}\n", 1, "not an absolute path"),
        ("- file: {path: /etc/../x, content: x}\n", 1, "not an absolute path"),
        ("- packages: {name: [vim-]}\n", 1, "not a package"),
        ("- packages: {name: ['?name(vim)']}\n", 1, "not a package"),
        ("- packages: {name: ['--purge']}\n", 1, "not a package"),
        ("- name: More\n  import_tasks: gone.yml\n", 2, "there is no file"),
        ("- include_tasks: ../tasks/main.yml\n", 1, "in a circle: main.yml > main.yml"),
        ('- include_tasks: "{{ site_name }}.yml"\n', 1, "without variables"),
        ("- include_tasks: main.yml\n  loop: [a]\n", 2, "include_tasks with loop"),
        ("- import_tasks: main.yml\n  command: x\n", 2, "unknown key 'command'"),
        ("- ansible.builtin.import_tasks: x.yml\n", 1, "there is no file"),
        ("name: not a list\n", 1, "a list of tasks"),
        ("false\n", 1, "a list of tasks"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, tasks, line, said):
    write_role(tmp_path, tasks=tasks)

    with pytest.raises(InputError) as error:
        check_roles(Settings(roles=("site",), roles_path=(str(tmp_path),)), {"site_name": "lab"})

    assert error.value.where == f"{tmp_path}/site/tasks/main.yml:{line}"
    assert said in error.value.message


def test_defaults_loops_conditions_and_templates(tmp_path):
    write_role(
        tmp_path,
        defaults="greeting: Welcome to {{ site_name }}\nrelease: 3.10\nsite_name: nowhere\n",
        motd="{{ greeting }}, ROCm {{ release }}\n",
        tasks="""\
        - file: {path: /etc/motd, template: motd.j2, mode: 0640}
        - name: Make {{ item }}
          file: {path: "/srv/{{ item }}", state: directory}
          loop: [a, b, c]
          when: [item != 'b', "release is version('3.9', '>')"]
        - file: {path: /never, content: "{{ missing }}"}
          loop: "{{ missing }}"
          when: missing is defined
        """,
    )

    motd, *directories = steps_of(tmp_path, site_name="the lab")

    assert (motd.action.content, motd.action.mode) == ("Welcome to the lab, ROCm 3.10\n", "640")
    assert [(step.title, step.action.path) for step in directories] == [
        ("Make a", "/srv/a"),
        ("Make c", "/srv/c"),
    ]


def write_imports(root, inner="- file: {path: /inner, content: x}\n"):
    write_role(
        root,
        tasks="""\
        - import_tasks: parts/outer.yml
          when: wanted
          no_log: true
        - include_tasks: {file: last.yml}
        """,
    )
    tasks = root / "site/tasks"
    (tasks / "parts").mkdir()
    (tasks / "parts/outer.yml").write_text(
        "- import_tasks: inner.yml\n- import_tasks: last.yml\n  when: wanted == 'all'\n"
    )
    (tasks / "parts/inner.yml").write_text(inner)
    (tasks / "last.yml").write_text("- file: {path: /last, content: x}\n")
    return tasks


@pytest.mark.parametrize(
    ("wanted", "imported"), [("all", ["/inner", "/last"]), ("some", ["/inner"]), (False, [])]
)
def test_imported_tasks_take_the_imports_place_and_conditions(tmp_path, wanted, imported):
    write_imports(tmp_path)

    steps = steps_of(tmp_path, wanted=wanted)

    expected = [*((path, True) for path in imported), ("/last", False)]
    assert [(step.action.path, step.secret) for step in steps] == expected


@pytest.mark.parametrize(
    ("inner", "variables", "where", "said"),
    [
        ("- command: reboot\n", {"wanted": True}, "parts/inner.yml:1", "needs a test"),
        ("\n- import_tasks: outer.yml\n", {}, "parts/inner.yml:2", "outer.yml > inner.yml > outer.yml"),
        ("- file: {path: /inner, content: x}\n", {}, "main.yml:2", "'wanted' is undefined"),
    ],
)
def test_a_mistake_among_imports_names_the_file_that_has_it(tmp_path, inner, variables, where, said):
    tasks = write_imports(tmp_path, inner)

    with pytest.raises(InputError, match=said) as error:
        steps_of(tmp_path, **variables)

    assert error.value.where == f"{tasks}/{where}"


def test_a_dependencys_handler_runs_once_with_its_own_defaults_under_a_notifying_roles_name(tmp_path):
    notifying = FILE + "    content: x\n  notify: Restart\n"
    write_role(
        tmp_path, "base", handlers="- name: Restart\n  service: {name: '{{ unit }}'}", defaults="unit: a"
    )
    write_role(tmp_path, "middle", meta="dependencies: [base]")
    write_role(tmp_path, "one", tasks=notifying, meta="dependencies: [middle]", defaults="unit: b")
    write_role(tmp_path, "two", tasks=notifying, meta="dependencies: [base]")
    write_role(tmp_path, "stranger", tasks=notifying)
    settings = Settings(roles=("one", "two"), roles_path=(str(tmp_path),))
    context = Context(settings, Stack(), Facts(os=OsRelease("", ""), manager="apt"), (), (), {})

    _, one, two, handler = program_for(context, Conditions(), lock={}).calls

    assert one.step.notify == two.step.notify == (handler.step.key,)
    assert (handler.step.role, handler.arguments[1].splitlines()[-1]) == ("one", "gp_run_service start a")
    with pytest.raises(InputError, match="there is no handler 'Restart'"):
        find_roles(("base", "stranger"), (str(tmp_path),))


def test_a_replacement_under_the_home_directory_is_checked_without_being_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_role(tmp_path / "own", "rocm", tasks="- command: reboot\n")

    with pytest.raises(InputError, match="needs a test"):
        check_roles(Settings(roles_path=("~/own",)), {})


def test_a_value_is_never_read_as_a_template_again(tmp_path):
    write_role(tmp_path, tasks=FILE + '    content: "{{ site_name }}"\n')

    assert steps_of(tmp_path, site_name="{{ 6 * 7 }}")[0].action.content == "{{ 6 * 7 }}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_role_saved_on_windows_reads_the_same(tmp_path, encoding):
    write_role(
        tmp_path, tasks=(FILE + "    content: |\n      Zürich\n").replace("\n", "\r\n").encode(encoding)
    )

    assert steps_of(tmp_path)[0].action.content == "Zürich\n"


def test_roles_are_found_by_name_with_their_dependencies_first(tmp_path):
    write_role(tmp_path, tasks="[]", meta="dependencies: [{role: rocm}]")
    write_role(tmp_path, "rocm", tasks="[]")
    write_role(tmp_path, "loop", tasks="[]", meta="dependencies: [loop]")

    assert [role.path for role in find_roles(("site",), (str(tmp_path),))] == [
        tmp_path / "rocm",
        tmp_path / "site",
    ]
    with pytest.raises(InputError, match="loop > loop"):
        find_roles(("loop",), (str(tmp_path),))
    with pytest.raises(InputError, match="Did you mean site"):
        find_roles(("sight",), (str(tmp_path),))


def test_as_in_ansible_a_role_may_be_blank_or_have_only_dependencies(tmp_path):
    write_role(tmp_path, "skeleton", tasks="---\n# tasks file for skeleton\n")
    write_role(tmp_path, meta="dependencies: [skeleton]")

    roles = find_roles(("site",), (str(tmp_path),))

    assert [(role.name, role.tasks) for role in roles] == [("skeleton", ()), ("site", ())]


@pytest.mark.parametrize(
    ("name", "files", "said"),
    [
        ("rocm", {"tasks": "---\n"}, "replace the built-in role"),
        ("rocm", {"handlers": "- command: ldconfig"}, "needs tasks"),
        ("site", {"defaults": ""}, "needs tasks"),
    ],
)
def test_a_role_that_does_nothing_by_accident_is_refused(tmp_path, name, files, said):
    write_role(tmp_path, name, **files)

    with pytest.raises(InputError, match=said):
        find_roles((name,), (str(tmp_path),))


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ("file: {path: '{{ token }}', content: x}", "no_log hides"),
        ("file: {path: /x, content: '{{ token | bool }}'}", "no_log hides"),
        ("file: {path: /x, content: '{{ {}[token] }}'}", "no_log hides"),
        ("file: {path: /x, content: '{{ tokn }}'}", "'tokn' is undefined"),
    ],
)
def test_no_log_keeps_a_value_out_of_an_error(tmp_path, task, said):
    write_role(tmp_path, tasks=f"- {task}\n  no_log: true")

    with pytest.raises(InputError, match=said) as error:
        steps_of(tmp_path, token="s3cr3t")

    assert "s3cr3t" not in str(error.value) and error.value.where.endswith("main.yml:1")


def test_no_log_keeps_a_value_out_of_a_steps_title_and_subject(tmp_path):
    task = "- {name: 'Add {{ item }}', group: {name: a, members: '{{ item }}'}, loop: [s3cr3t], no_log: true}"
    write_role(tmp_path, tasks=task)

    (call,) = steps_of(tmp_path)[0].calls()

    assert (call.step.title, call.subject) == ("Add {{ item }}", "")


@pytest.mark.parametrize(
    ("path", "stated", "attributes"),
    [
        ("/etc/site", "", ("", ":")),
        ("/etc/gpuprov/site", ", owner: ops", ("", "ops:")),
        ("/etc/profile.d/zz-gpuprov-rocm.sh", "", ("644", "root:root")),
        ("/etc/apt/auth.conf.d/gpuprov-rocm.conf", ", mode: 0600", ("600", "root:root")),
    ],
)
def test_only_gpuprovs_own_files_have_a_mode_and_owner_that_no_task_states(
    tmp_path, path, stated, attributes
):
    write_role(tmp_path, tasks=f"- file: {{path: {path}, content: x{stated}}}")

    assert steps_of(tmp_path)[0].calls()[0].arguments[1:3] == attributes


def test_a_url_with_a_broken_ipv6_address_is_a_mistake(tmp_path):
    write_role(tmp_path, tasks="- venv: {path: /x, index_url: 'http://ann:s3cr3t@[::1/simple'}")

    with pytest.raises(InputError, match="brackets around an IPv6 address") as error:
        steps_of(tmp_path)

    assert "s3cr3t" not in str(error.value)
