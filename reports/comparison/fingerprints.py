"""The fingerprints that say whether two reports measure the same thing."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from agentteam.core import limits
from agentteam.core.errors import InputError
from agentteam.core.home.keys import Key, key_id_of
from agentteam.core.model.blocks import MCP, SKILL, TASK_UNAVAILABLE, TOOL, Block

CacheState = Literal["cold", "warm", "unknown"]
Outcome = Literal["success", "failure", "unknown"]
TaskState = Literal["single", "none", "unavailable", "invalid", "several"]

FreeText = Annotated[str, Meta(max_length=100_000)]

# What `run` recorded at the launch, as `ControlsEvent.facts` names it.
CONTROL_FACTS = ("workspace", "workspace_without_imports", "tools")
RUN_ONLY = "Declarations describe one Run. Add --run REF or --run last."

_FINGERPRINT = re.compile(r"[0-9a-f]{8}:[0-9a-f]{32}")
# Servers and skills are named by their users, who also use `@` and `/`.
_BLOCK_LIKE = re.compile(
    rf"\w[\w.:-]*|(?:{'|'.join(map(re.escape, (MCP, SKILL, TOOL)))})[\w.:@/+-]+"
)


class Declarations(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """What only the operator knows about a Run."""

    case: FreeText | None = None
    changed_variable: Annotated[str, Meta(max_length=limits.LABEL_CHARACTERS)] | None = None
    workspace: FreeText | None = None
    tools: FreeText | None = None
    cache_state: CacheState = "unknown"
    outcome: Outcome = "unknown"

    def __post_init__(self) -> None:
        for name in ("case", "workspace", "tools"):
            text = getattr(self, name)
            # An unset shell variable would otherwise make any two Runs agree.
            if text is not None and not text.strip():
                raise ValueError(f"`{name}` is empty")
        if self.changed_variable is not None:
            variable = self.changed_variable.strip().removesuffix(".*").rstrip(".")
            if not _BLOCK_LIKE.fullmatch(variable):
                raise ValueError(
                    "`changedVariable` must be one block id or a prefix of ids, as the ledger "
                    "shows them: instructions.project, mcp.github, mcp"
                )
            self.changed_variable = variable


class RunSample(NamedTuple):
    """What the evidence says about one Run."""

    launch: str  # opaque, and the same under every daemon
    runtime: str
    versions: list[str]  # of its root calls; an empty string is an unknown one
    models: list[str]  # likewise
    tasks: list[str]  # distinct keyed fingerprints, or TASK_UNAVAILABLE
    build: list[Block] | None  # controllable blocks at its first root call; None if not known
    declared_build: str | None  # a keyed fingerprint of the build that its orchestrator declared
    root_complete: bool  # its root input is known and no lower bound
    facts: Mapping[str, Collection[str]] = {}  # the stored values of each of CONTROL_FACTS


class BuildPart(Struct, kw_only=True):
    id: str
    declared: bool
    content: str | None  # None when only its size is known


class Comparability(Struct, kw_only=True, rename="camel"):
    """None is unknown. Every fingerprint but the scope's is keyed."""

    scope: str
    launch: str | None = None
    runtime: str | None = None
    # The parts of `runtime`, so that a comparison can say which of them differs.
    runtime_name: str | None = None
    runtime_model: str | None = None
    runtime_version: str | None = None
    build: str | None = None
    build_blocks: list[BuildPart] | None = None
    declared_build: str | None = None
    task_payload: str | None = None
    task_state: TaskState = "none"
    root_complete: bool = False
    case: str | None = None
    workspace: str | None = None
    tools: str | None = None
    changed_variable: str | None = None
    cache_state: CacheState = "unknown"
    outcome: Outcome = "unknown"


def scope_fingerprint(kind: str, window_ms: int | None, agent_count: int) -> str:
    """Unkeyed, so that it holds across machines: it covers nothing that a report does not show."""
    window = "run" if kind == "run" else window_ms
    return hashlib.sha256(f"{kind}/{window}/{agent_count}".encode()).hexdigest()[:32]


def derive(
    key: Key,
    scope_kind: str,
    window_ms: int | None,
    agent_count: int,
    sample: RunSample | None,
    declarations: Declarations | None,
) -> Comparability:
    declared = declarations or Declarations()
    scope = scope_fingerprint(scope_kind, window_ms, agent_count)
    if scope_kind != "run":
        if declarations is not None:
            raise InputError(RUN_ONLY)
        return Comparability(scope=scope)
    found = Comparability(
        scope=scope,
        case=_typed(key, "case", declared.case),
        workspace=_typed(key, "workspace", declared.workspace),
        tools=_typed(key, "tools", declared.tools),
        changed_variable=declared.changed_variable,
        cache_state=declared.cache_state,
        outcome=declared.outcome,
    )
    if sample is not None:
        _add_evidence(found, key, sample)
    return found


def _add_evidence(found: Comparability, key: Key, sample: RunSample) -> None:
    found.launch = _of_all(key, "launch", [sample.launch])
    found.root_complete = sample.root_complete
    found.runtime_name = _of_all(key, "runtime name", [sample.runtime])
    found.runtime_model = _of_all(key, "model", sample.models)
    found.runtime_version = _of_all(key, "version", sample.versions)
    parts = [found.runtime_name, found.runtime_model, found.runtime_version]
    found.runtime = _of_all(key, "runtime", [part or "" for part in parts])
    found.task_state = _task_state(sample.tasks)
    found.task_payload = sample.tasks[0] if found.task_state == "single" else None
    found.declared_build = sample.declared_build or None
    if sample.build is not None:
        found.build_blocks = _build_parts(key, sample.build)
        contents = [(part.id, part.content) for part in found.build_blocks]
        if all(content for _, content in contents):
            found.build = key.fingerprint(json.dumps(["build", contents, found.declared_build]))


def _of_all(key: Key, purpose: str, values: list[str]) -> str | None:
    """One fingerprint for a set of values, or None if any of them is unknown."""
    if not values or not all(values):
        return None
    return key.fingerprint(json.dumps([purpose, sorted(set(values))]))


def _typed(key: Key, purpose: str, text: str | None) -> str | None:
    return _of_all(key, purpose, [unicodedata.normalize("NFC", (text or "").strip())])


def _task_state(tasks: list[str]) -> TaskState:
    if not tasks:
        return "none"
    if TASK_UNAVAILABLE in tasks:
        return "unavailable"
    if not all(map(_FINGERPRINT.fullmatch, tasks)):
        return "invalid"
    return "single" if len(set(tasks)) == 1 else "several"


def _build_parts(key: Key, blocks: list[Block]) -> list[BuildPart]:
    """One part per id, though several files can share an id."""
    by_id: defaultdict[str, list[Block]] = defaultdict(list)
    for block in blocks:
        by_id[block.id].append(block)
    parts = []
    for block_id, same in sorted(by_id.items()):
        contents = sorted(block.content for block in same)
        content = None
        if all(map(_FINGERPRINT.fullmatch, contents)):
            # It keeps the id of the key that the contents were made under.
            content = f"{key_id_of(contents[0])}:{key.digest(json.dumps([block_id, contents]))}"
        declared = all(block.declared for block in same)
        parts.append(BuildPart(id=block_id, declared=declared, content=content))
    return parts
