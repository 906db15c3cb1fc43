"""What the terminal shows of `usage` and `analyze`."""

import msgspec

from agentteam.reports.analysis.model import Analysis
from agentteam.reports.render.terminal import as_text
from agentteam.reports.render.views.analysis import analysis_document
from agentteam.reports.render.views.usage import usage_document
from agentteam.reports.usage.model import UsageReport
from support import logs
from support.logs import answer, claude_line, claude_path, launch, used


def usage_text(report):
    return as_text(usage_document(msgspec.convert(report, UsageReport)), width=100)


def analysis_text(report):
    return as_text(analysis_document(msgspec.convert(report, Analysis)))


def test_the_bar_beside_cost_plots_cost(machine):
    machine.configure(
        "prices: {overrides: {cheap: {input: 1, output: 1}, dear: {input: 40, output: 1}}}"
    )
    machine.ingest(launch(), used(1_000_000, 0, model="cheap"), used(100_000, 0, model="dear"))
    lines = usage_text(machine.usage(["model"])).splitlines()
    assert {line.split()[0]: line.count("█") for line in lines[1:3]} == {"cheap": 6, "dear": 24}


def test_a_runtimes_standing_limits_are_in_the_json_but_not_under_the_table(machine):
    machine.write(claude_path(), [answer("a", 1)])
    machine.write(logs.codex_path(), [*logs.codex_start(), *logs.token_counts([(100, 0, 1)])])
    report = machine.usage()
    assert {"unlogged_calls", "unreported_cache_write"} <= {
        f["code"] for f in report["dataQuality"]
    }
    assert "Data quality" not in usage_text(report) + analysis_text(machine.analyze())


def test_with_no_runs_analyze_points_to_explain(machine):
    machine.write(claude_path(), [answer("a", 1), claude_line("api-request", 2, id="cut")])
    text = analysis_text(machine.analyze())
    assert "`agentteam token explain`" in text and "Unattributed" not in text
    assert "≥130" in text


def test_a_run_fits_80_columns_with_its_ref_whole(machine):
    machine.analyze()
    sizes = {"model": logs.SONNET, "cacheRead": 10**7}
    side = used(10**8, origin="subagent", **sizes)
    machine.ingest(launch(agent="a" * 40), used(10**8, invocation="1", **sizes), side)
    report = machine.analyze()
    text = analysis_text(report)
    assert max(map(len, text.splitlines())) <= 80
    assert report["runs"][0]["runRef"] in text and "Unattributed" in text
