"""An exported script on Debian's real index and packages."""

from tests.export.exporting import assert_apply_finds_nothing, export, run_script, write_role
from tests.lab.debian_archive import Archive


def test_a_script_pins_real_packages_from_an_index_of_real_size(lab):
    host = lab.host("ubuntu22.04", container=True)
    Archive("bookworm", ("make zstd xz-utils",)).add_to(host)
    pinned = {
        "pin": "tools",
        "name": ["make=4.*", "zstd"],
        "needs": "xz-utils",
        "optional": "no-such-package",
    }
    write_role(lab, [{"packages": pinned}])
    request = ("--roles", "motd", "--roles-path", "roles")

    result = run_script(host, export(lab, "script", "--os", "ubuntu22.04", *request))

    assert result.code == 0, result
    assert host.run("make --version").stdout.startswith("GNU Make 4.")
    assert host.run("apt-mark showhold").stdout == "make\nzstd\n"
    assert_apply_finds_nothing(lab, host, *request)
