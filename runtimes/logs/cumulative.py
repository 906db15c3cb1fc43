"""Turning a cumulative counter into steps, for every source that has one."""

from msgspec import Struct

TokenCounts = tuple[int, int | None, int | None, int]  # input, cache read, cache write, output


class CumulativeCounter(Struct, array_like=True):
    """Follows a running total that may repeat, restart, or switch between two series."""

    latest: TokenCounts | None = None
    other: TokenCounts | None = None  # the last total of a series that may still resume
    generation: int = 0

    def advance(
        self, total: TokenCounts, last: TokenCounts | None = None, *, from_zero: bool = False
    ) -> tuple[TokenCounts | None, bool]:
        """Take the next total. Returns the step to count, if any, and whether that is certain.

        `last` is the source's own figure for its latest call, where it gives one.
        """
        latest, other = self.latest, self.other
        if latest is None:
            self.latest = total
            if from_zero or total == last or _is_zero(total):
                return _unless_zero(total), True
            return last and _unless_zero(last), False
        if total == latest:
            return None, True
        if total == last or (last is not None and _is_zero(total)):  # provably a new generation
            self.latest, self.other = total, latest
            self.generation += 1
            return _unless_zero(total), True
        step = _step(latest, total)
        if step != last and other is not None:
            resumed = _step(other, total)
            if (last and resumed == last) or (total == other and step):
                self.latest, self.other = total, latest
                return resumed and _unless_zero(resumed), True
        if step is None:
            self.other = total  # stale, or an unproved reset: keep the higher total
            return None, False
        self.latest = total
        return _unless_zero(step), True


def _step(before: TokenCounts, after: TokenCounts) -> TokenCounts | None:
    """Subtract two totals. None if a figure fell, or the cache grew by more than the input."""
    input, output = after[0] - before[0], after[3] - before[3]
    read = None if after[1] is None else after[1] - (before[1] or 0)
    write = None if after[2] is None else after[2] - (before[2] or 0)
    if min(output, read or 0, write or 0) < 0 or (read or 0) + (write or 0) > input:
        return None
    return input, read, write, output


def _is_zero(reading: TokenCounts) -> bool:
    return not reading[0] and not reading[3]


def _unless_zero(reading: TokenCounts) -> TokenCounts | None:
    return None if _is_zero(reading) else reading
