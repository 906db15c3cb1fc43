"""Reads a model's name as a runtime logs it, and says which spellings mean the same model.

Only the decorations listed here are ever removed. Any other suffix may name another model, such
as `-mini`, `-pro` or `-spark`, so a name is never matched by its prefix.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# These families have one maker, whose list price the clouds and gateways charge too.
PROPRIETARY = re.compile(r"claude-|gpt-\d|o\d|codex-|gemini-|grok-")

_BEDROCK = re.compile(r"(?:(us-gov|[a-z]{2}|apac|global)\.)?([a-z]+)\.([a-z].*)")
_GATEWAY_PREFIX = re.compile(r"^[a-z-]+?-(?=claude-|gpt-\d|gemini-\d)")
_VERSION_POINT = re.compile(r"(?<=\d)[.p](?=\d)|[_ @]")  # Fireworks writes 2.5 as 2p5
_VERSION_FIRST = re.compile(r"^claude-(\d(?:-\d)?)-(opus|sonnet|haiku|fable|mythos)")
_TIER = re.compile(r"-(fast|priority|flex|ultrafast)(?=-|$)")
_ANY_MODELS_SUFFIX = (
    r"-20\d{6}|-20\d\d-\d\d-\d\d|-latest|-default|-maas"  # a snapshot
    r"|:(?:beta|thinking|exacto|floor|nitro|online)"  # a route on OpenRouter
    r"|[:-]cloud"
)
_SUFFIX = re.compile(rf"(?:{_ANY_MODELS_SUFFIX}|(?<=pro|ash|-r1)-[01]\d[0-3]\d)$")
_PROPRIETARY_SUFFIX = re.compile(
    rf"(?:{_ANY_MODELS_SUFFIX}|-v\d(?::\d)?|-00\d|-(?:preview|exp)(?:-\d\d-\d+)?|-customtools|-1m"
    r"|[-:](?:think(?:ing)?(?::\w+)?|thought|none|minimal|low|medium|high|xhigh)"  # an effort
    r"|(?<=\d-\d)-max)$"
)
# An Ollama tag (a size, a quantization or `latest`), or a file format for local inference.
_LOCAL = re.compile(
    r":(?:latest|(?:\d+x|e)?[\d.]+[bm]|i?q\d|[bf]p?f?16)(?![a-z]|.*cloud)|[.-]gguf|\bmlx\b|^hf\.co/"
)


class ModelName(NamedTuple):
    """A logged name, taken apart."""

    key: str  # the model's own name, in the spelling that the tables are indexed by
    route: str  # the provider that the name itself gives, such as `bedrock` or `openrouter`
    region: str
    vendor: str  # the maker's prefix in a Bedrock id, or the path before the model's name
    free: bool
    local: bool


def parse(model: str) -> ModelName:
    """Take a logged name apart, such as `bedrock/us.anthropic.claude-opus-4-8[1m]`."""
    text = model.partition("[")[0].strip().lower()  # `[1m]` is a context size
    *path, name = text.split("/")
    route, vendor = (path[0], path[-1]) if path else ("", "")
    region = next((part for part in path if re.match(r"(us|eu)(-|$)", part)), "")
    if path[:2] == ["accounts", "fireworks"]:
        route = "fireworks"
    elif name.startswith(("databricks-", "system.ai.")):
        route = "databricks"
    elif bedrock := _BEDROCK.fullmatch(name):
        route, vendor, name = "bedrock", bedrock[2], bedrock[3]
        # With no profile prefix, the tables give Claude its global price, and others the regional.
        profile = bedrock[1] or ("" if vendor == "anthropic" else "regional")
        region = region if region.startswith("us-gov") else profile
    free = name == "free" or name.endswith((":free", "-free"))
    key = key_of(_GATEWAY_PREFIX.sub("", name))
    return ModelName(key, route, region, vendor, free, bool(_LOCAL.search(text)))


def key_of(name: str) -> str:
    """Reduce a name to one spelling: `anthropic/Claude-4.5-Sonnet` is `claude-sonnet-4-5`."""
    name = name.rpartition("/")[2].lower().removeprefix("databricks-").removeprefix("system.ai.")
    return _VERSION_FIRST.sub(r"claude-\2-\1", _VERSION_POINT.sub("-", name))


def spellings(key: str) -> Iterator[tuple[str, str]]:
    """Yield the keys to look a model up by, the most exact first, each with the tier it implies.

    OpenCode and some gateways log a service tier as a suffix: `claude-opus-4-8-fast`.
    """
    for spelling in _without_suffixes(key):
        yield spelling, ""
    if PROPRIETARY.match(key) and not key.startswith("grok") and (tier := _TIER.search(key)):
        for spelling in _without_suffixes(_TIER.sub("", key)):
            yield spelling, tier[1].replace("priority", "fast")


def _without_suffixes(key: str) -> Iterator[str]:
    suffix = _PROPRIETARY_SUFFIX if PROPRIETARY.match(key) else _SUFFIX
    while True:
        yield key
        if key.startswith(("gemini-", "kimi-")):  # some have only ever had a preview's name
            yield f"{key}-preview"
        key, removed = suffix.subn("", key)
        if not removed:
            return
