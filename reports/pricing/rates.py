"""Per-token rates, and the one rule that turns tokens into a cost."""

from typing import NamedTuple


class Rates(NamedTuple):
    """US dollars per token, for one model, tier, call size and time."""

    fresh: float
    read: float
    write: float
    write_1h: float
    output: float
    search: float | None = None  # per web search; None if the fee is not known
    doubt: str = ""  # the `dataQuality` code of what makes these rates inexact
    stand_in: bool = False  # another provider's or tier's rates, which a logged cost outranks

    def cost(
        self, input: int, read: int, write: int, write_1h: int, output: int, searches: int = 0
    ) -> float:
        """Price these counts. `input` includes `read` and `write`, which includes `write_1h`."""
        return (
            (input - read - write) * self.fresh
            + read * self.read
            + (write - write_1h) * self.write
            + write_1h * self.write_1h
            + output * self.output
            + searches * (self.search or 0)
        )

    def times(self, factor: float) -> "Rates":
        """Multiply the token rates. The search fee stays, as surcharges do not apply to it."""
        fresh, read, write, write_1h, output = (rate * factor for rate in self[:5])
        return self._replace(fresh=fresh, read=read, write=write, write_1h=write_1h, output=output)


FREE = Rates(0, 0, 0, 0, 0, 0)


def per_million(
    input: float,
    output: float,
    read: float | None = None,
    write: float | None = None,
    write_1h: float | None = None,
) -> Rates:
    """Make rates from prices per million tokens. A missing cache price is that of plain input."""
    write = input if write is None else write
    return Rates(
        input / 1e6,
        (input if read is None else read) / 1e6,
        write / 1e6,
        (write if write_1h is None else write_1h) / 1e6,
        output / 1e6,
    )


class Cost(NamedTuple):
    """What some usage cost."""

    usd: float | None  # None if it has no price
    rates: Rates | None  # these give `usd`; None if only the runtime's own figure is known
    doubt: str = ""  # the `dataQuality` code of what makes `usd` inexact


def cost_of(
    rates: Rates | None,
    input: int,
    read: int,
    write: int,
    write_1h: int,
    output: int,
    searches: int,
    logged_nano_usd: int,
) -> Cost:
    """Price one call, or the sum of calls that share their rates.

    The cost that the runtime logged is used where no table has the provider's own price. A logged
    zero is not: runtimes also write that for a subscription, and for a model they cannot price.
    """
    logged = logged_nano_usd / 1e9
    if rates is None:
        return Cost(logged, None) if logged else Cost(None, None, "unpriced")
    usd = rates.cost(input, read, write, write_1h, output, searches)
    if logged and rates.stand_in:
        if not usd:
            return Cost(logged, None)
        search = rates.search and rates.search * logged / usd
        return Cost(logged, rates.times(logged / usd)._replace(search=search, doubt=""))
    if searches and rates.search is None:
        return Cost(usd, rates, rates.doubt or "unpriced_search")
    return Cost(usd, rates, rates.doubt)
