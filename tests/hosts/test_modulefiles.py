"""Module files, under Debian's real Lmod and Environment Modules."""

import shlex

import pytest

from tests.hosts.support import apply, run, trees
from tests.lab import Package

pytestmark = pytest.mark.timeout(900)
# On EL they are the same programs, under EL's names and with EL's directory.
RPMS = {"lmod": "Lmod", "environment-modules": "environment-modules"}
EL_PATH = {"/etc/profile.d/zz-el-modulepath.sh": "export MODULEPATH=/etc/modulefiles\n"}


def host_with(lab, system, program):
    host = lab.host(system, container=True, real=program)
    host.install_perl_modules()
    if not host.system.apt:
        host.add_packages(Package(RPMS[program], files=EL_PATH))
    return host


def in_bash(host, script):
    return host.run(f"bash -lc {shlex.quote(script)}", user=host.user).stdout.split()


@pytest.mark.parametrize("system", ["ubuntu20.04", "rocky9"])
@pytest.mark.parametrize("program", RPMS)
def test_each_module_gives_its_own_release(lab, system, program):
    host = host_with(lab, system, program)
    first = apply(lab, host, "--cuda", "11.8,12.2", "--rocm", "6.0,6.1")
    assert len([name for name in first.results("passed") if name.startswith("toolkit_modules")]) == 4

    show = 'command -v nvcc; echo "$CUDA_HOME"'
    assert in_bash(host, f"module load cuda/12.2; {show}") == [
        "/usr/local/cuda-12.2/bin/nvcc",
        "/usr/local/cuda-12.2",
    ]
    assert in_bash(host, f"module load cuda; {show}") == [
        "/usr/local/cuda-11.8/bin/nvcc",
        "/usr/local/cuda-11.8",
    ]
    assert in_bash(
        host, "module load cuda/11.8; module switch cuda/11.8 cuda/12.2; echo $LD_LIBRARY_PATH"
    ) == ["/usr/local/cuda-12.2/lib64"]
    assert in_bash(host, "module load cuda/12.2; module unload cuda; command -v nvcc") == [
        "/usr/local/cuda/bin/nvcc"
    ]
    assert in_bash(host, "module load rocm/6.1.0; command -v hipcc") == ["/opt/rocm-6.1.0/bin/hipcc"]
    host.upgrade()

    (module,) = host.run("find /etc -path '*/cuda/12.2'").stdout.split()
    host.run(f"sed -i /LD_LIBRARY_PATH/d {module}")
    assert run(lab, host, "verify", code=1).results("failed") == [
        f"toolkit_modules: module gives its release: {module}"
    ]

    apply(lab, host, "--cuda", "11.8")
    assert host.run(f"ls -A {module.removesuffix('/12.2')}").stdout.split() == ["11.8"]
    assert in_bash(host, "module load rocm; echo $ROCM_PATH") == ["/opt/rocm-6.0.0"]


def test_a_sites_own_module_stays_and_a_named_directory_is_kept_to(lab):
    host, request = host_with(lab, "ubuntu20.04", "lmod"), ("--cuda", "12.2,11.8", "--cudnn", "none")
    host.write("/etc/lmod/modules/cuda/11.8", "#%Module\n")

    apply(lab, host, *request)
    assert host.run("ls -A /etc/lmod/modules/cuda").stdout.split() == ["11.8", "12.2"]
    assert host.read("/etc/lmod/modules/cuda/11.8") == "#%Module\n"

    apply(lab, host, *request, "--modulefiles", "/opt/site/modules")
    assert trees(host, "/etc/lmod/modules/cuda/* /opt/site/modules/cuda/*") == [
        "/etc/lmod/modules/cuda/11.8",
        "/opt/site/modules/cuda/11.8",
        "/opt/site/modules/cuda/12.2",
    ]
    assert run(lab, host, "apply", *request).status == "ok"

    apply(lab, host, *request, "--modulefiles", "none")
    assert host.run("find /opt/site /etc/lmod/modules -type f").stdout.split() == [
        "/etc/lmod/modules/cuda/11.8"
    ]


def test_without_a_module_system_none_is_written_unless_a_directory_is_named(lab):
    host = lab.host("ubuntu20.04", container=True)
    run(lab, host, "apply", "--cuda", "11.8")
    assert not host.exists("/var/lib/gpuprov/modulefiles")

    named = apply(lab, host, "--cuda", "11.8", "--modulefiles", "/opt/modules")
    assert "toolkit_modules: module gives its release: /opt/modules/cuda/11.8" in named.results("skipped")

    run(lab, host, "remove", "cuda")
    assert not host.exists("/opt/modules/cuda/11.8")


def test_a_named_directory_keeps_the_sites_files_and_a_login_may_load_the_sites_module(lab):
    host, top = host_with(lab, "ubuntu20.04", "environment-modules"), "/opt/site/cuda"
    theirs = {
        f"{top}/11.8": "#%Module\nconflict cuda\n",
        f"{top}/.version": "#%Module\nset ModulesVersion 11.8\n",
    }
    for path, text in theirs.items():
        host.write(path, text)
    host.write("/etc/profile.d/site.sh", "module use /opt/site; module load cuda/11.8\n")

    first = apply(lab, host, "--cuda", "12.2,11.8", "--modulefiles", "/opt/site")
    assert f"toolkit_modules: module gives its release: {top}/12.2" in first.results("passed")
    assert run(lab, host, "apply", "--cuda", "12.2,11.8").status == "ok"
    run(lab, host, "rollback")

    assert {path: host.read(path) for path in host.run(f"find {top} -type f").stdout.split()} == theirs
