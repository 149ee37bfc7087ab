"""Whether this user has a Kerberos ticket.

Debian's and RHEL's stock ssh_config turn GSSAPIAuthentication on, so the option alone says nothing.
"""

import os
import shutil
import subprocess
from pathlib import Path


def has_ticket() -> bool:
    if klist := shutil.which("klist"):
        return subprocess.run([klist, "-s"], stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    # PAM can fetch a ticket on a machine that lacks Kerberos's own commands.
    return bool(os.environ.get("KRB5CCNAME")) or Path(f"/tmp/krb5cc_{os.getuid()}").exists()
