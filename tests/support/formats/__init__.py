"""Builders of records in each runtime's log format. Times are seconds after `logs.START`."""
