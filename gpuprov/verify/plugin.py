"""Runs the roles' checks under plain pytest: `pytest -p gpuprov.verify.plugin --hosts=gpu01 --sudo roles`."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest
from testinfra.host import Host

from gpuprov.catalog.load import load_catalog
from gpuprov.core.errors import HostError, InputError
from gpuprov.core.settings import SETTINGS, Settings, parse_setting
from gpuprov.facts.parse import parse_facts
from gpuprov.facts.probe import probe_script
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.validate import check_settings
from gpuprov.status.diagnose import venv_findings
from gpuprov.steps.context import Context, check_roles
from gpuprov.steps.roles import built_in_roles
from gpuprov.vendors.installed import installed_stack
from gpuprov.verify.check import Check
from gpuprov.verify.fixtures import FIXTURES
from gpuprov.verify.runner import attempt

_CHECKS = "verify.py"
_ENVIRONMENT = 'export LC_ALL=C PATH="/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"\n'

_SETTINGS = pytest.StashKey[Settings]()
_CONTEXTS = pytest.StashKey[dict[Host, Context | str]]()
_PARTS = pytest.StashKey[list[Check]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("gpuprov").addoption(
        "--gpuprov",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="A setting, such as rocm=6.1; repeatable. By default a host is held against what it has.",
    )


def pytest_configure(config: pytest.Config) -> None:
    try:
        config.stash[_SETTINGS] = _settings_of(config.getoption("gpuprov"))
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[_CONTEXTS] = {}
    config.addinivalue_line("python_files", _CHECKS)
    # Every role has a verify.py, and pytest's other import modes refuse two modules of one name.
    config.option.importmode = "importlib"


def _settings_of(assignments: list[str]) -> Settings:
    values: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError("expected NAME=VALUE, such as rocm=6.1", "--gpuprov")
        name = name.replace("-", "_")
        value = parse_setting(name, text, "--gpuprov")
        values[name] = (
            tuple(dict.fromkeys(values.get(name, ()) + value)) if isinstance(value, tuple) else value
        )
    settings = Settings().overlaid(values)
    check_settings(settings, load_catalog(settings.catalog), dict.fromkeys(SETTINGS, "--gpuprov"))
    check_roles(settings, {})
    return settings


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """pytest passes over any directory named venv, and one role is."""
    if collection_path.name != "venv" or not (collection_path / _CHECKS).is_file():
        return None
    return any(Path(path).resolve() == collection_path.resolve() for path in config.option.ignore or ())


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makemodule(module_path: Path) -> Generator[None, pytest.Module, pytest.Module]:
    module = yield
    if module_path.name == _CHECKS:
        module.add_marker(pytest.mark.usefixtures("gpuprov_role"))
    return module


@pytest.fixture
def gpuprov_context(host: Host, pytestconfig: pytest.Config) -> Context:
    """What the checks know of the host, which is probed once."""
    contexts = pytestconfig.stash[_CONTEXTS]
    if host not in contexts:
        try:
            contexts[host] = _context_of(host, pytestconfig.stash[_SETTINGS])
        # testinfra's ssh raises RuntimeError when it cannot connect.
        except (HostError, RuntimeError) as error:
            contexts[host] = f"{host.backend.get_pytest_id()}: {error}"
    context = contexts[host]
    if isinstance(context, str):
        pytest.fail(context, pytrace=False)
    return context


def _context_of(host: Host, settings: Settings) -> Context:
    login = _root_login(host)
    catalog = load_catalog(settings.catalog)
    facts = parse_facts(host.run(_ENVIRONMENT + probe_script(catalog.watch, settings.venv)).stdout)
    found = installed_stack(facts, catalog)
    if not settings.names_a_stack:
        settings = settings.overlaid(found.settings)
    resolution = resolve(settings, facts, catalog)
    for finding in (*resolution.findings, *venv_findings(facts, catalog)):
        if finding.blocks and finding.code not in settings.allow:
            advice = f"To run the checks all the same, pass --gpuprov allow={finding.code}."
            raise HostError(finding.code, f"{finding.message} {finding.remedy} {advice}")
    users = settings.users or (() if login == "root" else (login,))
    return Context(settings, resolution.stack, facts, users, found.reboot_reasons, {})


def _root_login(host: Host) -> str:
    """The account that logged in, provided that it has become root."""
    result = host.run('echo; echo "$(id -u) ${SUDO_USER:-$(id -un)}"')
    if result.rc:
        raise HostError("sudo-failed", f"the checks need root: {result.stderr.strip()}")
    uid, _, login = str(result.stdout).splitlines()[-1].partition(" ")
    if uid != "0":
        raise HostError("sudo-failed", "the checks need root: pass --sudo, or log in as root")
    return login


@pytest.fixture
def gpuprov_role(request: pytest.FixtureRequest, gpuprov_context: Context) -> None:
    """Skips the checks of a built-in role that the host does not have. A role of one's own always runs."""
    name = request.path.parent.name
    if name in built_in_roles() and all(role.name != name for role in gpuprov_context.roles()):
        pytest.skip(f"the role {name} is neither in this host's stack nor asked for with --gpuprov")


@pytest.fixture
def check_each(request: pytest.FixtureRequest) -> Callable[[str, Callable[[], None]], None]:
    """Runs one part of a check. Every part runs, and the check fails if any did."""
    parts = request.node.stash[_PARTS] = list[Check]()
    return lambda name, work: parts.append(attempt(name, work))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    parts = item.stash.get(_PARTS, [])
    try:
        yield
    finally:
        # A failed part fails the check even if the check skipped afterwards.
        if failed := [part for part in parts if part.result == "failed"]:
            pytest.fail(_described(failed), pytrace=False)
    if parts and all(part.result == "skipped" for part in parts):
        pytest.skip(_described(parts))


def _described(parts: list[Check]) -> str:
    return "\n".join(f"{part.name}: {part.detail}" for part in parts)


def _fixture(name: str) -> object:
    def provide(host: Host, gpuprov_context: Context) -> Any:
        return FIXTURES[name](host, gpuprov_context)

    return pytest.fixture(provide, name=name)


# pytest finds a plugin's fixtures among its globals.
globals().update({f"_{name}_fixture": _fixture(name) for name in FIXTURES})
