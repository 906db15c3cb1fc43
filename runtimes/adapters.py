"""Each runtime's adapter, which finds and decodes its logs."""

from collections.abc import Iterator, Mapping
from functools import cache
from types import ModuleType

from .logs.adapter import Adapter
from .registry import RUNTIMES


@cache
def _module(runtime: str) -> ModuleType:
    return RUNTIMES[runtime].load("adapter")


class _LazyAdapters(Mapping[str, Adapter]):
    """Imports an adapter when it is first used, so a runtime with no logs costs nothing."""

    def __getitem__(self, runtime: str) -> Adapter:
        adapter: Adapter = _module(runtime).ADAPTER
        return adapter

    def __contains__(self, runtime: object) -> bool:
        return runtime in RUNTIMES

    def __iter__(self) -> Iterator[str]:
        return iter(RUNTIMES)

    def __len__(self) -> int:
        return len(RUNTIMES)


ADAPTERS: Mapping[str, Adapter] = _LazyAdapters()
