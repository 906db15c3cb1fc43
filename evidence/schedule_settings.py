"""One entry of `schedules:` in tsdb.yaml."""

from msgspec import Struct


class Schedule(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    name: str
