"""Makes the Source that a role adds to a host out of a repository of the catalog."""

from collections.abc import Iterable

from gpuprov.catalog.patterns import fill
from gpuprov.catalog.repositories import Repository
from gpuprov.catalog.rows import SigningKey, Vendor
from gpuprov.core.findings import Finding, blocker
from gpuprov.core.redact import without_credentials
from gpuprov.core.settings import Settings
from gpuprov.vendors.stack import Source


def make_source(
    row: Repository, vendor: Vendor, key: SigningKey, settings: Settings, **values: str
) -> Source:
    """`values` fill the placeholders other than {site}."""
    own, mirror = row.site or vendor.site, getattr(settings, f"{vendor.key}_mirror")
    site = mirror or own
    url, suite = fill(row.url, site=site, **values), fill(row.suite, **values)
    # A host's old entries may name the vendor's site or the mirror, under either scheme.
    sites = {without_credentials(each).partition("://")[2] for each in (own, site)}
    return Source(
        name=row.name,
        url=url,
        key_url=fill(row.key_url, site=site, url=url, file=key.file),
        fingerprints=tuple(filter(None, (key.fingerprint, *settings.trusted_keys))),
        suite=" ".join((suite, *row.components)) if suite else "",
        prefer=True,
        required=row.required,
        supersedes=tuple(
            part
            for pattern in row.supersedes
            for part in sorted({fill(pattern, site=each) for each in sites})
        ),
    )


def unconfirmed_keys(sources: Iterable[Source]) -> list[Finding]:
    """A downloaded key cannot vouch for itself, so a source needs a known fingerprint."""
    urls = dict.fromkeys(without_credentials(each.key_url) for each in sources if not each.fingerprints)
    return [blocker("key-unconfirmed", f"The catalog has no fingerprint for the key {url}.") for url in urls]
