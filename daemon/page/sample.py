"""Marks a state folder as the demo's, so that the page can say that it shows sample data."""

from pathlib import Path

_MARK = "sample-data"


def mark_as_sample(folder: str) -> None:
    Path(folder, _MARK).touch()


def is_sample(folder: str) -> bool:
    return Path(folder, _MARK).exists()
