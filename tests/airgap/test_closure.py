"""What a bundle must have beside the packages that are asked for."""

import gzip
import random

import pytest

from gpuprov.bundle.closure import Available, Closure, UnmetError
from gpuprov.bundle.listings import Candidate, installed_packages, read_index
from gpuprov.bundle.relations import Deb, Package, Rpm
from gpuprov.core.runtime import library
from gpuprov.downloads.indexes import Index
from gpuprov.downloads.sources import Source
from gpuprov.downloads.store import Document

INDEX = Index(Source(()), (), {}, ())


def package(text):
    """NAME VERSION [ARCH]; requires; provides; conflicts"""
    head, *lists = [*text.split(";"), "", "", ""]
    name, version, arch = [*head.split(), "amd64"][:3]
    requires, provides, conflicts = (
        tuple(filter(None, map(str.strip, each.split(",")))) for each in lists[:3]
    )
    return Package(name, version, arch, provides, requires, conflicts)


def closure_of(notation, installed, offered, purged=()):
    available = Available(notation, [Candidate(package(each), INDEX, "", "", 0) for each in offered])
    closure = Closure(
        available, list(map(package, installed)), lambda each: each.name in purged, lambda _: True
    )
    closure.install(available.named("app"), "app")
    closure.settle()
    return {f"{each.package.name} {each.package.version}" for each in closure.arriving} - {"app 1"}


@pytest.mark.parametrize(
    ("notation", "installed", "offered", "expected"),
    [
        (Deb, ["lib 1"], ["app 1; lib", "lib 2"], []),
        (Deb, ["lib 1"], ["app 1; lib (>= 1:0)", "lib 2", "lib 1:0"], ["lib 1:0"]),
        (Deb, ["b 1"], ["app 1; a | b", "a 1"], []),
        (Deb, [], ["app 1; a | b", "a 1; c, gone", "b 1", "c 1"], ["b 1"]),
        (Deb, ["a 1;; mta"], ["app 1; mta (>= 2)", "b 1;; mta (= 2)"], ["b 1"]),
        (Deb, [], ["app 1; a", "a 1; b", "b 1; a, app"], ["a 1", "b 1"]),
        # A -dev package moves its library, and with it all that need exactly that version.
        (
            Deb,
            ["lib 1", "bin 1; lib (= 1)", "other 1; lib"],
            ["app 1; lib (= 2)", "lib 2", "bin 2; lib (= 2)", "other 2"],
            ["lib 2", "bin 2"],
        ),
        (
            Deb,
            ["lib 1", "bin 1; lib (= 1)"],
            ["app 1; lib (= 2)", "lib 2", "lib 3", "bin 2; lib (= 2)", "bin 3; lib (= 3)"],
            ["lib 2", "bin 2"],
        ),
        (Deb, ["mine 1"], ["app 1; a | b", "a 1;;; mine", "b 1"], ["b 1"]),
        (Deb, [], ["app 1; lib;; lib (>= 2)", "lib 1", "lib 2"], ["lib 1"]),
        (
            Rpm,
            ["curl-minimal 1;; curl = 1; curl"],
            ["app 1; curl = 2", "curl 2", "curl-minimal 2;; curl = 2; curl"],
            ["curl-minimal 2"],
        ),
        (Deb, ["old 1"], ["app 1;;; old (<< 2)", "old 2"], ["old 2"]),
        (Deb, ["old 1;;; app (>= 1)"], ["app 1", "old 2"], ["old 2"]),
        (Deb, ["lib 1 i386"], ["app 1; lib", "lib 1"], ["lib 1"]),
        (
            Deb,
            ["lib 1", "lib 1 i386"],
            ["app 1; lib (>= 2)", "lib 2", "lib 2+b1 i386"],
            ["lib 2", "lib 2+b1"],
        ),
        (Rpm, ["lib 2-1"], ["app 1; lib = 2", "lib 2-2"], []),
        (Rpm, [], ["app 1; libc.so.6(GLIBC_2.34)(64bit)", "c 1-1;; libc.so.6(GLIBC_2.34)(64bit)"], ["c 1-1"]),
        (Rpm, [], ["app 1; /usr/bin/perl, /etc/unlisted", "perl 5-1;; /usr/bin/perl"], ["perl 5-1"]),
        (Rpm, [], ["app 1; (a if b)", "a 1", "b 1"], []),
        (
            Rpm,
            [],
            [
                "app 1; (a if b else c), (gone or (d and perl(X::Y) >= 2))",
                "c 1",
                "d 1",
                "x 1;; perl(X::Y) = 3",
            ],
            ["c 1", "d 1", "x 1"],
        ),
        (Rpm, ["macros 1; (plugin if app)"], ["app 1", "plugin 1"], ["plugin 1"]),
        (Rpm, [], ["app 1; (lib >= 1 with lib < 2)", "lib 1.5", "lib 2"], ["lib 1.5"]),
        (Rpm, [], ["app 1; node", "node 16-1.el9", "node 20-1.module+el9"], ["node 16-1.el9"]),
        (
            Rpm,
            ["kernel-core 1-1", "k 1; kernel-core = 1-1"],
            ["app 1; kernel-core = 2-1", "kernel-core 2-1", "k 2"],
            ["kernel-core 2-1"],
        ),
    ],
)
def test_cases(notation, installed, offered, expected):
    assert closure_of(notation, installed, offered) == set(expected)


def test_a_dependent_of_the_old_release_gets_the_new_releases_package():
    assert closure_of(Deb, ["blas 1", "mine 1; blas"], ["app 1", "blas 2"], purged=["blas"]) == {"blas 2"}


def test_the_dependency_that_nothing_meets_is_named():
    with pytest.raises(UnmetError, match=r"a 1 needs gone \(>= 2\)"):
        closure_of(Deb, [], ["app 1; a", "a 1; gone (>= 2)", "gone 1"])


def test_real_apt_installs_debians_own_packages_from_their_closure_alone(lab):
    """Debian 12's whole index, with a seeded sample of it and the packages that a driver needs."""
    host = lab.host("debian12", container=True)
    text = host.run(
        "apt-get -qq update && /usr/lib/apt/apt-helper cat-file /var/lib/apt/lists/*_Packages*"
    ).stdout
    stanzas = {each.partition("\nFilename: ")[2].partition("\n")[0]: each for each in text.split("\n\n")}
    listing = Document("Packages.gz", gzip.compress(text.encode(), 1))
    candidates = read_index(Index(Source((), suite="s"), (), {}, (listing,)))
    report = host.run(f"{library('apt', frozenset(['gp_pm_describe']))}gp_pm_describe").stdout
    installed, available = list(installed_packages("apt", report.splitlines())), Available(Deb, candidates)
    sample = random.Random(1).sample(sorted({each.package.name for each in candidates}), 40)
    nothing = "-o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts=/dev/null -o Dir::Cache::pkgcache="

    for name in ["dkms", "linux-headers-amd64", "python3-venv", "g++", "xserver-xorg", *sample]:
        closure = Closure(available, installed, lambda _: False, lambda _: True)
        closure.install(available.named(name), name)
        closure.settle()
        host.write("/tmp/Packages", "\n\n".join(stanzas[each.location] for each in closure.arriving) + "\n")
        host.run(f"apt-get -s {nothing} --with-source /tmp/Packages --no-install-recommends install {name}")
