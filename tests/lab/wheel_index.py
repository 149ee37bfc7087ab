"""A package index on the lab's mirror, with stand-in wheels under the frameworks' real names."""

import hashlib
import io
import tarfile
import zipfile
from urllib.parse import quote

# It computes nothing: it sees a GPU if its user can open one, and replays the losses of a good training.
# tests/compute/test_frameworks.py trains on the real PyTorch.
TORCH = """
import os, types
__version__ = "{version}"
version = types.SimpleNamespace(hip=__version__.partition("+rocm")[2] or None, cuda=None)
cuda = types.SimpleNamespace(
    device_count=lambda: int(os.access("/dev/kfd", os.R_OK | os.W_OK)), get_device_name=lambda gpu: "card"
)
losses = [0.4155]
class Tensor:
    def same(self, *arguments, **options):
        return self
    __getattr__ = __call__ = __matmul__ = __sub__ = __pow__ = __rmul__ = same
    def item(self):
        return losses.pop() if losses else 0.1279
tensor = nn = Tensor()
"""


def wheel(name, version, files, requires=(), extras=()):
    """Its file name and its bytes."""
    stem = f"{name.replace('-', '_')}-{version}"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    needs += "".join(f"Provides-Extra: {each}\n" for each in extras)
    files = files | {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in (*files, record))
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{stem}-py3-none-any.whl", data.getvalue()


def torch(version, requires=()):
    return wheel("torch", version, {"torch/__init__.py": TORCH.format(version=version)}, requires)


def source_package(name, version):
    """A package that must be built, and the wheel of the backend that builds it."""
    built, data = wheel(name, version, {f"{name}.py": ""})
    backend = (
        f"import shutil\ndef build_wheel(to, *rest):\n    shutil.copy({built!r}, to)\n    return {built!r}\n"
    )
    project = b'[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n'
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, content in {built: data, "pyproject.toml": project}.items():
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return (f"{name}-{version}.tar.gz", packed.getvalue()), wheel("backend", "1", {"backend.py": backend})


def publish(mirror, path, *packages):
    """Returns the index's URL."""
    pages = {}
    for file, data in packages:
        project = file.partition("-")[0].replace("_", "-")
        mirror.add_file(f"{path}/{project}/{file}", data)
        link = f'<a href="{quote(file)}#sha256={hashlib.sha256(data).hexdigest()}">{file}</a>\n'
        pages[project] = pages.get(project, "<!DOCTYPE html>\n") + link
    for project, page in pages.items():
        mirror.add_file(f"{path}/{project}/index.html", page)
    return f"{mirror.url}/{path}"


def installed(host, venv):
    """The venv's distributions as `name-version`, but for pip and its companions."""
    names = host.run(f"cd '{venv}'/lib/python*/site-packages && ls -d *.dist-info").stdout.split()
    ours = (name for name in names if not name.startswith(("pip-", "setuptools-", "pkg_resources-")))
    return {name.removesuffix(".dist-info") for name in ours}
