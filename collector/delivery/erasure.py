"""Deleting a host's series from a TSDB, and checking that they are gone."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress

from agentteam.core.clock import END_OF_TIME
from agentteam.core.errors import UnreachableError
from agentteam.tsdb.port import DeniedError, Selection, Tsdb
from agentteam.tsdb.schema import FAMILIES, Family


def erase_from(tsdb: Tsdb, family: Family, hosts: Iterable[str]) -> None:
    """Delete a family's series of these hosts. Raise UnreachableError if any is still there."""
    tsdb.flush()
    # A server that is not sent detail may refuse both steps. Earlier settings may have sent some.
    refusals = suppress(DeniedError) if tsdb.store_limits(family).refusal else nullcontext()
    for host in hosts:
        with refusals:
            tsdb.delete(family, host, END_OF_TIME)
        for measurement in FAMILIES[family]:
            with refusals:
                left = tsdb.read(Selection(measurement, 0, END_OF_TIME, {"host": host}, 1))
                if left.series or left.arriving:
                    raise UnreachableError(
                        f"the TSDB still has {measurement.name} of the host {host} after the delete"
                    )
