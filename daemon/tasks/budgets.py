"""Checks the budgets, and runs a budget's `notify` command once for each threshold."""

import hashlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from agentteam.collector.collector import Collector
from agentteam.collector.counting.total_points import NO_HOST
from agentteam.collector.state.notes import Note
from agentteam.config.budgets import Budget
from agentteam.core.clock import BUCKET, DAY, MINUTE, bucket_of, iso
from agentteam.core.home.paths import config_file
from agentteam.core.model.quality import Flag
from agentteam.daemon.own_log import log
from agentteam.reports.status.budgets import THRESHOLDS, budget_status, has_reached
from agentteam.reports.status.model import BudgetStatus
from agentteam.tsdb.schema import BUDGET, USAGE

if TYPE_CHECKING:
    from agentteam.daemon.service import Service

NOTIFY_SECONDS = 60  # a command that runs for longer is killed
_CHECK_EVERY = MINUTE  # for other hosts' usage, a new period, and a command that could not start
_REMEMBERED = 100 * DAY
_MOST_CENTS = 10**12 - 1


class _Notice(NamedTuple):
    """What came of one notification."""

    at: int
    has_run: bool
    problem: str = ""


_NOTICES = Note("budget notices", dict[str, _Notice])  # by the notification's id


def check_budget(service: "Service", budget: Budget) -> tuple[BudgetStatus, list[Flag]]:
    """Return where a budget stands, with its flags. Only a budget of other hosts asks the TSDB."""
    reports = service.reports
    usage = reports.usage if budget.hosts else reports.local_usage
    status, flags = budget_status(budget, usage, service.now(), service.settings.first_weekday)
    notices = _notices(service) if budget.notify else {}
    for percent in THRESHOLDS:
        if notice := notices.get(notification_id(status, percent)):
            status.notified += [percent] if notice.has_run else []
            if notice.problem:
                reason = f"A budget's `notify` command {notice.problem}."
                advice = "Run it by hand, with some JSON on its standard input."
                flags.append(Flag("limited", "budgets", reason, "notify_failed", advice))
    return status, flags


def notification_id(status: BudgetStatus, percent: int) -> str:
    """Name one threshold of one budget in one period. Every host gives it the same name."""
    facts = [status.name, status.usd, status.scope, status.since, status.until, percent]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


class BudgetWatch:
    """Keeps the budgets' statuses current, and runs their `notify` commands.

    Call `tick` every few seconds. One command runs at a time, and `tick` never waits for it.
    """

    def __init__(self, service: "Service") -> None:
        self._service = service
        self._checked: dict[Budget, tuple[object, BudgetStatus]] = {}
        self._running: tuple[str, subprocess.Popen[bytes], float] | None = None
        self._logged: set[str] = set()

    def tick(self) -> None:
        service, now = self._service, self._service.now()
        checked = {}
        for budget in service.settings.budgets:
            terms = now // _CHECK_EVERY, None if budget.hosts else service.version
            known = self._checked.get(budget)
            if known is None or known[0] != terms:
                known = terms, check_budget(service, budget)[0]
            checked[budget] = known
        has_changed, self._checked = checked != self._checked, checked
        service.budget_statuses = statuses = [status for _, status in checked.values()]
        if has_changed and service.sender:
            service.use(lambda collector: _publish(collector, statuses))
        if self._has_finished() and (due := next(self._due(), None)):
            self._notify(*due)

    def _due(self) -> Iterator[tuple[Budget, BudgetStatus, int]]:
        for budget, (_, status) in self._checked.items():
            for percent in THRESHOLDS if budget.notify else ():
                if has_reached(status, percent) and percent not in status.notified:
                    last = _notices(self._service).get(notification_id(status, percent))
                    waited = last and abs(self._service.now() - last.at) >= _CHECK_EVERY
                    if last is None or (waited and not last.has_run):
                        yield budget, status, percent

    def _notify(self, budget: Budget, status: BudgetStatus, percent: int) -> None:
        service, name = self._service, notification_id(status, percent)
        facts = msgspec.to_builtins(status)
        del facts["notified"]
        host = service.use(lambda collector: collector.host, deliver=False)
        about = {"id": name, "threshold": percent, "at": iso(service.now()), "host": host}
        # If the state cannot be written, this fails, and the command is not run again and again.
        self._note(name, has_run=False)
        try:
            process = _start(budget.notify or (), service.folder, json.dumps(about | facts))
        except OSError as error:
            self._note(name, has_run=False, problem=f"could not be started ({error.strerror})")
        else:
            self._running = name, process, time.monotonic() + NOTIFY_SECONDS
            self._note(name, has_run=True)
            status.notified.append(percent)

    def _has_finished(self) -> bool:
        """Return whether no command is running any more, and note how the last one ended."""
        if self._running is None:
            return True
        name, process, deadline = self._running
        if process.poll() is None and time.monotonic() < deadline:
            return False
        self._running = None
        if process.returncode is None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            self._note(name, has_run=True, problem=f"was killed after {NOTIFY_SECONDS} seconds")
        elif process.returncode:
            self._note(name, has_run=True, problem=f"ended with status {process.returncode}")
        return True

    def _note(self, name: str, *, has_run: bool, problem: str = "") -> None:
        now, notices = self._service.now(), _notices(self._service)
        if problem and name not in self._logged:
            self._logged.add(name)
            log(f"the `notify` command of a budget {problem}")
        kept = {key: past for key, past in notices.items() if abs(now - past.at) < _REMEMBERED}
        kept[name] = _Notice(now, has_run, problem)
        self._service.use(
            lambda collector: collector.state.notes.set(_NOTICES, kept), deliver=False
        )


def _notices(service: "Service") -> dict[str, _Notice]:
    return service.use(lambda collector: collector.state.notes.get(_NOTICES), deliver=False) or {}


def _start(command: tuple[str, ...], state_folder: str, facts: str) -> "subprocess.Popen[bytes]":
    """Start a command beside tsdb.yaml. Its input is in a pipe first, so it cannot block us."""
    program, *arguments = command
    reader, writer = os.pipe()
    with open(reader, "rb") as input:
        with open(writer, "w") as pipe:
            print(facts, file=pipe)
        return subprocess.Popen(
            [os.path.expanduser(program), *arguments],
            stdin=input,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=os.path.dirname(config_file(state_folder)),
            start_new_session=True,
        )


def _publish(collector: Collector, statuses: list[BudgetStatus]) -> None:
    """Give dashboards the budgets, once in a bucket and whenever an amount has changed."""
    now, points, changes = collector.now(), collector.state.points, []
    # A machine with no usage writes nothing, so reading a team's totals needs no right to write.
    for status in statuses if points.series_of(USAGE) else ():
        if status.spent_usd is None:
            continue
        labels = NO_HOST, status.name, status.period
        amounts = status.usd, status.spent_usd, status.projected_usd or 0
        cents = [min(round(usd * 100), _MOST_CENTS) for usd in amounts]
        stored = points.get(BUDGET, labels, bucket_of(now))
        if stored is None or list(stored[BUDGET.position("cents") :][:2]) != cents[:2]:
            ends = int(datetime.fromisoformat(status.until).timestamp())
            changes.append((labels, [now % BUCKET + 1, *cents, ends]))
    if changes:
        with collector.transaction() as recorder:
            for labels, values in changes:
                recorder.accumulator.set(BUDGET, labels, now, values)
