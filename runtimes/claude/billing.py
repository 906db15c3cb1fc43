"""What a Claude Code response was billed for: its model calls, its route and its web searches."""

import re
from functools import lru_cache

from msgspec.structs import replace

from agentteam.core.model.observation import Observation, Origin
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.fields import unpack

from .records import Iteration, Line, Message

_BEDROCK = re.compile(r"(?:.*/)?(?:(?P<region>[a-z]{2,6}(?:-gov)?)\.)?anthropic\.|arn:aws")
_REGION = re.compile(r"[a-z]{2}")  # else "", "global" or "not_available"
# A refusal that comes before any output is billed only in these categories:
# https://platform.claude.com/docs/en/build-with-claude/refusals-and-fallback/pricing
_BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")
# Iterations that a response's own usage leaves out, with the origin of each.
_SIDE_CALLS: dict[str, Origin] = {"advisor_message": "subagent", "compaction": "compaction"}
_NOTHING_NEW = {"entered": (), "used": (), "tasks": (), "after_compaction": False}
SEARCH_RESULT = re.compile(rb'\{\s*"query"')  # how the WebSearch tool's result starts


@lru_cache(maxsize=256)
def route_of(requested_model: str | None, inference_geo: str | None) -> tuple[str, str]:
    """Return the provider and the region of a call. Each is empty unless the log shows it."""
    requested = requested_model or ""
    region = inference_geo if inference_geo and _REGION.fullmatch(inference_geo) else ""
    if bedrock := _BEDROCK.match(requested):
        return "bedrock", region if bedrock["region"] in (None, "global") else bedrock["region"]
    return "vertex" if "@" in requested else "", region


def whole_input(usage: Iteration) -> int:
    """Return the input with cache reads and writes, which `input_tokens` leaves out."""
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return usage.input_tokens + cached


def one_hour_write(usage: Iteration) -> int:
    if usage.cache_creation is None or not (size := usage.cache_creation.ephemeral_1h_input_tokens):
        return 0
    return min(size, usage.cache_creation_input_tokens or 0)


def is_free_refusal(message: Message) -> bool:
    """Return whether a response is a refusal that reports its tokens but is not billed."""
    if message.stop_reason != "refusal" or message.usage is None or message.usage.output_tokens:
        return False
    details = unpack(message.stop_details)
    return isinstance(details, dict) and details.get("category") not in _BILLED_REFUSALS


def searches_in_result(line: Line) -> int:
    """Count the searches behind a WebSearch result, which lists the hits of each search."""
    result = unpack(line.tool_use_result)
    if "durationSeconds" not in result or not isinstance(found := result.get("results"), list):
        return 0
    return sum(isinstance(hits, dict) for hits in found)


def calls_of_response(
    response: Observation, message: Message, iterations: list[Iteration], ctx: DecodeContext
) -> list[Observation]:
    """Split a response into the model calls that its `usage.iterations` lists.

    The response's own usage is the sum of the iterations that produced its message. It leaves out
    an advisor, a compaction, and each attempt that a model refused before a fallback answered.
    """
    fallbacks = [step for step in iterations if step.type == "fallback_message"]
    if fallbacks:  # a line from before the refusal still names the model that refused
        response.model = fallbacks[-1].model or response.model
    own, others = [], []
    for index, step in enumerate(iterations):
        call = _call_of(step, response, ctx.hash(f"{response.key} iteration {index}"))
        if step.type in _SIDE_CALLS:
            others.append(call)
        elif not fallbacks or step is fallbacks[-1] or step.model == response.model:
            own.append(call)
        elif step.output_tokens or _is_billed_refusal(step, message):
            call.model = step.model or ""
            others.append(call)
    listed = sum(call.input for call in own), sum(call.output for call in own)
    if not own or listed != (response.input, response.output):
        return [response, *others] if own or response.input else others
    first = own[0]
    first.key, first.detail = response.key, response.detail
    first.web_searches = response.web_searches
    return [*own, *others]


def _call_of(step: Iteration, response: Observation, key: int) -> Observation:
    answers = step.type not in _SIDE_CALLS and step.model in (None, response.model)
    return replace(
        response,
        key=key,
        model=step.model or (response.model if step.type != "advisor_message" else ""),
        origin=_SIDE_CALLS.get(step.type, response.origin),
        input=whole_input(step),
        cache_read=step.cache_read_input_tokens,
        cache_write=step.cache_creation_input_tokens,
        cache_write_1h=one_hour_write(step),
        output=step.output_tokens,
        tier=response.tier if answers else "standard",
        detail=response.detail and replace(response.detail, **_NOTHING_NEW),
        web_searches=0,
    )


def _is_billed_refusal(attempt: Iteration, message: Message) -> bool:
    """Look up why an attempt was refused, in the `fallback` block that follows the attempt."""
    content = unpack(message.content)
    return isinstance(content, list) and any(
        isinstance(block, dict)
        and block.get("type") == "fallback"
        and (block.get("trigger") or {}).get("category") in _BILLED_REFUSALS
        and (block.get("from") or {}).get("model") in (None, attempt.model)
        for block in content
    )
