"""The shell script for one request, from the templates in templates/export/script."""

from typing import Any

from gpuprov.core import sizes
from gpuprov.core.runtime import library
from gpuprov.export.host import ExpectedHost
from gpuprov.export.packages import PackageLists
from gpuprov.export.request import Resolved
from gpuprov.export.steps import kinds_of, lines_of, module_pattern, runtime_functions, split_calls
from gpuprov.export.templating import Shell, render_template
from gpuprov.steps.kinds.repository import debian_arch

# Whatever --allow says, an export removes nothing unasked and moves nobody's hold.
_OVERRIDABLE = {"os-mismatch", "gpu-mismatch", "no-own-kernel", "secure-boot", "disk-space", "user-unknown"}


def script(resolved: Resolved, *, reboot: bool) -> str:
    """For whoever runs it by hand. After its own reboot, a shorter script checks the GPUs."""
    checks = _render(resolved, "checks", reboot=False, kinds=set()) if reboot else ""
    return _render(resolved, "script", reboot=reboot, checks=checks)


def first_boot_script(resolved: Resolved, *, reboot: bool) -> str:
    """For cloud-init, which reboots when the result file says so."""
    return _render(resolved, "first-boot", reboot=reboot)


def variables_of(resolved: Resolved) -> dict[str, Any]:
    """What the templates of the script and of the Dockerfile both read."""
    program = resolved.program
    return {
        "title": resolved.title,
        "manager": program.transaction.manager,
        "arch": program.arch,
        "debian_arch": debian_arch(program.arch),
        "conditions": program.conditions,
        "host": ExpectedHost(resolved),
        "packages": PackageLists(program),
        "allowed": _OVERRIDABLE.intersection(resolved.context.settings.allow),
    }


def _render(resolved: Resolved, mode: str, **more: Any) -> str:
    variables = variables_of(resolved)
    repository_calls, other_calls = split_calls(resolved.program)
    transaction = resolved.program.transaction
    variables |= {
        "mode": mode,
        "old_apt": resolved.context.stack.os == "ubuntu18.04",
        # Names the download, so that only the same request resumes it. `apply` clears such a directory.
        "digest": transaction.digest(),
        "repository_steps": list(lines_of(repository_calls)),
        "steps": list(lines_of(other_calls)),
        "kinds": kinds_of([*repository_calls, *other_calls]),
        "venv_functions": library("", frozenset({"gp_test_venv", "gp_fix_venv"})),
        "step_functions": runtime_functions(other_calls),
        "refuse": lambda code: Shell(f"{'allow' if code in variables['allowed'] else 'fail'} {code}"),
        "module_pattern": module_pattern,
        "sizes": sizes,
        "end_marker": _end_marker,
    }
    return render_template("script/main.sh.j2", **variables | more)


def _end_marker(text: str) -> str:
    marker = "END_OF_CHECKS"
    while marker in text:
        marker += "_"
    return marker
