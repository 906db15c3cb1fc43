"""Writes an invented session as Claude Code logs it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from agentteam.core.clock import iso

from .projects import SERVERS, SKILLS
from .sessions import BUILT_IN_TOOLS, SUMMARY, SYSTEM_PROMPT, Call, Record, Session, filler

_UNCACHED = 4  # the end of each request, after its last cache breakpoint
_TOOL_CALL = 40  # tokens of output, without an edit's text
_TOTALS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_input_tokens": "cacheReadInputTokens",
    "cache_creation_input_tokens": "cacheCreationInputTokens",
}


def claude_logs(home: Path, session: Session) -> Iterator[tuple[Path, list[Record]]]:
    """Yield each file of a session, with its records."""
    folder = home / ".claude" / "projects" / session.project.folder.replace("/", "-")
    root, billed = _Log(session), list(session.calls)
    root.add_shape()
    for number, call in enumerate(session.calls):
        if call.compacted:
            root.add_compaction(call)
            cached = session.calls[number - 1].input
            billed.append(call._replace(input=call.compacted, cache_read=cached, output=SUMMARY))
        if call.compacted or not number:
            root.add_starting_context(call)
        root.add_call(call)
        if call.subagent:
            name, log = f"a{session.id[:8]}{number:03}", _Log(session, f"a{number}")
            for subagent_call in call.subagent.calls:
                log.add_call(subagent_call)
            billed += call.subagent.calls
            path = folder / session.id / "subagents" / f"agent-{name}.jsonl"
            about = {"agentType": call.subagent.type, "description": call.action.subject}
            yield path, log.records
            yield path.with_suffix(".meta.json"), [about]
    root.add_unchained("ai-title", aiTitle=session.title)
    root.add_unchained("cost-state", startTime=session.start, modelUsage=_model_usage(billed))
    yield folder / f"{session.id}.jsonl", root.records


class _Log:
    """The records of a session's own conversation, or of one sub-agent's."""

    def __init__(self, session: Session, subagent: str = "") -> None:
        self._session, self._subagent, self._model = session, subagent, session.calls[0].model
        self._parent: str | None = None
        self.records: list[Record] = []

    def add_unchained(self, kind: str, **fields: object) -> None:
        self.records.append({"type": kind, "sessionId": self._session.id, **fields})

    def _add(self, kind: str, at: int, **fields: object) -> None:
        session, uuid = self._session, self._next_id()
        self.add_unchained(
            kind,
            uuid=uuid,
            parentUuid=self._parent,
            isSidechain=bool(self._subagent),
            timestamp=iso(session.start + at),
            cwd=session.project.folder,
            gitBranch=session.branch,
            version="2.1.358",
            **fields,
        )
        self._parent = uuid

    def _next_id(self) -> str:
        return f"{self._session.id}-{self._subagent}-{len(self.records)}"

    def _add_user(self, at: int, content: object, **fields: object) -> None:
        self._add("user", at, promptId=self._session.turn, message={"content": content}, **fields)

    def add_shape(self) -> None:
        sizes = {"Bash": BUILT_IN_TOOLS, **{f"mcp__{s}__search": n for s, n in SERVERS.items()}}
        tools = [{"name": n, "description": self._in_json(size)} for n, size in sizes.items()]
        shape = {"system": filler(SYSTEM_PROMPT, self._model), "tools": tools}
        self.add_unchained("api-request-shape", shapeHash="shape", shape=shape)

    def _in_json(self, tokens: int) -> str:
        """Return text of this size once it is quoted as JSON."""
        return json.dumps(filler(tokens, self._model)).replace("\\n", ";")[1:-1]

    def add_starting_context(self, call: Call) -> None:
        project = self._session.project
        text = filler(project.instructions, self._model)
        rules = {"path": f"{project.folder}/CLAUDE.md", "type": "Project", "content": text}
        skills = "\n".join(f"- {name}: {self._in_json(size)}" for name, size in SKILLS.items())
        self._add("attachment", call.sent_at, attachment={"type": "instructions", "files": [rules]})
        self._add(
            "attachment", call.sent_at, attachment={"type": "skill_listing", "content": skills}
        )

    def add_compaction(self, call: Call) -> None:
        self._add("system", call.sent_at, subtype="compact_boundary")
        self._add_user(call.sent_at, filler(SUMMARY, call.model), isCompactSummary=True)

    def add_call(self, call: Call) -> None:
        """Add a call's prompt, its request, its response and its tool's result."""
        action, id = call.action, self._next_id()
        if call.prompt:
            self._add_user(call.sent_at, call.prompt)
        shape = {} if self._subagent else {"shapeHash": "shape"}
        self.add_unchained(
            "api-request", id=id, timestamp=iso(self._session.start + call.sent_at), **shape
        )
        text = filler(_TOOL_CALL if action.kind == "edit" else call.output - _TOOL_CALL, call.model)
        content: list[Record] = [{"type": "text", "text": text}]
        if action.kind != "answer":
            name, arguments = self._tool_call(call)
            content.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
        message = {
            "id": id,
            "model": call.model,
            "stop_reason": "end_turn" if action.kind == "answer" else "tool_use",
            "usage": _usage(call),
            "content": content,
        }
        self._add("assistant", call.at, requestRef=id, requestId=id, message=message)
        if action.kind == "answer":
            return
        done_at = call.subagent.calls[-1].at if call.subagent else call.at
        text = filler(action.result, call.model)
        result = "Launching skill" if action.kind == "skill" else text
        self._add_user(done_at, [{"type": "tool_result", "tool_use_id": id, "content": result}])
        if action.kind == "skill":
            body = f"Base directory for this skill: ~/.claude/skills/{action.subject}\n{text}"
            self._add_user(done_at, body, isMeta=True)

    def _tool_call(self, call: Call) -> tuple[str, Record]:
        kind, subject = call.action.kind, call.action.subject
        path = f"{self._session.project.folder}/{subject}"
        if call.subagent:
            return "Agent", {"subagent_type": call.subagent.type, "description": subject}
        if kind == "edit":
            text = self._in_json(call.output - 2 * _TOOL_CALL)
            return "Edit", {"file_path": path, "new_string": text}
        return {
            "read": ("Read", {"file_path": path}),
            "run": ("Bash", {"command": subject}),
            "search": (f"mcp__{next(iter(SERVERS))}__search", {"query": subject}),
            "skill": ("Skill", {"skill": subject}),
        }[kind]


def _usage(call: Call) -> dict[str, int]:
    return {
        "input_tokens": _UNCACHED,
        "cache_read_input_tokens": call.cache_read,
        "cache_creation_input_tokens": call.input - call.cache_read - _UNCACHED,
        "output_tokens": call.output,
    }


def _model_usage(calls: list[Call]) -> dict[str, Counter[str]]:
    """Return the session's own totals by model, which alone show what its compactions used."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for call in calls:
        totals[call.model].update({_TOTALS[key]: count for key, count in _usage(call).items()})
    return totals
