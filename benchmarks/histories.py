"""Write a synthetic home folder of runtime logs, with its true totals.

    python benchmarks/histories.py OUT [--shape mixed] [--mib 1024] [--seed 1] [--days 60]

OUT/home holds the logs, and OUT/truth.json the totals per runtime and per UTC day.
"""

import argparse
import json
import os
import random
import sys
import uuid
from collections import Counter, defaultdict
from pathlib import Path

import zstandard

from agentteam.core.clock import DAY, iso, now

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import logs
from support.formats import copilot, gemini, pi, qwen

# For each shape: the formats that its sessions have, and a session's size given a random draw.
SHAPES = {
    "mixed": (["claude", "claude", "older_codex"], lambda draw: draw),
    "current": (["current_claude", "current_claude", "codex"], lambda draw: draw),
    "one-file": (["claude"], lambda draw: 1 << 40),
    "tiny-files": (["claude", "codex"], lambda draw: 1),
    "compressed": (["codex"], lambda draw: draw),
    "kimi": (["kimi"], lambda draw: draw),
    "opencode": (["opencode"], lambda draw: draw),
    "gemini": (["gemini"], lambda draw: draw),
    "qwen": (["qwen"], lambda draw: draw),
    "copilot": (["copilot"], lambda draw: draw),
    "pi": (["pi"], lambda draw: draw),
}
_RUNTIMES = {"current_claude": "claude", "older_codex": "codex"}
_NO_CACHE_WRITES = ("codex", "gemini", "qwen")
_WORDS = [
    "the",
    "for",
    "x",
    "=",
    "self.value",
    "return",
    '"name":',
    "{",
    "}",
    "\n   ",
    "naïve",
    "数据",
]


# About as many more fields as a real usage record has, and a real tool result.
_COPILOT_TELEMETRY = {f"someTelemetry{n}": 1234.5 for n in range(24)}


def _encoded(records):
    dumped = (json.dumps(record, separators=(",", ":"), ensure_ascii=False) for record in records)
    return "".join(line + "\n" for line in dumped).encode()


class Writer:
    def __init__(self, home, seed):
        self.home, self.rng = home, random.Random(seed)
        self.words = " ".join(self.rng.choices(_WORDS, k=200_000))
        self.runtimes, self.daily = defaultdict(Counter), defaultdict(Counter)
        self.opencode, self.copilot_rows, self.qwen_exits = None, [], {}

    def text(self, typical):
        size = min(int(typical * self.rng.expovariate(1) ** 2), 300_000)
        start = self.rng.randrange(len(self.words) - size)
        return self.words[start : start + size]

    def id(self):
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def calls(self, runtime, at):
        """(second, counts) for ever. A call is in the truth once it has been asked for."""
        context = 12_000
        while True:
            at += self.rng.randrange(500, 6_000)
            write = 0 if runtime in _NO_CACHE_WRITES else self.rng.randrange(2_500)
            counts = self.rng.randrange(1, 700), context, write, self.rng.randrange(30, 1_200)
            context = sum(counts[:3]) if context < 190_000 else 16_000
            for totals in (self.runtimes[runtime], self.daily[iso(at)[:10]]):
                totals.update(input=sum(counts[:3]), cache_read=counts[1], cache_write=write)
                totals.update(output=counts[3], calls=1)
            yield (at - logs.START + 0.5) / 1000, counts

    def session(self, form, size, at, compressed):
        """Returns the bytes written."""
        session, cwd = self.id(), f"/work/project-{self.rng.randrange(30)}"
        self.closing = list  # returns the records that end the session
        calls = self.calls(_RUNTIMES.get(form, form), at)
        if form == "opencode":
            return self._opencode(session, calls, size, at)
        name, records = getattr(self, f"_{form}")(session, cwd, calls, (at - logs.START) / 1000)
        path, written = self.home / (name + ".zst" * compressed), 0
        path.parent.mkdir(parents=True, exist_ok=True)
        with (zstandard.open if compressed else open)(path, "wb") as file:
            for batch in records:
                if (written := written + file.write(_encoded(batch))) >= size:
                    break
            file.write(_encoded(self.closing()))
        os.utime(path, (logs.ms(self.last_second) / 1000,) * 2)
        return written

    def _each(self, calls):
        for self.last_second, counts in calls:
            yield self.last_second, counts, self.id()

    def _claude(self, session, cwd, calls, start, current=False):
        about = {"session": session, "cwd": cwd, **({"promptId": self.id()} if current else {})}

        def records():
            batch, total = [logs.prompt(start, self.text(200), **about)], (0, 0, 0, 0)
            if current:
                tools = [
                    {"name": n, "description": self.text(4000)} for n in ("Bash", "mcp__db__run")
                ]
                shape = {"system": self.text(6000), "tools": tools}
                rules = {"path": f"{cwd}/CLAUDE.md", "type": "Project", "content": self.text(3000)}
                batch.append(
                    logs.claude_line(
                        "api-request-shape", start, session, cwd, shapeHash="h", shape=shape
                    )
                )
                batch.append(
                    {**logs.attachment(start, "instructions", files=[rules]), "sessionId": session}
                )
            for second, counts, id in self._each(calls):
                fields = {
                    "session": session,
                    "cwd": cwd,
                    "uuid": self.id(),
                    "parentUuid": self.id(),
                }
                if current:
                    fields["requestRef"] = id
                    batch.append(
                        logs.claude_line("api-request", second, session, cwd, id=id, shapeHash="h")
                    )
                thought = [{"type": "thinking", "thinking": self.text(400), "signature": id * 12}]
                use = [
                    {
                        "type": "tool_use",
                        "id": id,
                        "name": "Bash",
                        "input": {"command": self.text(150)},
                    }
                ]
                batch.append(
                    logs.answer(id, second, (*counts[:3], 3), stop=None, content=thought, **fields)
                )
                batch.append(
                    logs.answer(id, second, counts, stop="tool_use", content=use, **fields)
                )
                output = self.text(1200)
                batch.append(
                    logs.tool_result(second, id, output, toolUseResult={"stdout": output}, **about)
                )
                total = [a + b for a, b in zip(total, counts, strict=True)]
                if current and self.rng.random() < 0.05:
                    batch.append(logs.cost_state(total, start=start - 1, session=session))
                yield batch
                batch = []

        return logs.claude_path(session, cwd.rpartition("/")[2]), records()

    def _current_claude(self, *arguments):
        return self._claude(*arguments, current=True)

    def _codex(self, session, cwd, calls, start, current=True):
        def records():
            meta = {"cwd": cwd, "base_instructions": {"text": self.text(5000)}}
            batch, total = logs.codex_start(session, start, **meta), (0, 0, 0)
            for second, counts, id in self._each(calls):
                call = sum(counts[:3]), counts[1], counts[3]
                total = tuple(a + b for a, b in zip(total, call, strict=True))
                item = {"call_id": id, "name": "shell", "arguments": self.text(150)}
                batch.append(
                    logs.codex_line(
                        "response_item", second, type="reasoning", encrypted_content=id * 30
                    )
                )
                batch.append(logs.codex_line("response_item", second, type="function_call", **item))
                if current:
                    batch.append(
                        logs.usage_record(
                            id, second, call, thread_token_usage=logs.codex_usage(*total)
                        )
                    )
                batch.append(logs.token_count(second, total, call))
                result = {"type": "function_call_output", "call_id": id, "output": self.text(2000)}
                yield [*batch, logs.codex_line("response_item", second, **result)]
                batch = []

        day = iso(logs.ms(start))[:10]
        return (
            f".codex/sessions/{day.replace('-', '/')}/rollout-{day}T00-00-00-{session}.jsonl",
            records(),
        )

    def _older_codex(self, *arguments):
        return self._codex(*arguments, current=False)

    def _kimi(self, session, cwd, calls, start):
        def records():
            for second, counts, id in self._each(calls):
                begin, record, end = (
                    {**r, "time": logs.ms(second)} for r in logs.kimi_step(id, second, counts)
                )
                call = logs.kimi_event(
                    "tool.call", second, toolCallId=id, name="Bash", argsRaw=self.text(300)
                )
                result = logs.kimi_event(
                    "tool.result", second, toolCallId=id, result={"output": self.text(3000)}
                )
                yield [begin, record, call, result, end]

        return logs.kimi_path(f"session_{session}"), records()

    def _gemini(self, session, cwd, calls, start):
        def records():
            batch = [gemini.header(session, start), gemini.prompt(self.id(), start, self.text(200))]
            for second, (fresh, read, _, output), id in self._each(calls):
                shown, args = self.text(1200), {"command": self.text(150)}
                about = {"description": self.text(400), "resultDisplay": shown}
                lines = gemini.tool_round(id, second, 0, "run_shell_command", args, shown, **about)
                said = gemini.answer(id, second, fresh + read, read, output - 9, thoughts=9)
                said["thoughts"] = [{"subject": "Plan", "description": self.text(400)}]
                yield [*batch, said, gemini.TOUCH, lines[1] | said, lines[2] | said, *lines[3:]]
                batch = []

        folder = self.home / ".gemini/tmp" / cwd.rpartition("/")[2]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".project_root").write_text(cwd)
        name = f"session-{iso(logs.ms(start))[:16].replace(':', '-')}-{session[:8]}.jsonl"
        return f".gemini/tmp/{folder.name}/chats/{name}", records()

    def _qwen(self, session, cwd, calls, start):
        def records():
            batch, parent = [qwen.prompt(self.id(), start, self.text(200))], None
            record = self.qwen_exits[session] = {"start": start, "cwd": cwd, "calls": []}
            for second, (fresh, read, _, output), id in self._each(calls):
                shown, args = self.text(1200), {"command": self.text(150)}
                lines = qwen.tool_round(id, second, 0, "run_shell_command", args, shown)
                parts = [{"text": self.text(400), "thought": True}, lines[1]["message"]["parts"][1]]
                lines[:2] = qwen.call(id, second, fresh + read, read, output, parts=parts)
                lines[2]["systemPayload"]["uiEvent"]["function_args"] = args
                lines[3]["toolCallResult"] = {"callId": id, "resultDisplay": shown}
                batch += lines
                for line in batch:
                    line |= {"sessionId": session, "cwd": cwd, "parentUuid": parent}
                    parent = line["uuid"]
                record["calls"].append((fresh + read, read, output))
                record["end"] = second + 1
                yield batch
                batch = []

        return f".qwen/projects/{cwd.replace('/', '-')}/chats/{session}.jsonl", records()

    def write_qwen_exits(self):
        """Write each session's total at exit, which has to be checked against its log."""
        with (self.home / qwen.EXITS).open("w") as file:
            for session, ran in self.qwen_exits.items():
                total, tools = map(sum, zip(*ran["calls"], strict=True)), len(ran["calls"])
                times = ran["start"] - 1, ran["end"]
                record = qwen.exit_record(*times, *total, session=session, tools=tools)
                print(json.dumps(record | {"project": ran["cwd"]}), file=file)

    def _pi(self, session, cwd, calls, start):
        def records():
            opening = pi.system(start, ["read", "bash"], preamble=self.text(3000))
            batch = [pi.header(session, start, cwd=cwd), opening, pi.prompt(start, self.text(200))]
            for second, counts, id in self._each(calls):
                prices = dict.fromkeys(
                    ("input", "output", "cacheRead", "cacheWrite", "total"), 0.01
                )
                used = {**pi.usage(counts), "cost": prices}
                tool = "bash", {"command": self.text(150)}
                reply = pi.reply(second, tool=tool, usage=used, responseId=id)
                thought = {
                    "type": "thinking",
                    "thinking": self.text(400),
                    "thinkingSignature": id * 12,
                }
                reply["message"]["content"].insert(0, thought)
                yield [*batch, reply, pi.result(second + 0.1, self.text(2000))]
                batch = []

        return pi.path(session), records()

    def _copilot(self, session, cwd, calls, start):
        def records():
            opening = copilot.start(session, start)
            opening["data"]["context"]["cwd"] = cwd
            system = copilot.event("system.message", start, content=self.words[:28_000])
            batch, made = [opening, copilot.prompt(start, self.text(200)), system], []
            self.closing = lambda: [copilot.shutdown(self.last_second + 1, *made)]
            for second, (fresh, *counts), id in self._each(calls):
                made.append(call := (fresh + counts[0] + counts[1], *counts))
                tool, second = ("bash", {"command": self.text(150)}), second - 0.4
                batch += copilot.turn(second, call, tool=tool, **_COPILOT_TELEMETRY)
                batch[-1]["data"] |= {"reasoningText": self.text(400), "reasoningOpaque": id * 12}
                batch += copilot.tool_run(second + 0.5, text=self.text(2000), arguments=tool[1])
                batch[-1]["data"]["toolTelemetry"] = _COPILOT_TELEMETRY
                batch.append(copilot.event("assistant.turn_end", second + 0.5, turnId="0"))
                self.copilot_rows.append(copilot.row(second, call, session))
                yield [{**event, "id": self.id(), "parentId": id} for event in batch]
                batch = []

        return copilot.path(session), records()

    def _opencode(self, session, calls, size, at):
        store = self.opencode = self.opencode or logs.OpenCode(self.home)
        store.db.execute("BEGIN")
        store.session(session, (at - logs.START) / 1000)
        written = 0
        for second, counts, id in self._each(calls):
            tokens, output = logs.opencode_tokens(*counts), self.text(3000)
            store.call(session, id, second, tokens, providerID="anthropic")
            store.db.execute(
                "UPDATE message SET data = json_set(data, '$.tokens', json(?)) WHERE id = ?",
                (json.dumps(tokens), id),
            )
            store.part(session, id, type="tool", tool="bash", state={"output": output})
            if (written := written + len(json.dumps(output)) + 1000) >= size:
                break
        store.db.execute("COMMIT")
        return written


def write_history(out, shape="mixed", mib=1024, seed=1, days=60):
    """`tiny-files` writes 50 files for each MiB asked for."""
    writer, (forms, size_of) = Writer(out / "home", seed), SHAPES[shape]
    left, files = mib << 20, 0
    while left > 0:
        size = min(size_of(min(int(writer.rng.lognormvariate(11.6, 1.6)), 64 << 20)), left)
        ago = days * DAY if shape == "one-file" else DAY // 2 + writer.rng.randrange(days * DAY)
        written = writer.session(writer.rng.choice(forms), size, now() - ago, shape == "compressed")
        left -= (1 << 20) // 50 + 1 if shape == "tiny-files" else written
        files += 1
    if writer.opencode:
        writer.opencode.db.close()
    if writer.copilot_rows:
        copilot.add_rows(writer.home, writer.copilot_rows)
    if writer.qwen_exits:
        writer.write_qwen_exits()
    truth = {"files": files, "runtimes": writer.runtimes, "daily": writer.daily}
    (out / "truth.json").write_text(json.dumps(truth, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="mixed")
    for name, default in (("mib", 1024), ("seed", 1), ("days", 60)):
        parser.add_argument(f"--{name}", type=int, default=default)
    write_history(**vars(parser.parse_args()))
