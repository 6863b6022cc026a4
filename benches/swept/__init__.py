"""The cases of sweep.py. Importing a module enters its cases."""

from importlib import import_module

from .case import CASES

__all__ = ["CASES"]

# Training and adapting come before the cases that use their models.
for name in ("kernels", "training", "commands", "fixed_cameras", "detecting", "stores", "files", "reports"):
    import_module(f".{name}", __name__)
