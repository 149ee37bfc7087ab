"""gpuprov stands on the libraries that it was asked for with, and on their public names only."""

import ast
import importlib.metadata
import inspect
import json
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import fabric
import paramiko

import gpuprov.transport

# Each distribution, and functions of it that do gpuprov's work.
LIBRARIES = {
    "fabric": {"fabric.connection.open", "fabric.connection.put"},
    "paramiko": {"paramiko.transport.auth_publickey", "paramiko.channel.exec_command"},
    "jinja2": {"jinja2.environment.render"},
    "pyyaml": {"yaml.parse"},
    "distro": {"distro.distro.version"},
    "pytest": {"_pytest.outcomes.__init__"},  # The exception of a check that skips.
    "pytest-testinfra": {"testinfra.host.run"},
}
RECORDING_RUN = """
import inspect
import json, sys, threading
from gpuprov import api
called = set()
def record(frame, event, argument):
    if event == "call":
        called.add(f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}")
threading.setprofile(record)
sys.setprofile(record)
code = api.apply(sys.argv[1], rocm="6.1", amd_driver="kernel").exit_code
sys.setprofile(None)
print(json.dumps([code, list(called)]))
"""


def test_the_seven_libraries_are_dependencies():
    required = [line for line in importlib.metadata.requires("gpuprov") if "extra" not in line]
    assert LIBRARIES.keys() <= {re.match(r"[\w-]+", line)[0].lower() for line in required}


def test_one_apply_calls_all_seven(lab):
    inventory = lab.inventory(lab.host("ubuntu20.04"))  # With no GPU, some checks skip.

    printed = subprocess.check_output([sys.executable, "-c", RECORDING_RUN, inventory], env=lab.environment)

    code, called = json.loads(printed)
    assert code == 0
    assert set().union(*LIBRARIES.values()) - set(called) == set()


def private_names(source):
    """Those that the code defines, imports or reads, even through getattr."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        names |= {getattr(node, field, None) for field in ("attr", "name", "id")}
        names |= {node.value} if isinstance(node, ast.Constant) else set()
    return {name for name in names if isinstance(name, str) and re.fullmatch(r"_[A-Za-z]\w*", name)}


def names_from_elsewhere(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            yield node.attr
        elif isinstance(node, ast.ImportFrom):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Constant):
            yield node.value


def ssh_modules():
    found = pkgutil.walk_packages(gpuprov.transport.__path__, "gpuprov.transport.")
    return map(importlib.import_module, [*(each.name for each in found), "gpuprov.inventory.connections"])


def test_no_private_name_of_paramiko_or_fabric_is_read():
    files = [path for library in (paramiko, fabric) for path in Path(library.__file__).parent.glob("*.py")]
    private = {name for path in files for name in private_names(path.read_text())}
    assert {"_preferred_kex", "_send_message", "_sftp"} <= private

    for module in ssh_modules():
        assert private & set(names_from_elsewhere(inspect.getsource(module))) == set(), module


def test_no_subclass_uses_or_overrides_a_private_name_of_its_base():
    pairs = [
        (ours, base)
        for module in ssh_modules()
        for _, ours in inspect.getmembers(module, inspect.isclass)
        for base in ours.__mro__
        if ours.__module__ == module.__name__ and base.__module__.startswith(("paramiko", "fabric", "invoke"))
    ]
    assert {paramiko.Transport, fabric.Connection} <= {base for _, base in pairs}

    for ours, base in pairs:
        assert private_names(inspect.getsource(ours)) & private_names(inspect.getsource(base)) == set(), ours
