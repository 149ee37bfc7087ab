"""Third parties' drivers and toolkits, and systems that are derived from Ubuntu."""

from dataclasses import replace

import pytest

from gpuprov.core.settings import Settings
from gpuprov.facts.model import OsRelease
from gpuprov.status.diagnose import diagnose
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, install, loaded, only


def with_driver(revision):
    packages = dict.fromkeys(h.nvidia_packages("550.142"), f"550.142-{revision}")
    return loaded(install(host("22.04", h.T4), packages), "nvidia", "550.142")


@pytest.mark.parametrize(
    ("revision", "packager", "blockers"),
    [
        ("0ubuntu0~gpu22.04.1", "the graphics-drivers PPA", []),
        ("0lambda0.22.04.1", "Lambda Stack", []),
        ("1pop0~1645719405~22.04~10b5fec", "System76", ["driver-foreign"]),
    ],
)
def test_a_driver_is_named_and_kept_and_then_replaced_whole_or_not_at_all(revision, packager, blockers):
    facts = with_driver(revision)

    assert only(diagnose(Settings(), facts, CATALOG), "other-packager").message.startswith(
        f"From {packager}: "
    )
    assert ask(facts, cuda="12.2").stack.nvidia_driver.mode == "keep"
    newer = ask(facts, cuda="13.0")
    assert codes(newer, "blocker") == blockers
    assert set(newer.stack.nvidia_driver.replace) == facts.packages.keys()


def test_ubuntus_own_driver_has_no_other_packager():
    assert codes(diagnose(Settings(), with_driver("0ubuntu0.22.04.1"), CATALOG)) == []


@pytest.mark.parametrize(
    ("name", "version", "system"),
    [
        ("pop", "22.04", "ubuntu22.04"),
        ("linuxmint", "20.3", "ubuntu20.04"),
        ("linuxmint", "21.2", "ubuntu22.04"),
        ("linuxmint", "22", "ubuntu24.04"),
    ],
)
def test_a_derivative_gets_the_packages_of_its_ubuntu(name, version, system):
    resolution = ask(replace(host("22.04", h.T4), os=OsRelease(name, version)), cuda="12.8")

    assert (resolution.stack.os, codes(resolution)) == (system, ["os-unofficial"])


def test_mints_debian_edition_is_not_taken_for_ubuntu():
    assert codes(ask(replace(host("22.04"), os=OsRelease("linuxmint", "6")), cuda="12.8")) == [
        "os-unsupported"
    ]
