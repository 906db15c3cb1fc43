"""Makes users' text safe to show, and numbers short."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Inside a Markdown code span, only these could end the span or its table cell, or pass for
# markup in a renderer that is not strict.
_MARKUP = {ord(character): f"\\x{ord(character):02x}" for character in "`|<>[]"}


def printable(text: str) -> str:
    """Replace control characters with visible escapes, so that a terminal cannot obey them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    """Return text as a Markdown code span, in which links, mentions and tags do nothing."""
    return f"`{printable(text).translate(_MARKUP)}`"


def csv_cell(value: object) -> object:
    """Prepare a CSV value: None is empty, and text that starts like a formula is quoted."""
    if not isinstance(value, str):
        return "" if value is None else value
    text = value
    if not text.isprintable():
        text = "".join(c if c in "\n\t" else printable(c) for c in text)
    return f"'{text}" if text.lstrip(" \n").startswith(_FORMULA_STARTS) else text


def compact(number: float) -> str:
    """Format a number, with three significant digits once it is past 9,999: 41.2k, 1.07M."""
    if abs(number) < 10_000:
        return f"{number:,.0f}"
    for unit in "kMBT":  # noqa: B007
        number /= 1000
        if (size := abs(number)) < 999.5:
            break
    return ("%.2f%s" if size < 9.995 else "%.1f%s" if size < 99.95 else "%.0f%s") % (number, unit)


def dollars(value: float) -> str:
    """Format an amount to the cent. An amount that would round to nothing is `<$0.01`."""
    if 0 < value < 0.005:
        return "<$0.01"
    return f"-${-value:,.2f}" if value < 0 else f"${value:,.2f}"


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, in the plural where needed: 1 call, 2 calls."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(milliseconds: int) -> str:
    """Format a span in its two largest units, down to minutes: 3d 4h, 2h 5m, 12m, <1m."""
    hours, minutes = divmod(milliseconds // 60_000, 60)
    days, hours = divmod(hours, 24)
    parts = ((days, "d"), (hours, "h")) if days else ((hours, "h"), (minutes, "m"))
    return " ".join(f"{number}{unit}" for number, unit in parts if number) or "<1m"
