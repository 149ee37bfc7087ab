# Runs on the host, in the scratch directory, under the Python that dnf uses (3.9 on EL9).
# dnf's command line cannot tell a good rehearsal from a failed one; its API can.
from __future__ import annotations

import base64
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import dnf
import dnf.module.module_base


def rows(file: str, *kinds: str) -> list[list[str]]:
    every = [line.split() for line in Path(file).read_text().splitlines()]
    return [row for row in every if row and (not kinds or row[0] in kinds)]


def note(file: str, *words: object) -> None:
    with Path(file).open("a") as out:
        print(*words, file=out)


def fail(code: str, message: str, cause: object) -> NoReturn:
    note("failure", code, message)
    sys.exit(f"Error: {cause}")


def log_in(conf: Any, url: str) -> None:
    for machine, *login in re.findall("machine (.*) login (.*) password (.*)", Path("logins").read_text()):
        if machine == urlsplit(url).netloc:
            conf.username, conf.password = login


def configure() -> Any:
    base = dnf.Base()
    conf = base.conf
    conf.read()
    conf.substitutions.update_from_etc("/")
    conf.timeout, conf.retries = int(os.environ["GP_TIMEOUT"]), 2
    if os.environ["GP_PROXY"]:
        # The environment has the proxy, with its password.
        conf.proxy = ""
    return base


def fetch(url: str, file: str) -> None:
    base = configure()
    log_in(base.conf, url)
    try:
        with base.urlopen(url, None, "w+b") as source:
            Path(file).write_bytes(source.read())
    except OSError as error:
        sys.exit(f"Error: {error}")


def armor(name: str) -> str:
    packets, crc = Path(f"keys/{name}.gpg").read_bytes(), 0xB704CE
    for byte in packets:
        crc ^= byte << 16
        for _ in range(8):
            crc = crc << 1 ^ (0x1864CFB if crc & 0x800000 else 0)
    text = base64.encodebytes(packets) + b"=" + base64.encodebytes(crc.to_bytes(3, "big"))
    line = b"-----%s PGP PUBLIC KEY BLOCK-----\n"
    path = Path(f"keys/{name}.asc").resolve()
    path.write_bytes(line % b"BEGIN" + b"\n" + text + line % b"END")
    return path.as_uri()


def enable_spare(base: Any) -> None:
    spare = r"epel|crb|.*codeready-builder(-for-rhel-[0-9]+)?(-x86_64)?(-rhui)?(-rpms)?"
    for repo in base.repos.all():
        if not repo.enabled and os.environ["GP_SPARE"] and re.fullmatch(spare, repo.id):
            repo.enable()
            repo.priority = 200


def is_relayed(repo: Any) -> bool:
    # The controller has no client certificate, so a subscription's repositories stay the host's to fetch.
    urls = [repo.metalink, repo.mirrorlist, *repo.baseurl]
    return not repo.sslclientcert and any(str(url).startswith(("http:", "https:")) for url in urls)


# False if the controller could not fetch it.
def use_copy(repo: Any) -> bool:
    copy, keyring = Path("mirror", repo.id).resolve(), Path(repo._repo.getCachedir(), "pubring")
    repo.baseurl, repo.mirrorlist, repo.metalink = [copy.as_uri()], "", ""
    # dnf names a repository's cache after its URL, and keeps the keys for repo_gpgcheck there.
    if keyring.is_dir():
        shutil.copytree(keyring, Path(repo._repo.getCachedir(), "pubring"), dirs_exist_ok=True)
    keys = []
    for number, url in enumerate(repo.gpgkey):
        if not url.startswith(("http:", "https:")):
            keys.append(url)
        # No fingerprint is known for these, so a bundle could vouch for itself with them.
        elif os.environ["GP_RELAYED"] != "bundle":
            keys.append((copy / f"key-{number}").as_uri())
    repo.gpgkey = keys
    return copy.is_dir()


def with_repositories(first: bool = False) -> Any:
    base, here = configure(), Path.cwd()
    conf = base.conf
    if os.environ["GP_RELAYED"]:
        conf.zchunk = conf.deltarpm = False
    if first and Path(conf.system_cachedir).is_dir():
        # gpg leaves sockets in a signed repository's keyring.
        ignored = shutil.ignore_patterns("packages", "*.pid", "gpuprov-*", "S.*")
        shutil.copytree(conf.system_cachedir, "dnf", ignore=ignored)
    conf.installroot, conf.reposdir = f"{here}/root", [f"{here}/sources"]
    conf.cachedir, conf.persistdir, conf.logdir = f"{here}/dnf", f"{here}/root/dnf", str(here)
    conf.install_weak_deps = conf.best = conf.clean_requirements_on_remove = False
    # Only the plugins that give access to a repository. subscription-manager would write to the host.
    base.init_plugins(["*"], ["amazon-id", "susemanager*"])
    base.pre_configure_plugins()
    base.read_all_repos()
    enable_spare(base)
    base.configure_plugins()
    return base


def sources() -> None:
    frames = []
    for repo in with_repositories().repos.iter_enabled():
        if not is_relayed(repo):
            frames += [] if repo.priority == 200 else [f"own-source\t{repo.id}"]
            continue
        listing = repo.metalink or repo.mirrorlist
        options = [("mirror-list", listing)] if listing else []
        options += [("url", url) for url in repo.baseurl] + [("key", url) for url in repo.gpgkey]
        options += [("spare", "yes")] if repo.priority == 200 else []
        frames += [f"source\t{repo.id}\t{option}\t{value}" for option, value in options]
        for url in filter(None, [listing, *repo.baseurl]) if repo.username else ():
            place = "://".join(urlsplit(url)[:2])
            frames.append(f"login\tmachine {place} login {repo.username} password {repo.password}")
    Path("listed").write_text("".join(f"@gp\t{frame}\n" for frame in frames))


def load(first: bool = False) -> Any:
    base = with_repositories(first)
    conf = base.conf
    ours = {}
    for name, url, required, exclude, *_ in rows("repositories"):
        repo = base.repos.add_new_repo(
            f"gpuprov-{name}", conf, [url], gpgkey=[armor(name)], module_hotfixes=True
        )
        log_in(repo, url)
        repo.cost = 100 + len(ours)
        ours[repo.id] = url, required, exclude
    for repo in list(base.repos.iter_enabled()):
        if os.environ["GP_RELAYED"] and is_relayed(repo) and not use_copy(repo) and repo.id not in ours:
            repo.disable()
            continue
        repo.skip_if_unavailable = False
        repo.metadata_expire = 0 if first else -1
        try:
            if [repo.id] in rows("skipped"):
                repo.disable()
            else:
                repo.load()
        except dnf.exceptions.RepoError as error:
            url, required, _ = ours.get(repo.id, (repo.id, "no", ""))
            if required == "yes":
                fail("mirror-failed", f"cannot read the index of {url}", error)
            note(
                "problems",
                "repository-skipped" if repo.id in ours else "source-failed",
                url,
                "has no usable index",
            )
            note("skipped", repo.id)
            repo.disable()
        repo.metadata_expire = -1
    base.fill_sack()
    for repo_id, (_, _, exclude) in ours.items():
        query = base.sack.query().available().filter(reponame=repo_id)
        base.sack.add_excludes(query.filter(pkg=[p for p in query if re.search(exclude, p.name)]))
    if Path("bundled").exists():
        bundled, query = {checksum for (checksum,) in rows("bundled")}, base.sack.query().available()
        base.sack.add_excludes(
            query.filter(pkg=[p for p in query if is_copy(p) and sum_of(p) not in bundled])
        )
    return base


def is_copy(package: Any) -> bool:
    return Path("mirror", package.reponame).is_dir()


def sum_of(package: Any) -> str:
    return ":".join(package.returnIdSum())


def origin(package: Any) -> str:
    name = str(package.reponame)
    return name[8:] if name.startswith("gpuprov-") else f"+{name}" if package.repo.priority == 200 else "-"


def offered(base: Any) -> Any:
    return base.sack.query().available().filter(arch=[base.conf.substitutions["basearch"], "noarch"])


# A kernel's packages also go by NAME-VERSION: see Dnf.adapt in gpuprov/packages/managers.py.
def names(p: Any) -> list[str]:
    return [p.name, f"{p.name}-{p.evr}"] if p.name.startswith("kernel") else [p.name]


def index() -> None:
    Path("skipped").touch()
    base = load(first=True)
    asked = {name for (name,) in rows("names")}
    pattern = re.compile(Path("pattern").read_text().strip() or "^$")
    offers = [
        f"{name} {p.evr} {origin(p)}\n"
        for p in offered(base)
        for name in names(p)
        if name in asked or pattern.match(name) or p.reponame.startswith("gpuprov-")
    ]
    Path("offers").write_text("".join(offers))
    for name, spec in rows("streams"):
        module, _, stream = spec.partition(":")
        if dnf.module.module_base.ModuleBase(base).get_modules(spec)[0]:
            text = f"[{module}]\nname={module}\nstream={stream}\nprofiles=\nstate=enabled\n"
            Path(f"keys/{name}.module").write_text(text)


def build_of(base: Any, name: str, version: str) -> Any:
    return min(offered(base).filter(name=name, evr=version), key=lambda p: p.repo.cost)


def resolve(base: Any, restore: list[str]) -> None:
    base.reset(goal=True)
    for name, version in rows("install"):
        if version == "*":
            base.install(name)
        else:
            base.package_install(build_of(base, name, version))
    for capability in restore:
        base.goal.install(select=dnf.selector.Selector(base.sack).set(provides=capability), optional=False)
    base.resolve(allow_erasing=True)


# By installed package, the requirements that nothing meets once the purged and `gone` packages have left.
# One that was unmet before counts only for a pinned package.
def broken(base: Any, gone: set[str]) -> dict[str, list[str]]:
    # A sack of its own, since dnf.conf's excludes hide installed packages too.
    staying = dnf.sack.rpmdb_sack(base).query().filter(name__neq=[*gone, "-"]).apply()
    pinned = {row[3] for row in rows("state", "record")}
    result = {}
    for package in staying:
        needs = set(map(str, package.requires)) - set(map(str, package.prereq_ignoreinst))
        lacking = [
            n
            for n in sorted(needs)
            if not n.startswith(("rpmlib(", "(", "/")) and not staying.filter(provides=n)
            if package.name in pinned or rpm("-q", "--whatprovides", "--qf", "yes", n.split()[0])[:3] == "yes"
        ]
        if lacking:
            result[package.name] = lacking
    return result


# A dependent stays if the new packages meet its requirements. Otherwise it goes, with its own dependents.
def lose_dependents(base: Any) -> set[str]:
    lost: set[str] = set()
    kept: list[str] = []
    while waiting := [(name, needs) for name, needs in broken(base, lost).items() if {*needs} - {*kept}]:
        name, needs = waiting[0]
        try:
            resolve(base, kept + needs)
            kept += needs
        except dnf.exceptions.Error:
            lost.add(name)
    resolve(base, kept)
    return lost


def want(p: Any) -> None:
    note("arriving", p.reponame, p.name, p.evr, p.arch)
    if is_copy(p):
        fields = p.reponame, p.location, Path(p.location).name, p.downloadsize, sum_of(p)
        note("wanted", "\t".join(map(str, fields)))


def solve() -> None:
    base = load()
    for owner, name, version in rows("unpack"):
        p = build_of(base, name, version)
        note("unpacking", owner, name, version, p.downloadsize, p.installsize, Path(p.location).name)
        want(p)
    picks = dict(rows("install") + rows("limit"))
    builds = offered(base).filter(name=[*picks, "kernel-devel"])
    unpicked = [p for p in builds if picks.get(names(p)[-1], picks.get(p.name, "*")) not in ("*", p.evr)]
    base.sack.add_excludes(builds.filter(pkg=unpicked))
    base.sack.add_excludes(offered(base).filter(name=[name for (name,) in rows("hidden")]))
    try:
        resolve(base, [])
    except dnf.exceptions.Error as error:
        fail("solver-failed", "dnf finds no way to install the packages", error)
    lost = lose_dependents(base)
    arriving = sorted(base.transaction.install_set)
    lost |= {package.name for package in base.transaction.remove_set}
    lost -= {package.name for package in arriving}
    for p in arriving:
        note("plan", "install", p.name, p.evr, origin(p), p.downloadsize, p.installsize)
        note("files", Path(p.location).name)
        want(p)
    purged = {name for (name,) in rows("purge")}
    for _, name, version, _ in rows("state", "installed"):
        if name in purged | lost:
            size = rpm("-q", "--qf", "%{SIZE} ", name).split()[0]
            note("plan", "remove", name, version, "purge" if name in purged else "lost", 0, size)


def rpm(*arguments: str) -> str:
    return subprocess.run(["rpm", *arguments], stdout=subprocess.PIPE, text=True, check=False).stdout


# Against a keyring of the repository's own keys, so that the host's is not changed before the commit.
def signed(base: Any, package: Any, file: Path) -> bool:
    repo = package.repo
    if not repo.id.startswith("gpuprov-") and base.package_signature_check(package)[0] == 0:
        return True
    keyring = Path(f"keyring-{repo.id}").resolve()
    if not keyring.exists():
        keyring.mkdir()
        for url in repo.gpgkey:
            with base.urlopen(url, repo, "w+b") as source:
                Path("key.asc").write_bytes(source.read())
            rpm("--dbpath", str(keyring), "--import", "key.asc")
    return rpm("--dbpath", str(keyring), "--checksig", str(file)).rstrip().endswith("signatures OK")


def download(directory: str) -> None:
    base = load()
    base.conf.keepcache = True
    for repo in base.repos.iter_enabled():
        repo.pkgdir = directory
    query = base.sack.query().available()
    packages = [
        query.filter(reponame=repo, name=name, evr=version, arch=arch)[0]
        for repo, name, version, arch in dict.fromkeys(map(tuple, rows("arriving")))
    ]
    for package in filter(is_copy, packages):
        # dnf looks for a local repository's packages where its index says they are.
        link = Path(package.localPkg())
        if Path("mirror").resolve() not in link.parent.resolve().parents:
            fail("mirror-failed", f"{package.location} is outside its repository", package)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(Path(directory, link.name))
    try:
        base.download_packages(packages)
    except dnf.exceptions.Error as error:
        failed = getattr(error, "errmap", {})
        url = next(
            (package.remote_location() for package in failed if hasattr(package, "remote_location")), None
        )
        fail("mirror-failed", f"cannot download {url or 'a package'}", error)
    for package in packages:
        file = Path(directory, Path(package.location).name)
        if Path(package.localPkg()).resolve() != file.resolve():
            shutil.copy(package.localPkg(), file)
        if not signed(base, package, file):
            file.unlink()
            where = (
                f"{package.location} of {package.reponame}" if is_copy(package) else package.remote_location()
            )
            fail("key-untrusted", f"{where} is not signed by a trusted key", package)


globals()[sys.argv[1]](*sys.argv[2:])
