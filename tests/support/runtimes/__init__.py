"""The real runtimes of the live tests. To add one, add a file here that exports `RUNTIME`."""

import pkgutil
from importlib import import_module

import pytest

_NAMES = [module.name for module in pkgutil.iter_modules(__path__) if module.name != "base"]
RUNTIMES = {name: import_module(f"{__name__}.{name}").RUNTIME for name in _NAMES}
IN_EVERY_TEST = [name for name, runtime in RUNTIMES.items() if runtime.every_test]


def only(*names):
    """Narrow the `runtime` fixture of the live tests to these runtimes."""
    return pytest.mark.parametrize("runtime", names, indirect=True)


def having(ability):
    """Narrow the `runtime` fixture to the runtimes whose attribute of this name is true."""
    return only(*(name for name in IN_EVERY_TEST if getattr(RUNTIMES[name], ability)))
