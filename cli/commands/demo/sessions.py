"""Invents sessions whose token counts follow from their text, their pauses and the cache."""

import random
from functools import cache
from typing import Any, NamedTuple

from agentteam.core.clock import MINUTE
from agentteam.core.estimator import base_tokens, model_factor

from .projects import HAIKU, SERVERS, SKILLS, Project

Record = dict[str, Any]

WINDOW, _COMPACTS_AT = 200_000, 140_000
SYSTEM_PROMPT, BUILT_IN_TOOLS, SKILL_BODY, SUMMARY = 3400, 8200, 1800, 2800
_SUBAGENT_START = 9000
_CACHE_LIFETIME = 5 * MINUTE
_FILLER = "    const total = items.reduce((sum, item) => sum + item.price, 0) // in cents\n"
_FOLLOW_UPS = ("Now add a test for it", "That still fails, look again", "Tidy up and commit")
_SUBAGENTS = (
    ("Explore", "Find every caller"),
    ("Explore", "Map the modules involved"),
    ("general-purpose", "Review the change"),
)


class Action(NamedTuple):
    """A tool call, and the size of its result."""

    kind: str  # read, run, edit, search, skill or subagent; answer if it calls no tool
    subject: str = ""
    result: int = 0


class Call(NamedTuple):
    """One model call. Times are in milliseconds from the start of its session."""

    sent_at: int
    at: int
    model: str
    input: int
    cache_read: int
    output: int
    action: Action
    prompt: str = ""  # typed before the call
    compacted: int = 0  # the size of the context that was compacted before the call
    subagent: "Subagent | None" = None  # which the call starts


class Subagent(NamedTuple):
    """A sub-agent's type, and its calls."""

    type: str
    calls: list[Call]


class Session(NamedTuple):
    """An invented session, ready to be written in its runtime's format."""

    project: Project
    id: str
    turn: str
    branch: str
    title: str
    start: int
    calls: list[Call]


def filler(tokens: int, model: str) -> str:
    """Return text that the estimator gives about this many tokens."""
    length = round(tokens * _characters_per_token(model))
    return (_FILLER * (length // len(_FILLER) + 1))[:length]


@cache
def _characters_per_token(model: str) -> float:
    return len(_FILLER) / base_tokens(_FILLER, model) / model_factor(model)


def invent_calls(rng: random.Random, project: Project, title: str, *, long: bool) -> list[Call]:
    """Invent a session's calls. A long session reads the large file, changes model and compacts."""
    count = round(project.calls * (2.2 if long else rng.uniform(0.4, 1.3)))
    servers = sum(SERVERS.values()) if project.runtime == "claude" else 0
    start = SYSTEM_PROMPT + BUILT_IN_TOOLS + servers + sum(SKILLS.values()) + project.instructions
    calls: list[Call] = []
    at, size, cached, model, prompt = 0, start, 0, project.models[0], title
    for number in range(count):
        compacted = size if size > _COMPACTS_AT else 0
        if compacted:
            size, cached = start + SUMMARY, 0
        if prompt and number:
            pause = rng.choice((1, 1, 2, 3, 3, 9, 24)) * MINUTE
            at, cached = at + pause, cached if pause < _CACHE_LIFETIME else 0
        if long and number == count * 3 // 4:
            model, cached = project.models[1], 0
        size += round(base_tokens(prompt, model))
        action = _choose_action(rng, project)
        if number == 2 and (long or rng.random() < 0.3):
            action = Action("read", *project.large_file)
        elif number == count - 1:
            action = Action("answer")
        output = rng.randrange(250, 1100) if action.kind == "edit" else rng.randrange(90, 380)
        sent_at, at = at, at + rng.randrange(3_000, 20_000)
        call = Call(sent_at, at, model, size, cached, output, action, prompt, compacted)
        if action.kind == "subagent":
            subagent = _invent_subagent(rng, project, call)
            call, at = call._replace(subagent=subagent), subagent.calls[-1].at
        calls.append(call)
        at, cached, size = at + 1000, size, size + output + action.result
        prompt = rng.choice(_FOLLOW_UPS) if action.kind == "answer" else ""
    return calls


def _choose_action(rng: random.Random, project: Project) -> Action:
    weights = {"read": 28, "run": 28, "edit": 26, "answer": 11, "skill": 1}
    if project.runtime == "claude":
        weights |= {"search": 3, "subagent": 2}
    [kind] = rng.choices(list(weights), list(weights.values()))
    if kind == "read":
        return _read(rng, project)
    if kind == "run":
        command, size = rng.choice(list(project.commands.items()))
        return Action(kind, command, round(size * rng.uniform(0.5, 1.5)))
    return {
        "edit": Action(kind, rng.choice(list(project.files)), 40),
        "search": Action(kind, "open issues", 1200),
        "skill": Action(kind, next(iter(SKILLS)), SKILL_BODY),
        "subagent": Action(kind, rng.choice(_SUBAGENTS)[1], 700),
        "answer": Action(kind),
    }[kind]


def _read(rng: random.Random, project: Project) -> Action:
    """Read a whole file, or more often a part of it."""
    path, size = rng.choice(list(project.files.items()))
    return Action("read", path, round(size * min(rng.uniform(0.2, 1.2), 1)))


def _invent_subagent(rng: random.Random, project: Project, parent: Call) -> Subagent:
    task = parent.action.subject
    kind = next(kind for kind, description in _SUBAGENTS if description == task)
    model = HAIKU if kind == "Explore" else parent.model
    calls, at, size, cached = [], parent.at, _SUBAGENT_START, 0
    for action in [*(_read(rng, project) for _ in range(rng.randrange(4, 12))), Action("answer")]:
        output = rng.randrange(90, 250) if action.result else parent.action.result
        sent_at, at = at + 500, at + rng.randrange(3_000, 9_000)
        calls.append(Call(sent_at, at, model, size, cached, output, action, "" if cached else task))
        cached, size = size, size + output + action.result
    return Subagent(kind, calls)
