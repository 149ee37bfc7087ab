"""Takes what identifies a machine or a card out of the tools' output."""

import re

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=GPU-)[0-9a-f]{16}\b", re.I)
_LABELLED = re.compile(r"^(.*(?:serial(?: number)?|unique id|\bPDI|GUID)\s*:[ \t]*)(?!N/A)\S.*$", re.I | re.M)


def scrub(text, hostname):
    """Ids become zeros, so that the output keeps its shape for a parser."""
    text = _UUID.sub(lambda match: re.sub("[^-]", "0", match[0]), text)
    text = _LABELLED.sub(r"\g<1>0", text)
    return re.sub(rf"(?<![\w./-]){re.escape(hostname)}(?![\w/-])", "gpuhost", text)
