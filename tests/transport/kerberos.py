"""A real Kerberos realm on loopback. The distribution's packages are unpacked, never installed."""

import os
import socket
import subprocess
from contextlib import contextmanager

from tests.lab.cache import cached, digest, run
from tests.lab.isolation import machine_network
from tests.transport.site import eventually, free_port

REALM = "LAB.TEST"
PACKAGES = ("krb5-kdc", "krb5-admin-server", "krb5-user")
# How the names of their libraries begin. The endings change between releases.
LIBRARIES = (
    "libkrb5",
    "libk5",
    "libkdb5",
    "libkadm5",
    "libgssrpc",
    "libgssapi",
    "libverto",
    "libev4",
    "libss2",
)


def _fetch(target):
    needs = run("apt-cache", "depends", "--recurse", "--important", *PACKAGES).decode().splitlines()
    libraries = [name for name in needs if name.startswith(LIBRARIES) and ":" not in name]
    with machine_network():
        run("apt-get", "download", "-o", "APT::Sandbox::User=root", *PACKAGES, *libraries, cwd=target)
    for package in list(target.glob("*.deb")):
        run("dpkg-deb", "--extract", package, target)
        package.unlink()


def programs():
    return cached("kerberos", digest(PACKAGES, LIBRARIES), _fetch)


class Realm:
    def __init__(self, directory):
        self._root, self._directory, self.port = programs(), directory, free_port()
        libraries = self._root / "usr/lib/x86_64-linux-gnu"
        self.config = f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
ignore_acceptor_hostname = true
[realms]
{REALM} = {{
  kdc = 127.0.0.1:{self.port}
  kdc_listen = 127.0.0.1:{self.port}
  kdc_tcp_listen = 127.0.0.1:{self.port}
  database_name = {directory}/principals
  key_stash_file = {directory}/stash
}}
[dbmodules]
db_module_dir = {libraries}/krb5/plugins/kdb
"""
        (directory / "krb5.conf").write_text(self.config)
        self.variables = {
            "KRB5_CONFIG": str(directory / "krb5.conf"),
            "KRB5_KDC_PROFILE": str(directory / "krb5.conf"),
            "KRB5CCNAME": f"FILE:{directory}/tickets",
        }
        # Commands that find their own libraries, for PATH.
        self.bin = directory / "bin"
        self.bin.mkdir()
        for name in ("kinit", "klist", "kdestroy", "krb5kdc", "kdb5_util", "kadmin.local"):
            real = min(path for path in self._root.glob(f"usr/*bin/{name}*") if not path.is_symlink())
            (self.bin / name).write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={libraries} exec {real} "$@"\n')
            (self.bin / name).chmod(0o755)

    def run(self, name, *arguments):
        run(self.bin / name, *arguments, env=os.environ | self.variables)

    def keytab(self, principal):
        """Add a principal, and return the file with its keys."""
        file = self._directory / f"{principal.replace('/', '-')}.keytab"
        self.run("kadmin.local", "addprinc", "-randkey", principal)
        self.run("kadmin.local", "ktadd", "-k", file, principal)
        return file

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def running(self):
        self.run("kdb5_util", "create", "-s", "-P", "master password")
        with subprocess.Popen([self.bin / "krb5kdc", "-n"], env=os.environ | self.variables) as kdc:
            try:
                eventually(self._is_listening)
                yield self
            finally:
                kdc.terminate()
