"""What must hold for every request. The limits here are written out anew, not read from the catalog."""

from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gpuprov.core.settings import Settings
from gpuprov.core.versions import version_key as key
from gpuprov.facts.model import Kernel
from gpuprov.resolve.explanation import explain
from gpuprov.resolve.resolver import resolve
from gpuprov.resolve.stated import stated_facts
from tests.catalog.hosts import AMDGPU_KO, CATALOG, codes, install

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck)
)

# The first and the last toolkit, and for NVIDIA's cards the last driver branch.
CARDS = {
    "rx580": ("rocm", "3.3", "3.5.1", ""),
    "mi100": ("rocm", "4.0", "99", ""),
    "mi210": ("rocm", "5.0", "99", ""),
    "mi300x": ("rocm", "6.0", "99", ""),
    "rx9070": ("rocm", "6.4.1", "99", ""),
    "k80": ("cuda", "10.0", "11.8", "470"),
    "v100": ("cuda", "10.0", "12.9", "580"),
    "a100": ("cuda", "11.0", "99", "999"),
    "rtx3090": ("cuda", "11.1", "99", "999"),
    "rtx5090": ("cuda", "12.8", "99", "999"),
}
FRAMEWORKS = {
    "tensorflow==2.2": {"rocm": ["3.5"], "cuda": ["10.1"]},
    "tensorflow==2.4": {"rocm": ["4.0", "4.1"], "cuda": ["11.0"]},
    "torch==2.3": {"rocm": ["6.0"], "cuda": ["11.8", "12"]},
    "mxnet==1.5": {"rocm": [], "cuda": ["10.0", "10.1"]},
}
DRIVER_FLOORS = {"10": 410, "11": 450, "12": 525, "13": 580}
SECRET = "http://user:hunter2@mirror.test"


@st.composite
def requests(draw):
    toolkit = draw(st.sampled_from(["rocm", "cuda"]))
    cards = st.sampled_from([name for name, limits in CARDS.items() if limits[0] == toolkit])
    names = [row.name for row in CATALOG.releases(toolkit).values()]
    values = {toolkit: draw(st.just("auto") | st.sampled_from(names))}
    values["framework"] = draw(st.just(()) | st.tuples(st.sampled_from(list(FRAMEWORKS))))
    values["venv"] = draw(st.sampled_from(["", "", "/srv/env"]))
    if toolkit == "cuda":
        values["cudnn"] = draw(st.just("auto") | st.sampled_from(["none", "7.3.1", "8.0", "8.9", "9"]))
        values["nvidia_driver"] = draw(st.just("auto") | st.sampled_from(["keep", "450", "535", "580"]))
    else:
        values["amd_driver"] = draw(st.sampled_from(["auto", "auto", "kernel", "dkms"]))
    request = Settings(amd_mirror=SECRET, nvidia_mirror=SECRET, trusted_keys=("A" * 40,), **values)
    gpus = draw(st.lists(cards, min_size=1, max_size=draw(st.sampled_from([1, 1, 2]))))
    return toolkit, request, draw(st.sampled_from(list(CATALOG.systems))), gpus


@seeded
@given(requests())
def test_what_is_chosen_meets_every_constraint(case):
    toolkit, request, os, gpus = case
    resolution = resolve(request, stated_facts(os, gpus, CATALOG), CATALOG)
    stack = resolution.stack
    assert "hunter2" not in repr((resolution.findings, resolution.notes))
    assert all(finding.remedy for finding in resolution.findings if finding.blocks)
    sources = {s for role in stack.roles for s in getattr(getattr(stack, role), "sources", ())}
    assert len({source.name for source in sources}) == len({source.url for source in sources}) == len(sources)
    if codes(resolution, "blocker"):
        return
    chosen = stack.versions[toolkit]
    assert getattr(request, toolkit) in ("auto", chosen) and toolkit in stack.roles
    for _, first, last, branch in map(CARDS.get, gpus):
        assert key(first) <= key(chosen) <= key(last)
        if stack.nvidia_driver:
            assert DRIVER_FLOORS[chosen[:2]] <= int(stack.versions["nvidia_driver"]) <= int(branch)
            assert stack.nvidia_driver.release.endswith("-open") == ("rtx5090" in gpus)
    for framework in request.framework:
        assert any(key(chosen)[: len(key(one))] == key(one) for one in FRAMEWORKS[framework][toolkit])
    cudnn = "9.10" if request.cudnn == "9" and "v100" in gpus else request.cudnn
    assert cudnn in ("auto", stack.versions.get("cudnn", "none"))
    assert bool(stack.venv) == bool(request.venv and request.framework)


@settings(seeded, max_examples=60)
@given(requests())
def test_a_refusals_suggestion_resolves(case):
    _, request, os, gpus = case
    explanation = explain(request, stated_facts(os, gpus, CATALOG), CATALOG)
    assert bool(explanation.conflicts) == bool(codes(explanation.resolution, "blocker"))
    for conflict in explanation.conflicts:
        assert conflict.constraints
        if alternative := conflict.alternative:
            # In the place of an image, the suggestion is another image.
            facts = stated_facts(
                alternative.os or os, gpus, CATALOG, container=not CATALOG.systems[os].drivers
            )
            assert codes(resolve(request.overlaid(alternative.settings), facts, CATALOG), "blocker") == []


def converged(facts, stack):
    """The probed host after an exported script has run on it."""
    kernel = CATALOG.systems[stack.os].kernel + "-generic"
    facts = replace(facts, stated=False, kernel=kernel, kernels=(Kernel(kernel),))
    devices = [
        replace(device, device=gpu.alike[0][5:]) for device, gpu in zip(facts.pci, stack.gpus, strict=True)
    ]
    facts = replace(
        facts, pci=tuple(devices), owners={**facts.owners, f"/lib/modules/{kernel}/{AMDGPU_KO}": ()}
    )
    for role in set(stack.roles) - {"venv"}:
        selection = getattr(stack, role)
        globs = [package.partition("=") for package in selection.packages]
        packages = {name: glob.replace("[.-]", ".").replace("*", "7-1") or "1:1-1" for name, _, glob in globs}
        facts = install(facts, packages, getattr(selection, "home", ""), (role, selection.release))
    return facts


@seeded
@given(requests())
def test_apply_finds_an_exported_stack_met(case):
    _, request, os, gpus = case
    stated = stated_facts(os, gpus, CATALOG)
    first = resolve(request, stated, CATALOG)
    if codes(first, "blocker"):
        return
    second = resolve(request, converged(stated, first.stack), CATALOG)
    assert codes(second, "blocker") == []
    assert (second.stack.roles, second.stack.versions) == (first.stack.roles, first.stack.versions)
    for role in set(first.stack.roles) - {"venv"}:
        before, after = getattr(first.stack, role), getattr(second.stack, role)
        # An export cannot see which of the system's packages a host has, so it asks for more.
        assert set(after.optional) <= set(before.optional)
        assert replace(after, members=(), optional=()) == replace(before, members=(), optional=())
