"""The ROCm releases on AMD's first server, by its directory names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    directory: str
    build: int
    suites: tuple
    el: tuple = ()  # the major versions of EL that have it
    versioned_names: bool = False
    like: str = ""  # the release whose packages it borrows

    @property
    def column(self):
        return self.like or self.directory

    @property
    def numbers(self):
        return (*map(int, self.directory.split(".")), 0)[:3]

    @property
    def full(self):
        return ".".join(map(str, self.numbers))

    @property
    def code(self):
        return "{}{:02}{:02}".format(*self.numbers)

    @property
    def home(self):
        return f"/opt/rocm-{self.full}"


OLD = {
    directory: Release(directory, build, ("xenial",))
    for directory, build in (("3.3", 19), ("3.5", 30), ("3.5.1", 34), ("3.8", 30), ("3.10", 27), ("4.0", 23))
}
MODERN = {
    release.directory: release
    for release in (
        Release("4.5.2", 164, ("ubuntu",)),
        Release("5.4.1", 84, ("focal", "jammy"), versioned_names=True),
        Release("5.7.1", 98, ("focal", "jammy"), el=(9,)),
        Release("6.0", 91, ("focal", "jammy"), el=(9,), versioned_names=True),
        Release("6.1", 82, ("focal", "jammy"), el=(9,), versioned_names=True),
        Release("6.2.4", 139, ("focal", "jammy", "noble"), el=(9,)),
        Release("6.3.4", 76, ("jammy",)),
        Release("6.4.2", 120, ("noble",)),
        Release("7.0.1", 42, ("noble",)),
        Release("7.2", 43, ("jammy", "noble"), el=(10,)),
    )
}
RELEASES = OLD | MODERN


def table(text, columns):
    """Rows of `name, a value per column, : dependencies` as {column: {name: (value, dependencies)}}.

    `-` is a package that the release lacks, and `"` repeats the value to its left, as does a missing one.
    A package whose dependencies change has several rows.
    """
    found = {column: {} for column in columns}
    for line in text.strip().splitlines():
        left, _, depends = line.partition(" : ")
        name, *values = left.split()
        value = None
        for index, column in enumerate(columns):
            value = value if index >= len(values) or values[index] == '"' else values[index]
            if value != "-":
                found[column][name] = (value, depends.split())
    return found
