"""Builders of records in each runtime's log format. Times are seconds after `logs.START`.

A module here joins the fuzzer and the property tests through these names:

- `fuzz_files(name)`: the valid records of one session, by path. `FUZZ_TURN` is a turn of it.
- `history(rng, counts)`: the records of some sessions with copies and gaps, by path. Each call
  takes its fresh input, cache read, cache write and output from `counts()`, which keeps the truth.
- `DATABASE` and `add_rows(home, rows)`, if one of those paths is a database and not JSON Lines.
"""

import pkgutil
from importlib import import_module


def having(function):
    """Return the modules that have a function, by their runtime's name."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = {name: import_module(f"{__name__}.{name}") for name in names}
    return {name: module for name, module in modules.items() if hasattr(module, function)}
