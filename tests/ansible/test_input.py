"""What the task makes of its arguments and the play's variables."""

import pytest
import yaml

from tests.ansible.support import needs_ansible, play, run, write
from tests.docs.pages import TOP

pytestmark = needs_ansible
VARIABLES = """
vars:
  release: 3.10
  releases: {torch: 2.10, fine: 2.4}
  indirect: "{{ releases.torch }}"
  hooked: {rocm: "6.1", before_change: touch ran}
"""
STACK = "gpuprov.gpu.stack"
# A task without its name, and a part of the message that it must fail with.
REFUSED = {
    "typo": (f"{STACK}: {{cdua: '11.8'}}", "no argument 'cdua'. Did you mean cuda"),
    "prefix": (f"{STACK}: {{gpuprov_cuda: '11.8'}}", "Did you mean cuda"),
    "typo in a variable": (f"{STACK}: , vars: {{gpuprov_cdua: '11.8'}}", "Did you mean gpuprov_cuda"),
    "undefined": (f"{STACK}: , vars: {{gpuprov_cuda: '{{{{ nope }}}}'}}", "gpuprov_cuda cannot be resolved"),
    "batches": (f"{STACK}: {{rocm: '6.1', max_fail: 1}}", "max_fail_percentage"),
    "duration": (f"{STACK}: {{rocm: '6.1', wait: soon}}", "wait: 'soon' is not a duration"),
    "zero": (f"{STACK}: {{rocm: '6.1', timeout: 0}}", "timeout: must be at least 1"),
    "no lock": (f"{STACK}: {{lock: gone.lock}}", "plays/gone.lock"),
    "url": (f"{STACK}: {{rocm: '6.1', proxy: 'http://a:s3cret@b:c'}}", "proxy: expected a URL"),
    "11.10": (f"{STACK}: {{cuda: 11.10}}", "cuda: there is no CUDA 11.10 "),
    "in a list": (f"{STACK}: {{cuda: [11.1, 11.10]}}", "there is no CUDA 11.10 "),
    "11.10 as a variable": (f"{STACK}: , vars: {{gpuprov_cuda: 11.10}}", "there is no CUDA 11.10 "),
    "computed": (f"{STACK}: {{rocm: '{{{{ 3.10 }}}}'}}", "lost a trailing zero"),
    "json": (f"{STACK}: {{rocm: '{{{{ extra }}}}'}}", "lost a trailing zero"),
    "in a loop": (f"{STACK}: {{rocm: 'v{{{{ item }}}}'}}, loop: [3.10]", "item is the number 3.1,"),
    "filtered": (f"{STACK}: {{rocm: '{{{{ release | string }}}}'}}", "release is the number 3.1,"),
    "in a text": (
        f"{STACK}: {{framework: 'torch=={{{{ indirect }}}}'}}",
        "releases.torch is the number 2.1,",
    ),
    "in a variable's text": (
        f"{STACK}: , vars: {{gpuprov_rocm: '6.1,{{{{ release }}}}'}}",
        "gpuprov_rocm: release is the number 3.1,",
    ),
    "in a map of arguments": (
        f"{STACK}: '{{{{ given }}}}', vars: {{given: {{rocm: 'v{{{{ release }}}}'}}}}",
        "release is the number 3.1,",
    ),
    "in the defaults": (
        f"{STACK}: , module_defaults: {{{STACK}: {{rocm: 'v{{{{ release }}}}'}}}}",
        "release is the number 3.1,",
    ),
    "hook as a variable": (
        f"{STACK}: {{rocm: '6.1'}}, vars: {{gpuprov_before_change: touch ran}}",
        "gpuprov_before_change: is no variable",
    ),
    "hook in a map": (f"{STACK}: '{{{{ hooked }}}}'", "must be written in the task"),
    "hook in args": (f"{STACK}: , args: '{{{{ hooked }}}}'", "must be written in the task"),
    "hook in the defaults": (
        f"{STACK}: {{rocm: '6.1'}}, module_defaults: {{{STACK}: {{after_change: touch ran}}}}",
        "must be written in the task",
    ),
    "su": (f"{STACK}: {{rocm: '6.1'}}, become: true, become_method: su", "with sudo only"),
    "not root": (f"{STACK}: {{rocm: '6.1'}}, become: true, become_user: ann", "must become root"),
    "no become": (f"{STACK}: {{rocm: '6.1'}}, become: false", "become: is off"),
    "no become by variable": (f"{STACK}: {{rocm: '6.1'}}, vars: {{ansible_become: no}}", "become: is off"),
    "wrapper": (f"{STACK}: {{rocm: '6.1'}}, vars: {{ansible_ssh_executable: my-ssh}}", "ssh_executable: "),
    "psrp": (f"{STACK}: {{rocm: '6.1'}}, connection: psrp", "ssh or local only"),
    "async": (f"{STACK}: {{rocm: '6.1'}}, async: 10", "sync"),
}


@pytest.fixture(scope="module")
def refusals(module_lab):
    host = module_lab.host("ubuntu20.04")
    before = host.snapshot()
    tasks = "".join(f'  - {{name: "{name}", {task}}}\n' for name, (task, _) in REFUSED.items())
    body = f"{VARIABLES}ignore_errors: true\ntasks:\n{tasks}"
    played = play(module_lab, module_lab.inventory(host), body, "-e", '{"extra": 3.10}')
    return played, host.snapshot() == before and not list(module_lab.directory.glob("ran"))


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_fails_the_task_with_the_reason(refusals, case):
    result = refusals[0].of(case)
    result |= result.get("results", [{}])[0]

    assert (result["verdict"], result["changed"], result.get("status")) == ("failed", False, None)
    assert REFUSED[case][1] in result["msg"]
    assert "s3cret" not in result["msg"]


def test_bad_input_changes_no_host_and_runs_no_hook(refusals):
    assert refusals[1]


def test_an_older_ansible_is_refused(lab):
    older = "import ansible.release\nansible.release.__version__ = '2.18.9'\n"
    environment = {"PYTHONPATH": f"{write(lab, 'older/sitecustomize.py', older).parent}:{TOP}"}
    body = f"tasks: [{{name: stack, {STACK}: {{rocm: '6.1'}}}}]"

    played = play(lab, lab.inventory(lab.host("ubuntu20.04")), body, env=environment)

    assert played.of("stack")["msg"] == "this task needs ansible-core 2.19 or later, not 2.18.9"


def test_unquoted_versions_keep_their_digits_and_arguments_win(lab):
    host = lab.host("ubuntu20.04")
    directory = write(lab, "inventory/b.ini", f"{host.name} gpuprov_rocm=3.10\n").parent
    lab.inventory(host).rename(directory / "a.yml")
    body = """
    vars: {release: 3.10, minor: 6.1}
    tasks:
      - {name: ini, gpuprov.gpu.stack: , register: gpuprov_result}
      - {name: reference, gpuprov.gpu.stack: {rocm: "{{ release }}"}, vars: {gpuprov_rocm: "{{ nope }}"}}
      - {name: text, gpuprov.gpu.stack: {rocm: "v{{ minor }}", cuda: "{{ omit }}"}}
      - {name: nothing, gpuprov.gpu.stack: {rocm: ""}}
    """

    played = play(lab, directory, body, "--check")

    releases = [played.of(task)["stack"].get("rocm") for task in ("ini", "reference", "text")]
    assert releases == ["3.10", "3.10", "6.1"]
    assert played.of("nothing")["verdict"] == "skipped"
    assert "A host is skipped when" in played.result.stderr


def test_a_role_sees_the_plays_variables_and_only_those_that_it_names_are_resolved(lab):
    host = lab.host("ubuntu20.04")
    vault = ("--vault-password-file", write(lab, "vault", "sesame"))
    secret = run(lab, "ansible-vault", "encrypt_string", *vault, "--name", "word", "hidden")
    write(lab, "plays/secret.yml", secret)
    write(lab, "plays/files/place", "the lab")
    content = (
        "{{ site }} {{ word }} {{ numbers.a }} {{ hostvars[inventory_hostname].ansible_user }} {{ raw }}"
    )
    # With `facts` in it, the task is filled in only once the host has been probed, in another thread.
    task = {"file": {"path": "/etc/site", "content": content + " {{ facts.manager }}"}}
    write(lab, "beside/site/tasks/main.yml", yaml.safe_dump([task]))
    body = """
    vars_files: [secret.yml]
    vars:
      site: "{{ lookup('file', 'place') | upper }}"
      numbers: {a: 3.10}
      raw: !unsafe "{{ site }}"
    tasks:
      - {name: stack, gpuprov.gpu.stack: {roles: [site]}}
    """
    inventory = lab.inventory(host, gpuprov_roles_path="beside", broken="{{ nope }}")

    played = play(lab, inventory, body, *vault)

    assert played.verdicts() == {"stack": "changed"}, str(played.result)
    assert host.read("/etc/site") == "THE LAB hidden 3.10 ops {{ site }} apt"
