"""The cases of sweep.py. Importing a module enters its cases."""

from importlib import import_module

from .case import CASES

__all__ = ["CASES"]

# Training comes before detecting, which uses its models.
for name in ("kernels", "training", "detecting", "files", "reports", "commands", "fixed_cameras"):
    import_module(f".{name}", __name__)
