"""An alias for users' copies of the built-in roles. New roles import from gpuprov.checks."""

from gpuprov.vendors.stack import Component as Selection
from gpuprov.vendors.stack import Driver, Gpu, Library, Source, Stack, Toolkit, Venv, Wheels

__all__ = ["Driver", "Gpu", "Library", "Selection", "Source", "Stack", "Toolkit", "Venv", "Wheels"]
