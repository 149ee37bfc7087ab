"""The system that docs/catalog.md adds as its example."""

from tests.docs.pages import blocks, section

(TEXT,) = blocks(section("docs/catalog.md", "Adding a system"), "yaml")
FINGERPRINT = "0123456789ABCDEF0123456789ABCDEF01234567"
SITE = "https://packages.acme.example"
