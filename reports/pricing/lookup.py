"""Chooses the table entry that prices a model, from its logged name and provider."""

import re
from functools import lru_cache
from typing import NamedTuple

from agentteam.reports.pricing import names
from agentteam.reports.pricing.corrections import corrections
from agentteam.reports.pricing.names import ModelName
from agentteam.reports.pricing.tables import Entry, bedrock_key, table_of

# The tables in which a model's maker lists it, the most used first.
_MAKERS = (
    "anthropic", "openai", "google", "moonshotai", "zai", "deepseek", "alibaba", "minimax",
    "x-ai", "mistral", "xiaomi", "meta", "cohere", "cursor", "opencode",
)  # fmt: skip
# They charge the maker's list price for a proprietary model that their own table lacks.
_CLOUDS = ("aws", "azure", "google", "vertex", "databricks")
# Runtimes also give these names to any server that speaks the provider's protocol.
_PROTOCOLS = ("anthropic", "openai")
_LOCAL = "local"
# What runtimes and gateways call each provider that has another name in the tables.
_PROVIDER_NAMES = {
    _LOCAL: r"(ollama|lm-?studio|llama-?(cpp|server|swap|file)|vllm|o?mlx)(?!.*cloud)(-.*)?"
    r"|oss|local(host|ai)?|jan|foundry-local|docker-model-runner",
    "aws": r"(amazon-|aws-)?bedrock.*",
    "azure": r"azure.*",
    "vertex": r"(google-)?vertex.*",
    "google": r"google-.*|gemini(-api|-cli)?",
    "openai": r"openai-(codex|responses|legacy)|chatgpt",
    "github-copilot": r"(github-)?copilot.*|github",
    "zai": r"z-?ai(-coding.*)?",
    "zhipuai": r"zhipu.*|bigmodel",
    "moonshotai": r"moonshot.*|(managed-)?kimi.*",
    "minimax": r"minimax.*",
    "alibaba": r"alibaba.*|dashscope|qwen.*|bailian.*",
    "xiaomi": r"xiaomi.*",
    "x-ai": r"xai",
    "fireworks": r"fireworks-ai",
    "together": r"together-?ai",
    "novita": r"novita-ai",
    "cloudflare": r"cloudflare-workers-ai|@cf",
}


class Match(NamedTuple):
    """The entry that prices a model. With no entry, the model costs nothing."""

    entry: Entry | None
    source: str
    tier: str = ""  # the tier that the name implies, or `standard` if the entry is that tier's
    region: str = ""  # the region that the name implies
    maker: Entry | None = None  # for a reseller's entry, the maker's entry for the same model
    stand_in: bool = False  # the entry is not that of the provider that served the call
    doubt: str = ""


@lru_cache(maxsize=4096)
def find(model: str, provider: str) -> Match | None:
    """Find a model's price: its provider's, else its maker's, else OpenRouter's."""
    name = names.parse(model)
    seller, route = _table_named(provider), _table_named(name.route)
    if name.key.endswith((":cloud", "-cloud")):  # Ollama forwards these to its own servers
        seller, route = "ollama-cloud", ""
    seller_has_table = bool(seller and table_of(seller))
    if _LOCAL in (seller, route):
        return Match(None, "a local model")
    if name.free:
        return Match(None, "a free model")
    if name.local and (seller in _PROTOCOLS or not seller_has_table) and "cloud" not in seller:
        return Match(None, "a local model", stand_in=True)
    # A path such as `openai/gpt-oss-20b` names the maker, and not who served the model.
    if route and route not in _MAKERS and not seller_has_table and table_of(route):
        seller = route
    match = _listed(name, seller)
    return match and match._replace(region=name.region)


def _listed(name: ModelName, seller: str) -> Match | None:
    key = _aliases().get(name.key, name.key)
    proprietary = bool(names.PROPRIETARY.match(key))
    maker = _makers_entry(key)
    own = _in_table(seller, bedrock_key(f"{name.vendor}.{key}") if seller == "aws" else key)
    if seller == "aws" and key.startswith("claude"):
        own = None  # the maker's entry says whether a region costs more
    if maker and not own and seller in _CLOUDS and proprietary and not key.startswith("grok"):
        return maker
    if own:
        if maker and maker.entry is own.entry:
            return maker
        doubt = "unpriced_size" if seller == "zhipuai" else ""  # it has only the cheapest tier
        return own._replace(maker=maker.entry if maker else None, doubt=doubt)
    if maker:
        # Hosts set prices of their own for a model whose weights are open.
        exact = proprietary or not seller or seller in _PROTOCOLS
        doubt = maker.doubt if exact else "other_price"
        return maker._replace(stand_in=maker.stand_in or bool(seller), doubt=doubt)
    for table in ("openrouter", "github-copilot"):
        if other := _in_table(table, key):
            # With no provider in the log, `vendor/model` is OpenRouter's own spelling.
            theirs = not seller and other.entry and other.entry.id.startswith(f"{name.vendor}/")
            return other._replace(stand_in=True, doubt="" if theirs else "other_price")
    return None


def _makers_entry(key: str) -> Match | None:
    # Google's table also has the models of other makers that Vertex AI hosts.
    tables = ["google"] if key.startswith("gem") else (t for t in _MAKERS if t != "google")
    match = next(filter(None, (_in_table(table, key) for table in tables)), None)
    if match and key.startswith(("gpt-oss", "gemma")):  # their makers leave the selling to others
        return match._replace(stand_in=True, doubt="other_price")
    return match


def _in_table(provider: str, key: str) -> Match | None:
    table = table_of(provider) if provider else {}
    for spelling, tier in names.spellings(key):
        if entry := table.get(spelling):
            own_tier = "standard" if spelling.endswith(("-fast", "-flex")) else ""
            return Match(entry, entry.source, tier or own_tier)
    return None


def _table_named(provider: str) -> str:
    name = re.sub(r"[\s_.:]+", "-", provider.strip().lower())
    known = (table for table, pattern in _PROVIDER_NAMES.items() if re.fullmatch(pattern, name))
    return next(known, name) if name else ""


@lru_cache(maxsize=1)
def _aliases() -> dict[str, str]:
    return {
        names.key_of(alias): names.key_of(model)
        for group in corrections().aliases
        for alias, model in group.names.items()
    }


def surcharge(entry: Entry, region: str) -> float:
    """The factor on a model's token rates when it is served in `region`."""
    key = names.key_of(entry.id)
    for rule in corrections().surcharges if region else ():
        if re.fullmatch(rule.regions, region.lower()) and re.match(rule.models, key):
            return rule.factor
    return 1
