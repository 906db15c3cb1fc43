"""The top-level keys of tsdb.yaml that choose the TSDB and say how to reach it."""

from typing import Literal

from msgspec import Struct


class BackendSettings(
    Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True
):
    backend: Literal["embedded", "victoriametrics", "influxdb"] = "embedded"
    url: str | None = None
