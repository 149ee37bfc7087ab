"""The line that says what went wrong is picked from a long log."""

import pytest

from gpuprov.host.failures import first_error

EXITED = " installed a package post-installation script subprocess returned error exit status 10\n"


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (
            "Setting up rock-dkms (1:3.5-32) ...\nError! Bad return status for module build\n"
            "Consult /var/lib/dkms/amdgpu/3.5-32/build/make.log for more information.\n"
            f"dpkg: error processing package rock-dkms (--configure):\n{EXITED}"
            "/src/amdgpu_bios.c:194:9: error: implicit declaration of function\n",
            "rock-dkms: /src/amdgpu_bios.c:194:9: error: implicit declaration of function",
        ),
        (
            "Unpacking a (1) ...\ndpkg: error processing archive a.deb (--unpack):\n"
            " trying to overwrite '/x'\n",
            "a.deb: trying to overwrite '/x'",
        ),
        (
            "Setting up a (1) ...\nthe cache is full\n"
            f"dpkg: error processing package a (--configure):\n{EXITED}",
            "a: the cache is full",
        ),
        (
            "Setting up nvidia-persistenced (535) ...\nJob for nvidia-persistenced.service failed.\n"
            "Setting up b (1) ...\nls: cannot access '/old': No such file\nError: no room in /boot\nBye.\n"
            f"dpkg: error processing package b (--configure):\n{EXITED}",
            "b: Error: no room in /boot",
        ),
        (
            "Setting up a (1) ...\nW: cannot read a\nSetting up b (1) ...\n"
            f"dpkg: error processing package b (--configure):\n{EXITED}",
            f"b: {EXITED.strip()}",
        ),
        (
            "dpkg: dependency problems prevent configuration of a:\n a depends on b; however:\n\n"
            "dpkg: error processing package a (--configure):\n dependency problems - leaving unconfigured\n",
            "a: dependency problems - leaving unconfigured; a depends on b; however:",
        ),
        (
            "  Running scriptlet: a-1-1.x86_64  1/2\nFailed to preset unit\n"
            "  Running scriptlet: b-1-1.x86_64  2/2\nno such group\n"
            "warning: %post(b-1-1.x86_64) scriptlet failed, exit status 1\n",
            "b-1-1.x86_64: no such group",
        ),
        (
            "Some packages could not be installed.\n"
            " a : Depends: b but it is not installable\nE: Unable to correct\n",
            "a : Depends: b but it is not installable",
        ),
        ("Setting up a (1) ...\nKilled\n\n", "Killed"),
        ("", ""),
    ],
)
def test_the_first_real_error(log, expected):
    assert first_error(log.splitlines()) == expected


@pytest.mark.parametrize(
    "error",
    [
        "cc: error: unrecognized command-line option '-ftrivial-auto-var-init=zero'",
        "x86_64-linux-gnu-gcc-12: fatal error: Killed signal terminated program cc1",
        "ERROR: modpost: GPL-incompatible module nvidia.ko uses GPL-only symbol '__rcu_read_lock'",
        "/bin/sh: 1: gcc-12: not found",
    ],
)
def test_a_failed_build_is_explained_by_its_own_log(error):
    log = [
        "Setting up nvidia-dkms-535 (535.183.01) ...",
        "Consult /var/lib/dkms/nvidia/535.183.01/build/make.log for more information.",
        "dpkg: error processing package nvidia-dkms-535 (--configure):",
        EXITED,
    ]
    assert (
        first_error(log, [error, "make: *** [Makefile:82: modules] Error 2"]) == f"nvidia-dkms-535: {error}"
    )
