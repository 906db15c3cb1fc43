"""The fingerprints that both sides must share, each with its advice."""

from collections.abc import Callable
from typing import NamedTuple

from agentteam.reports.portable.model import Controls

from .fingerprints import Evidenced
from .pair import Pair


class Control(NamedTuple):
    """A fingerprint that both sides must share, and the advice if they do not."""

    field: str
    words: str
    fingerprint: Callable[[Controls], str | None]
    if_different: str
    if_lacking: str


CONTROLS = (
    Control(
        "runtime",
        "runtime",
        lambda c: c.runtime_name,
        "Run both sides with the same runtime.",
        "Choose a Run that has made a call.",
    ),
    Control(
        "runtime",
        "runtime's model",
        lambda c: c.runtime_model,
        "Run both sides with the same model.",
        "Every root call must name its model. An orchestrator sends `model` in each usage event.",
    ),
    Control(
        "runtime",
        "runtime's version",
        lambda c: c.runtime_version,
        "Run both sides with the same version, with no update in between.",
        "The runtime must log its version. An orchestrator sends `version` in the launch event.",
    ),
    Control(
        "case",
        "case",
        lambda c: c.case,
        "Compare Runs of one case, and declare the same --case for both.",
        "Declare the same --case for both sides.",
    ),
    Control(
        "workspace",
        "workspace",
        lambda c: c.workspace,
        "Start both Runs from the same files, and undo the first Run's edits before the second. "
        "If the difference does not matter, declare the same --workspace for both.",
        "`agentteam token run` records it in a git repository. Elsewhere, declare the same "
        "--workspace for both sides.",
    ),
    Control(
        "tools",
        "tools and permissions",
        lambda c: c.tools,
        "Run both with the same ones. If the difference does not matter, declare the same --tools "
        "for both.",
        "`agentteam token run` records them. Otherwise, declare the same --tools for both sides.",
    ),
)
_DECLARABLE: dict[str, Evidenced] = {"case": "case", "workspace": "workspace", "tools": "tools"}


def differs(pair: Pair, control: Control) -> bool:
    """Whether both sides know a control, from the same kind of source, and differ in it."""
    if pair.relation(control.fingerprint) != "differs" or mixes_sources(pair, control):
        return False
    if control.field == "workspace":
        return pair.relation(lambda c: c.workspace_without_imports) != "same"
    # A case that is taken from the task differs only if the task does, which is its own reason.
    return not (control.field == "case" and "case" in pair.controls[0].from_evidence)


def mixes_sources(pair: Pair, control: Control) -> bool:
    """Whether a control is declared on one side only, so that its fingerprints cannot match."""
    return control.field in _DECLARABLE and pair.mixes_sources(_DECLARABLE[control.field])
