"""An alias for users' copies of the built-in roles. New roles import from pytest."""

from pytest import fail, skip

__all__ = ["fail", "skip"]
