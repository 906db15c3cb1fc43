"""Local reports built by hand, for tests of what is made from them."""

import json

from agentteam.core.home.keys import Key
from agentteam.core.model.blocks import Block
from agentteam.reports.analysis import model as models
from agentteam.reports.comparison.fingerprints import Declarations, RunSample, derive
from agentteam.reports.portable.export import export_analysis
from agentteam.reports.portable.importing import read_portable

KEY = Key(bytes(32))
OTHER_KEY = Key(bytes([1] * 32))
BLOCKS = {"instructions.project": "x" * 400, "mcp.CANARY-server": "y" * 200}
DECLARED = {
    "case": "CANARY case",
    "changed_variable": "instructions.project",
    "workspace": "CANARY revision",
    "tools": "CANARY tools",
    "cache_state": "cold",
    "outcome": "success",
}


def analysis(
    *,
    key=KEY,
    kind="run",
    window_ms=86_400_000,
    agents=1,
    root=3000,
    cache_read=1000,
    calls=3,
    side=0,
    blocks=BLOCKS,
    later=None,
    declared_ids=(),
    tasks=("CANARY prompt",),
    active=False,
    truncated=False,
    flags=(),
    sample=None,
    cost=0.05,
    started="2027-01-01T10:00:00.000Z",
    first_read=None,
    **declared,
):
    """Blocks map ids to text. `later` ones were loaded after the first call.

    `first_read` is what the first call read from the cache. A declaration of None is left out.
    """
    window_ms = None if kind == "run" else window_ms
    build = [
        Block(name, "controllable", len(text) // 4, key.fingerprint(text), name in declared_ids)
        for name, text in blocks.items()
    ]
    evidence = RunSample(
        launch="CANARY-launch",
        runtime="CANARY-runtime",
        versions=["CANARY-1.0"],
        models=["CANARY-model"],
        tasks=[key.fingerprint(task) for task in tasks],
        build=build,
        declared_build=None,
        root_complete=True,
    )._replace(**sample or {})
    rows = [
        models.LedgerRow(
            id=name,
            kind="controllable",
            declared=name in declared_ids,
            size=len(text) // 4,
            materialized=len(text) // 4,
            exposure=calls and calls * (len(text) // 4),
            calls=calls,
        )
        for name, text in {**blocks, **(later or {})}.items()
    ]
    size = sum(row.materialized for row in rows)
    context = models.ContextSizes(
        compiled=size,
        controllable=size,
        required_payload=0,
        controllable_exposure=calls and calls * size,
    )
    measures = {
        "uncached_input": None if cache_read is None else root - cache_read,
        "cache_read": cache_read,
        "output": 10,
        "cost_usd": cost,
        "observations": calls or 1,
        "invocations": calls,
        "average_input_per_invocation": root / calls if calls else None,
        "context": context,
    }
    shares = [models.Share(reason="subagent", input=side, output=0)] if side else []
    attribution = {
        "total_observed_input": root + side,
        "root_runtime_input": root,
        "unattributed_usage": models.Unattributed(input=side, output=0, by_reason=shares),
    }
    agent = {"agent_ref": "CANARY-agent-ref", "agent": "CANARY-agent"}
    first_call = models.Call(
        at=started,
        origin="root",
        model="CANARY-model",
        input=1000,
        cache_read=first_read,
        output=1,
        after_compaction=False,
        cache_miss=None,
    )
    of_run = kind == "run"
    return models.Analysis(
        snapshot_at="2027-01-02T10:00:00.000Z",
        scope=models.Scope(
            kind=kind,
            window=None if of_run else "24h",
            window_ms=window_ms,
            since="2027-01-01T10:00:00.000Z",
            agent_count=agents,
            agent="CANARY-agent",
            run_ref="CANARY-run-ref",
        ),
        collection="on",
        summary=models.Summary(
            **attribution,
            **measures,
            total_cost_usd=cost,
            session_usage=models.SessionUsage(
                sessions=0, input=None, invocations=None, average_input_per_invocation=None
            ),
        ),
        agents=[models.AgentSummary(**attribution, **agent, runs=1)],
        runs=[
            models.Run(
                **measures,
                **agent,
                input=root,
                run_ref="CANARY-run-ref",
                runtime=evidence.runtime,
                versions=evidence.versions,
                models=evidence.models,
                started_at=started,
                active_at_snapshot=active,
                side_usage=shares,
                gauge=None,
                calls=[first_call],
            )
        ],
        sessions=[],
        ledger=models.Ledger(
            truncated=truncated,
            blocks=rows,
            tool_output=[
                models.ToolOutput(tool=tool, materialized=7, exposure=14)
                for tool in ("Bash", "mcp__CANARY__search")
            ],
            input=root,
            unexplained=root - (calls or 0) * size,
        ),
        opportunities=[
            models.Opportunity(
                kind="unused_mcp_server", id=row.id, size=row.size, exposure=1, share_of_input=0.5
            )
            for row in rows[-1:]
        ],
        comparability=derive(
            key,
            kind,
            window_ms,
            agents,
            evidence if of_run else None,
            Declarations(**DECLARED | declared) if of_run else None,
        ),
        data_quality=list(flags),
    )


def exported(*, key=KEY, **changes):
    return export_analysis(analysis(key=key, **changes), key)


def portable(**changes):
    return read_portable(exported(**changes), "report.json")


def second_launch(*, sample=None, **changes):
    """The same task again, as a candidate."""
    return portable(sample={"launch": "another", **(sample or {})}, **changes)


def edited(content, path, value):
    """The file with one value replaced. `path` is like `ledger.blocks.0.size`."""
    report = holder = json.loads(content)
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        holder = holder[step]
    holder[last] = value
    return json.dumps(report).encode()
