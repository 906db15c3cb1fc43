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

from .changed_file import block_of_file, covers_imports

CacheState = Literal["cold", "warm", "unknown"]
Outcome = Literal["success", "failure", "unknown"]
Evidenced = Literal["case", "workspace", "tools", "cacheState"]  # what need not be declared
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
_PATH_LIKE = re.compile(r"[^,]*/[^,]*\.\w+|\.[\w.-]+|[\w .-]+\.md")


class Declarations(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """What the operator says about a Run. None leaves a control to the evidence."""

    case: FreeText | None = None
    changed_variable: Annotated[str, Meta(max_length=limits.LABEL_CHARACTERS)] | None = None
    workspace: FreeText | None = None
    tools: FreeText | None = None
    cache_state: CacheState | None = None
    outcome: Outcome = "unknown"

    def __post_init__(self) -> None:
        for name in ("case", "workspace", "tools"):
            text = getattr(self, name)
            # An unset shell variable would otherwise make any two Runs agree.
            if text is not None and not text.strip():
                raise ValueError(f"`{name}` is empty")
        if self.changed_variable is not None:
            variable = self.changed_variable.strip().removesuffix(".*").rstrip(".")
            is_path = variable.isprintable() and _PATH_LIKE.fullmatch(variable)
            if not (is_path or _BLOCK_LIKE.fullmatch(variable)):
                raise ValueError(
                    "`changedVariable` must be one block id, a prefix of ids or one file, such as "
                    "mcp.github, mcp or CLAUDE.md"
                )
            self.changed_variable = variable


class RunSample(NamedTuple):
    """What the stored detail says about one Run."""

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
    """A controllable block at a Run's first call, with a fingerprint of its content."""

    id: str
    declared: bool
    content: str | None  # None when only its size is known


class Comparability(Struct, kw_only=True, rename="camel"):
    """A report's controls. None is unknown, and every fingerprint but the scope's is keyed."""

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
    workspace_without_imports: str | None = None  # set if imported files are the variable
    tools: str | None = None
    changed_variable: str | None = None
    changed_variable_exact: bool = False  # it is one file's block, and not a prefix of ids
    cache_state: CacheState = "unknown"
    outcome: Outcome = "unknown"
    from_evidence: list[Evidenced] = []


def scope_fingerprint(kind: str, window_ms: int | None, agent_count: int) -> str:
    """Hash a scope. It needs no key, since a report shows all that it covers."""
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
    """A report's controls, from the declarations and, for what they leave out, from `sample`."""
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
        cache_state=declared.cache_state or "unknown",
        outcome=declared.outcome,
    )
    if sample is not None:
        _add_sample(found, key, sample)
        _resolve_changed_file(found, key, sample)
        _fill_undeclared(found, key, sample, declared)
    return found


def _add_sample(found: Comparability, key: Key, sample: RunSample) -> None:
    """Set the controls that are never declared: launch, runtime, task and build."""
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


def _resolve_changed_file(found: Comparability, key: Key, sample: RunSample) -> None:
    """Replace a changed variable that names a file by that file's block."""
    build = sample.build or []
    if found.changed_variable is None or any(block.declared for block in build):
        return  # an orchestrator's blocks come from no files, and may have any id
    ids = {block.id for block in build}
    if block := block_of_file(found.changed_variable, sample.runtime, ids, key):
        found.changed_variable = block
        found.changed_variable_exact = "." in block


def _fill_undeclared(
    found: Comparability, key: Key, sample: RunSample, declared: Declarations
) -> None:
    """Take the case, workspace and tools from evidence where the operator left them out (X9)."""

    def only(values: Collection[str]) -> str | None:
        """The one fingerprint among `values`, if it was made under this key."""
        [value] = values if len(values) == 1 else [""]
        return value if key_id_of(value) == key.id else None

    workspace, without_imports, tools = (only(sample.facts.get(f, ())) for f in CONTROL_FACTS)
    if declared.case is None and (task := only([found.task_payload or ""])):
        found.case = _of_all(key, "case of task", [task])
        found.from_evidence.append("case")
    if declared.workspace is None and workspace:
        found.workspace = workspace
        if covers_imports(found.changed_variable, exact=found.changed_variable_exact):
            found.workspace_without_imports = without_imports
        found.from_evidence.append("workspace")
    if declared.tools is None and tools:
        found.tools = tools
        found.from_evidence.append("tools")
    if declared.cache_state is None:  # it takes both sides' first calls, so `Pair` decides it
        found.from_evidence.append("cacheState")


def _of_all(key: Key, purpose: str, values: list[str]) -> str | None:
    """One fingerprint for a set of values, or None if any of them is unknown."""
    if not values or not all(values):
        return None
    return key.fingerprint(json.dumps([purpose, sorted(set(values))]))


def _typed(key: Key, purpose: str, text: str | None) -> str | None:
    """The fingerprint of text that the operator typed, however its accents were encoded."""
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
            # The result names the key that the blocks' contents were hashed under.
            content = f"{key_id_of(contents[0])}:{key.digest(json.dumps([block_id, contents]))}"
        declared = all(block.declared for block in same)
        parts.append(BuildPart(id=block_id, declared=declared, content=content))
    return parts
