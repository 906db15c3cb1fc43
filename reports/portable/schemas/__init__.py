"""JSON Schemas of the formats that other programs read and write.

The files beside this module are its output, for those who want them without running anything.
"""

from typing import Any

import msgspec

from agentteam.core.model.events import event_adapter
from agentteam.reports.comparison.model import Comparison
from agentteam.reports.portable.model import Portable

_MODELS: dict[str, tuple[str, Any]] = {
    "analysis": ("agentteam-token-analysis/v2, portable", Portable),
    "comparison": ("agentteam-token-comparison/v2", Comparison),
    "events": ("One line of agentteam-token events", None),
}


def json_schema(name: str) -> bytes:
    title, model = _MODELS[name]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": title,
        **(msgspec.json.schema(model) if model else event_adapter().json_schema()),
    }
    return msgspec.json.format(msgspec.json.encode(schema)) + b"\n"
