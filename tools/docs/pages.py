"""Each generated page, and its text."""

from pathlib import Path

from gpuprov.catalog.load import load_catalog
from gpuprov.core.codes import codes
from tools.docs.findings_page import findings_page
from tools.docs.support_page import support_page

DOCS = Path(__file__).resolve().parents[2] / "docs"


def pages() -> dict[Path, str]:
    return {DOCS / "support.md": support_page(load_catalog()), DOCS / "findings.md": findings_page(codes())}
