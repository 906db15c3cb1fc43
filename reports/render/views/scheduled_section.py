"""A section of a scheduled report, which every format shows in its own way."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agentteam.reports.render.document import Figure, Text


class Section(NamedTuple):
    """One table of the report. The keys name its figures in the CSV file."""

    key: str
    title: str
    basis: Literal["measured", "estimate"]
    item: str  # the heading of the first column
    columns: dict[str, str]  # each figure's key, and its heading
    rows: Sequence[tuple[str, Sequence[Figure]]]
    named: bool = False  # whether its items are names from the logs, and not the product's words
    charted: str | None = None  # the key of the figure that a chart shows
    notes: Sequence[Text] = ()  # listed under the table, and not in the CSV file
