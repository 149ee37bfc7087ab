"""The distributions' own builds of ROCm and CUDA. Names and versions are from their package indexes."""

import pytest

from gpuprov.packages.locking import lock_before, lock_of, locked_stack
from gpuprov.resolve.resolver import removal_roles
from gpuprov.status.diagnose import diagnose
from gpuprov.vendors.installed import installed_stack
from tests.catalog import hosts as h
from tests.catalog.hosts import CATALOG, ask, codes, host, install, only, settings

DEBIAN_12 = {"rocminfo": "5.2.3-2", "libhsa-runtime64-1": "5.2.3-3", "libhsakmt1": "5.2.3+dfsg-1"}
FOR_MPI = {"libamdhip64-5": "5.7.1-6+deb13u1", "libhsa-runtime64-1": "6.1.2-3"}
DEBIAN_13 = FOR_MPI | dict.fromkeys(["hipcc", "libamdhip64-dev"], "5.7.1-6+deb13u1") | {"rocminfo": "6.1.2-2"}
LOOK_ALIKES = {"half": "2.2.0-1", "librocksdb7.8": "7.8.3-2", "libhipi-perl": "0.90-1", "rocs": "4:22.12.3-1"}


def with_amd(packages):
    return install(host("22.04", h.MI210), packages | LOOK_ALIKES)


def status(facts, **asked):
    return diagnose(settings(**asked), facts, CATALOG)


@pytest.mark.parametrize(
    ("packages", "version"),
    [
        (DEBIAN_12, "5.2.3"),
        (DEBIAN_13, "5.7.1+6.1.2"),
        ({"rocminfo": "5.7.1-3build1", "hipcc": "5.7.1-3"}, "5.7.1"),
        ({"rocm-runtime": "5.4.4-2.el9", "rocm-opencl": "5.4.4-1.el9"}, "5.4.4"),
    ],
)
def test_status_shows_it_and_a_removal_takes_just_that(packages, version):
    facts = with_amd(packages)

    assert installed_stack(facts, CATALOG).versions == {"rocm": version}
    assert version in only(status(facts), "distribution-stack").message
    assert f"only the distribution's {version}" in only(status(facts, rocm="auto"), "drift").message
    assert lock_of(settings(), facts, CATALOG).packages == {}
    removal = ask(facts, remove=removal_roles("rocm", settings(), facts, CATALOG)).stack.removals["rocm"]
    assert (removal.replace, set(removal.retire)) == ((), set(packages))


def test_libraries_that_came_with_something_else_are_no_stack():
    beside_amds = install(with_amd(FOR_MPI), h.ROCM_6_1, "/opt/rocm-6.1.0")
    for facts, versions in (
        (install(host("22.04", h.A100), FOR_MPI), {}),
        (with_amd({"librocm-smi64-1": "5.2.3-2"}), {}),
        (beside_amds, {"rocm": "6.1"}),
    ):
        assert installed_stack(facts, CATALOG).versions == versions
        assert not {"distribution-stack", "mixed-releases"} & set(codes(status(facts)))


def test_its_programs_and_headers_leave_as_amds_release_arrives_and_only_then():
    arriving = ask(with_amd(DEBIAN_13), rocm="auto").stack
    assert arriving.versions["rocm"] == ask(with_amd({}), rocm="auto").stack.versions["rocm"]
    assert set(arriving.rocm.retire) == {"hipcc", "libamdhip64-dev", "rocminfo"}

    later = install(with_amd({"libamdhip64-dev": "5.7.1-3"}), h.ROCM_6_1, "/opt/rocm-6.1.0")
    assert ask(later, rocm="6.1").stack.rocm.retire == ()
    assert "libamdhip64-dev may be used" in only(status(later), "distribution-stack").message


def test_a_rollback_never_takes_it_off_and_brings_back_what_the_change_moved():
    facts = with_amd(DEBIAN_12)
    before = lock_before(["rocm"], ["rocm"], {"rocminfo", "rocm-dev"}, settings(), facts, CATALOG)

    stack = locked_stack(ask(facts, remove=before.absent).stack, before.packages, CATALOG)

    assert stack.removals["rocm"].retire == ()
    assert stack.roles == ("distribution_rocm",)
    assert stack.distribution_rocm.packages == ("rocminfo=5.2.3-2|*",)


@pytest.mark.parametrize(
    ("package", "version"),
    [("11.8.89~11.8.0-5~deb12u1", "11.8"), ("12.4.131~12.4.1-2", "12.4"), ("10.1.243-3", "10.1")],
)
def test_its_cuda_is_shown_and_stays(package, version):
    facts = install(h.with_nvidia(host("22.04", h.A100), "535.183.01"), {"nvidia-cuda-toolkit": package})

    assert installed_stack(facts, CATALOG).versions["cuda"] == version
    assert f"CUDA {version} is the distribution's" in only(status(facts), "distribution-stack").message
    assert installed_stack(h.with_cuda(facts, "12.8.1"), CATALOG).versions["cuda"] == f"{version}+12.8"
    assert "cuda" not in lock_of(settings(), facts, CATALOG).settings
    for resolution in (ask(facts, cuda="12.2"), ask(facts, remove=["cuda"])):
        assert f"{version} of the distribution" in only(resolution, "other-toolkits").message
