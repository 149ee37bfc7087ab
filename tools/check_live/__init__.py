"""Runs gpuprov in containers against the vendors' repositories. See docs/check-live.md."""
