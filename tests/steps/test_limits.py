"""What would take all memory or time is refused at once, in a role and in an inventory alike."""

import resource
import time
from pathlib import Path

import pytest

from gpuprov.core.errors import InputError
from gpuprov.inventory import templating as of_inventories
from gpuprov.steps import templating as of_roles
from tests.steps.test_roles import steps_of, write_role

MANY = "range(100000)"
BIG = "('x' * 900000)"
EXCESSIVE = [
    "{{ 'x' * 3000000000 }}",
    "a{{ 3000000000 * ['x'] }}",
    "{{ [[[1] * 1000] * 1000] * 1000 }}",
    "{{ 9 ** (9 ** 9) }}",
    "{% set n = 9 ** 99 %}" + "{% set n = n * n %}" * 40,
    f"{{% for a in {MANY} %}}{{% for b in {MANY} %}}{{% endfor %}}{{% endfor %}}",
    f"{{% for a in {MANY} %}}{{% for b in {MANY} if false %}}{{% endfor %}}{{% endfor %}}",
    f"{{% for a in {MANY} %}}{'x' * 50000}{{% endfor %}}",
    f"{{% set s = {BIG} %}}{{% for a in {MANY} %}}{{{{ s }}}}{{% endfor %}}",
    "{% for a in [40] recursive %}{% if a %}{{ loop([a - 1, a - 1]) }}{% endif %}{% endfor %}",
    "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(40) }}",
    "{% set s = 'x' %}" + "{% set s = s ~ s %}" * 40,
    "{% set s = 'x' %}" + "{% set s = s + s %}" * 40,
    "{% set s = 'x' %}" + "{% set s %}{{ s }}{{ s }}{% endset %}" * 40,
    "{% set s = 'x' %}" + "{% set s = [s, s] %}" * 40 + "{{ s | string }}",
    "".join(f"{{% set s{n} = 'x' * 9000000 %}}" for n in range(300)),
    "{{ 'x' | center(3000000000) }}",
    "{{ ['x'] | map('center', 3000000000) | list }}",
    f"{{{{ {MANY} | map('center', 900000) | list }}}}",
    "{{ 'x'.zfill(3000000000) }}",
    "{{ '%3000000000s' % 'x' }}",
    "{{ '%*s' | format(3000000000, 'x') }}",
    "{{ '{:>3000000000}'.format('x') }}",
    f"{{{{ {BIG} | replace('x', {BIG}) }}}}",
    f"{{{{ {BIG}.replace('', {BIG}) }}}}",
    f"{{{{ {MANY} | join({BIG}) }}}}",
    f"{{{{ {BIG}.join(range(9000) | map('string')) }}}}",
    "{{ 'a\\nb' | indent(3000000000) }}",
    "{{ [1] | batch(3000000000, 0) | list }}",
]


@pytest.fixture(autouse=True)
def two_more_gigabytes():
    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def refusal(work):
    """Processor time does not depend on what else the machine does."""
    start = time.thread_time()
    with pytest.raises(InputError, match="the limit of") as error:
        work()
    assert time.thread_time() - start < 1.5
    return error.value


@pytest.mark.parametrize("text", EXCESSIVE, ids=lambda text: text[:70])
def test_a_roles_template(text):
    refusal(lambda: of_roles.template(text).render({}))


@pytest.mark.parametrize("text", [*EXCESSIVE[:6], f"{{{{ {BIG} | regex_replace('x', {BIG}) }}}}"])
def test_an_inventorys_template(text):
    refusal(lambda: of_inventories.render(text, lambda name: 0))


def test_few_but_slow_steps_meet_the_clock(monkeypatch):
    monkeypatch.setattr("gpuprov.core.budget.MAX_SECONDS", 0.05)
    text = "{% for a in range(50000) %}{% if 'xy' in long %}{% endif %}{% endfor %}"

    assert "seconds" in refusal(lambda: of_roles.template(text).render({"long": "x" * 900_000})).message


def test_a_large_sites_templates_are_within_the_limits():
    hosts = {f"gpu{n:04}": {"address": f"10.0.{n // 250}.{n % 250}"} for n in range(5000)}
    text = """\
{% set found = namespace(names=[]) %}
{% for name, host in hosts.items() if name in hosts %}
{% set found.names = found.names + [name] %}
{{ '%-15s' % host.address }} {{ name ~ '.lab' }} {{ loop.index }}/{{ hosts | length }}
{% endfor %}
{{ found.names | map('upper') | join(',') | replace('GPU', 'node') }}"""

    lines = of_roles.template(text).render({"hosts": hosts}).splitlines()

    assert lines[-2] == "10.0.19.249     gpu4999.lab 5000/5000"
    assert lines[-1].endswith("node4998,node4999")


@pytest.mark.parametrize("twice", ['"{{{{ v{0} }}}}{{{{ v{0} }}}}"', '["{{{{ v{0} }}}}", "{{{{ v{0} }}}}"]'])
def test_variables_that_double(tmp_path, twice):
    defaults = "v0: x\n" + "".join(f"v{n + 1}: {twice.format(n)}\n" for n in range(40))
    write_role(tmp_path, defaults=defaults, tasks="- file: {path: /x, content: 'a{{ v40 }}'}")

    assert "defaults/main.yml:" in refusal(lambda: steps_of(tmp_path)).where


@pytest.mark.parametrize(
    "task",
    [
        "{file: {path: /x, content: x}, loop: '{{ range(100000) | list }}'}",
        "{file: {path: /x, content: \"a{{ 'x' * 900000 }}\"}, loop: '{{ range(9000) | list }}'}",
    ],
)
def test_a_tasks_loop(tmp_path, task):
    write_role(tmp_path, tasks=f"- {task}")

    assert refusal(lambda: steps_of(tmp_path)).where.endswith("tasks/main.yml:1")


def write_chain(root, levels, times, last):
    write_role(root, tasks="- import_tasks: 0.yml")
    for level in range(levels):
        (root / f"site/tasks/{level}.yml").write_text(f"- import_tasks: {level + 1}.yml\n" * times)
    (root / f"site/tasks/{levels}.yml").write_text(last)


@pytest.mark.parametrize(("levels", "times"), [(40, 2), (2000, 1)])
def test_imports_that_double_or_never_end(tmp_path, levels, times):
    write_chain(tmp_path, levels, times, "- file: {path: /x, content: x}")

    refusal(lambda: steps_of(tmp_path))


def test_what_doubles_but_makes_few_tasks_is_read_at_once(tmp_path):
    write_chain(tmp_path, 40, 2, "[]")
    write_role(tmp_path, meta="dependencies: [a0, b0]")
    for level in range(40):
        for name in "ab":
            write_role(tmp_path, f"{name}{level}", meta=f"dependencies: [a{level + 1}, b{level + 1}]")
    for name in ("a40", "b40"):
        write_role(tmp_path, name, tasks="[]")

    assert steps_of(tmp_path) == []
