"""Which wheels the controller chooses for a host, from an index as real ones are laid out."""

from contextlib import closing

import pytest

from gpuprov.core.errors import HostError
from gpuprov.downloads.access import Access, Login
from gpuprov.downloads.store import WheelRequest
from gpuprov.host.options import Options
from gpuprov.host.supply import Supply
from tests.lab.wheel_index import wheel


@pytest.fixture
def choose(lab, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(lab.home))

    def choose(*requirements, python="3.10", glibc="2.31", **more):
        request = WheelRequest(requirements, python, glibc, f"{lab.mirror.url}/simple", **more)
        with closing(Supply(Options())) as supply:
            return {blob.file.name for blob in supply.store(Access(), print).wheels(request, wait)}

    def wait(blobs):
        assert all(blob.wait(30) for blob in blobs)

    return choose


def add(lab, name, builds, top="simple"):
    """Each build is a version, its tags, its link's attributes and its requirements."""
    links = []
    for version, tags, attributes, *requires in builds:
        file = f"{name}-{version}-{tags}.whl"
        lab.mirror.add_file(f"files/{file}", wheel(name, version, {}, requires)[1])
        needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
        lab.mirror.add_file(f"files/{file}.metadata", f"Name: {name}\nVersion: {version}\n{needs}")
        links.append(f'<a href="../../files/{file.replace("+", "%2B")}" {attributes}>any/text</a>')
    lab.mirror.add_file(f"{top}/{name}/index.html", "".join(links))


def test_the_newest_build_that_the_host_can_run(lab, choose):
    add(
        lab,
        "lib",
        [
            ("1", "cp36-cp36m-manylinux1_x86_64", ""),
            ("2", "cp310-cp310-manylinux2014_x86_64", ""),
            ("2", "py3-none-any", 'data-requires-python="&gt;=3.7"'),
            ("3", "cp38-abi3-manylinux_2_34_x86_64", ""),
            ("4", "cp310-cp310-macosx_14_0_arm64", ""),
            ("5", "py3-none-any", "data-yanked"),
            ("6rc1", "py3-none-any", ""),
        ],
    )
    assert choose("lib") == {"lib-2-cp310-cp310-manylinux2014_x86_64.whl"}
    assert choose("lib", glibc="2.35") == {"lib-3-cp38-abi3-manylinux_2_34_x86_64.whl"}
    assert choose("lib", python="3.6", glibc="2.27") == {"lib-1-cp36-cp36m-manylinux1_x86_64.whl"}
    assert choose("lib==5") == {"lib-5-py3-none-any.whl"}


def test_a_wrong_guess_costs_no_wheel_where_the_index_serves_metadata(lab, choose):
    pure = "py3-none-any", 'data-core-metadata="true"'
    add(lab, "torch", [("1", *pure), ("1+cpu", *pure), ("2", *pure)])
    add(lab, "vision", [("1", *pure, "torch===1", 'win; sys_platform == "win32"')])

    assert choose("torch", "vision") == {"torch-1-py3-none-any.whl", "vision-1-py3-none-any.whl"}
    assert sum(path.endswith(".whl") for path in lab.mirror.requests) == 2


def test_the_usual_index_is_asked_only_as_a_fallback_and_for_an_old_pip(lab, choose):
    add(lab, "app", [("1", "py3-none-any", "", "dep")])
    for name in ("dep", "pip", "wheel"):
        add(lab, name, [("1", "py3-none-any", "")], top="usual")
    usual = f"{lab.mirror.url}/usual"

    with pytest.raises(HostError, match=r"/simple has no dep for Python 3\.10"):
        choose("app", usual_index=usual)
    chosen = choose("app", python="3.8", usual_index=usual, fallback=True)

    assert {name.partition("-")[0] for name in chosen} == {"app", "dep", "pip", "wheel"}


def test_one_version_from_two_pages_of_links_is_two_tasks():
    assert len({str(WheelRequest(("tf==2",), "3.10", "2.35", links=page)) for page in "ab"}) == 2


@pytest.mark.parametrize(
    ("place", "url", "is_sent"),
    [
        ("https://a.invalid", "https://a.invalid:8443/x", True),
        ("https://a.invalid", "http://a.invalid/x", False),
        ("a.invalid:81/ubuntu", "http://a.invalid:81/ubuntu/x", True),
        ("a.invalid:81/ubuntu", "http://a.invalid:81/debian/x", False),
        ("a.invalid:81", "http://a.invalid:82/x", False),
        ("a.invalid", "http://a.invalid.b.invalid/x", False),
    ],
)
def test_a_login_goes_only_where_it_belongs(place, url, is_sent):
    assert bool(Access(logins=(Login(place, "me", "secret"),)).route(url).login) == is_sent
