"""libcuda and libamdhip64: real libraries with one function, which asks a script in guest/ what to return."""

import functools

from tests.lab import roots
from tests.lab.cache import HERE, cached, digest, run
from tests.lab.package import BLANK_SONAME, Link, library, program

CALLER = HERE.parents[1] / "templates/compute/call_library.c"
BLANK_SCRIPT = b"P" * 2048
SOURCE = """
void *popen(const char *, const char *);
int pclose(void *), fscanf(void *, const char *, ...);
int FUNCTION(unsigned flags) {
    int status = 1;
    if (flags) return status;
    void *answer = popen("SCRIPT", "r");
    fscanf(answer, "%d", &status);
    pclose(answer);
    return status;
}
""".replace("SCRIPT", BLANK_SCRIPT.decode())


@functools.cache
def _blank(function):
    def build(target):
        # Linked against no C library, it loads with that of any host.
        options = ("-shared", "-fPIC", "-nostdlib", "-fno-builtin", "-s", "-Wl,-z,noseparate-code")
        names = (f"-DFUNCTION={function}", f"-Wl,-soname,{BLANK_SONAME.decode()}")
        run("gcc", *options, *names, "-o", target / "blank", "-xc", "-", input=SOURCE.encode())

    return (cached(f"elf-{function}", digest(SOURCE), build) / "blank").read_bytes()


def runtime(directory, soname, version, function):
    """The files of a library, as `library` gives them."""
    script = program(function.lower(), VERSION=version).encode().ljust(len(BLANK_SCRIPT), b"\0")
    assert len(script) == len(BLANK_SCRIPT)
    named = _blank(function).replace(BLANK_SONAME, soname.encode().ljust(len(BLANK_SONAME), b"\0"))
    return {
        path: file if isinstance(file, Link) else named.replace(BLANK_SCRIPT, script)
        for path, file in library(directory, soname, version).items()
    }


@functools.cache
def caller():
    """The checks' program that calls them, built ahead by a real gcc against the oldest C library."""

    def build(target):
        libraries = f"-L{roots.root('bullseye')}/root/lib/x86_64-linux-gnu"
        options = ("-nostdlib", "-s", "-Wl,--allow-shlib-undefined", libraries)
        run("gcc", *options, CALLER, "-o", target / "caller", "-l:libdl.so.2", "-l:libc.so.6")

    return (cached("elf-caller", digest(CALLER), build) / "caller").read_bytes()
