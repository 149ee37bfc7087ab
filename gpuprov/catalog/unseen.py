"""What NVIDIA publishes for most systems, but was not seen to publish for this one."""

from gpuprov.catalog.fit import INDEX_DECIDES
from gpuprov.catalog.host import Host
from gpuprov.core.findings import Finding, warning
from gpuprov.core.settings import Settings


def cudnn_setting(settings: Settings, host: Host) -> str:
    """The default must not make every request for CUDA fail."""
    is_unseen = host.system and "cudnn" in host.system.nvidia_unseen and not host.cudnn
    return "none" if settings.cudnn == "auto" and is_unseen else settings.cudnn


def unseen_findings(settings: Settings, host: Host) -> list[Finding]:
    if not (system := host.system):
        return []
    findings = [
        warning(
            "packages-unconfirmed",
            f"The packages of the role {role} were not seen in NVIDIA's repository for {system.title}.",
            INDEX_DECIDES,
        )
        for role in system.nvidia_unseen
        if role in settings.roles and not host.is_pinned(role)
    ]
    if cudnn_setting(settings, host) != settings.cudnn:
        message = f"No cuDNN was seen in NVIDIA's repository for {system.title}, so none is installed."
        remedy = "With --cudnn 9 the repository's index decides; --cudnn none ends this warning."
        findings.append(warning("cudnn-missing", message, remedy))
    return findings
