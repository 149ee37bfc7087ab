"""An alias for users' copies of the built-in roles. New roles import from gpuprov.checks."""

from gpuprov.vendors.nvidia.installed import find_nvidia_driver, nvidia_names

__all__ = ["find_nvidia_driver", "nvidia_names"]
