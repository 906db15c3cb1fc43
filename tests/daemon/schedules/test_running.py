"""When a schedule runs, and what it may delete."""

import stat
import time
from pathlib import Path

import pytest

from agentteam.core.clock import DAY, HOUR, MINUTE
from agentteam.core.errors import InputError
from agentteam.daemon.schedules.runner import RETRY, last_results, run_due, run_now
from support.machine import NOON


def configure(machine, *settings, cron="0 13 * * *"):
    machine.configure(
        f'schedules:\n  - name: daily\n    cron: "{cron}"\n    timezone: UTC\n'
        "    folder: ../out\n" + "".join(f"    {setting}\n" for setting in settings)
    )
    machine.restart()
    return machine.state.parent / "out"


def files_at(machine, at):
    machine.now = at
    run_due(machine.service)
    return sorted(path.name for path in machine.state.parent.glob("out/*"))


def status(machine):
    [line] = last_results(str(machine.state), machine.service.settings.schedules)
    return line


def test_it_runs_at_its_time_and_once(machine):
    configure(machine)
    assert files_at(machine, NOON) == files_at(machine, NOON + 59 * MINUTE) == []
    assert status(machine) == "daily: has not run yet; next due 2026-12-20T13:00:00.000Z"
    written = ["daily-2026-12-20-130000.html", "daily-2026-12-20-130000.json"]
    assert files_at(machine, NOON + HOUR) == written
    machine.restart()
    assert files_at(machine, NOON + 2 * HOUR) == written
    assert machine.call("doctor", {})["schedules"] == [status(machine)]
    assert status(machine).startswith("daily: succeeded at 2026-12-20T13:00:00.000Z, wrote ")


def test_times_that_were_missed_are_made_up_once(machine):
    configure(machine, "formats: [csv]")
    files_at(machine, NOON)
    woken = NOON + 5 * DAY - 3 * HOUR
    assert files_at(machine, woken) == ["daily-2026-12-25-090000.csv"]
    assert len(files_at(machine, woken + MINUTE)) == 1
    assert len(files_at(machine, woken + 4 * HOUR)) == 2


def test_a_changed_timetable_has_missed_nothing(machine):
    configure(machine, cron="0 0 1 1 *")
    files_at(machine, NOON)
    configure(machine)
    assert files_at(machine, NOON + 3 * DAY) == []


def test_a_clock_that_ran_ahead_does_not_silence_it(machine):
    configure(machine, "formats: [csv]")
    files_at(machine, NOON + 900 * DAY)
    files_at(machine, NOON)
    assert files_at(machine, NOON + HOUR) == ["daily-2026-12-20-130000.csv"]


def test_a_failure_shows_and_is_tried_again_later(machine):
    folder = configure(machine, "formats: [csv]")
    folder.write_text("a file in the folder's place")
    files_at(machine, NOON)
    files_at(machine, NOON + HOUR)
    assert f"failed at 2026-12-20T13:00:00.000Z: {folder}: File exists" in status(machine)
    folder.unlink()
    assert files_at(machine, NOON + HOUR + MINUTE) == []
    assert len(files_at(machine, NOON + HOUR + RETRY)) == 1


def test_a_record_that_cannot_be_kept_does_not_stop_the_daemon(machine, capsys):
    configure(machine)
    (machine.state / "schedules").write_text("a file in the folder's place")
    assert files_at(machine, NOON) == files_at(machine, NOON + DAY) == []
    assert capsys.readouterr().err.count("schedule failed") == 1


def test_it_deletes_only_what_it_wrote_and_nobody_changed(machine):
    folder = configure(machine, "formats: [csv]", "keep: 2")
    folder.mkdir()
    for day in (1, 20):
        (folder / f"daily-2026-12-{day:02}-130000.csv").write_text("the user's own")
    files_at(machine, NOON)
    for day in range(5):
        names = files_at(machine, NOON + HOUR + day * DAY)
        if day == 1:
            edited = folder / names[-1]
            edited.write_bytes(edited.read_bytes().upper())
    assert names == [f"daily-2026-12-{day}-130000.csv" for day in ("01", 20, 21, 23, 24)]
    assert (folder / names[1]).read_text() == "the user's own"


@pytest.mark.parametrize("on", [False, True])
def test_q3_it_never_touches_the_switch(machine, on):
    configure(machine)
    if on:
        machine.analyze()
    [result] = run_now(machine.service, "daily").results
    assert (result.error, machine.service.switch.on) == (None, on)
    assert (machine.state / "switch.json").exists() == on


def test_a_report_that_is_not_portable_is_private(machine):
    configure(machine, "portable: false")
    [result] = run_now(machine.service, None).results
    assert [stat.S_IMODE(Path(file).stat().st_mode) for file in result.files] == [0o600, 0o600]


def test_an_unknown_name_gets_the_known_ones(machine):
    configure(machine)
    with pytest.raises(InputError, match="There are: daily"):
        run_now(machine.service, "weekly")


@pytest.mark.slow
def test_the_command_prints_paths_and_fails_if_any_schedule_does(real_time_machine):
    user = real_time_machine
    user.configure(
        "schedules:\n  - {name: bad, folder: tsdb.yaml}\n  - {name: ci, folder: ~/out}\n"
    )
    done = user.cli("schedule", "run", "--no-daemon", status=1)
    assert sorted(done.stdout.split()) == sorted(map(str, user.home.glob("out/*")))
    assert (len(done.stdout.split()), "bad failed" in done.stderr) == (2, True)
    user.cli("schedule", "run", "ci", "--no-daemon")
    assert "ci: succeeded" in user.cli("schedule", "list").stdout


@pytest.mark.slow
def test_the_daemon_makes_up_a_missed_time(machine):
    folder = configure(machine, "formats: [csv]")
    files_at(machine, int(time.time() * 1000) - 3 * DAY)
    machine.restart()
    machine.cli("daemon", "start")
    deadline = time.monotonic() + 60
    while not list(folder.glob("*.csv")):
        assert time.monotonic() < deadline
        time.sleep(0.1)
