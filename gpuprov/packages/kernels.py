"""Which kernel `newest` is: the latest of the running kernel's own line."""

import re
from collections.abc import Iterable

from gpuprov.core.versions import kernel_key
from gpuprov.facts.model import Facts
from gpuprov.packages.managers import Dependencies, Query
from gpuprov.packages.pick import Offer
from gpuprov.vendors.kernel_update import image_packages
from gpuprov.vendors.kernels import flavour

KERNEL_RELEASE = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+-[0-9]+")
"""As in the names of Ubuntu's packages for one kernel."""
_IMAGE = re.compile(r"linux-image-([0-9][^\s,|]*)")
_META = re.compile(r"linux-image-(?!.*[0-9]+\.[0-9]+\.[0-9])")


def kernel_query(facts: Facts) -> Query:
    if facts.manager == "dnf":
        return Query(image_packages(facts)[:1])
    metas = tuple(name for name in sorted(facts.packages) if _META.match(name))
    series = ".".join(facts.kernel.split(".")[:2])
    return Query((), () if metas else (f"linux-image-{series}.*",), metas)


def newest_kernel(facts: Facts, offers: Iterable[Offer], dependencies: Iterable[Dependencies]) -> str:
    """On apt it is the one that the installed meta packages depend on: for HWE, a later series."""
    releases = [kernel.release for kernel in facts.kernels]
    if facts.manager == "dnf":
        releases += [f"{offer.version}.{facts.arch}" for offer in offers]
    else:
        # apt takes Debian's backports only for a package that came from there.
        texts = [offer.name for offer in offers] + [
            each.depends
            for each in dependencies
            if "~bpo" not in each.version or "~bpo" in facts.packages[each.name].version
        ]
        releases += [release for text in texts for release in _IMAGE.findall(text)]
    own = (release for release in releases if flavour(release) == flavour(facts.kernel))
    return max([facts.kernel, *own], key=kernel_key)
