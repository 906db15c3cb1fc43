"""Makes the scripted provider bill as a real one does: a tokenizer's count, and a prompt cache.

Nothing here uses the product's estimator or prices, so the bill can check a predicted saving.
The caches follow the providers' documentation. Anthropic's keeps a request up to each marked
block, for the lifetime that the mark asks for. OpenAI's keeps every start of a request for five
minutes, and reads it back in steps of 128 tokens. Google's protocol is billed as OpenAI's are.
"""

import json
import os
import shutil
import subprocess
import time
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from support.live import require
from support.provider_protocols import anthropic_messages

LIFETIMES = {"5m": 300, "1h": 3600}
# US dollars for a million tokens, whatever the model.
RATES = {"input": 10, "cacheRead": 1, "cacheWrite": 12.5, "cacheWrite1h": 20, "output": 50}
_FRAMING = 4  # tokens round each block


class Block(NamedTuple):
    text: str
    mark: str = ""  # the lifetime for which the request up to here is to be cached
    role: str = ""  # `model` for what the model wrote, and `tool` for a tool's result


class Meter:
    """Takes over a provider's usage figures, once it has its protocols. A context manager."""

    def __init__(self, provider):
        modules = [Path(folder).parent for folder in os.environ["PATH"].split(":")]
        found = next((m for m in modules if (m / "@anthropic-ai/tokenizer").is_dir()), None)
        self._counter = subprocess.Popen(
            [require(shutil.which("node"), "node"), Path(__file__).with_name("token_counter.cjs")],
            env={"NODE_PATH": str(require(found, "the npm package @anthropic-ai/tokenizer"))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._tokens = cache(self._count)
        self.blocks = {}  # of each call's request, by the call's id
        self._cached = {}  # the expiry and lifetime of each start of a request
        self._families = {}  # the tokenizer of each call
        self._usd = 0.0
        for path, protocol in provider.protocols.items():
            provider.protocols[path] = partial(self._serve, _BLOCKS[path], protocol)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._counter.communicate()

    def settle(self):
        """Return the bill so far, and begin a new one with an empty cache."""
        usd, self._usd, self._cached = self._usd, 0.0, {}
        return usd

    def tokens(self, call, text):
        """Return the size of a text in a call's request, with no framing."""
        return self._tokens(self._families[call.id], text) - _FRAMING

    def _count(self, family, text):
        print(json.dumps([family, text]), file=self._counter.stdin, flush=True)
        return int(self._counter.stdout.readline()) + _FRAMING

    def _serve(self, blocks_of, protocol, call, reply, model):
        family = self._families[call.id] = "claude" if protocol is anthropic_messages else "gpt"
        blocks = self.blocks[call.id] = list(blocks_of(call.request))
        sizes = list(accumulate((self._tokens(family, b.text) for b in blocks), initial=0))
        starts = list(accumulate(blocks, lambda key, b: hash((key, b.text)), initial=model or ""))
        now = time.monotonic()
        warm = [n for n, key in enumerate(starts) if self._cached.get(key, (0,))[0] > now]
        for n in warm:  # a read renews what it reads
            lifetime = self._cached[starts[n]][1]
            self._cached[starts[n]] = now + lifetime, lifetime
        read = end = sizes[max(warm, default=0)]
        written = dict.fromkeys(LIFETIMES, 0)
        for n, block in enumerate(blocks, 1):
            if block.mark and sizes[n] > end:
                self._cached[starts[n]] = now + LIFETIMES[block.mark], LIFETIMES[block.mark]
                written[block.mark] += (sizes[n] - end) * (family == "claude")
                end = sizes[n]
        call.input, call.cache_read = sizes[-1], read if family == "claude" else read // 128 * 128
        said = [reply.text, *(_call_text(tool.name, tool.input) for tool in reply.tools)]
        call.output = sum(self._tokens(family, text) for text in said)
        counts = {
            "input": call.input - call.cache_read - sum(written.values()),
            "cacheRead": call.cache_read,
            "cacheWrite": written["5m"],
            "cacheWrite1h": written["1h"],
            "output": call.output,
        }
        self._usd += sum(RATES[kind] * tokens for kind, tokens in counts.items()) / 1e6
        if family == "gpt":
            return protocol(call, reply, model)
        return anthropic_messages(call, reply, model, written)


def explain_at_meters_rates(box, model):
    """Return the `explain` report of the last session, with a model priced as the meter does."""
    box.state.mkdir(mode=0o700, exist_ok=True)
    (box.state / "tsdb.yaml").write_text(json.dumps({"prices": {"overrides": {model: RATES}}}))
    return json.loads(box.token("explain", "--session", "last", "--json", "--no-daemon").stdout)


def _anthropic_blocks(request):
    pieces = [("", tool) for tool in request.get("tools", ()) if not tool.get("defer_loading")]
    for message in ({"role": "system", "content": request["system"]}, *request["messages"]):
        content = message["content"]
        for piece in [{"text": content}] if isinstance(content, str) else content:
            role = "tool" if piece.get("type") == "tool_result" else _ROLES.get(message["role"], "")
            pieces.append((role, piece))
    for role, piece in pieces:
        control = piece.get("cache_control")
        text = _text_of({key: value for key, value in piece.items() if key != "cache_control"})
        if not text.startswith("x-anthropic-billing-header"):  # the provider takes this out
            yield Block(text, control.get("ttl", "5m") if control else "", role)


def _responses_blocks(request):
    for piece in (*request.get("tools", ()), request.get("instructions", ""), *request["input"]):
        yield Block(_text_of(piece), "5m")


def _chat_blocks(request):
    yield from (Block(_text_of(tool["function"]), "5m") for tool in request.get("tools", ()))
    for message in request["messages"]:
        calls = [found["function"] for found in message.get("tool_calls") or ()]
        texts = [_call_text(found["name"], found["arguments"]) for found in calls]
        for text in filter(None, [_text_of(message.get("content") or ""), *texts]):
            yield Block(text, "5m", _ROLES.get(message["role"], ""))


def _gemini_blocks(request):
    for group in request.get("tools", ()):
        yield from (Block(_text_of(tool), "5m") for tool in group["functionDeclarations"])
    for content in (request["systemInstruction"], *request["contents"]):
        for part in content["parts"]:
            if called := part.get("functionCall"):
                yield Block(_call_text(called["name"], called["args"]), "5m", "model")
            elif result := part.get("functionResponse"):
                yield Block(_text_of(result["response"]), "5m", "tool")
            else:
                yield Block(_text_of(part), "5m", _ROLES.get(content.get("role"), ""))


_ROLES = {"assistant": "model", "model": "model", "tool": "tool"}
_BLOCKS = {
    "/v1/messages": _anthropic_blocks,
    "/v1/responses": _responses_blocks,
    "/v1/chat/completions": _chat_blocks,
    ":streamGenerateContent": _gemini_blocks,
}


def _text_of(piece):
    """Return what a model reads of a piece of a request, without ids and other metadata."""
    if isinstance(piece, str):
        return piece
    if isinstance(piece, list):
        return "\n".join(map(_text_of, piece))
    for key in ("text", "content", "output", "tools"):
        if key in piece:
            return _text_of(piece[key])
    if piece.get("type") in ("tool_use", "function_call", "custom_tool_call"):
        return _call_text(piece["name"], piece.get("input", piece.get("arguments")))
    return json.dumps(piece, separators=(",", ":"), ensure_ascii=False)


def _call_text(name, arguments):
    return f"{name} {arguments if isinstance(arguments, str) else json.dumps(arguments)}"
