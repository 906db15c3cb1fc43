"""Failures that users see as a message, never as a traceback."""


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
