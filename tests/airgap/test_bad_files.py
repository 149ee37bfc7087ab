"""Bundles and requests that are damaged, altered or not what they should be."""

import gzip
import hashlib
import io
import json
import subprocess
import tarfile

import pytest

from tests.airgap.support import from_bundle, make_bundle

ROCM = ("--rocm", "6.1")


@pytest.fixture(scope="module")
def made(module_lab):
    host = module_lab.host("ubuntu20.04")
    bundle = make_bundle(module_lab, host, arguments=ROCM)
    with tarfile.open(bundle) as archive:
        return host, bundle, {member.name: archive.extractfile(member).read() for member in archive}


def said_of(lab, host, data, *arguments):
    (path := lab.directory / "bad.tar").write_bytes(data)
    log = host.read("/run/lab/sshd.log")
    result = lab.gpuprov("apply", "-i", lab.inventory(host), "--bundle", path, *arguments, "--json")
    assert result.code == 2 and host.read("/run/lab/sshd.log") == log, result
    return result.json["error"]


def packed(files, *further):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for member in further:
            archive.addfile(member)
    return data.getvalue()


def resealed(files, change):
    manifest = json.loads(files["manifest.json"])
    change(manifest)
    text = json.dumps(manifest).encode()
    sums = f"{hashlib.sha256(text).hexdigest()}  manifest.json\n".encode()
    return packed(files | {"manifest.json": text, "SHA256SUMS": sums})


def test_a_bad_bundle_is_refused_by_the_files_name_before_any_host_is_contacted(module_lab, made):
    host, bundle, files = made
    name = next(name for name in files if "-rocblas_" in name)
    whole, link = bundle.read_bytes(), tarfile.TarInfo("files/link")
    link.type, link.linkname = tarfile.SYMTYPE, "/etc/shadow"
    cases = [
        (packed(files | {name: files[name][:-1] + b"!"}), f"{name} is damaged"),
        (packed({key: data for key, data in files.items() if key != name}), f"lacks {name}"),
        (whole[: whole.index(files[name]) + 10], f"cut short in {name}"),
        (packed(files | {"files/extra": b""}), "files/extra"),
        (packed(files | {"../../etc/cron.d/x": b""}), "'../../etc/cron.d/x' leads out"),
        (packed(files | {"/etc/x": b""}), "'/etc/x' leads out"),
        (packed(files, link), "'files/link' is not a plain file"),
        (whole.replace(b'"rocm": "6.1"', b'"rocm": "6.0"'), "manifest.json does not have the checksum"),
        (resealed(files, lambda m: m.update(format=2)), "format 2"),
        (resealed(files, lambda m: m["files"][0].pop("size")), "files.0.size"),
        (
            resealed(files, lambda m: m["hosts"][host.name]["settings"].update(trusted_keys="A" * 40)),
            "may not set trusted_keys",
        ),
        (gzip.compress(whole), "decompress it"),
        (b"", "not a plain tar"),
        (b'{"kind": "gpuprov request"}', "If it is a request, `gpuprov bundle --from`"),
        (packed({"notes": b""}), "no manifest.json"),
    ]
    for data, expected in cases:
        assert expected in said_of(module_lab, host, data)
    assert "--rocm: " in said_of(module_lab, host, whole, "--rocm", "6.0")


def test_a_bundle_that_was_unpacked_and_packed_again_still_serves(module_lab, made, tmp_path):
    host, bundle, _ = made
    subprocess.run(
        f"mkdir x && tar -C x -xf {bundle} && tar -C x -cf again.tar .",
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    assert from_bundle(module_lab, host, "plan", tmp_path / "again.tar", *ROCM).status == "pending"


def test_a_bad_request_or_usage_is_named(module_lab, made):
    _, bundle, _ = made
    request, cut = bundle.with_suffix(".request"), bundle.with_suffix(".cut")
    cut.write_bytes(request.read_bytes()[:500])
    edited = bundle.with_suffix(".edited")
    edited.write_text(request.read_text().replace('"http://', '"file://'))
    for arguments, expected in [
        (("--from", edited, "-o", "x"), "no HTTP URL"),
        (("--from", cut, "-o", "x"), "is damaged"),
        (("--from", bundle, "-o", "x"), "A bundle is for `apply --bundle`"),
        (("--from", request, "-o", request), "an input of this command"),
        (("--from", request, "-o", "x", "--rocm", "6.0"), "the request decides"),
        (("--from", request, "-o", "x", "-i", "a,"), "from the request"),
        (("--from", request, "-o", "x", "--fetch-from", "a=b"), "OLD=NEW"),
        (("--from", request, "-o", "x", "--cache-limit", "much"), "not a size"),
    ]:
        result = module_lab.gpuprov("bundle", *arguments)
        assert result.code == 2 and expected in result.stderr, result
