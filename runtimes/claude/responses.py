"""Telling Claude Code's responses apart. A response is logged as one line per content block."""

import zlib

from msgspec import Struct

from agentteam.core.model import quality
from agentteam.runtimes.logs.decode_context import DecodeContext

from .records import Line, Message

_REAL_ID = 20  # characters; a gateway's constant id is usually shorter


class Response(Struct, array_like=True, gc=False):
    """What the lines of one response have said so far."""

    request: str  # its request id; empty behind some gateways
    key: int
    variant: int
    input: int
    output: int
    finished: bool
    flags: int  # those that all its lines share
    prompts: int = 0  # how many prompts, and user lines, the log had before its first line
    user_lines: int = 0
    at: int = 0
    web_searches: int = 0  # made by the WebSearch tool since the response before

    def is_continued_by(self, line: Line, input: int, prompts: int, user_lines: int) -> bool:
        """Return whether a line with this response's message id is a part of this response."""
        request = line.request_id or line.request_ref or ""
        if request or self.request:
            return request == self.request
        # A gateway may give every response one id. Tool results, though, can lie between the
        # lines of one response, whose id then looks like a real one.
        if self.prompts != prompts or self.input not in (0, input):
            return False
        if self.user_lines == user_lines:
            return True
        message = line.message
        unique = message is not None and len(message.id or "") >= _REAL_ID and not self.flags
        return self.input == input and unique


def begin_response(
    line: Line, message: Message, input: int, reused_id: bool, ctx: DecodeContext
) -> Response:
    """Start a response from its first line, with a key that every copy of the line gets too."""
    request = line.request_id or line.request_ref or ""
    if line.request_ref:
        name = f"claude request {line.request_ref}"
    elif request:
        name = f"claude message {message.id or request}"
    elif not reused_id and len(message.id or "") >= _REAL_ID:
        name = f"claude message {message.id} {input}"  # a side question's replay has a new time
    else:
        name = f"claude message {message.id} {line.timestamp or line.uuid} {input}"
    variant = zlib.crc32(f"{message.id} {request or line.timestamp or line.uuid}".encode()) + 1
    output = message.usage.output_tokens if message.usage else 0
    flags = quality.REUSED_ID if reused_id and not request else 0
    finished = is_finished(message, input)
    return Response(request, ctx.hash(name), variant, input, output, finished, flags)


def is_finished(message: Message, input: int) -> bool:
    """Return whether a line has final counts. A gateway that reports none leaves an input of 0."""
    return message.stop_reason is not None and input > 0
