"""Decisions about packages, as pure functions of what a host reports."""
