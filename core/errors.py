"""Failures that users see as a message, never as a traceback."""

from .text import printable


class ProductError(Exception):
    """Something outside the user's input went wrong."""

    exit_status = 1
    http_status = 500


class InputError(ProductError):
    """A flag, event, setting or file is wrong. Nothing was changed."""

    exit_status = 2
    http_status = 400


class RefusedError(InputError):
    """The caller may not do this."""

    http_status = 403


class UnreachableError(ProductError):
    """The TSDB did not answer, which is never the same as having no data."""

    http_status = 503


class StalledError(ProductError):
    """A command gave up, because what it waited for made no progress."""

    def __init__(self, awaited: str) -> None:
        super().__init__(f"gave up after 15 s without progress, waiting for {awaited}")


class FieldError(ValueError):
    """Raised by a check of a whole model, to blame one of its fields.

    `phrase` continues a sentence that begins with the field's name: "needs a `url`".
    """

    def __init__(self, field: str, phrase: str) -> None:
        super().__init__(phrase)
        self.field = field


def describe_failure(error: Exception) -> str:
    """Return the line that a command prints for a failure, made safe for a terminal."""
    return "agentteam: " + "\n".join(map(printable, str(error).split("\n")))
