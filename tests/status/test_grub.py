"""GRUB's choice of kernel, in the forms that grub-mkconfig writes."""

import pytest

from gpuprov.facts.grub import default_kernel

OLD, NEW = "5.15.0-105-generic", "5.15.0-139-generic"
EL = ["5.14.0-427.13.1.el9_4.x86_64", "5.14.0-427.42.1.el9_4.x86_64"]
MENU = f"""\
}}
menuentry 'Ubuntu' --class ubuntu $menuentry_id_option 'gnulinux-simple-U' {{
\tlinux\t/boot/vmlinuz-{NEW} root=UUID=U ro
}}
submenu 'Advanced options for Ubuntu' $menuentry_id_option 'gnulinux-advanced-U' {{
\tmenuentry 'Ubuntu, with Linux {NEW}' $menuentry_id_option 'gnulinux-{NEW}-advanced-U' {{
\t\tlinux\t/boot/vmlinuz-{NEW} root=UUID=U ro
\tmenuentry 'Ubuntu, with Linux {NEW} (recovery mode)' {{
\t\tlinux\t/boot/vmlinuz-{NEW} root=UUID=U ro recovery
\tmenuentry 'Ubuntu, with Linux {OLD}' $menuentry_id_option 'gnulinux-{OLD}-advanced-U' {{
\t\tlinux\t/vmlinuz-{OLD} root=UUID=U ro
}}
menuentry 'Windows Boot Manager' {{
}}
"""


def lines(default, *variables, menu=MENU):
    return ['   set default="${next_entry}"', f'   set default="{default}"', *menu.splitlines(), *variables]


@pytest.mark.parametrize(
    ("default", "variables", "kernel"),
    [
        ("0", [], NEW),
        ("1>2", [], OLD),
        ("1", [], NEW),
        ("2", [], ""),
        (f"Advanced options for Ubuntu>Ubuntu, with Linux {OLD}", [], OLD),
        (f"Ubuntu, with Linux {OLD}", [], NEW),
        ("${saved_entry}", [f"saved_entry=gnulinux-advanced-U>gnulinux-{OLD}-advanced-U"], OLD),
        ("${saved_entry}", [], NEW),
        ("0", ["saved_entry=1>2", "next_entry="], NEW),
        ("0", ["next_entry=1>2"], OLD),
    ],
)
def test_a_menu(default, variables, kernel):
    assert default_kernel(lines(default, *variables), [OLD, NEW]) == kernel


@pytest.mark.parametrize(("saved", "index"), [(f"0123abcd-{EL[0]}", 0), ("1", 0), ("0123abcd-gone", 1)])
def test_boot_loader_entries(saved, index):
    assert default_kernel(lines("${saved_entry}", f"saved_entry={saved}", menu="blscfg"), EL) == EL[index]


def test_no_grub_is_no_answer():
    assert default_kernel([], [OLD, NEW]) == ""
