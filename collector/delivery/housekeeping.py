"""The sender's occasional jobs: announcing the host, withdrawing a former label, and expiry."""

from collections.abc import Callable
from contextlib import suppress

from agentteam.collector.counting.total_points import NO_HOST, label_of
from agentteam.collector.state.ceded import Ceded
from agentteam.collector.state.notes import Note
from agentteam.collector.state.outbox import CONFIRM_AFTER
from agentteam.core.clock import BUCKET, DAY, END_OF_TIME, HOUR, detail_horizon
from agentteam.tsdb.port import DeniedError, Point
from agentteam.tsdb.schema import FAMILIES, HOST, USAGE, Family
from agentteam.tsdb.servers.wire import rounded_up

from .destination import forget_host, withdrawals
from .moved_state import closing_signature, take_over_silent_originals
from .server import Server
from .writer import ABANDONED, sign
from .writer_series import labelled, read_source

_SIGN_EVERY = 6 * HOUR
# The labels that were last announced, and when; the writer that last signed, and when.
_ANNOUNCED = Note("announced", tuple[tuple[str, ...], int])
_SIGNED = Note("signed", tuple[str, int])


def announce(server: Server) -> None:
    """Queue the points that give this host's user and team, and the state that writes its series.

    A machine with no usage writes nothing, so reading a team's totals needs no right to write.
    """
    collector, now, (_, writer) = server.collector, server.now(), server.source
    settings = collector.settings
    labels = NO_HOST, label_of(settings.user or ""), label_of(settings.team or "")
    with server.reading() as recorder:
        notes = recorder.state.notes
        last_labels, announced_at = notes.get(_ANNOUNCED) or ((), 0)
        last_writer, signed_at = notes.get(_SIGNED) or ("", 0)
        must_sign = last_writer != writer or abs(now - signed_at) >= _SIGN_EVERY
        is_due = must_sign or last_labels != labels or abs(now - announced_at) >= BUCKET
        if not (is_due and recorder.points.series_of(USAGE)):
            return
        with server.writing():
            # The latest announcement wins, so no two may have the same second.
            seen = announced_at + 1000 if abs(now - announced_at) < 1000 else now
            recorder.accumulator.set(HOST, labels, now, [seen // 1000])
            notes.set(_ANNOUNCED, (labels, seen))
            if must_sign:
                sign(recorder, collector.epoch, server.place, now)
                notes.set(_SIGNED, (writer, now))


def withdraw_former_hosts(server: Server, write: Callable[[list[Point]], object]) -> None:
    """Zero this state's points under its former labels, so that a team report counts them once."""
    tsdb = server.tsdb
    with server.reading():
        _, *former = server.own_sources()
    for source in former:
        host, label = source
        is_renamed = (server.collector.host, label) == server.source
        last_zeroed = Note(f"withdrawn {host}" if is_renamed else f"withdrawn {host} {label}", int)
        tsdb.flush()
        stored = read_source(tsdb, FAMILIES["totals"], source)
        with server.reading() as recorder:
            zeros = withdrawals(recorder.state, stored)
        write(labelled(zeros if is_renamed else [*zeros, closing_signature(server.now())], source))
        if is_renamed:
            with suppress(DeniedError):
                tsdb.delete("detail", host, END_OF_TIME)
        with server.writing() as recorder:
            notes = recorder.state.notes
            since = notes.get(last_zeroed)
            if zeros or not since:
                notes.set(last_zeroed, server.now())
            elif tsdb.durable or abs(server.now() - since) >= CONFIRM_AFTER:
                notes.delete(last_zeroed)
                if is_renamed:
                    forget_host(notes, server.collector.destination, host)
                else:
                    abandoned = notes.get(ABANDONED) or []
                    notes.set(ABANDONED, [a for a in abandoned if a != (tsdb.identity, source)])
    take_over_silent_originals(server)


def expire(server: Server, family: Family) -> None:
    """Delete this host's points that have passed their retention, unless that was just done."""
    collector = server.collector
    if family == "detail":
        before = rounded_up(detail_horizon(server.now()), server.store_limits(family).granule)
    else:
        before = collector.totals_horizon() // DAY * DAY
    expired, done = Note(f"expired {family}", str), f"{collector.destination} {before}"
    with server.reading() as recorder:
        if not before or recorder.state.notes.get(expired) == done:
            return
    with suppress(DeniedError):  # `store_limits` has found that the server expires them, or warned
        server.tsdb.delete(family, collector.host, before)
    with server.reading() as recorder:
        recorder.state.notes.set(expired, done)
        if family == "totals":
            Ceded(recorder.state.db).delete(before)
