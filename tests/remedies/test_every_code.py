"""Each finding code has a test marked `remedy` that follows its advice, or is listed here with the reason."""

import re
from pathlib import Path

from gpuprov.core.codes import codes

MARK = re.compile(r'\bremedy\(((?:\s*"[a-z-]+",?)+)\s*\)')
NOT_FOLLOWED = {
    "it only informs": (
        "components-dropped cudnn-unproven files-left gpu-passed-through gpu-use-unknown inventory "
        "lock-partial no-gpu other-packager package-kept repository-skipped restored"
    ),
    "it advises a check on a real GPU, or a plan against the real repository": (
        "borrowed-repository gpu-override-conflict gpu-unofficial kernel-unconfirmed os-unofficial "
        "packages-unconfirmed"
    ),
    "it takes the console, other hardware or another gpuprov": (
        "arch-unsupported gpu-fabric gpu-link-narrow gpu-silent gpu-slowdown "
        "internal-error pcie-atomics reboot-failed record-format"
    ),
    "the lab has no microdnf": "manager-unsupported",
    "it takes an hour of silence": "change-stalled",
}


def test_every_code_is_followed_or_excused_and_not_both():
    sources = (path.read_text() for path in Path(__file__).parents[1].rglob("test_*.py"))
    followed = {
        code for text in sources for marked in MARK.findall(text) for code in re.findall(r"[a-z-]+", marked)
    }
    excused = {code for names in NOT_FOLLOWED.values() for code in names.split()}

    assert followed ^ excused == codes().keys()
