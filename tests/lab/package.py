"""A stand-in package, described once for both deb and rpm."""

import functools
import shlex
from dataclasses import dataclass, field

from tests.lab.cache import HERE, cached, run

SCRIPTS = ("preinst", "postinst", "prerm", "postrm")
BLANK_SONAME, BLANK_NEEDED = b"S" * 64, b"N" * 64


@dataclass(frozen=True)
class Link:
    target: str


@dataclass
class Package:
    """Relations are lists in Debian's syntax: `a`, `a (>= 1)`, `a | b`.

    A file is text, bytes or a Link; text that starts with `#!` is executable.
    `prerm` and `postrm` run on removal, not on upgrade.
    """

    name: str
    version: str = "1.0-1"
    depends: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    recommends: list = field(default_factory=list)
    provides: list = field(default_factory=list)
    conflicts: list = field(default_factory=list)
    replaces: list = field(default_factory=list)
    preinst: str = ""
    postinst: str = ""
    prerm: str = ""
    postrm: str = ""
    on_upgrade_too: bool = False  # run prerm before an upgrade as well
    stream: str = ""  # the dnf module stream that it belongs to
    states_size: bool = True  # whether the deb has Installed-Size
    multi_arch: str = ""

    def script(self, which):
        """The script's body, after a look for faults that a test has set."""
        body = getattr(self, which)
        if which == "postrm":
            return body
        return f"[ ! -d /.lab/faults ] || /usr/lib/lab/fault {self.name} {which} || exit 1\n{body}"


def content(file):
    """A regular file's bytes and mode."""
    data = file.encode() if isinstance(file, str) else file
    return data, 0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644


def write_files(files, top):
    for path, file in files.items():
        target = top / path[1:]
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(file, Link):
            target.symlink_to(file.target)
        else:
            data, mode = content(file)
            target.write_bytes(data)
            target.chmod(mode)


def link_aliases(tree, path, aliases):
    """Have other paths of a mirror's tree serve the same files."""
    write_files({f"/{alias}": Link("../" * alias.count("/") + path) for alias in aliases}, tree)


def program(name, **variables):
    """The script guest/NAME.sh, with variables set at its top."""
    shebang, _, body = (HERE / "guest" / f"{name}.sh").read_text().partition("\n")
    settings = [f"{variable}={shlex.quote(str(value))}" for variable, value in variables.items()]
    return "\n".join([shebang, *settings, body])


def says(text):
    """A program that prints the text."""
    return f"#!/bin/sh\nprintf '%s\\n' {shlex.quote(text)}\n"


@functools.cache
def _blank_libraries():
    def build(target):
        link = ("gcc", "-shared", "-nostdlib", "-s", "-Wl,-z,noseparate-code,--no-as-needed")
        blanks = (
            ("needed", BLANK_NEEDED),
            ("plain", BLANK_SONAME),
            ("needy", BLANK_SONAME, target / "needed"),
        )
        for name, soname, *needed in blanks:
            run(*link, f"-Wl,-soname,{soname.decode()}", "-o", target / name, *needed, "-xc", "/dev/null")

    directory = cached("elf", "1", build)
    return (directory / "plain").read_bytes(), (directory / "needy").read_bytes()


def elf(soname, needs=""):
    """A real shared library. Writing the names into a blank one is far quicker than linking each."""
    blank = _blank_libraries()[bool(needs)]
    named = blank.replace(BLANK_SONAME, soname.encode().ljust(len(BLANK_SONAME), b"\0"))
    return named.replace(BLANK_NEEDED, needs.encode().ljust(len(BLANK_NEEDED), b"\0"))


def library(directory, soname, version, needs=""):
    """The files of a library: `libx.so.1` linking to `libx.so.VERSION`."""
    real = f"{soname.partition('.so')[0]}.so.{version}"
    return {f"{directory}/{soname}": Link(real), f"{directory}/{real}": elf(soname, needs)}
