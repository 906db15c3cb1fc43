"""Pairs a log's messages with their rows in the database, for releases that log no usage."""

from agentteam.runtimes.logs.decode_context import DecodeContext

from .database import rows_of_session
from .records import Row

_LATE_MS = 1000  # a row is as a rule written just before its message


class SessionRows:
    """The rows of one session that no message has taken. They are read when first wanted."""

    def __init__(self, database: str, session_id: str, last_taken: int) -> None:
        self._database, self._session_id, self._last_taken = database, session_id, last_taken
        self._waiting: dict[str, list[tuple[int, Row]]] | None = None  # by agent, latest first

    def take(
        self, agent: str, output: int | None, since: int, until: int, ctx: DecodeContext
    ) -> Row | None:
        """Return the row of the message that an agent asked for at `since` and got at `until`."""
        if self._waiting is None:
            self._waiting = self._read(ctx)
        waiting, found = self._waiting.get(agent, []), None
        while waiting and waiting[-1][0] <= (until if found else until + _LATE_MS):
            at, row = waiting[-1]
            fits = at >= since and output in (None, row.output_tokens)
            if not fits and at > until:
                break
            waiting.pop()
            if fits:
                found, self._last_taken = row, max(self._last_taken, row.id)
                if output is not None or at == until:
                    break
        return found

    def close(self) -> int:
        """Forget the rows, since the next read may find more. Returns the last id taken."""
        self._waiting = None
        return self._last_taken

    def _read(self, ctx: DecodeContext) -> dict[str, list[tuple[int, Row]]]:
        waiting: dict[str, list[tuple[int, Row]]] = {}
        for row in reversed(rows_of_session(self._database, self._session_id, self._last_taken)):
            if row.initiator not in ("compaction", "mcp-sampling"):
                agent = row.agent_id or row.parent_tool_call_id or ""
                waiting.setdefault(agent, []).append((ctx.time(row.created_at), row))
        return waiting
