"""What a DKMS module needs of a host: kernels that it builds on, headers and a compiler."""

import re
from collections.abc import Iterable

from gpuprov.catalog.rows import Level, System
from gpuprov.catalog.span import Span, leading, numbers
from gpuprov.facts.model import Facts
from gpuprov.vendors.constraints import Constraints
from gpuprov.vendors.host_state import HostState
from gpuprov.vendors.verdict import Verdict

BUILT_WITH = r"gcc( version|[^ ]* \([^)]*\)) "
"""What comes before the compiler's version in /proc/version, for Python and for `grep -E`."""


def running_kernel(constraints: Constraints) -> str:
    """The host's kernel. A stated host is assumed to run the oldest kernel of its system."""
    return constraints.host.facts.kernel or (constraints.system.kernel if constraints.system else "")


def all_kernels(constraints: Constraints) -> list[str]:
    """The running and the installed kernels. DKMS builds for all, and one failure fails the install."""
    installed = (one.release for one in constraints.host.facts.kernels)
    return list(filter(None, dict.fromkeys([running_kernel(constraints), *installed])))


def flavour(release: str) -> str:
    """generic, aws or cloud-amd64; on EL, what follows a plus, such as rt."""
    if ".el" in release:
        return release.partition("+")[2]
    return re.sub(r"^[0-9.]+(-[0-9]+|\+[^-]+)?-", "", release)


def judge_kernels(
    constraints: Constraints,
    driver: str,
    fails_on: Iterable[Span],
    newest: str,
    evidence: str,
    only: str = "",
) -> list[Verdict]:
    """A verdict for each of the host's kernels, or the `only` one, that the driver does not build on."""
    verdicts = []
    for kernel in [only] if only else all_kernels(constraints):
        role = kernel_role(constraints.host.facts, kernel)
        if any(kernel in span for span in fails_on):
            text = f"{driver} does not build on the {role} kernel {kernel}"
        elif newest and Span(last=newest).ends_before(kernel):
            text = f"{driver} is not expected to build on the {role} kernel {kernel}"
            text += f": it was made for Linux up to {newest}"
        else:
            continue
        remedy = other_kernel(role)
        if constraints.toolkit == "rocm":
            remedy += "; or use --amd-driver kernel, on a kernel that is new enough for the card"
        remedy += "."
        verdicts.append(Verdict("driver", Level.BROKEN, text, evidence, "kernel-unsupported", remedy))
    return verdicts


def kernel_role(facts: Facts, release: str) -> str:
    if any(kernel.is_planned for kernel in facts.kernels if kernel.release == release):
        return "new"
    return "assumed" if not facts.kernel else "running" if release == facts.kernel else "installed"


def other_kernel(role: str) -> str:
    if role == "new":
        return "Name an earlier kernel with --upgrade-kernel, or take a later driver"
    return "Boot a kernel that it builds on, and remove this one"


def kernel_compilers(host: HostState, system: System) -> list[str]:
    """The installable gccs, newer than the default, that built the host's kernels. Oldest first."""
    facts = host.facts
    banners = [facts.kernel_banner if facts.kernel in facts.kernel_banner else ""]
    banners += [kernel.compiler for kernel in facts.kernels]
    majors = {match[2] for banner in banners if (match := re.search(rf"{BUILT_WITH}(\d+)\.", banner))}
    # A planned kernel's compiler is unknown. Ubuntu's dkms depends on the one for its later series.
    if any(one.is_planned and leading(one.release, 2) != leading(facts.kernel, 2) for one in facts.kernels):
        majors.add(system.dkms_gcc)
    return sorted(majors.intersection(newer_compilers(facts, system)), key=int)


def module_compiler(host: HostState, system: System) -> str:
    """The gcc that stands in for plain gcc in a build: the newest, which takes the older ones' options."""
    return "".join(kernel_compilers(host, system)[-1:])


def newer_compilers(facts: Facts, system: System) -> list[str]:
    return [gcc for gcc in system.compilers if numbers(gcc) > numbers(facts.default_gcc or system.gcc)]


def build_needs(host: HostState, system: System) -> tuple[str, ...]:
    compilers = (name for major in kernel_compilers(host, system) for name in compiler_packages(major))
    return (_headers(system, "@KERNEL@"), *dict.fromkeys(compilers))


def compiler_packages(major: str) -> tuple[str, ...]:
    """Names plain gcc too: gcc-N alone satisfies dkms's dependency, and later builds would find no gcc."""
    return "gcc", f"gcc-{major}"


def next_kernel_headers(host: HostState, system: System) -> tuple[str, ...]:
    """The headers for the kernel that boots next. DKMS skips a kernel that has none."""
    last = [one for one in host.facts.kernels if one.release == host.next_kernel]
    lacking = [one.release for one in last if one.release != host.facts.kernel and not one.has_headers]
    return tuple(_headers(system, release.removesuffix(f".{host.facts.arch}")) for release in lacking)


def _headers(system: System, kernel: str) -> str:
    return f"linux-headers-{kernel}" if system.manager == "apt" else f"kernel-devel-{kernel}"
