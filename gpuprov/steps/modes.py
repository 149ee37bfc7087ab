"""A mode as Ansible takes it, octal or symbolic, to the masks that the runtime's path.sh applies."""

import re
from typing import Any

from gpuprov.steps import values
from gpuprov.steps.left_out import LeftOutError

_ALL = 0o7777
_UMASK = 0o022
_EXECUTE_BITS = (0o000, 0o001, 0o010, 0o011, 0o100, 0o101, 0o110, 0o111)
_WHO = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": _ALL}
_WHAT = {"r": 0o444, "w": 0o222, "x": 0o111, "s": 0o6000, "t": 0o1000}
_CLAUSE = re.compile(r"([ugoa]*)((?:[-+=][rwxXstugo]*)+)")


def parse(value: Any) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        raise ValueError(f"Ansible reads {value} as a decimal number; write an octal mode in quotes: '0644'")
    if re.fullmatch("[0-9o]*[0-9]", text := values.text(value)):
        return exactly(int(values.mode(text.zfill(3)), 8))
    table = [*(_masks(text, bits) for bits in _EXECUTE_BITS), _masks(text, 0, is_directory=True)]
    return " ".join(f"{mask:o}" for pair in (table if len(set(table)) > 1 else table[:1]) for mask in pair)


def exactly(mode: int) -> str:
    return f"{mode:o} {_ALL ^ mode:o}"


def is_exact(masks: str) -> bool:
    """Whether the result does not depend on the mode that a path has. No mode at all counts too."""
    return not masks or masks == exactly(int(octal(masks), 8))


def octal(masks: str) -> str:
    return masks.partition(" ")[0]


def _masks(text: str, execute_bits: int, *, is_directory: bool = False) -> tuple[int, int]:
    """The bits to set and to clear. `X` looks at the execute bits that the earlier clauses have left."""
    on = off = 0
    for clause in text.split(","):
        if not (parts := _CLAUSE.fullmatch(clause)):
            raise ValueError(f"{text!r} is not a mode such as '0644' or u=rw,go=r")
        who = _bits(_WHO, parts[1] or "a")
        for operator, letters in re.findall("([-+=])([^-+=]*)", parts[2]):
            if set(letters) & set("ugo"):
                raise LeftOutError("a mode that copies one class's rights to another")
            is_executable = is_directory or (execute_bits & ~off | on) & 0o111
            bits = who & _bits(_WHAT, letters.replace("X", "x" if is_executable else ""))
            bits &= _ALL if parts[1] else ~_UMASK
            cleared = {"+": 0, "-": bits, "=": who}[operator]
            added = 0 if operator == "-" else bits
            on, off = on & ~cleared | added, (off | cleared) & ~added
    return on, off


def _bits(table: dict[str, int], letters: str) -> int:
    bits = 0
    for letter in letters:
        bits |= table[letter]
    return bits
