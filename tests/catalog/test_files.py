"""Users' catalogs, and the files that must agree with the built-in one."""

import re
from pathlib import Path

import pytest

from gpuprov.catalog.load import load_catalog
from gpuprov.core.errors import InputError
from gpuprov.core.yamlfile import load_yaml
from gpuprov.facts.model import OsRelease
from gpuprov.resolve.resolver import resolve
from tests.catalog import hosts as h

ROOT = Path(__file__).parents[2]


def extended(tmp_path, text):
    path = tmp_path / "mine.yml"
    path.write_text(text)
    return load_catalog(str(path))


def test_the_example_in_the_manual_does_what_it_says(tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/catalog.md").read_text(), re.DOTALL)[1]
    catalog = extended(tmp_path, example)

    def ask(facts, **values):
        return resolve(h.settings(**values), facts, catalog)

    newer = ask(h.host("24.04", h.MI210), rocm="10.2").stack
    assert newer.rocm.packages == ("amdrocm-core-sdk10.2-gfx90a=10.2.0-*",)
    assert "/31.70/" in newer.amd_driver.sources[0].url
    assert h.codes(ask(h.host("20.04", h.RX580), rocm="5.4.1")) == ["gpu-unofficial"]
    assert [gpu.name for gpu in ask(h.host("24.04", "10de:2fff", h.RTX5090)).stack.gpus] == [
        "Lab Prototype",
        "RTX 5090",
    ]
    assert ask(h.host("22.04", h.T4, os=OsRelease("zorin", "17")), cuda="12.4").stack.os == "ubuntu22.04"
    assert "7.3.0" not in load_catalog().rocm


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- rocm\n", ":1: expected a map of tables"),
        ("rcom: {}\n", ":1: there is no table 'rcom'. Did you mean rocm"),
        ("rocm:\n  7.3: {like: 7.2.2}\n", ":2: .*the like of 6.1.0"),
        ("rocm:\n  7.3.0: {like: 7.2.9}\n", ":2: like: no earlier row"),
        ("rocm:\n  7.3.0: {suite: noble}\n", ":2: the row lacks 'supported'"),
        ("rocm:\n  6.1.0:\n    sute: focal\n", ":3: there is no field 'sute' here. Did you mean suite"),
        ("rocm:\n  6.1.0:\n    serves: 5.7-\n", ":3: serves: .*not a range"),
        ("rocm:\n  6.1.0: {works: ubuntu2404}\n", ":2: .*Did you mean ubuntu24.04"),
        ("rocm:\n  6.1.0: {packages: 'rocm-dev;reboot'}\n", ":2: packages: "),
        (
            "targets:\n  gfx803:\n    support:\n      - {releases: 5.4, level: fine}\n",
            ":4: level: expected one of",
        ),
        ("targets:\n  gfx803: {cards: {1002:67df: RX}}\n", ":2: .*not a device id"),
        ("builds:\n  jax==0.4: {cuda: '12.4'}\n", ":2: .*'jax', which the catalog lacks"),
        ("targets:\n  gfx803: {unconfirmed: kernal}\n", ":2: unconfirmed: .*Did you mean kernel"),
        ("keys:\n  amd: {fingerprint: 1A693C5C}\n", ":2: .*40 hexadecimal"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.yml{message}"):
        extended(tmp_path, text)


def test_every_built_in_row_has_its_evidence():
    for path in (ROOT / "gpuprov/catalog/data").glob("*.yml"):
        for table in set(load_yaml(path)) - {"watch"}:
            assert [key for key, row in getattr(h.CATALOG, table).items() if row.evidence == path.name] == []


def test_no_doubt_hides_in_the_evidence():
    for path in (ROOT / "gpuprov/catalog/data").glob("*.yml"):
        assert re.findall(r"evidence: [^}\n]*unconfirmed", path.read_text()) == []


def test_no_card_belongs_to_two_targets():
    ids = [
        (target.vendor, one) for target in h.CATALOG.targets.values() for one in (*target.ids, *target.cards)
    ]
    assert len(ids) == len(set(ids))


def test_the_codes_in_the_source_are_those_described():
    packages = [ROOT / "gpuprov" / name for name in ("resolve", "status", "vendors")]
    source = "".join(path.read_text() for package in packages for path in package.rglob("*.py"))
    described = load_yaml(ROOT / "gpuprov/resolve/findings.yml")
    everywhere = {code for path in ROOT.glob("gpuprov/*/findings.yml") for code in load_yaml(path)}
    emitted = set(re.findall(r'\b(?:blocker|warning|make)\(\s*"([a-z-]+)"', source))
    for call in re.findall(r"\bVerdict\((?:[^()]|\([^()]*\))*\)", source):
        emitted |= set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', call))
    assert set(described) <= emitted <= everywhere
    assert all(entry["cause"] and entry["remedy"] for entry in described.values())
