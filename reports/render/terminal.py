"""What the terminal tables share."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from agentteam.core.model.quality import Flag
from agentteam.core.text import compact, printable

MISSING = "n/a"
AT_LEAST = "\N{GREATER-THAN OR EQUAL TO}"
_STYLES = {"limited": "yellow", "disabled": "cyan", "unsupported": "dim", "no_data": "dim"}
_NAMES_SHOWN = 4


def console() -> Console:
    """Markup is off, so that a name is never read as a style."""
    return Console(markup=False, highlight=False, emoji=False)


def table(names: Iterable[str], figures: Iterable[str]) -> Table:
    """Names fold when the terminal is narrow; figures never do."""
    columns = [Column(name, overflow="fold") for name in names]
    columns += [Column(name, justify="right", no_wrap=True) for name in figures]
    return Table(*columns, box=None, pad_edge=False, header_style="dim")


def figure(value: float | None, *, lower_bound: bool = False) -> str:
    return MISSING if value is None else AT_LEAST * lower_bound + compact(value)


def percent(part: float | None, whole: float | None = 1) -> str:
    if part is None or not whole:
        return MISSING
    return "<1%" if 0 < part / whole < 0.005 else f"{part / whole:.0%}"


def bar(value: float, largest: float, width: int) -> Text:
    eighths = round(8 * width * value / largest) if largest else 0
    full, rest = divmod(max(eighths, value > 0), 8)
    return Text("█" * full + ("", *"▏▎▍▌▋▊▉")[rest], style="blue")


def heading(out: Console, title: str, note: str = "") -> None:
    out.print()
    out.print(Text.assemble((title, "bold"), (f"  {note}" if note else "", "dim")))


def print_quality(out: Console, flags: list[Flag]) -> None:
    """One paragraph for each cause, however many figures it touches."""
    causes: dict[tuple[str, str], list[Flag]] = {}
    for flag in sorted(flags, key=lambda flag: list(_STYLES).index(flag.state)):
        if flag.code != "no_sessions":  # the tables then leave that figure out
            causes.setdefault((flag.code, flag.reason), []).append(flag)
    if causes:
        heading(out, "Data quality")
    for alike in causes.values():
        first = alike[0]
        subjects = dict.fromkeys(f.run_ref or f.model or f.runtime for f in alike)
        names = [printable(name) for name in subjects if name]
        if len(names) > _NAMES_SHOWN:
            names[_NAMES_SHOWN - 1 :] = [f"{len(names) - _NAMES_SHOWN + 1} more"]
        state = first.state.replace("_", " ") + (f" ({', '.join(names)})" if names else "")
        advice = f" {first.advice}" if first.advice else ""
        line = Text.assemble((f"{state}: ", _STYLES[first.state]), first.reason, (advice, "dim"))
        for index, wrapped in enumerate(line.wrap(out, out.width - 2)):
            wrapped.rstrip()
            out.print(Text.assemble("  " if index else "- ", wrapped))
