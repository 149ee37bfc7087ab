"""What Ubuntu 18.04's dash 0.5.8 cannot parse, and the lab's newer one can."""

import re

from gpuprov.core.resources import ROLES, TEMPLATES


def test_no_parameter_expansion_holds_a_line_break():
    scripts = [*TEMPLATES.rglob("*.sh"), *ROLES.rglob("*.sh")]

    assert len(scripts) > 10
    assert [path.name for path in scripts if re.search(r"\$\{[^}\n]*\n", path.read_text())] == []
