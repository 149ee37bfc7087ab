"""One host's journey from probe to verification."""
