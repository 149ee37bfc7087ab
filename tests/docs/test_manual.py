"""The manual is current: its commands parse, its links lead somewhere, and its tables are whole."""

import re

import pytest

from gpuprov import checks
from gpuprov.cli.main import gpuprov
from gpuprov.core.codes import codes
from gpuprov.core.settings import SETTINGS
from gpuprov.steps.kinds import KINDS
from gpuprov.verify.fixtures import FIXTURES
from tests.docs.pages import PAGES, TOP, commands, section
from tools.docs.pages import pages

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_every_command_in_the_manual_parses():
    examples = [arguments for page in PAGES for arguments in commands(page.read_text())]
    assert len(examples) > 30
    for arguments in examples:
        command, rest = gpuprov, arguments
        while hasattr(command, "get_command"):
            command, rest = command.get_command(None, rest[0]), rest[1:]
        command.make_context(" ".join(arguments), rest)


@every_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings], (
                target
            )
    assert page.name == "README.md" or f"(docs/{page.name})" in section("README.md")


def test_the_generated_pages_are_current():
    for page, text in pages().items():
        assert page.read_text() == text, "run scripts/update-docs"


def test_every_setting_task_and_fixture_is_documented():
    roles = section("docs/roles.md")
    names = [
        *KINDS,
        *FIXTURES,
        *checks.__all__,
        *(name for kind in KINDS.values() for name in kind.arguments()),
    ]

    assert [name for name in SETTINGS if f"| `{name}` |" not in section("docs/commands.md")] == []
    assert [name for name in names if not re.search(f"`{name}[`:]", roles)] == []


def test_every_code_that_the_engine_can_report_is_described():
    sources = [*TOP.glob("gpuprov/**/*.py"), *TOP.glob("templates/runtime/**/*.*")]
    calls = r"(?:gp_fail|gp_refuse|gp_report_failure|problem|fail\(|Error\(|warning\(|blocker\()"
    reported = {
        code
        for path in sources
        for code in re.findall(rf'{calls}\s*"?([a-z]+(?:-[a-z]+)+)\b', path.read_text())
    }

    assert len(reported) > 40
    assert reported <= codes().keys()
