"""Real files under the vendors' package names, with the stand-ins' relations and scripts.

A file of a `Package` may here be a Path, which must lie in a cached directory and so never change:

    nvcc.files |= files(conda.tree("cuda-nvcc-tools=12.2.140=hd3aeb46_1"), "/usr/local/cuda-12.2", "bin/*")
    serve(lab.mirror, "nvidia", AptRepository("compute/cuda/repos/ubuntu2204/x86_64", [nvcc], "nvidia-apt"))
"""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from tests.lab import trees
from tests.lab.cache import LabError, cached, digest, run
from tests.lab.debs import AptRepository, deb
from tests.lab.keys import key
from tests.lab.package import Link


def files(source, target, *globs):
    """What the globs match under the directory `source`, by default everything, as files under `target`."""
    found = {}
    for glob in globs or ("**/*",):
        matches = [path for path in sorted(source.glob(glob)) if path.is_symlink() or path.is_file()]
        if not matches:
            raise LabError(f"{source} has no {glob}")
        for path in matches:
            file = Link(str(path.readlink())) if path.is_symlink() else path
            found[f"{target}/{path.relative_to(source)}"] = file
    return found


def serve(mirror, vendor, repository):
    """Publish it in the place of the stand-ins' repository of that path, under /amd or /nvidia."""
    real = _Repacked(**vars(repository))
    inputs = digest(repository, key(repository.key).fingerprint, _packers())
    directory = cached(f"real-{vendor}", inputs, lambda target: trees.publish(target, [real]))
    return mirror.serve(f"{vendor}/{repository.path}", directory / repository.path)


class _Repacked(AptRepository):
    def _publish(self, top, package):
        if not any(isinstance(file, Path) for file in package.files.values()):
            return super()._publish(top, package)
        packed = cached(
            f"real-deb-{package.name}", digest(package, _packers()), lambda at: _pack(package, at)
        )
        name = f"pool/{package.name}_{package.version.rpartition(':')[2]}_amd64.deb"
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(packed / "package.deb", top / name)
        return f"{(packed / 'paragraph').read_text()}Filename: {name}\n"


def _packers():
    return digest(Path(__file__))


def _pack(package, target):
    """dpkg-deb streams the files, and they are not compressed: some are a gigabyte."""
    real = {path: file for path, file in package.files.items() if isinstance(file, Path)}
    rest = {path: file for path, file in package.files.items() if path not in real}
    stage, archive = target / "stage", target / "package.deb"
    archive.write_bytes(deb(replace(package, files=rest)))
    run("dpkg-deb", "--raw-extract", archive, stage)
    for path, file in real.items():
        (stage / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        os.link(file, stage / path[1:])
    kilobytes = sum(file.stat().st_size // 1024 + 1 for file in real.values())
    control = re.sub(
        "Installed-Size: .*", f"Installed-Size: {kilobytes}", (stage / "DEBIAN/control").read_text()
    )
    (stage / "DEBIAN/control").write_text(control)
    (stage / "DEBIAN/md5sums").unlink()
    run("dpkg-deb", "-Znone", "--root-owner-group", "--build", stage, archive)
    shutil.rmtree(stage)
    checksum = run("sha256sum", archive).split()[0].decode()
    (target / "paragraph").write_text(f"{control}Size: {archive.stat().st_size}\nSHA256: {checksum}\n")
