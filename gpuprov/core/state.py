"""Where the controller keeps what outlasts a run."""

import os
from pathlib import Path


def state_directory() -> Path:
    """Raises RuntimeError for an account without a home."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "gpuprov"
