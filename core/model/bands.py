"""Size bands, which keep calls apart in the totals so that each series has one price."""

from bisect import bisect_left

# Every long-context price starts at one of these. They are stored as labels: only add to them.
BANDS = (0, 32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)


def band_of(kind: str, input: int) -> int:
    """The highest band that a call's input exceeds. A sum over calls of unknown size has band 0."""
    if kind in ("sum", "remainder") or not input:
        return 0
    return BANDS[bisect_left(BANDS, input) - 1]
