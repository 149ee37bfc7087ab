"""Findings that only the results of several hosts together can give."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gpuprov.fleet.targets import Target
from gpuprov.host.result import HostResult
from gpuprov.status.siblings import differences

_NAMED_AT_MOST = 5


def point_out_hosts_without_gpus(results: Mapping[str, HostResult]) -> None:
    """Among hosts with GPUs, one without is often a login node that the request was not meant for."""
    served = {name: result for name, result in results.items() if result.stack}
    without = [name for name, result in served.items() if any(f.code == "no-gpu" for f in result.findings)]
    if len(without) == len(served):
        return
    pattern = ",".join(f"!{name}" for name in without) if len(without) <= _NAMED_AT_MOST else "!GROUP"
    remedy = (
        f"If that is not meant, leave it out with --limit '{pattern}', "
        "or set the versions only for the group of the hosts with GPUs."
    )
    for name in without:
        results[name].findings = [
            replace(each, message=f"{each.message} Other hosts of this run have GPUs.", remedy=remedy)
            if each.code == "no-gpu"
            else each
            for each in results[name].findings
        ]


def compare_siblings(targets: Sequence[Target], results: Mapping[str, HostResult]) -> None:
    groups: dict[str, list[str]] = {}
    for target in targets:
        for group in [name for name in target.host.groups if name != "all"] or ["ungrouped"]:
            groups.setdefault(group, []).append(target.host.name)
    loose = {t.host.name: t.settings for t in targets if set(t.host.groups) <= {"all", "ungrouped"}}
    for names in dict.fromkeys(map(tuple, groups.values())):
        members = {n: (r.installed, r.facts) for n in names if (r := results[n]).installed and r.facts}
        drifted = {n for n in members if any(finding.code == "drift" for finding in results[n].findings)}
        for name, findings in differences(members, drifted, loose).items() if len(members) > 1 else ():
            results[name].findings += [
                finding for finding in findings if finding not in results[name].findings
            ]
