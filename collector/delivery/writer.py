"""Which series on a server are this state's: its `writer` label.

Each state writes series of its own, so that CI jobs and copied states under one host label add
up. A state that replaces a lost one carries on the lost state's series, and a copy starts new
ones. Series from before there was such a label have the writer "".
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.state.ceded import Ceded, CededBucket, Claim
from agentteam.collector.state.notes import Note
from agentteam.collector.state.state import State
from agentteam.core.clock import BUCKET, END_OF_TIME, bucket_of
from agentteam.core.model.observation import INHERITED, SENT
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import CLAIM, USAGE, WRITER, Measurement, UsageLabels, UsageSample

from .destination import DESTINATION, VISITED
from .host_label import default_host
from .points import is_counted, time_of, values_of

UNLABELLED = ""


class Writers(msgspec.Struct, array_like=True):
    """This state's label on each store, and where the state was when it took them."""

    place: str
    boot: str
    labels: dict[str, str]  # by the store's identity


class Signature(NamedTuple):
    """One WRITER point: a state wrote under this label at this time."""

    at: int
    epoch: str
    place: str  # empty if its release had no writer label


class Original(NamedTuple):
    """The series that this state wrote before it found itself in a new place."""

    store: str
    host: str
    label: str
    left_at: int
    claims: frozenset[tuple[int, int]]  # what it had claimed by then


WRITERS = Note("writers", Writers)
ORIGINALS = Note("originals", list[Original])
ABANDONED = Note("abandoned", list[tuple[str, tuple[str, str]]])  # by store: series to withdraw


def open_writers(recorder: CallRecorder, folder: str, now: int) -> Writers:
    """Return the state's labels. A state that finds itself in another place is a copy."""
    notes = recorder.state.notes
    where = f"{default_host()} {os.path.realpath(folder)}"
    place, boot = hashlib.sha256(os.fsencode(where)).hexdigest()[:12], _boot_id()
    writers = notes.get(WRITERS)
    if writers is None:
        stores = (store for store, _ in notes.get(VISITED) or ())
        writers = Writers(place, boot, dict.fromkeys(stores, UNLABELLED))
    # Hosted CI runners share a name and a machine id, and may restore one cached state.
    elif writers.place != place or (_in_ci() and writers.boot != boot):
        last = notes.get(DESTINATION)
        label = writers.labels.get(last.identity) if last else None
        if last and label is not None and not _in_ci():  # many jobs may have this one original
            claims = claim_keys(recorder.points.of([CLAIM]))
            original = Original(last.identity, last.host, label, now, claims)
            notes.set(ORIGINALS, [*(notes.get(ORIGINALS) or []), original])
        start_new_series(recorder, writers)
    writers.place, writers.boot = place, boot
    notes.set(WRITERS, writers)
    return writers


def start_new_series(recorder: CallRecorder, writers: Writers) -> None:
    """Leave the state's present series to the other state that writes them."""
    state, ceded = recorder.state, Ceded(recorder.state.db)
    rows = ceded.between(0, END_OF_TIME)
    for point in list(state.points.of([CLAIM])):
        if (claim := Claim._make(values_of(point.sample))).calls:
            rows.setdefault(time_of(point), CededBucket()).shared.append(claim)
    for bucket, row in rows.items():
        ceded.put(bucket, row)
    _clear(recorder, WRITER, CLAIM)
    writers.labels.clear()
    state.notes.set(WRITERS, writers)
    state.notes.set(VISITED, [])


def forget_overlap(recorder: CallRecorder, *, keep_claims: bool) -> None:
    """Drop what was worked out against one destination's writers, before writing to another."""
    ceded = Ceded(recorder.state.db)
    for bucket, row in ceded.between(0, END_OF_TIME).items():
        ceded.put(bucket, CededBucket(shared=row.shared))
    if not keep_claims:
        _clear(recorder, CLAIM)


def claim_keys(points: Iterable[Point]) -> frozenset[tuple[int, int]]:
    """Return the time and the marks of each claim among the points."""
    claims = (
        (time_of(p), Claim._make(values_of(p.sample))) for p in points if p.measurement is CLAIM
    )
    return frozenset((at + claim.last, claim.marks) for at, claim in claims if claim.calls)


def signatures_in(points: list[Point]) -> list[Signature]:
    return [
        Signature(time_of(point), *(WRITER.label(point.labels, n) for n in ("epoch", "place")))
        for point in points
        if point.measurement is WRITER and any(values_of(point.sample))
    ]


def sign(recorder: CallRecorder, epoch: str, place: str, now: int) -> None:
    recorder.accumulator.set(WRITER, (NO_HOST, epoch, place), bucket_of(now), [1])


def has_rival(signatures: list[Signature], epoch: str, place: str) -> bool:
    """Return whether another state writes the series that have these signatures."""
    if any(signed.place not in ("", place) for signed in signatures):
        return True
    own = [signed.at for signed in signatures if signed.epoch == epoch]
    return bool(own) and max(own) < max(signatures).at


def choose_label(
    signatures: Mapping[str, list[Signature]],
    epoch: str,
    place: str,
    continues: Callable[[str], bool],
) -> str | None:
    """Return the label of this host's series that the state should carry on, if there are any.

    `signatures` are the host's, by label. `continues` says if a label's series are a lost state's.
    """
    signatures = {UNLABELLED: [], **signatures}
    free = [label for label, signed in signatures.items() if not has_rival(signed, epoch, place)]
    for label in free:  # the store is known, under another URL
        if any(signed.epoch == epoch and signed.place == place for signed in signatures[label]):
            return label
    candidates = [label for label in free if signatures[label] or label == UNLABELLED]
    if candidates and not _in_ci():  # jobs that run at once must not continue the same series
        latest = max(
            candidates, key=lambda label: max((s.at for s in signatures[label]), default=0)
        )
        if continues(latest):
            return latest
    return None


def new_label() -> str:
    return os.urandom(4).hex()


def is_own_history(state: State, stored: list[Point], *, same_machine: bool) -> bool:
    """Return whether a writer's points came from a lost state that this one replaces.

    One call in common shows that. So does being on the same machine, unless this state has calls
    that the writer ought to have had: then the two ran side by side.
    """
    lasts: dict[tuple[str, int], int] = {}
    times = set()
    for point in stored:
        if point.measurement is CLAIM and (claim := Claim._make(values_of(point.sample))).calls:
            times.add(time_of(point) + claim.first)
        elif (
            point.measurement is USAGE and (sample := UsageSample._make(point.sample)).observations
        ):
            bucket = UsageLabels._make(point.labels).runtime, sample.at
            lasts[bucket] = max(sample.last, lasts.get(bucket, 0))
            times.add(sample.at + sample.last)
    if not times:
        return False
    if not times.isdisjoint(at + last for (_, at), last in state.inherited.items()):
        return True
    side_by_side = False
    for call in filter(
        is_counted, state.observations.between(bucket_of(min(times)), max(times) + 1)
    ):
        if call.at in times and (same_machine or not call.flags & SENT):
            return True
        if not call.flags & INHERITED:
            side_by_side |= call.at % BUCKET <= lasts.get((call.runtime, bucket_of(call.at)), -1)
    return same_machine and not side_by_side


def _clear(recorder: CallRecorder, *measurements: Measurement) -> None:
    for point in list(recorder.points.of(measurements)):
        zeros = [0] * len(point.measurement.fields)
        recorder.accumulator.set(point.measurement, point.labels, time_of(point), zeros)


def _in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def _boot_id() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""
