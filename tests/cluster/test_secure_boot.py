"""Secure Boot: Ubuntu's signed modules, a site's key, and what is said when there is neither."""

import ssl

import pytest

from gpuprov.core.errors import InputError
from gpuprov.core.signing import load_pair
from tests.hosts.support import apply, refused, run
from tests.lab.signing import flags, write_pair
from tests.lab.standins import nvidia_driver

OLD, NEW = "5.15.0-105-generic", "5.15.0-139-generic"
DRIVER = ("--nvidia-driver", "535")
DB = "/sys/firmware/efi/efivars/db-d719b2cb-3d3a-4596-a3bc-dad00e67656f"


def publish(host, kernel, version):
    host.add_packages(*nvidia_driver.signed_modules(host.system, kernel, version), install=False)


def is_signed(host, kernel, pair):
    module = host.run(f"modinfo -k {kernel} -n nvidia").stdout.strip()
    return pair[1].read_bytes().hex() in host.run(f"od -An -v -tx1 {module} | tr -d ' \\n'").stdout


def test_auto_takes_signed_modules_and_they_follow_a_new_kernel(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"], secure_boot=True)
    publish(host, OLD, "535.247.01")
    host.install("linux-image-generic")
    request = (*DRIVER, "--cuda", "12.2", "--cudnn", "none", "--reboot", "--hold-kernel")

    apply(lab, host, *request)

    assert "535.247.01" in host.run("nvidia-smi").stdout and "dkms" not in host.packages()
    publish(host, NEW, "535.288.01")
    host.upgrade()
    assert not host.exists(f"/boot/vmlinuz-{NEW}")
    run(lab, host, "apply", *request[:-1], "--upgrade-kernel", "newest")
    assert "linux-modules-nvidia-535-server-generic" in host.run("apt-mark showhold").stdout
    assert "535.288.01" in host.run("nvidia-smi").stdout and host.run("uname -r").stdout.strip() == NEW


@pytest.mark.remedy("kernel-unasked")
def test_signed_modules_for_a_later_kernel_bring_it_whole_or_not_at_all(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"], secure_boot=True)
    publish(host, NEW, "535.288.01")
    assert NEW in refused(lab, host, *DRIVER).said("kernel-unasked")

    run(lab, host, "apply", *DRIVER, "--upgrade-kernel", "newest", "--reboot")

    assert "535.288.01" in host.run("nvidia-smi").stdout and f"linux-modules-extra-{NEW}" in host.packages()


def test_a_driver_changes_between_dkms_and_signed_modules_when_asked(lab):
    host = lab.host("ubuntu22.04", gpus=["t4"])
    publish(host, OLD, "535.247.01")
    run(lab, host, "apply", *DRIVER, "--reboot")

    for kind, version in (("signed", "535.247.01"), ("dkms", "535.216.01")):
        apply(lab, host, *DRIVER, "--nvidia-modules", kind, "--reboot")

        assert version in host.run("nvidia-smi").stdout
        assert ("nvidia-dkms-535" in host.packages()) == (kind == "dkms")
    rhel = lab.host("rhel9", gpus=["t4"])
    assert "not-published" in refused(lab, rhel, *DRIVER, "--nvidia-modules", "signed").blockers


@pytest.mark.parametrize(("system", "later"), [("ubuntu22.04", NEW), ("ubuntu24.04", "6.8.0-60-generic")])
def test_a_sites_key_in_the_firmware_signs_for_later_kernels_too_and_stays_secret(lab, system, later):
    host, pair = lab.host(system, gpus=["t4"], secure_boot=True), write_pair(lab.directory)
    request = ("--nvidia-driver", "570", *flags(pair))
    assert "secure-boot" in refused(lab, host, *request).blockers
    host.write(DB, b"\x27\0\0\0header" + pair[1].read_bytes())

    plan, done = run(lab, host, "plan", *request), apply(lab, host, *request)
    host.install_kernel(later)

    assert is_signed(host, host.system.kernels[0], pair) and is_signed(host, later, pair)
    assert host.run("grep -rc 'Building initial module' /var/log/gpuprov").stdout.endswith(":1\n")
    secret = pair[0].read_text().splitlines()[1]
    (kept,) = host.run(f"grep -rlF -e '{secret}' /var /etc /tmp /run || :").stdout.split()
    assert host.run(f"stat -c %a:%U {kept}").stdout == "600:root\n"
    lock = lab.gpuprov("lock", "-i", lab.inventory(host), *flags(pair))
    logs = "".join(path.read_text() for path in lab.home.rglob("*.log"))
    assert secret not in f"{plan}{done}{lock}{logs}"
    inventory = lab.inventory(
        host, gpuprov_signing_key=str(pair[0]), gpuprov_signing_certificate=str(pair[1])
    )
    exported = lab.gpuprov("export", "script", "-i", inventory, "--os", system, "--gpu", "t4", *DRIVER)
    assert exported.code == 2 and "private key" in exported.stderr


def test_a_module_that_is_there_is_signed_again_and_the_file_to_enrol_is_named(lab):
    host, pair = lab.host("ubuntu24.04", gpus=["t4"], secure_boot=True), write_pair(lab.directory)
    request = ("--nvidia-driver", "570", "--allow", "secure-boot")
    run(lab, host, "apply", *request)

    assert "secure-boot" in refused(lab, host, *request[:2], *flags(pair)).blockers
    assert "secure-boot" in refused(lab, host, "--upgrade-kernel", "newest").blockers
    host.fail_script("dkms", "build", once=True)
    run(lab, host, "apply", *request, *flags(pair), code=1)

    said = apply(lab, host, *request, *flags(pair)).said("secure-boot")

    assert is_signed(host, host.system.kernels[0], pair)
    assert "`mokutil --import /var/lib/gpuprov/signing/certificate.der`" in said


def test_a_key_in_a_drop_in_of_the_sites_own_is_recognised(lab):
    host, pair = lab.host("rhel9", gpus=["t4"], secure_boot=True), write_pair(lab.directory)
    host.install("epel-release")
    host.write("/etc/dkms/framework.conf.d/site.conf", 'mok_certificate="/etc/site.der" # ours\n')
    host.write("/etc/site.der", pair[1].read_bytes())
    assert "mokutil --import /etc/site.der" in refused(lab, host, *DRIVER).said("secure-boot")

    host.write("/sys/firmware/efi/mok-variables/MokListRT", pair[1].read_bytes())

    assert run(lab, host, "plan", *DRIVER).status == "pending"


def test_a_pair_is_read_as_people_save_it_and_a_wrong_one_is_named(tmp_path):
    (key, certificate), (other, _) = write_pair(tmp_path), write_pair(tmp_path, "other")
    both = tmp_path / "both.pem"
    text = key.read_text() + ssl.DER_cert_to_PEM_cert(certificate.read_bytes())
    both.write_text(text, encoding="utf-16", newline="\r\n")

    assert load_pair(str(both), str(both)) == load_pair(str(key), str(certificate))
    for files, words in (
        ((other, certificate), "is not the key of"),
        ((key, key), "no X.509 certificate"),
        ((key, ""), "go together"),
        ((tmp_path / "absent", certificate), "cannot be read"),
    ):
        with pytest.raises(InputError, match=words):
            load_pair(*map(str, files))
