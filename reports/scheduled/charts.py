"""Where the bars of a chart stand, as percentages of its width and height."""

from datetime import datetime
from typing import NamedTuple

from .content import Section

RANKED = 12


class Bar(NamedTuple):
    label: str
    value: float
    limited: bool
    length: float
    start: float = 0  # along a timeline
    width: float = 0


class Chart(NamedTuple):
    measure: str
    largest: float
    bars: list[Bar]


def chart_of(section: Section) -> Chart | None:
    """A missing figure gets no bar, rather than one of length zero."""
    figures = [(label, row[section.charted]) for label, row in section.rows]
    known = [(label, f.value, f.limited) for label, f in figures if f.value is not None]
    largest = max((value for _, value, _ in known), default=0)
    if section.chart is None or not largest or len(known) < 2:
        return None
    bars = [Bar(label, value, limited, 100 * value / largest) for label, value, limited in known]
    if section.chart == "ranking":
        bars = sorted(bars, key=lambda bar: -bar.value)[:RANKED]
    else:
        bars = _along_time(bars, 3600 if section.key == "hour" else 86_400)
    return Chart(list(section.columns.values())[section.charted], largest, bars)


def _along_time(bars: list[Bar], step_seconds: int) -> list[Bar]:
    """Idle periods have no row, yet keep their place."""
    times = [datetime.fromisoformat(bar.label) for bar in bars]
    first = min(times)
    slots = [(time - first).total_seconds() / step_seconds for time in times]
    width = 100 / (max(slots) + 1)
    return [
        bar._replace(start=(slot + 0.1) * width, width=0.8 * width)
        for bar, slot in zip(bars, slots, strict=True)
    ]
