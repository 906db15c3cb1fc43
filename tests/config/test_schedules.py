"""`schedules:` in tsdb.yaml, and when each is due."""

from datetime import datetime

import pytest

from agentteam.config.schedules import Schedule
from agentteam.config.settings import load_settings
from agentteam.core.errors import InputError


@pytest.mark.parametrize(
    "setting",
    [
        'cron: "61 * * * *"',
        'cron: "0 9 * *"',
        'cron: "0 0 9 * * *"',
        'cron: "0 0 30 2 *"',
        'cron: "0 0 * * 1L/2"',
        'cron: "@reboot"',
        "cron: * * * * *",
        "timezone: Mars/Olympus",
        "timezone: Europe",
        "timezone: ../zone",
        "window: 7 fortnights",
        "window: 0h",
        "formats: [pdf]",
        "formats: []",
        "by: [colour]",
        "by: []",
        "by: [day, user]",
        "keep: 0",
        "portable: maybe",
        "format: csv",
    ],
)
def test_a_bad_setting_is_refused_with_its_line(tmp_path, setting):
    path = tmp_path / "tsdb.yaml"
    path.write_text(f"schedules:\n  - name: daily\n    {setting}\n")
    with pytest.raises(InputError, match="line 3"):
        load_settings(str(path))


def test_a_name_cannot_leave_its_folder(tmp_path):
    path = tmp_path / "tsdb.yaml"
    path.write_text("schedules:\n  - name: ../daily\n")
    with pytest.raises(InputError, match=r"line 2.*name"):
        load_settings(str(path))


def test_two_schedules_cannot_share_a_name(tmp_path):
    path = tmp_path / "tsdb.yaml"
    path.write_text("schedules:\n  - name: Daily\n  - name: daily\n")
    with pytest.raises(InputError, match="two entries named daily"):
        load_settings(str(path))


@pytest.mark.parametrize(
    ("cron", "after", "due"),
    [
        ("0 9 * * MON", "2027-01-02T00:00+01:00", "2027-01-04T09:00+01:00"),
        ("0 9 * * mon", "2027-01-04T09:00+01:00", "2027-01-11T09:00+01:00"),
        ("@daily", "2027-07-01T12:00+02:00", "2027-07-02T00:00+02:00"),
        ("30 2 * * *", "2027-03-28T01:00+01:00", "2027-03-28T03:00+02:00"),  # skipped
        ("30 2 * * *", "2027-10-31T02:30+02:00", "2027-11-01T02:30+01:00"),  # repeated
        ("30 2 * * *", "2027-10-31T02:10+01:00", "2027-11-01T02:30+01:00"),
    ],
)
def test_the_next_time(cron, after, due):
    after, due = (int(datetime.fromisoformat(time).timestamp()) * 1000 for time in (after, due))
    assert Schedule(name="a", cron=cron, timezone="Europe/Berlin").next_after(after) == due
