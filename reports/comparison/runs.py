"""Compares two local Runs, by the rules that compare their exports (X9)."""

import shlex
from typing import NamedTuple

from agentteam.core.home.keys import Key
from agentteam.reports.analysis.model import Analysis
from agentteam.reports.portable.export import portable_of
from agentteam.reports.portable.ids import Masker

from .compare import compare
from .fingerprints import Declarations
from .model import Comparison


class _StepsForRuns(NamedTuple):
    """Words a comparison's commands for `compare --runs`."""

    refs: list[str]
    declared: Declarations
    named: bool  # without names, the text that was declared stays out of the command too

    def declaring(self, variable: str) -> str:
        declared = self.declared
        words = ["agentteam", "token", "compare", "--runs", *self.refs]
        words += "--changed-variable", variable
        for flag in ("case", "workspace", "tools"):
            if text := getattr(declared, flag):
                words += f"--{flag}", text if self.named and len(text) < 200 else "TEXT"
        if declared.cache_state:
            words += "--cache-state", declared.cache_state
        if declared.outcome != "unknown":
            words += "--outcome", declared.outcome
        return shlex.join(words)

    def raw_figures(self) -> str:
        commands = (f"`agentteam token analyze --run {ref}`" for ref in self.refs)
        return f"{' and '.join(commands)} show each side's raw figures."


def compare_runs(
    baseline: Analysis, candidate: Analysis, key: Key, declared: Declarations | None, *, named: bool
) -> Comparison:
    """Compare two run-scoped reports. Unless it is `named`, the result is safe to post."""
    masker = Masker(key)
    sides = portable_of(baseline, masker), portable_of(candidate, masker)
    refs = [report.scope.run_ref or "" for report in (baseline, candidate)]
    steps = _StepsForRuns(refs, declared or Declarations(), named)
    comparison = compare(*sides, masker.names if named else {}, steps)
    if named:
        comparison.baseline.id, comparison.candidate.id = refs
    return comparison
