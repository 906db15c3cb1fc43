"""The fingerprints that say whether two reports measure the same thing."""

from typing import NamedTuple

from msgspec import Struct

from ..evidence.blocks import Block
from ..evidence.keys import Key


class Declarations(Struct, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """What only the operator knows about a Run."""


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


class Comparability(Struct, kw_only=True, rename="camel"):
    pass


def derive(
    key: Key,
    scope_kind: str,
    window_ms: int | None,
    agent_count: int,
    sample: RunSample | None,
    declarations: Declarations | None,
) -> Comparability:
    return Comparability()
