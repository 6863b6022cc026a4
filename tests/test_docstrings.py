import doctest
import importlib
import pkgutil

import quickspot


def test_every_docstring_example_runs():
    names = [module.name for module in pkgutil.walk_packages(quickspot.__path__, "quickspot.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names if "__main__" not in name]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0
