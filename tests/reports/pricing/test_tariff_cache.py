"""The file of tariffs gives what the tables give, or is ignored."""

import random
from pathlib import Path

import pytest
import zstandard

from agentteam.config.settings import Prices
from agentteam.core.clock import DAY
from agentteam.reports.pricing import tariff_cache
from agentteam.reports.pricing.price_book import PriceBook
from agentteam.reports.pricing.tariff_cache import TariffCache
from support.logs import SONNET, answer, claude_path
from support.machine import NOON

CALL = SONNET, "", "", "standard", 0
LOGGED = [
    line.split()
    for line in Path(__file__).with_name("logged_names.txt").read_text().splitlines()
    if not line.startswith("#")
]


@pytest.fixture
def path(tmp_path):
    saved = TariffCache(str(tmp_path / "tariffs"))
    saved.tariff(*CALL)
    saved.save()
    return tmp_path / "tariffs"


@pytest.fixture
def lookups(monkeypatch):
    made, find = [], tariff_cache.find
    monkeypatch.setattr(tariff_cache, "find", lambda *name: made.append(name) or find(*name))
    return made


def test_saved_tariffs_equal_the_tables_at_any_time(tmp_path, lookups):
    rng, path = random.Random(3), str(tmp_path / "tariffs")
    calls = [
        (
            *(model, provider.strip("-"), rng.choice(["", "us"])),
            *(rng.choice(["standard", "fast", "flex"]), rng.choice([0, 200_000])),
            NOON - rng.randrange(700 * DAY),
        )
        for provider, _, model in LOGGED * 3
    ]
    first = TariffCache(path)
    expected = [PriceBook(Prices(), first).rates(*call) for call in calls]
    first.save()
    lookups.clear()
    second = PriceBook(Prices(), TariffCache(path))
    assert [second.rates(*call) for call in calls] == expected
    assert {"deepseek" in model.lower() for model, _ in lookups} <= {True}  # priced by the hour


def test_a_file_from_other_tables_is_ignored(path, lookups, monkeypatch):
    TariffCache(str(path)).tariff(*CALL)
    assert not lookups
    monkeypatch.setattr(tariff_cache, "_stamp", lambda: "after an upgrade")
    TariffCache(str(path)).tariff(*CALL)
    assert lookups


def test_a_damaged_file_never_gives_another_price(path):
    whole, expected = path.read_bytes(), TariffCache().tariff(*CALL)(NOON)
    flipped = (whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :] for at in range(len(whole)))
    for content in (*flipped, *(whole[:size] for size in range(len(whole)))):
        path.write_bytes(content)
        assert TariffCache(str(path)).tariff(*CALL)(NOON) == expected


def test_the_users_prices_outrank_the_file_which_names_no_model(machine):
    machine.write(claude_path(), [answer("a", 0, (10**5, 0, 0, 0))])
    assert machine.usage()["totals"]["costUsd"] == 0.3
    machine.restart()
    machine.configure(f"prices: {{overrides: {{{SONNET}: {{input: 1, output: 1}}}}}}")
    assert machine.usage()["totals"]["costUsd"] == 0.1
    assert b"sonnet" not in zstandard.decompress((machine.state / "tariffs.cache").read_bytes())
