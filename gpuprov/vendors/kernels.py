"""What a module that DKMS builds asks of a host's kernels, firmware and compiler."""

import re
from collections.abc import Iterable

from gpuprov.catalog.model import Level, System
from gpuprov.catalog.span import Span, numbers
from gpuprov.facts.model import Facts
from gpuprov.vendors.demands import Demands, Verdict
from gpuprov.vendors.host import Host

BUILT_WITH = r"gcc( version|[^ ]* \([^)]*\)) "
"""What comes before the compiler's version in /proc/version, for Python and for `grep -E`."""


def running_kernel(demands: Demands) -> str:
    """For a stated host, the oldest that its system is taken to run."""
    return demands.host.facts.kernel or (demands.system.kernel if demands.system else "")


def judge_kernels(
    demands: Demands, driver: str, fails_on: Iterable[Span], newest: str, evidence: str
) -> list[Verdict]:
    """DKMS builds for every kernel, and one failure leaves the package manager half-way."""
    facts, running = demands.host.facts, running_kernel(demands)
    verdicts = []
    for kernel in filter(None, dict.fromkeys([running, *(one.release for one in facts.kernels)])):
        role = "assumed" if not facts.kernel else "running" if kernel == running else "installed"
        if any(kernel in span for span in fails_on):
            text = f"{driver} does not build on the {role} kernel {kernel}"
        elif newest and Span(last=newest).ends_before(kernel):
            text = f"{driver} is not expected to build on the {role} kernel {kernel}"
            text += f": it was made for Linux up to {newest}"
        else:
            continue
        remedy = "Boot a kernel that it builds on, and remove this one"
        if demands.toolkit == "rocm":
            remedy += "; or use --amd-driver kernel, on a kernel that is new enough for the card"
        remedy += "."
        verdicts.append(Verdict("driver", Level.BROKEN, text, evidence, "kernel-unsupported", remedy))
    return verdicts


def judge_secure_boot(host: Host) -> list[Verdict]:
    if not host.facts.secure_boot or host.facts.module_key_enrolled:
        return []
    text = "Secure Boot is on and the key that DKMS signs with is not enrolled, so the module would not load"
    remedy = "Enrol it at the console (mokutil --import), or install signed modules and keep them."
    return [Verdict("driver", Level.BROKEN, text, code="secure-boot", remedy=remedy)]


def module_compiler(host: Host, system: System) -> str:
    """The gcc that built the running kernel, where the default one is older and the system has it."""
    facts = host.facts
    built_with = re.search(rf"{BUILT_WITH}(\d+)\.", facts.kernel_banner)
    if not built_with or facts.kernel not in facts.kernel_banner:
        return ""
    return built_with[2] if built_with[2] in newer_compilers(facts, system) else ""


def newer_compilers(facts: Facts, system: System) -> list[str]:
    return [gcc for gcc in system.compilers if numbers(gcc) > numbers(facts.default_gcc or system.gcc)]


def build_needs(host: Host, system: System) -> tuple[str, ...]:
    compiler = module_compiler(host, system)
    return (_headers(system, "@KERNEL@"), *(compiler_packages(compiler) if compiler else ()))


def compiler_packages(major: str) -> tuple[str, ...]:
    """dkms takes any compiler in the place of gcc, which later builds then lack."""
    return "gcc", f"gcc-{major}"


def next_kernel_headers(host: Host, system: System) -> tuple[str, ...]:
    """Without them DKMS passes over the kernel that boots next."""
    last = host.facts.kernels[-1:]
    lacking = [one.release for one in last if one.release != host.facts.kernel and not one.has_headers]
    return tuple(_headers(system, release.removesuffix(f".{host.facts.arch}")) for release in lacking)


def _headers(system: System, kernel: str) -> str:
    return f"linux-headers-{kernel}" if system.manager == "apt" else f"kernel-devel-{kernel}"
