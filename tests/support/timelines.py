"""Timelines built by hand, and Claude Code sessions whose numbers fit their text."""

from agentteam.core.estimator import estimate_tokens
from agentteam.core.model.observation import Observation
from agentteam.core.model.timeline import Conversation, Item, Step
from support import logs


def call(input, read=0, output=0, *, second=0, write=None, model=logs.SONNET, **fields):
    write = input - (read or 0) if write is None else write
    head = input, 0, logs.ms(second), "claude", "app", 1, 0, "root", "invocation"
    return Observation(
        *head, model=model, input=input, cache_read=read, cache_write=write, output=output, **fields
    )


def item(part, size, **fields):
    return Item(part, size, **fields)


def conversation(*steps, **fields):
    """Each step continues the one before, unless it names another."""
    for index, step in enumerate(steps[1:]):
        step.previous = index if step.previous is None else step.previous
    return Conversation(runtime="claude", session_id="s1", steps=list(steps), **fields)


def step(*counts, second=0, model=logs.SONNET, flags=0, **fields):
    return Step(call(*counts, second=second, model=model, flags=flags), **fields)


def text_of_size(tokens):
    """Text that the estimator gives this many tokens on Sonnet."""
    text = "abcde" * tokens
    assert estimate_tokens(text, logs.SONNET) == tokens
    return text


class Session:
    """Writes a chained Claude Code log in which each call reads all of the last from the cache."""

    def __init__(self, name="s1", start=10_000, second=0, **fields):
        self.name, self.size, self.second = name, start, second
        self.fields = {"session": name, **fields}
        self.records, self.parent, self.cached = [], None, 0

    def add(self, record):
        uuid = f"{self.name}-{self.fields.get('agentId', '')}{len(self.records)}"
        self.records.append({**record, "uuid": uuid, "parentUuid": self.parent})
        self.parent = uuid
        return self

    def prompt(self, text="Fix the login"):
        self.size += estimate_tokens(text, logs.SONNET) + 4
        return self.add(logs.prompt(self.second, text, **self.fields))

    def attach(self, kind, tokens=0, **fields):
        self.size += tokens
        attachment = {"type": kind, **fields}
        return self.add(
            logs.claude_line("attachment", self.second, attachment=attachment, **self.fields)
        )

    def answer(self, tool=None, arguments=None, result=0, *, output=30, miss=False, **fields):
        self.second += 1
        name = f"{self.name}{self.fields.get('agentId', '')}-{len(self.records)}"
        read = 0 if miss else self.cached
        content = [{"type": "text", "text": "Done."}]
        if tool:
            content = [{"type": "tool_use", "id": name, "name": tool, "input": arguments or {}}]
        counts = 0, read, self.size - read, output
        self.add(logs.answer(name, self.second, counts, content=content, **self.fields, **fields))
        self.cached, self.size = self.size, self.size + output
        if tool:
            self.size += result
            self.add(logs.tool_result(self.second, name, text_of_size(result), **self.fields))
        return self

    def pause(self, seconds):
        self.second += seconds
        return self

    def write(self, machine, project="app"):
        path = logs.claude_path(self.name, project)
        if agent := self.fields.get("agentId"):
            path = f"{path.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"
        return machine.write(path, self.records)


def explained(machine, **request):
    """`explain` of the last session, and the tokens by part of each of its calls."""
    report = machine.call("explain", {"session": "last", **request})
    return report, [found["parts"] for found in report["calls"]]
