"""From the hosts' descriptions to a request, and from a request to a bundle."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from gpuprov.bundle.build import Contents, Gatherer
from gpuprov.bundle.needs import names_of
from gpuprov.bundle.order import SOURCE_SETTINGS
from gpuprov.bundle.request import Group, Request, dump_request
from gpuprov.catalog.load import load_catalog
from gpuprov.core.errors import HostError, InputError
from gpuprov.core.findings import Finding, finding_of
from gpuprov.core.outfile import write_text
from gpuprov.core.settings import flag_of, parse_setting
from gpuprov.downloads.access import Access
from gpuprov.downloads.sources import is_remote
from gpuprov.fleet.rollout import Observer
from gpuprov.fleet.targets import Target
from gpuprov.host.options import Options
from gpuprov.host.result import HostResult, PackageChange, Report, Written
from gpuprov.host.supply import Supply
from gpuprov.inventory.ranges import fold_names

OUTSIDE_SETTINGS = ("proxy", "no_proxy", *SOURCE_SETTINGS)
"""The settings that apply when a request file is built: how the fetching machine reaches the network."""

_FETCH_FROM_REMEDY = (
    "If this machine cannot reach a source of the hosts', pass --fetch-from ITS_URL=ANOTHER_URL, "
    "or the --proxy or the login that it needs."
)


@dataclass(frozen=True)
class Bundling:
    output: Path
    options: Options
    observer: Observer
    mirrors: tuple[tuple[str, str], ...] = ()
    way_back: bool = True

    def write_request(self, report: Report) -> Report:
        """Like the other two methods, it writes nothing unless every host has succeeded."""
        if report.exit_code:
            return report
        write_text(self.output, dump_request(_request_of(report)))
        return replace(report, written=Written(self.output, self.output.stat().st_size))

    def for_hosts(self, report: Report, targets: Sequence[Target]) -> Report:
        if report.exit_code:
            return report
        accesses = {
            target.host.name: Access(
                target.settings.proxy, target.settings.no_proxy, found.logins, self.mirrors
            )
            for target in targets
            if (found := report.hosts[target.host.name].description)
        }
        return self._build(_request_of(report), accesses, report)

    def for_request(self, request: Request, flags: Mapping[str, Any]) -> Report:
        for name in flags.keys() - {*OUTSIDE_SETTINGS}:
            raise InputError("the request decides this; leave the flag out", flag_of(name))
        if flags.get("pip_mirror") and not any(
            "pip_mirror" in each.settings for each in request.hosts.values()
        ):
            raise InputError("the request names no such mirror; use --fetch-from", "--pip-mirror")
        accesses, results = {}, {}
        for name, order in request.hosts.items():
            mirrors = [*self.mirrors, *_replaced_mirrors(order.settings, flags)]
            accesses[name] = Access(flags.get("proxy", ""), flags.get("no_proxy", ()), mirrors=tuple(mirrors))
            results[name] = HostResult(
                name, "ok" if order.asks_for_something else "skipped", stack=order.stack
            )
        return self._build(request, accesses, Report(results))

    def _build(self, request: Request, accesses: Mapping[str, Access], report: Report) -> Report:
        contents = Contents()
        with closing(Supply(self.options)) as supply:
            for group in request.groups:
                results = [report.hosts[name] for name in group.hosts]
                self._gather(request, group, supply, accesses[group.hosts[0]], contents, results)
            if report.exit_code:
                return report
            self.observer.on_phase(self.output.name, "writing")
            manifest = contents.write(self.output, request.hosts)
        expires = min(manifest.expires.values(), default=None)
        return replace(report, written=Written(self.output, self.output.stat().st_size, expires))

    def _gather(
        self,
        request: Request,
        group: Group,
        supply: Supply,
        access: Access,
        contents: Contents,
        results: Sequence[HostResult],
    ) -> None:
        needs, label = group.needs, fold_names(group.hosts)
        findings: list[Finding] = []
        packages = []
        try:
            announce = partial(self.observer.on_phase, label)
            gatherer = Gatherer(supply.store(access, findings.append), contents, announce, findings.append)
            for each in gatherer.gather(needs, request.installed_on(needs), way_back=self.way_back):
                name = names_of(needs.manager, each.package)[0]
                old = needs.installed[name][-1] if name in needs.installed else None
                packages.append(PackageChange(name, old, each.package.version, each.size))
        except HostError as error:
            is_cut_off = error.code == "mirror-failed" or any(
                each.code == "source-failed" for each in findings
            )
            findings.insert(
                0, replace(finding_of(error), remedy=_FETCH_FROM_REMEDY) if is_cut_off else finding_of(error)
            )
        for result in results:
            result.findings += dict.fromkeys(findings)
            result.packages = sorted(packages, key=lambda package: package.name)
            result.status = "failed" if result.blocked else result.status
        self.observer.on_result(replace(results[0], name=label))


def parse_mirrors(pairs: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """From `OLD=NEW`."""

    def url(text: str) -> str:
        if not is_remote(text):
            raise InputError("expected OLD=NEW, two URLs that begin with http:// or https://", "--fetch-from")
        return str(parse_setting("amd_mirror", text, "--fetch-from"))

    return tuple((url(old), url(new)) for old, _, new in (pair.partition("=") for pair in pairs))


def _request_of(report: Report) -> Request:
    return Request.of({name: each.description for name, each in report.hosts.items()})


def _replaced_mirrors(asked: Mapping[str, Any], flags: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A mirror flag stands in for the mirror that the request names, or else for the vendor's own site."""
    catalog = load_catalog("")
    sites = {
        "amd_mirror": {
            catalog.vendors["amd"].site,
            *(each.site for each in catalog.amd_repositories.values()),
        },
        "nvidia_mirror": {catalog.vendors["nvidia"].site},
    }
    pairs = []
    for name in filter(flags.get, SOURCE_SETTINGS):
        replaced = [asked[name]] if name in asked else sites.get(name, ())
        pairs += [(old, flags[name]) for old in replaced if old]
    return pairs
