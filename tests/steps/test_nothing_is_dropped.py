"""All that a role says either counts, is an error, or gets a warning."""

import shutil
import subprocess
import textwrap

import pytest

from gpuprov.core.errors import InputError
from gpuprov.core.resources import ROLES
from gpuprov.steps.roles import built_in_roles, find_roles
from gpuprov.verify.collect import role_warnings
from gpuprov.verify.collect import tests_of as checks_of
from gpuprov.verify.runner import attempt
from tests.release import released
from tests.steps.test_roles import steps_of

SAY = "- file: {path: /x, content: '{{ a }} {{ b }} {{ c }}'}\n"


def role_of(root, files):
    for name, text in ({"site/tasks/main.yml": "[]"} | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
    return find_roles(("site",), (str(root),))


def test_vars_win_over_the_inventory_and_that_over_defaults(tmp_path):
    files = {
        "defaults/main.yml": "{a: default, b: default, c: default}",
        "vars/main.yaml": "a: 'var {{ b }}'",
    }
    role_of(tmp_path, {f"site/{name}": text for name, text in (files | {"tasks/main.yml": SAY}).items()})

    assert steps_of(tmp_path, a="given", b="given")[0].action.content == "var given given default"


def test_variables_come_from_main_directories_and_from_every_dependency(tmp_path):
    roles = role_of(
        tmp_path,
        {
            "far/tasks/main.yml": "[]",
            "far/vars/main.yml": "{a: far, b: far}",
            "near/meta/main.yml": "dependencies: [{role: far, tags: base}]",
            "site/meta/main.yml": "dependencies: [near]",
            "site/vars/main/own.yml": "b: own",
            "site/defaults/main/1.yml": "c: first",
            "site/defaults/main/2/deep.yml": "c: second",
            "site/tasks/main.yml": SAY,
        },
    )

    assert steps_of(tmp_path)[0].action.content == "far own second"
    assert role_warnings(roles) == []


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("vars/main.yml", "\nfacts: 1", ":2: facts is gpuprov's own"),
        ("meta/main.yml", "dependencies:\n- role: rocm\n  when: false", ":3: a dependency takes no 'when'"),
        ("meta/main.yml", "dependencies: [{role: rocm, port: 1}]", "takes no 'port'"),
        ("verify.py", "class TestA:\n  def setup_method(self): ...\n  def test(self): ...", "setup_method"),
        ("verify.py", "class TestA:\n  def __init__(self): ...\n  def test(self): ...", "__init__"),
        ("verify.py", "import unittest\nclass A(unittest.TestCase):\n  def test(self): ...", "TestCase"),
        ("verify.py", "import pytest\n@pytest.mark.skip\nclass TestA:\n  def test(self): ...", "pytestmark"),
        ("verify.py", "class TestA:\n  def test(self, hots): ...", ":2: a check cannot take"),
        ("verify.py", "async def test():\n  yield", "a plain function"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(tmp_path, name, text, said):
    with pytest.raises(InputError, match=said):
        role_warnings(role_of(tmp_path, {f"site/{name}": text}))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("tasks/more.yml", "[]", "nothing imports it"),
        ("tasks/remove.yml", "[]", "nothing imports it"),
        ("tasks/main.yaml", "[]", "is not read"),
        ("vars/Debian.yml", "a: 1", "only main.yml"),
        ("meta/argument_specs.yml", "{}", "only main.yml"),
        ("default/main.yml", "a: 1", "a role's folders are"),
        ("test_site.py", "", "checks are in verify.py"),
        ("handlers/main.yml", "- {name: A, command: a}\n- {name: A, command: b}", ":2: this handler never"),
        ("tasks/main.yml", "- file: {path: /x, state: directory, content: x}", "content has no effect"),
        ("tasks/main.yml", "- link: {path: /x, state: pruned, target: /y}", "target has no effect"),
        ("tasks/main.yml", "- packages: {name: a, lockstep: true}", "lockstep has no effect without pin"),
        ("verify.py", "def test_a(): ...\ndef test_a(): ...", ":1: test_a never runs: line 2"),
        ("verify.py", "class SiteChecks:\n  def test_a(self): ...", "does not begin with Test"),
        ("verify.py", "import pytest\npytestmark = pytest.mark.skip", "pytestmark counts only"),
        ("verify.py", "import pytest\n@pytest.fixture(autouse=True)\ndef ready(): ...", "ready counts only"),
    ],
)
def test_what_has_no_effect_gets_a_warning(tmp_path, name, text, said):
    (found,) = role_warnings(role_of(tmp_path, {f"site/{name}": text}))

    assert (found.code, found.blocks) == ("role-ignored", False)
    assert found.message.startswith(f"{tmp_path}/site/{name}") and said in found.message


@pytest.mark.parametrize("source", [lambda: ROLES, lambda: released.tree() / "roles"])
def test_copies_of_the_built_in_roles_get_no_warning(tmp_path, source):
    shutil.copytree(source(), tmp_path, dirs_exist_ok=True)
    roles = find_roles(tuple(built_in_roles()), (str(tmp_path),))

    assert sum(role.path.parent == tmp_path for role in roles) > 8
    assert role_warnings(roles) == []


def test_checks_are_found_wherever_pytest_finds_them(tmp_path):
    checks = """
        import functools
        from unittest import TestCase

        class Shared:
            def test_inherited(self, user):
                assert not hasattr(self, "used")
                self.used = True

        class TestSite(Shared):
            def test_fails(self, user):
                assert user == "other", "not other"

            @staticmethod
            def test_static(user, optional=1): ...

            class TestInner(Shared): ...

        class TestOff(Shared):
            __test__ = False

        test_partial = functools.partial(lambda wanted, user: user == wanted, "other")
        """
    roles = role_of(tmp_path, {"site/verify.py": checks})

    found = [
        attempt(each.title, lambda each=each: each.function(user="ops")) for each in checks_of(roles) * 2
    ]

    assert [(each.name, each.detail) for each in found] == 2 * [
        ("site: Site: inherited", ""),
        ("site: Site: fails", "not other"),
        ("site: Site: static", ""),
        ("site: Site: Inner: inherited", ""),
        ("site: partial", "it returned False"),
    ]
    assert role_warnings(roles) == []


def test_handlers_whose_names_differ_only_in_other_alphabets_are_told_apart(tmp_path):
    handlers = "- {name: Перезапуск, command: a}\n- {name: Сборка, command: b}"
    tasks = "- {file: {path: /x, content: x}, notify: Сборка}"
    role_of(tmp_path, {"site/handlers/main.yml": handlers, "site/tasks/main.yml": tasks})

    task, *handlers = steps_of(tmp_path)

    assert [each.action.run for each in handlers if each.key in task.notify] == ["b"]


@pytest.mark.parametrize(("test", "printed"), [("true", ""), ("false; true", "ran\n"), ("exit 3", "ran\n")])
def test_a_handlers_test_counts(tmp_path, test, printed):
    handler = f"- {{name: A, command: {{test: '{test}', run: echo ran; false; echo on}}}}"
    role_of(
        tmp_path,
        {
            "site/handlers/main.yml": handler,
            "site/tasks/main.yml": "- {file: {path: /x, content: x}, notify: A}",
        },
    )
    (call,) = steps_of(tmp_path)[1].calls()

    assert subprocess.run(["sh", "-ec", call.arguments[1]], capture_output=True, text=True).stdout == printed
