"""The words that people see for the keys and codes of a report, in documents and on the page."""

# Why usage is not a root call of a Run.
REASONS = {
    "subagent": "sub-agents",
    "compaction": "compaction",
    "background": "titles and suggestions",
    "unknown": "calls logged only as a total",
    "no_launch": "no recorded launch",
    "ambiguous_launch": "claimed by two launches",
    "detail_not_kept": "detail not kept",
}
BLOCK_CLASSES = {
    "controllable": "yours",
    "required_payload": "task",
    "runtime": "runtime",
    "conversation": "tool output",
}
DELTAS = {
    "input": "Root input",
    "uncachedInput": "Root uncached input",
    "cacheRead": "Root cache read",
    "invocations": "Root invocations",
    "output": "Root output",
    "costUsd": "Root cost",
    "unattributedInput": "Unattributed input",
    "totalObservedInput": "Total observed input",
    "totalCostUsd": "Total cost",
    "controllableMaterialized": "Controllable, materialized",
}
# Someone who compares sessions has not met the words of `analyze`.
SESSION_DELTAS = {
    "input": "Input",
    "uncachedInput": "Uncached input",
    "cacheRead": "Cache read",
    "invocations": "Calls",
    "output": "Output",
    "costUsd": "Cost",
    "unattributedInput": "Input of sub-agents and side calls",
    "totalObservedInput": "Total input",
    "totalCostUsd": "Total cost",
}
ROW_CHANGES = {
    "none": "",
    "added": "added",
    "removed": "removed",
    "size": "size",
    "content": "content",
    "exposure": "calls",
    "unknown": "no delta",
}
