"""Users' text, made safe to show, and numbers made short."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    """Escapes and other control characters become visible, and so harmless in a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def csv_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula. A missing figure stays empty."""
    if not isinstance(value, str):
        return "" if value is None else value
    text = "".join(c if c in "\n\t" else printable(c) for c in value)
    return f"'{text}" if text.lstrip(" \n").startswith(_FORMULA_STARTS) else text


def compact(number: float) -> str:
    """At most three significant digits past 9,999: 41.2k, 1.07M."""
    if abs(number) < 10_000:
        return f"{number:,.0f}"
    power = next((power for power in (1, 2, 3) if abs(number) < 999.5 * 1000**power), 4)
    number, unit = number / 1000**power, " kMBT"[power]
    decimals = 2 if abs(number) < 9.995 else 1 if abs(number) < 99.95 else 0
    return f"{number:.{decimals}f}{unit}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
