"""JSON Schemas of the formats that other programs read and write.

The files beside this module are its output, for those who want them without running anything.
"""

import json
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from agentteam.core.model.events import event_adapter
from agentteam.reports.comparison.model import comparison_adapter
from agentteam.reports.portable.model import portable_adapter

_FORMATS: dict[str, tuple[str, Callable[[], TypeAdapter[Any]]]] = {
    "analysis": ("agentteam-token-analysis/v2, portable", portable_adapter),
    "comparison": ("agentteam-token-comparison/v2", comparison_adapter),
    "events": ("One line of agentteam-token events", event_adapter),
}


def json_schema(name: str) -> bytes:
    """The schema of `analysis`, `comparison` or `events`, as indented JSON."""
    title, adapter = _FORMATS[name]
    dialect = "https://json-schema.org/draft/2020-12/schema"
    schema = {"$schema": dialect, **adapter().json_schema(), "title": title}
    return json.dumps(schema, indent=2).encode() + b"\n"
