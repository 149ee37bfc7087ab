"""The one document of `--json`. It needs no terminal library."""

import json
import sys
from collections.abc import Mapping
from typing import Any

SCHEMA = 1


def print_json(document: Mapping[str, Any]) -> None:
    sys.stdout.write(json.dumps({"schema": SCHEMA, **document}, indent=2) + "\n")
