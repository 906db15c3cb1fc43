"""Which rates a logged name, provider, region, tier and time get."""

import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
from genai_prices import Usage
from genai_prices.data import providers
from genai_prices.types import TieredPrices

from agentteam.config.settings import PriceOverride, Prices
from agentteam.core.model.bands import BANDS, band_of
from agentteam.reports.pricing.corrections import corrections
from agentteam.reports.pricing.price_book import PriceBook

WEDNESDAY = "2026-12-16T12:00"
BOOK = PriceBook(Prices())
LOGGED = [
    line.split()
    for line in Path(__file__).with_name("logged_names.txt").read_text().splitlines()
    if not line.startswith("#")
]


def rates(model, provider="", region="", tier="standard", band=0, at=WEDNESDAY, book=BOOK):
    moment = datetime.fromisoformat(at).replace(tzinfo=UTC)
    return book.rates(model, provider, region, tier, band, int(moment.timestamp() * 1000))


def per_million(*arguments, **options):
    return round(rates(*arguments, **options).fresh * 1e6, 6)


@pytest.mark.parametrize(("provider", "cents", "model"), [row for row in LOGGED if row[1] != "?"])
def test_a_logged_name_gets_its_vendors_price_and_no_flag(provider, cents, model):
    found = rates(model, provider.strip("-"))
    assert found.cost(30_000, 20_000, 0, 0, 1000) * 100 == pytest.approx(float(cents), abs=6e-4)
    assert not found.doubt


@pytest.mark.parametrize(
    "model",
    [
        "gpt-5.3-codex-spark",
        "claude-opus-4-80",
        "claude-opus-4-8-mini",
        "claude-opus-9",
        "kimi-k2.5-turbo",
        "deepseek-v4-pro-max",
        "gemini-3.6-flash-lite-ultra",
        "qwen3.5-27b-claude-opus-4-6",
        "arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/abc123def456",
        "unknown/claude",
        "(overflow)",
        "",
    ],
)
def test_a_name_that_only_starts_or_ends_like_a_known_one_has_no_price(model):
    assert rates(model) is None
    assert BOOK.source_of(model) is None


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("moonshotai/Kimi-K2.6", "deepinfra"),
        ("glm-4.7", "ollama-cloud"),
        ("glm-4.7:cloud", "ollama"),
        ("openai/gpt-oss-20b", ""),
        ("deepseek-r1-distill-llama-70b", ""),
    ],
)
def test_another_providers_price_for_an_open_model_is_flagged(model, provider):
    assert rates(model, provider).doubt == "other_price"


def test_a_tag_of_ollamas_cloud_is_not_local():
    assert rates("gpt-oss:120b-cloud") is None
    assert rates("gpt-oss:120b", "ollama-cloud") is None


def test_the_provider_sets_the_price():
    assert per_million("gpt-5.6-sol", "openai") == 5
    assert per_million("gpt-5.6-sol", "github-copilot") == 4
    assert per_million("gpt-5.6-sol", "my-proxy") == 5


def test_a_reseller_at_list_price_has_the_makers_tiers_and_one_hour_writes():
    assert rates("anthropic/claude-opus-5.5", "openrouter") == rates("claude-opus-5-5")
    assert per_million("claude-opus-5.5", "github-copilot", tier="fast") == 8


@pytest.mark.parametrize(
    ("model", "region", "expected"),
    [
        ("claude-opus-5-5", "us", 4.4),
        ("claude-opus-5-5", "global", 4),
        ("claude-opus-5-5", "not_available", 4),
        ("claude-opus-5-5", "us-gov", 4.8),
        ("us.anthropic.claude-opus-5-5", "us", 4.4),
        ("claude-sonnet-4-20250514", "eu", 3),
        ("glm-4.7", "us", 0.6),
    ],
)
def test_a_region_adds_its_surcharge_once_and_only_where_it_is_charged(model, region, expected):
    assert per_million(model, region=region) == expected


def test_a_search_has_a_fee_that_no_surcharge_or_tier_changes():
    assert rates("claude-opus-5-5", region="us", tier="fast").search == 0.01
    assert rates("gpt-5.3-codex").search == 0.01
    assert rates("glm-4.7").search is None


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        ("2026-08-14T02:00", 0.435),
        ("2026-08-16T16:00", 0.66),
        ("2026-08-22T02:00", 1.32),
        ("2026-12-16T00:45", 0.66),
        ("2026-12-16T01:00", 1.32),
        ("2026-12-16T09:45", 1.32),
        ("2026-12-16T10:00", 0.66),
        ("2026-12-19T02:00", 0.66),
    ],
)
def test_deepseeks_peak_hours_have_a_first_day_and_spare_weekends(at, expected):
    assert per_million("deepseek-v4-pro", at=at) == expected


def test_a_plans_name_follows_the_model_behind_it():
    assert per_million("kimi-for-coding", at="2026-03-01T00:00") == 0.6
    assert per_million("kimi-for-coding", at="2026-05-01T00:00") == 0.95


def test_a_tier_holds_before_the_table_listed_it_unless_the_price_was_another():
    assert per_million("gpt-5.5", tier="fast", at="2026-06-01T00:00") == 12.5
    assert rates("gpt-5.6-luna", tier="fast", at="2026-07-15T00:00").doubt == "unpriced_tier"
    assert rates("claude-haiku-4-5", tier="fast").doubt == "unpriced_tier"


def test_an_unbilled_call_is_free_whatever_its_model():
    assert rates("house", tier="unbilled").cost(1000, 0, 0, 0, 5) == 0


def test_the_users_prices_can_name_a_provider_and_outrank_the_tables():
    own = PriceOverride(input=7, output=8)
    book = PriceBook(
        Prices(aliases={"deepinfra/kimi-k3": "kimi-k3"}, overrides={"proxy/claude-opus-5-5": own})
    )
    assert per_million("claude-opus-5-5", "proxy", "us", book=book) == 7
    assert rates("claude-opus-5-5", "proxy", book=book).search == 0.01
    assert per_million("claude-opus-5-5", book=book) == 4
    assert not rates("kimi-k3", "deepinfra", book=book).doubt
    assert "prices.overrides" in book.source_of("claude-opus-5-5", "proxy")


def test_the_source_names_the_entry_and_what_was_added():
    assert BOOK.source_of("eu.anthropic.claude-opus-5-5") == (
        "genai-prices: anthropic, claude-opus-5-5; plus 10% for the region"
    )
    assert BOOK.source_of("qwen3.7-max") == "corrections.json: alibaba, qwen3.7-max"
    assert BOOK.source_of("glm-4.7", "ollama") == "a local model"


def test_a_context_window_comes_from_the_name_or_the_table():
    assert BOOK.context_window("claude-sonnet-4-5-20250929") == 200_000
    assert BOOK.context_window("claude-sonnet-4-5-20250929[1m]") == 1_000_000
    assert BOOK.context_window("house") is None


@pytest.mark.parametrize("table", ["anthropic", "openai", "google", "aws", "github-copilot", "zai"])
def test_every_entry_that_we_do_not_correct_costs_what_the_library_says(table):
    rng, checked = random.Random(table), 0
    moment = datetime.fromisoformat(WEDNESDAY).replace(tzinfo=UTC)
    for model in next(provider for provider in providers if provider.id == table).models:
        price = model.get_prices(moment)
        name = model.id.replace("regional.", "us.")
        source = BOOK.source_of(name, table) or ""
        if None in (price.input_mtok, price.output_mtok) or source.startswith("corrections"):
            continue
        input = rng.randrange(1000, 190_000)
        read, output = rng.randrange(input) if price.cache_read_mtok else 0, rng.randrange(5000)
        usage = Usage(input_tokens=input, cache_read_tokens=read, output_tokens=output)
        cost = rates(name, table, band=band_of("call", input)).cost(input, read, 0, 0, output)
        assert cost == pytest.approx(float(price.calc_price(usage)["total_price"])), name
        checked += 1
    assert checked > 15


def test_every_long_context_price_starts_at_a_band():
    starts = {price.above for model in corrections().models for price in model.prices} - {-1}
    for model in (model for provider in providers for model in provider.models):
        listed = model.prices if isinstance(model.prices, list) else [model]
        for entry in (*listed, *(model.price_variants or ())):
            tiered = (p for p in vars(entry.prices).values() if isinstance(p, TieredPrices))
            starts |= {tier.start for price in tiered for tier in price.tiers}
    assert starts and starts <= set(BANDS)
