"""Sizes as people read them."""

# /boot holds the old and the new initramfs at once while one is rebuilt.
BOOT_BYTES = 100 * 2**20
# No package declares what DKMS writes. docs/guarantees.md says how these were measured.
BUILD_BYTES = 500 * 2**20
MODULE_BYTES = 100 * 2**20
# For a package that declares no installed size, as AMD's compiler does not: a multiple of its download.
UNPACKED_RATIO = 5


def human_size(count: float) -> str:
    """In the decimal units that apt prints."""
    for unit in ("B", "kB", "MB"):
        if abs(count) < 999.5:
            return f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"
