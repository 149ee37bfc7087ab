"""Decisions about packages, as pure functions of a request's rules and of what a host reports."""
