"""The cases of sweep.py. Importing a module enters its cases."""

from . import commands, detecting, files, kernels, reports, training
from .case import CASES

__all__ = ["CASES", "commands", "detecting", "files", "kernels", "reports", "training"]
