"""Real .rpm files and signed dnf repositories, made by rpmbuild and createrepo_c."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import yaml

from tests.lab.cache import run
from tests.lab.keys import gpg, key
from tests.lab.package import link_aliases, write_files

SCRIPTLETS = {"preinst": "pre", "postinst": "post", "prerm": "preun", "postrm": "postun"}
TAGS = {
    "depends": "Requires",
    "recommends": "Recommends",
    "provides": "Provides",
    "conflicts": "Conflicts",
    "replaces": "Obsoletes",
}
# AMD's rpms own /opt/rocm/core-X.Y, and not the directory above it.
OWNED_DIRECTORY = re.compile(r"/opt/(?!rocm$).|/usr/local/cuda-|/usr/src/.|/lib/modules/.")
MACROS = {
    "_build_id_links": "none",
    "_binary_payload": "w1.gzdio",
    "_buildhost": "lab",
    "_rpmfilename": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
    "__check_files": "%{nil}",
    "__os_install_post": "%{nil}",
    "__spec_install_pre": "%{nil}",
    "__spec_install_post": "%{nil}",
    "_smp_build_ncpus": "1",
}


def _relation(text):
    choices = [
        re.sub(r"[()]", "", c).replace("<<", "<").replace(">>", ">") if " (" in c else c
        for c in text.split(" | ")
    ]
    return f"({' or '.join(choices)})" if len(choices) > 1 else choices[0]


def _evr(package):
    epoch, _, rest = package.version.rpartition(":")
    version, _, release = rest.partition("-")
    return epoch, version, release or "1"


def _spec(package, staged):
    epoch, version, release = _evr(package)
    lines = [f"Name: {package.name}", f"Version: {version}", f"Release: {release}"]
    lines += [f"Epoch: {epoch}"] if epoch else []
    lines += [f"ModularityLabel: nvidia-driver:{package.stream.split()[0]}:1:lab"] if package.stream else []
    lines += [f"Summary: stand-in for {package.name}", "License: MIT", "AutoReqProv: no"]
    lines += [f"{tag}: {_relation(text)}" for name, tag in TAGS.items() for text in getattr(package, name)]
    lines += ["%description", "A stand-in."]
    if package.files:
        lines += ["%install", f"mkdir -p %{{_buildrootdir}} && mv {staged} %{{buildroot}}"]
    for which, scriptlet in SCRIPTLETS.items():
        if body := package.script(which):
            always = which.endswith("inst") or (which == "prerm" and package.on_upgrade_too)
            lines += [f"%{scriptlet}", "" if always else '[ "$1" = 0 ] || exit 0', body.replace("%", "%%")]
    parents = {str(parent) for path in package.files for parent in PurePosixPath(path).parents}
    lines += ["%files", *(f"%dir {parent}" for parent in sorted(parents) if OWNED_DIRECTORY.match(parent))]
    return "\n".join([*lines, *package.files, ""])


def _defines(macros):
    return [word for name, value in macros.items() for word in ("--define", f"{name} {value}")]


def build_rpms(packages, directory):
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="lab-rpm-") as name:
        work = Path(name)
        for number, package in enumerate(packages):
            write_files(package.files, work / str(number))
            (work / f"{number}.spec").write_text(_spec(package, work / str(number)))
        macros = MACROS | {"_topdir": work, "_tmppath": work, "_rpmdir": directory, "_dbpath": work / "db"}
        run("rpmbuild", "-bb", "--quiet", "--nodeps", "--noclean", *_defines(macros), *work.glob("*.spec"))


def _modules(packages):
    """modules.yaml for NVIDIA's driver, the one module in the lab."""
    streams = {}
    for package in packages:
        epoch, version, release = _evr(package)
        for stream in package.stream.split():
            streams.setdefault(stream, {})[f"{package.name}-{epoch or 0}:{version}-{release}.x86_64"] = (
                package.name
            )
    documents = []
    for stream, members in streams.items():
        everything = set(members.values())
        default = {name for name in everything if "fabric" not in name and "nscq" not in name}
        data = {
            "name": "nvidia-driver",
            "stream": stream,
            "version": 20240101000000,
            "context": "0000lab0",
            "arch": "x86_64",
            "summary": f"Stand-in driver, {stream}",
            "description": "A stand-in.",
            "license": {"module": ["MIT"]},
            "artifacts": {"rpms": sorted(members)},
            "profiles": {
                "default": {"rpms": sorted(default)},
                "ks": {"rpms": sorted(default)},
                "fm": {"rpms": sorted(everything)},
            },
        }
        documents.append({"document": "modulemd", "version": 2, "data": data})
    profiles = {stream: ["default"] for stream in streams}
    defaults = {"module": "nvidia-driver", "stream": "latest-dkms", "profiles": profiles}
    documents.append({"document": "modulemd-defaults", "version": 1, "data": defaults})
    return yaml.safe_dump_all(documents, explicit_start=True, explicit_end=True, sort_keys=False)


@dataclass
class RpmRepository:
    path: str
    packages: list
    key: str
    aliases: list = field(default_factory=list)  # other paths that serve the same files

    def build(self, tree, gnupg_home):
        top, fingerprint = tree / self.path, key(self.key).fingerprint
        build_rpms(self.packages, top)
        signer = {"_gpg_name": fingerprint, "_gpg_path": gnupg_home, "__gpg": shutil.which("gpg")}
        run("rpmsign", "--addsign", *_defines(signer), *top.glob("*.rpm"), input=b"")
        if any(package.stream for package in self.packages):
            (top / "modules.yaml").write_text(_modules(self.packages))
        run("createrepo_c", "--quiet", "--no-database", "--general-compress-type=gz", top)
        gpg(gnupg_home, "--local-user", fingerprint, "--armor", "--detach-sign", top / "repodata/repomd.xml")
        link_aliases(tree, self.path, self.aliases)
