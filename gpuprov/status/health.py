"""Faults of the cards themselves, which no package mends."""

from collections import defaultdict

from gpuprov.core.findings import Finding
from gpuprov.core.frames import Frames
from gpuprov.core.runtime import library, mentioned
from gpuprov.vendors.amd import health as amd
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.nvidia import health as nvidia


def health_script(host: HostState) -> str:
    """Empty for a host without GPUs."""
    calls = "\n".join([*amd.questions(host), *nvidia.questions(host)])
    return calls and library("", mentioned(calls)) + calls


def health_findings(frames: Frames) -> list[Finding]:
    answers = defaultdict(list)
    for key, line in frames.rows("output", 2):
        answers[key].append(line)
    return [*amd.findings(answers), *nvidia.findings(answers)]
