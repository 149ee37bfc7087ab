"""Hardware faults of the cards, which no change of packages can fix."""

from collections import defaultdict

from gpuprov.core.findings import Finding, blocker
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import library, mentioned
from gpuprov.vendors.amd import health as amd
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia import health as nvidia


def health_script(host: HostState) -> str:
    """Empty for a host without GPUs."""
    calls = "\n".join([*amd.questions(host), *nvidia.questions(host)])
    calls += "\ngp_say read" if calls else ""
    return calls and library("", mentioned(calls)) + calls


def health_findings(frames: Frames) -> list[Finding]:
    if "read" not in frames:
        return [
            blocker(
                "gpu-silent", f"The GPUs' health could not be read: {' '.join(frames.texts('noise')[-2:])}"
            )
        ]
    silent = dict.fromkeys(frames.texts("hung"))
    hung = [blocker("gpu-silent", f"{name} has not answered in a minute.") for name in silent]
    answers = defaultdict(list)
    for key, line in frames.rows("output", 2):
        answers[key].append(line)
    return [*hung, *amd.findings(answers), *nvidia.findings(answers)]
