"""ROCm is the requested release throughout, is pinned, compiles, and gives an ordinary user the GPUs."""

import re
import shlex
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from posixpath import basename

import pytest
from testinfra.host import Host

from gpuprov.checks import (
    CheckEach,
    Facts,
    Login,
    PackageState,
    Settings,
    Stack,
    Toolkit,
    call_library,
    compile_error,
    compile_targets,
    each_release,
    load_catalog,
    numbers,
    own_soname,
    skip_unless_managed,
    skip_unless_set_up,
    skip_unless_wanted,
    supported_targets,
)

# From hip_runtime_api.h.
_INIT_ERRORS = {
    3: "hipErrorNotInitialized",
    35: "hipErrorInsufficientDriver: the driver is too old for this release",
    100: "hipErrorNoDevice: the runtime can use none of the GPUs",
    101: "hipErrorInvalidDevice: the runtime cannot start on the GPUs",
}
_HIDING_VARIABLES = "ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL"


def _rocm(stack: Stack) -> Toolkit:
    assert stack.rocm, "the request has no ROCm"
    return stack.rocm


def _skip_without(rocm: Toolkit, *prefixes: str) -> None:
    # A versioned name, such as rocm-dev6.1.0, counts as the plain one.
    specs = [re.sub(rf"^([^=]*){re.escape(rocm.release)}(=|$)", r"\1=", spec) for spec in rocm.packages]
    skip_unless_wanted(specs, *prefixes, *rocm.metapackages)


def _soname(stack: Stack, login: Login, library: str) -> str:
    return own_soname(login, _rocm(stack), library) if len(stack.releases("rocm")) > 1 else f"{library}.so.*"


def _is_in_home(path: str, rocm: Toolkit) -> bool:
    """Only the home's last name is compared, since a directory above it may be a link."""
    return f"/{basename(rocm.home)}/" in path


def test_packages_are_installed(stack: Stack, packages: PackageState) -> None:
    packages.assert_installed(_rocm(stack).packages)


def test_packages_are_pinned(facts: Facts, packages: PackageState) -> None:
    skip_unless_managed(facts, "rocm", "nothing pins them")
    packages.assert_pinned("rocm")


def test_no_other_release_is_installed(stack: Stack, facts: Facts) -> None:
    rocm, homes = _rocm(stack), [each.home for each in stack.releases("rocm")]
    for tree, owners in facts.owners.items():
        if tree not in homes and any(
            fnmatchcase(tree, glob) for glob in (rocm.exclusive, *rocm.other_layouts)
        ):
            assert not owners, f"{tree} is still in use by {', '.join(owners[:5])}"


def test_link_points_at_the_release(host: Host, stack: Stack, facts: Facts) -> None:
    rocm = _rocm(stack)
    if host.run("test %s -ef %s", rocm.link, rocm.home).rc:
        target = host.run("readlink -e %s", rocm.link).stdout.strip()
        if not target:
            skip_unless_set_up(facts, "rocm", f"there is no {rocm.link}")
        pytest.fail(f"{rocm.link} leads to {target or 'nothing'}, not to {rocm.home}")


def test_variables_name_the_release(stack: Stack, facts: Facts, login_environment: dict[str, str]) -> None:
    wanted = _rocm(stack).environment
    for name in sorted(wanted, key=lambda name: name == "ROCM_PATH"):
        found = login_environment.get(name)
        if not found and name == "ROCM_PATH":
            skip_unless_set_up(facts, "rocm", f"{name} is unset")
        assert found == wanted[name], f"{name} is {found or 'unset'}, not {wanted[name]}"


def test_login_shell_finds_the_release(stack: Stack, facts: Facts, which: Callable[[str], str]) -> None:
    found = which("rocminfo")
    if not found:
        skip_unless_set_up(facts, "rocm", "rocminfo is not on the PATH")
    assert _is_in_home(found, _rocm(stack)), f"a login shell's rocminfo is {found or 'missing'}"


def test_loader_finds_the_release(
    stack: Stack, facts: Facts, login: Login, loader: Callable[[str], str]
) -> None:
    _skip_without(_rocm(stack), "rocblas", "rocm-libs", "amdrocm-core")
    library = loader(_soname(stack, login, "librocblas"))
    if not library:
        skip_unless_set_up(facts, "rocm", "the loader is not told of rocBLAS")
    assert _is_in_home(library, _rocm(stack)), f"the loader's rocBLAS is {library or 'missing'}"


def test_hipcc_compiles_a_kernel(
    host: Host,
    stack: Stack,
    settings: Settings,
    packages: PackageState,
    login: Login,
    user: str,
    check_each: CheckEach,
) -> None:
    each_release(
        stack.releases("rocm"), login, check_each, partial(_compile, host, stack, settings, packages, user)
    )


def _compile(
    host: Host,
    stack: Stack,
    settings: Settings,
    packages: PackageState,
    user: str,
    login: Login,
    rocm: Toolkit,
) -> None:
    catalog = load_catalog(settings.catalog)
    # hipcc became a package of its own in 5.7.
    owners = ("hipcc",) if numbers(rocm.release) >= (5, 7) else ("hip-dev", "hip-base")
    _skip_without(rocm, *owners, "rocm-dev=")
    _skip_without(rocm, "rocm-device-libs", "rocm-dev=")
    release = catalog.rocm_release(rocm.release)
    assert release, f"the catalog has no ROCm {rocm.release}"
    # Without a target hipcc asks the driver for one, and there may be no driver yet.
    targets = compile_targets(stack.gpus, release, catalog) or supported_targets(release, catalog)[:1]
    option = "--offload-arch" if numbers(rocm.release) >= (5,) else "--amdgpu-target"
    command = ["hipcc", *(f"{option}={target}" for target in targets)]
    error = compile_error(host, login, packages, rocm.home, Path(__file__).with_name("kernel.cpp"), command)
    assert not error, f"{user} cannot compile for {', '.join(targets)}: {error}"


def _require_device(stack: Stack, facts: Facts) -> int:
    """Skips or fails unless /dev/kfd exists. Returns the number of AMD's cards."""
    cards = sum(gpu.vendor == "amd" for gpu in stack.gpus)
    if not cards:
        pytest.skip("the host has no AMD GPU")
    if "/dev/kfd" not in facts.device_groups:
        if facts.container:
            pytest.skip("/dev/kfd is not passed into this container")
        if not stack.amd_driver and "amdgpu" not in facts.modules:
            pytest.skip("no driver is loaded, and the driver is not gpuprov's to change")
        pytest.fail("there is no /dev/kfd: the driver has not loaded, or has rejected the card (see dmesg)")
    return cards


def test_ordinary_user_can_open_the_device(
    host: Host,
    stack: Stack,
    facts: Facts,
    gpu_users: tuple[str, ...],
    gpus_ready: None,
    skip_if_hidden: Callable[[str], None],
) -> None:
    _require_device(stack, facts)
    users = [name for name in gpu_users if name != "root"]
    if not users:
        pytest.skip("the login is root, and --users names nobody else")
    for name in users:
        # The shell's own test, since that of Ubuntu's Rust coreutils ignores a user's further groups.
        if host.run("exec chroot --userspec=%s / sh -c '[ -r /dev/kfd ] && [ -w /dev/kfd ]'", name).rc:
            skip_if_hidden("/dev/kfd")
            device = host.file("/dev/kfd")
            pytest.fail(
                f"{name} cannot open /dev/kfd, which has group {device.group} and mode {device.mode:o}"
            )


def test_rocminfo_sees_every_gpu(
    stack: Stack,
    facts: Facts,
    gpu_users: tuple[str, ...],
    login: Login,
    gpus_ready: None,
    skip_if_hidden: Callable[[str], None],
) -> None:
    cards = _require_device(stack, facts)
    # Another check reports a login that lacks the release's directory.
    command = f'env PATH="$PATH":{shlex.quote(_rocm(stack).home)}/bin rocminfo'
    result = login(command, account=next(iter(gpu_users), "root"))
    seen = len(re.findall(r"^\s*Device Type:\s*GPU", result.stdout, re.M))
    if result.rc or seen < cards:
        skip_if_hidden("/dev/kfd")
    assert result.rc == 0, f"rocminfo failed: {result.said}"
    # A container is shown the whole PCI bus, but may be given only some of the cards.
    assert seen >= (1 if facts.container else cards), f"rocminfo sees {seen} of {cards} GPUs"


def test_hip_starts(
    stack: Stack,
    facts: Facts,
    gpu_users: tuple[str, ...],
    user: str,
    login: Login,
    loader: Callable[[str], str],
    gpus_ready: None,
    skip_if_hidden: Callable[[str], None],
) -> None:
    _require_device(stack, facts)
    rocm = _rocm(stack)
    _skip_without(rocm, "hip-runtime-amd", "hip-rocclr", "hip-hcc", "rocm-dev=", "amdrocm-core")
    soname = _soname(stack, login, "libamdhip64") if numbers(rocm.release) >= (3, 5) else "libhip_hcc.so*"
    # The account `nobody` cannot open /dev/kfd, so root stands in for it.
    account = user if user in gpu_users else "root"
    setup = f"unset {_HIDING_VARIABLES}"
    if ("rocm" not in facts.sets or facts.sets["rocm"].is_only_pinned) and not loader(soname):
        # Programs that hipcc builds find the runtime there by their run path.
        setup += f"; export LD_LIBRARY_PATH={shlex.quote(rocm.home)}/lib"
    status = call_library(login, soname, "hipInit", account=account, setup=setup)
    if status:
        skip_if_hidden("/dev/kfd")
        pytest.fail(f"hipInit gives {account} error {status}, {_INIT_ERRORS.get(status, 'see hipError_t')}")
