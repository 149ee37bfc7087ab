"""A real podman with a store of its own, and local images made from the lab's hosts."""

import subprocess

from tests.lab.cache import run

# An official image has no sshd, no sudo and no indexes, and only its engine marks it as a container.
LEFT_OUT = ("./usr/sbin/sshd", "./usr/bin/sudo", "./var/lib/apt/lists/*_*", "./.dockerenv")

STORAGE = """
[storage]
driver = "overlay"
graphroot = "{0}/store"
runroot = "{0}/run"
[storage.options.overlay]
skip_mount_home = "true"
"""
# runc, unlike crun, also runs where cgroups are of both versions. A sandbox may forbid raised limits.
CONTAINERS = """
[containers]
cgroups = "no-conmon"
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
log_driver = "none"
[network]
network_config_dir = "{0}/networks"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "{0}/tmp"
image_copy_tmp_dir = "{0}"
"""


def image_of(system):
    return f"localhost/lab-{system}"


class Podman:
    # The lab's network, and a cgroup below the tests' own.
    run_options = ("--network=host", "--cgroup-parent=.")

    def __init__(self, lab):
        self.lab, directory = lab, lab.directory / "podman"
        directory.mkdir()
        self.environment = dict(lab.environment)
        for variable, text in (
            ("CONTAINERS_STORAGE_CONF", STORAGE),
            ("CONTAINERS_CONF", CONTAINERS),
            ("CONTAINERS_REGISTRIES_CONF", ""),
        ):
            (directory / variable).write_text(text.format(directory))
            self.environment[variable] = str(directory / variable)

    def __call__(self, *arguments, **options):
        return run("podman", *arguments, env=self.environment, **options).decode().strip()

    def add_image(self, system):
        """Its own sources are the lab's mirror."""
        host = self.lab.host(system, container=True)
        options = ["--one-file-system", "--warning=none", *(f"--exclude={path}" for path in LEFT_OUT)]
        tar = host.machine.command("tar", "-c", *options, "-C", "/", ".")
        with subprocess.Popen(tar, stdout=subprocess.PIPE) as archive:
            self("import", "--quiet", "-", image_of(system), stdin=archive.stdout)
        host.close()

    def containers(self):
        return self("ps", "--all", "--format={{.Names}}").split()
