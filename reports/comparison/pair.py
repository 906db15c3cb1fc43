"""`Pair`: how the controls of two reports relate."""

from collections.abc import Callable, Mapping
from typing import Literal

from agentteam.core.home.keys import key_id_of
from agentteam.core.text import quoted
from agentteam.reports.portable.ids import covers, in_own_family, is_hashed
from agentteam.reports.portable.model import Controls, Portable

from .fingerprints import CacheState, Evidenced

# lacking: a side has no value.  other_key: both have one, under different keys.
Relation = Literal["same", "differs", "lacking", "other_key"]


def relate(first: str | None, second: str | None) -> Relation:
    """Compare two keyed fingerprints."""
    if first is None or second is None:
        return "lacking"
    if key_id_of(first) != key_id_of(second):
        return "other_key"
    return "same" if first == second else "differs"


def cache_state_of(first_read: int | None) -> CacheState:
    """The cache state, from the tokens that the first root call read from the provider's cache."""
    return "unknown" if first_read is None else "warm" if first_read else "cold"


def measured_cache_state(controls: Controls) -> CacheState:
    return cache_state_of(controls.first_call_cache_read)


class Pair:
    """A baseline and a candidate. `names` has the names behind hashed ids, where they are known."""

    def __init__(self, baseline: Portable, candidate: Portable, names: Mapping[str, str]) -> None:
        self.baseline = baseline
        self.candidate = candidate
        self.names = names
        self.controls = (baseline.comparability, candidate.comparability)
        self.same_key = self.controls[0].key_id == self.controls[1].key_id
        self._spellings = [
            {spelling for spelling in (c.changed_variable, c.changed_variable_alias) if spelling}
            for c in self.controls
        ]
        self._variable = self._spellings[0] | self._spellings[1]
        self._exact = any(controls.changed_variable_exact for controls in self.controls)
        self.blocks = self._relate_blocks()
        self.cache_states = self._cache_states()

    def sides(self, holds: Callable[[Portable], object]) -> str:
        """Name the sides for which `holds` is true, or return "" if there are none."""
        first, second = bool(holds(self.baseline)), bool(holds(self.candidate))
        if first and second:
            return "both sides"
        return "the baseline" if first else "the candidate" if second else ""

    def relation(self, fingerprint: Callable[[Controls], str | None]) -> Relation:
        return relate(*map(fingerprint, self.controls))

    def mixes_sources(self, control: Evidenced) -> bool:
        """Whether one side declares a control that the other takes from evidence."""
        first, second = (control in controls.from_evidence for controls in self.controls)
        return first != second

    def variable_relation(self) -> Relation:
        """Compare the changed variables. A side may spell one both readably and hashed."""
        first, second = self._spellings
        if not first or not second:
            return "lacking"
        if first & second:
            return "same"
        hashed = any(is_hashed(c.changed_variable or "") for c in self.controls)
        return "other_key" if hashed and not self.same_key else "differs"

    def variable(self) -> str | None:
        """The declared variable, in its most readable spelling."""
        chosen = min(self._variable, key=lambda found: (is_hashed(found), found), default=None)
        return chosen and self.names.get(chosen, chosen)

    def outside_variable(self, block_id: str) -> bool:
        """Whether a variable is declared, and does not cover this block."""
        if self._exact:
            inside = block_id in self._variable
        else:
            inside = any(covers(spelling, block_id) for spelling in self._variable)
        return bool(self._variable) and not inside

    def variable_names_a_block(self) -> bool:
        """Whether the variable is a block's id or prefix. A typo such as `mcp.gihtub` counts."""
        listed = [row.id for side in (self.baseline, self.candidate) for row in side.ledger.blocks]
        built = [block.id for controls in self.controls for block in controls.build_blocks or []]
        return any(
            in_own_family(spelling) or any(covers(spelling, found) for found in listed + built)
            for spelling in self._variable
        )

    def variable_names_the_build(self) -> bool:
        """Whether the variable stands for a new version of an orchestrator's own blocks."""
        rows = [row for side in (self.baseline, self.candidate) for row in side.ledger.blocks]
        return (
            not self.variable_names_a_block()
            and self.relation(lambda c: c.declared_build) == "differs"
            and {row.id for row in rows if row.declared}.issuperset(self.differing_blocks())
        )

    def differing_blocks(self) -> list[str]:
        return sorted(found for found, relation in self.blocks.items() if relation == "differs")

    def builds_differ(self) -> bool:
        if self.differing_blocks() or self.relation(lambda c: c.declared_build) == "differs":
            return True
        return not self.has_foreign_parts() and self.relation(lambda c: c.build) == "differs"

    def has_foreign_parts(self) -> bool:
        """Whether the builds were fingerprinted under different keys, before their export."""
        return "other_key" in (*self.blocks.values(), self.relation(lambda c: c.declared_build))

    def listed(self, block_ids: list[str], most: int = 5) -> str:
        """Name the first few of these blocks in a phrase."""
        shown = ", ".join(quoted(self.names.get(found, found)) for found in block_ids[:most])
        return shown if len(block_ids) <= most else f"{shown} and {len(block_ids) - most:,} more"

    def _cache_states(self) -> list[CacheState]:
        """Each side's cache state: as declared, or else what both first calls measured (X9)."""
        first, second = map(measured_cache_state, self.controls)
        declared = {controls.cache_state for controls in self.controls} - {"unknown"}
        agreed = first if declared | {second} == {first} else "unknown"
        return [agreed if "cacheState" in c.from_evidence else c.cache_state for c in self.controls]

    def _relate_blocks(self) -> dict[str, Relation]:
        if not self.same_key or any(c.build_blocks is None for c in self.controls):
            return {}
        first, second = ({b.id: b.content for b in c.build_blocks or []} for c in self.controls)
        on_one_side: dict[str, Relation] = dict.fromkeys(first.keys() ^ second.keys(), "differs")
        return on_one_side | {i: relate(first[i], second[i]) for i in first.keys() & second.keys()}
