"""Sums tokens and cost, keeping a figure that nothing reported apart from a figure of zero."""

from collections.abc import Set

from agentteam.core.clock import END_OF_TIME
from agentteam.reports.pricing.series import SHORTFALLS
from agentteam.reports.usage.model import Row

INPUT_FIGURES = frozenset({"input", "uncachedInput", "cacheRead", "cacheWrite"})
OUTPUT_FIGURES = frozenset({"output", "total", "costUsd"})
ALL_FIGURES = INPUT_FIGURES | OUTPUT_FIGURES
LISTED_KINDS = ("invocation", "call")  # the kinds of observation that are one call each
_IN_ORDER = ("input", "uncachedInput", "cacheRead", "cacheWrite", "output", "total", "costUsd")
_UNREPORTED = {
    "both": frozenset[str](),
    "read": frozenset({"cacheWrite"}),
    "write": frozenset({"cacheRead", "uncachedInput"}),
    "none": frozenset({"cacheRead", "uncachedInput", "cacheWrite"}),
}


def unreported_figures(cache: str) -> Set[str]:
    """The figures that a series lacks, by its `cache` label."""
    return _UNREPORTED[cache]


class TokenSum:
    """The running sum of one row, or of a whole report."""

    __slots__ = (
        "approximate", "cache_read", "cache_write", "calls", "cost", "first", "input",
        "input_of_calls", "input_with_cache", "lower_bounds", "output",
    )  # fmt: skip

    def __init__(self) -> None:
        self.first = END_OF_TIME  # the earliest bucket
        self.input: int | None = None
        self.cache_read: int | None = None
        self.cache_write: int | None = None
        self.calls: int | None = None
        self.cost: float | None = None
        self.output = self.input_with_cache = self.input_of_calls = 0
        self.lower_bounds: Set[str] = _UNREPORTED["both"]  # by their JSON keys
        self.approximate = False  # the cost may be too high or too low

    def add(
        self, kind: str, cache: str, input: int, read: int, write: int, output: int, count: int
    ) -> None:
        """Add `count` observations of a series that has these `kind` and `cache` labels."""
        self.input = (self.input or 0) + input
        self.output += output
        if unreported := _UNREPORTED[cache]:
            self.lower_bounds |= unreported
        if "cacheRead" not in unreported:
            self.cache_read = (self.cache_read or 0) + read
            self.input_with_cache += input
        if "cacheWrite" not in unreported:
            self.cache_write = (self.cache_write or 0) + write
        if kind in LISTED_KINDS:
            self.calls = (self.calls or 0) + count
            self.input_of_calls += input

    def add_cost(self, usd: float | None, doubt: str) -> None:
        if usd is not None:
            self.cost = (self.cost or 0.0) + usd
        if doubt in SHORTFALLS:
            self.lower_bounds |= {"costUsd"}
        elif doubt:
            self.approximate = True

    def write_to(self, row: Row) -> Row:
        """Add the keys of UsageTotals to `row`. This runs for every row, so it makes no Struct."""
        input, read, base, calls = self.input, self.cache_read, self.input_with_cache, self.calls
        row["input"] = input
        row["uncachedInput"] = None if read is None else base - read
        row["cacheRead"] = read
        row["cacheWrite"] = self.cache_write
        row["output"] = None if input is None else self.output
        row["total"] = None if input is None else input + self.output
        row["cacheHitRate"] = round(read / base * 1e6) / 1e6 if read is not None and base else None
        row["calls"] = calls
        row["inputPerCall"] = round(self.input_of_calls / calls * 10) / 10 if calls else None
        row["costUsd"] = None if self.cost is None else round(self.cost * 1e9) / 1e9
        short, approximate = (
            self.lower_bounds,
            self.approximate and "costUsd" not in self.lower_bounds,
        )
        if approximate:
            short |= {"costUsd"}
        row["limited"] = (
            [k for k in _IN_ORDER if k in short and row[k] is not None] if short else []
        )
        row["approximate"] = ["costUsd"] if approximate else []
        return row
