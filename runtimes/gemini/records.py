"""The fields of a Gemini CLI log line that matter. `Raw` ones are decoded only when needed."""

from msgspec import Raw, Struct, field

from agentteam.runtimes.logs.fields import ABSENT, Count


class Tokens(Struct, gc=False):
    input: Count  # includes `cached`
    output: Count  # excludes `thoughts`
    cached: Count | None = None
    thoughts: Count = 0
    tool: Count = 0  # input from tools that the provider ran, counted apart
    total: Count = 0


class Changes(Struct, rename="camel", gc=False):
    """The value of a `$set` line."""

    session_id: str | None = None  # written at a resume, and before a compaction's summary
    summary: Raw = ABSENT
    messages: "list[Line] | None" = None  # some releases repeat the whole history


class Line(Struct, rename="camel", gc=False):
    """The session's header, a message, or an edit of earlier messages."""

    session_id: str | None = None
    project_hash: str | None = None
    start_time: str | None = None
    kind: str | None = None
    summary: Raw = ABSENT

    id: str = ""
    type: str = ""
    timestamp: str | float | None = None
    content: Raw = ABSENT
    tokens: Tokens | None = None
    model: str | None = None
    tool_calls: Raw = ABSENT

    changes: Changes | None = field(default=None, name="$set")
    patch: Raw = field(default=ABSENT, name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")
