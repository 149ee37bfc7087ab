"""What a role uses of Ansible that gpuprov does not have. One message lists all of it."""

from collections.abc import Sequence

from gpuprov.core.errors import InputError

_ADVICE = (
    "Change these tasks, or run the role with ansible-playbook, "
    "where the task gpuprov.gpu.stack installs the GPU stack: see docs/ansible.md."
)


class LeftOutError(Exception):
    """Its text names the thing, such as `register`."""


def left_out_error(role: str, places: Sequence[tuple[str, str]]) -> InputError:
    """Each place is a `file:line` and what is used there."""
    ordered = sorted(set(places), key=_file_and_line)
    rows = "".join(f"  {where}: {what}\n" for where, what in ordered)
    return InputError(
        f"the role {role} uses what gpuprov leaves out of Ansible:\n{rows}{_ADVICE}", ordered[0][0]
    )


def _file_and_line(place: tuple[str, str]) -> tuple[str, int, str]:
    file, _, line = place[0].rpartition(":")
    return file, int(line), place[1]
