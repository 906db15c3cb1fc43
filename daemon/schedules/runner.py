"""Writes the reports that tsdb.yaml schedules, without turning detailed collection on or off."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import count
from typing import TYPE_CHECKING

from msgspec import Struct

from agentteam.config.schedules import Schedule
from agentteam.core.clock import DAY, MINUTE, iso
from agentteam.core.errors import InputError, ProductError
from agentteam.core.files import write_whole
from agentteam.core.home.paths import config_file
from agentteam.core.text import printable
from agentteam.daemon.own_log import log_failure
from agentteam.runtimes.environment import log_environment

from .record import Record, Result, WrittenFile

if TYPE_CHECKING:
    from agentteam.daemon.service import Environment, Service

RETRY = 15 * MINUTE

_last_failures: dict[str, str] = {}


class Results(Struct):
    """What `schedule run` answers."""

    results: list[Result]


def run_due(service: "Service") -> None:
    """Run each schedule that is due: once, however many of its times were missed."""
    for schedule in service.settings.schedules:
        try:
            if schedule.cron is not None:
                _run_if_due(service, schedule)
        except Exception as error:  # the daemon must go on collecting
            if _last_failures.get(schedule.name) != _message_of(error):
                log_failure("schedule", error)
            _last_failures[schedule.name] = _message_of(error)


def run_now(service: "Service", name: str | None, environment: "Environment" = None) -> Results:
    """Run the named schedule, or all of them. One that fails does not stop the others."""
    service.use(lambda collector: None)  # tsdb.yaml may just have been edited
    schedules = service.settings.schedules
    if not schedules:
        raise InputError(f"There are no `schedules` in {config_file(service.folder)}.")
    chosen = [schedule for schedule in schedules if name in (None, schedule.name)]
    if not chosen:
        known = ", ".join(schedule.name for schedule in schedules)
        raise InputError(f"No schedule is named {printable(name or '')}. There are: {known}.")
    with service.lock:
        return Results([_run(service, schedule, environment) for schedule in chosen])


def last_results(folder: str, schedules: Sequence[Schedule]) -> list[str]:
    """Describe each schedule's last result and next time, in a line."""
    return [printable(_status(folder, schedule)) for schedule in schedules]


def _status(folder: str, schedule: Schedule) -> str:
    record = Record.read(folder, schedule.name)
    if (last := record.last) is None:
        result = "has not run yet"
    elif last.error is not None:
        result = f"failed at {last.at}: {last.error.rstrip('.')}"
    else:
        result = f"succeeded at {last.at}, wrote {last.files[0]}"
        result += "".join(f", {os.path.splitext(path)[1]}" for path in last.files[1:])
    if schedule.cron is None:
        return f"{schedule.name}: {result}; runs only when asked"
    if record.timetable != _timetable(schedule):
        return f"{schedule.name}: {result}; waits for the daemon to start"
    due = _due_at(schedule, record)
    return f"{schedule.name}: {result}; next due {'never' if due is None else iso(due)}"


def _timetable(schedule: Schedule) -> str:
    return f"{schedule.cron} {schedule.timezone}"


def _due_at(schedule: Schedule, record: Record) -> int | None:
    due = schedule.next_after(record.done_until)
    return None if due is None else max(due, record.retry_at)


def _run_if_due(service: "Service", schedule: Schedule) -> None:
    with service.lock:
        record, now = Record.read(service.folder, schedule.name), service.now()
        # Start from now if the timetable is new, or if the clock was once far ahead.
        if record.timetable != _timetable(schedule) or record.done_until > now + DAY:
            record.timetable, record.done_until, record.retry_at = _timetable(schedule), now, 0
            record.write(service.folder, schedule.name)
        elif (due := _due_at(schedule, record)) is not None and due <= now:
            _run(service, schedule, None)


def _run(service: "Service", schedule: Schedule, environment: "Environment") -> Result:
    record, now = Record.read(service.folder, schedule.name), service.now()
    result = record.last = Result(name=schedule.name, at=iso(now), files=[], error="interrupted")
    # Noted first, so that a report that kills the daemon is not tried again on every start.
    record.retry_at = now + RETRY
    record.write(service.folder, schedule.name)
    try:
        written = _write(service, schedule, _contents(service, schedule, environment), now)
    except Exception as error:
        log_failure("schedule", error)
        result.error = _message_of(error)
    else:
        result.files, result.error = [file.path for file in written], None
        record.timetable, record.done_until, record.retry_at = _timetable(schedule), now, 0
        record.reports = _pruned([*record.reports, written], schedule.keep)
    record.write(service.folder, schedule.name)
    return result


def _contents(
    service: "Service", schedule: Schedule, environment: "Environment"
) -> Mapping[str, bytes]:
    from agentteam.daemon.operations.operation import Caller
    from agentteam.reports.requests import AnalyzeRequest
    from agentteam.reports.scheduled import explain_request, render, usage_requests

    environment = environment or log_environment()
    scope = AnalyzeRequest(window=schedule.window, agent=schedule.agent)
    analysis = service.reports.analyze(scope, environment)
    usage = [
        service.reports.usage(request, environment)
        for request in usage_requests(schedule, analysis)
    ]
    caller = Caller(environment=dict(environment))
    explanation = service.reports.explain(explain_request(schedule, analysis), caller)
    return render(schedule, analysis, explanation, usage, service.key, service.folder)


def _write(
    service: "Service", schedule: Schedule, contents: Mapping[str, bytes], now: int
) -> list[WrittenFile]:
    """Write every format under an unused name, or leave no file at all."""
    folder = os.path.join(service.folder, "reports")
    if schedule.folder is not None:
        beside_settings = os.path.dirname(config_file(service.folder))
        folder = os.path.normpath(
            os.path.join(beside_settings, os.path.expanduser(schedule.folder))
        )
    os.makedirs(folder, mode=0o777 if schedule.portable else 0o700, exist_ok=True)
    stamp = f"{datetime.fromtimestamp(now // 1000, schedule.zone()):%Y-%m-%d-%H%M%S}"
    stem = os.path.join(folder, f"{schedule.name}-{stamp}")
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    free = next(s for s in stems if not any(os.path.lexists(f"{s}.{end}") for end in contents))
    mode = 0o666 if schedule.portable else 0o600
    written: list[WrittenFile] = []
    try:
        for extension, content in contents.items():
            write_whole(f"{free}.{extension}", content, mode=mode, replace=False)
            written.append(WrittenFile.of(f"{free}.{extension}", content))
    except OSError as error:
        for file in written:
            file.delete()
        raise ProductError(f"Cannot write in {folder}: {error.strerror}") from None
    return written


def _pruned(reports: list[list[WrittenFile]], keep: int) -> list[list[WrittenFile]]:
    left = ([file for file in report if not file.delete()] for report in reports[:-keep])
    return [*filter(None, left), *reports[-keep:]]


def _message_of(error: Exception) -> str:
    if isinstance(error, ProductError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    # The error's own message could quote a log.
    return f"an unexpected {type(error).__name__}; the daemon's log says where"
