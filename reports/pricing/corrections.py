"""The format of corrections.json: what the genai-prices tables lack, or have wrong."""

import os
from datetime import datetime
from functools import cache

import msgspec
from msgspec import Struct

PATH = os.path.join(os.path.dirname(__file__), "corrections.json")


class _Section(Struct, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    pass


class Price(_Section, kw_only=True):
    """US dollars per million tokens. Of a model's prices, the last that applies to a call wins."""

    input: float
    output: float
    read: float | None = None
    write: float | None = None
    write_1h: float | None = msgspec.field(default=None, name="write1h")
    tier: str = "standard"
    above: int = -1  # applies to calls with more input than this
    since: datetime | None = None


class Peak(_Section, kw_only=True):
    """Hours of a weekday, in UTC, that cost more."""

    factor: float
    hours: list[int]
    since: datetime
    weekends_until: datetime

    def applies(self, moment: datetime) -> bool:
        charged_today = moment.weekday() < 5 or moment < self.weekends_until
        return moment >= self.since and charged_today and moment.hour in self.hours


class Model(_Section, kw_only=True):
    """A model's prices. The library's entry still prices a call to which none of them applies."""

    provider: str
    names: list[str]
    source: str
    prices: list[Price]
    peak: Peak | None = None
    context: int | None = None


class Aliases(_Section, kw_only=True):
    source: str
    names: dict[str, str]


class Surcharge(_Section, kw_only=True):
    """A factor on every token rate. `regions` and `models` are regular expressions."""

    source: str
    regions: str
    models: str
    factor: float


class SearchFee(_Section, kw_only=True):
    """A provider's fee, for those of its models whose entry has none."""

    source: str
    per_thousand: float


class Corrections(_Section, kw_only=True):
    models: list[Model]
    aliases: list[Aliases]
    surcharges: list[Surcharge]  # the first that matches applies
    search_fees: dict[str, SearchFee]


@cache
def corrections() -> Corrections:
    with open(PATH, "rb") as file:
        return msgspec.json.decode(file.read(), type=Corrections)
