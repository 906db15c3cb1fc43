"""Writes an invented session as a Codex rollout."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from agentteam.core.clock import HOUR, MINUTE, iso

from .projects import SKILLS
from .sessions import BUILT_IN_TOOLS, SUMMARY, SYSTEM_PROMPT, WINDOW, Call, Record, Session, filler

_TOOL_CALL = 40  # tokens of output, without a patch's text
# A subscription's windows: the minutes, the percent used before the session, and its growth.
_LIMITS = {"primary": (300, 12, 0.6), "secondary": (10_080, 41, 0.1)}


def codex_logs(home: Path, session: Session) -> Iterator[tuple[Path, list[Record]]]:
    """Yield a session's file, with its records."""
    rollout = _Rollout(session)
    for number, call in enumerate(session.calls):
        if call.compacted:
            rollout.add_compaction(number, call)
        if call.compacted or not number:
            rollout.add_starting_context(call)
        rollout.add_call(number, call)
    day = iso(session.start)[:10].replace("-", "/")
    yield home / ".codex" / "sessions" / day / f"rollout-{session.id}.jsonl", rollout.records


class _Rollout:
    """The records of one thread."""

    def __init__(self, session: Session) -> None:
        self._session, self._model = session, ""
        self._total: Counter[str] = Counter()
        self.records: list[Record] = []
        self._add(
            "session_meta",
            0,
            id=session.id,
            cwd=session.project.folder,
            cli_version="0.177.4",
            git={"branch": session.branch},
            base_instructions={"text": filler(SYSTEM_PROMPT, session.calls[0].model)},
        )

    def _add(self, kind: str, at: int, **payload: object) -> None:
        stamp = iso(self._session.start + at)
        self.records.append({"timestamp": stamp, "type": kind, "payload": payload})

    def _add_message(self, at: int, role: str, text: str) -> None:
        content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text}]
        self._add("response_item", at, type="message", role=role, content=content)

    def add_starting_context(self, call: Call) -> None:
        project, at = self._session.project, call.sent_at

        def line(tokens: int) -> str:
            return filler(tokens, call.model).replace("\n", ";")

        tools = [{"name": "exec_command", "description": line(BUILT_IN_TOOLS)}]
        self._add("response_item", at, type="additional_tools", tools=tools)
        skills = "".join(f"\n- {name}: {line(size)}" for name, size in SKILLS.items())
        self._add_message(at, "developer", f"<skills_instructions>\n### Available skills{skills}")
        rules = f"<INSTRUCTIONS>{filler(project.instructions, call.model)}</INSTRUCTIONS>"
        self._add_message(at, "user", f"# AGENTS.md instructions for {project.folder}\n{rules}")

    def add_compaction(self, number: int, call: Call) -> None:
        id, cached = f"{self._session.id}-{number}-summary", self._session.calls[number - 1].input
        summarizing = call._replace(input=call.compacted, cache_read=cached, output=SUMMARY)
        self._add_usage(id, number, summarizing._replace(at=call.sent_at))
        summary = filler(SUMMARY, call.model)
        self._add("compacted", call.sent_at, message=summary, compaction_response_id=id)

    def add_call(self, number: int, call: Call) -> None:
        """Add a call's prompt, its response, its usage and its tool's result."""
        action, id = call.action, f"{self._session.id}-{number}"
        if call.model != self._model:
            self._model = call.model
            self._add("turn_context", call.sent_at, turn_id=self._session.turn, model=call.model)
        if call.prompt:
            self._add_message(call.sent_at, "user", call.prompt)
        text = filler(call.output - _TOOL_CALL, call.model)
        if action.kind == "answer":
            self._add_message(call.at, "assistant", text)
            self._add_usage(id, number, call)
            return
        if action.kind == "edit":
            name, arguments = "apply_patch", {"path": action.subject, "patch": text}
        else:
            self._add("response_item", call.at, type="reasoning", summary=[{"text": text}])
            command = {"read": "cat {}", "skill": "cat ~/.codex/skills/{}/SKILL.md", "run": "{}"}
            name, arguments = "exec_command", {"cmd": command[action.kind].format(action.subject)}
        tool_call = {"call_id": id, "name": name, "arguments": json.dumps(arguments)}
        self._add("response_item", call.at, type="function_call", **tool_call)
        self._add_usage(id, number, call)
        output = filler(action.result, call.model)
        self._add("response_item", call.at, type="function_call_output", call_id=id, output=output)

    def _add_usage(self, id: str, number: int, call: Call) -> None:
        usage = {
            "input_tokens": call.input,
            "cached_input_tokens": call.cache_read,
            "cache_write_input_tokens": 0,
            "output_tokens": call.output,
        }
        self._total.update(usage)
        total = dict(self._total)
        self._add(
            "token_usage_record", call.at, response_id=id, usage=usage, thread_token_usage=total
        )
        limits = {
            name: {
                "used_percent": round(used + growth * number),
                "window_minutes": minutes,
                "resets_at": (self._session.start + HOUR + minutes * MINUTE // 2) // 1000,
            }
            for name, (minutes, used, growth) in _LIMITS.items()
        }
        info = {"total_token_usage": total, "last_token_usage": usage}
        self._add(
            "event_msg",
            call.at,
            type="token_count",
            info={**info, "model_context_window": WINDOW},
            rate_limits={"limit_id": "codex", **limits},
        )
