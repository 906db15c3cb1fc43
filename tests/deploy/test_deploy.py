"""The files in deploy/, against real VictoriaMetrics, Prometheus and promtool."""

import json
import plistlib
import random
import runpy
import shutil
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import yaml

from agentteam.core.clock import BUCKET, DAY, HOUR, iso, now
from agentteam.daemon.tasks.misses import examine_all
from support import logs
from support.cache_misses import log_misses
from support.limits import codex_reading, window
from support.machine import Machine, lines
from support.servers import Prometheus, VictoriaMetrics, eventually, fetch, free_port, program
from support.team import a_run, answer, copy_logs, log_call, sent

pytestmark = pytest.mark.server
DEPLOY = Path(__file__).parents[2] / "deploy"
BOARDS = [json.loads(path.read_text()) for path in sorted(DEPLOY.glob("grafana/dashboards/*"))]
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
SOURCES = yaml.safe_load((DEPLOY / "grafana/provisioning/datasources/agentteam.yaml").read_text())
PANELS = {panel["title"]: panel for board in BOARDS for panel in board["panels"]}
MEASURES = {
    "Input": "input",
    "Output": "output",
    "Tokens": "total",
    "Cost": "costUsd",
    "Cache hit rate": "cacheHitRate",
    "Calls": "calls",
    "Input per call": "inputPerCall",
}


def history(rng, end):
    for number in range(300):
        model = rng.choice([logs.SONNET, "claude-opus-4-1", "gpt-5", "in-house"])
        input = rng.choice([rng.randrange(1000, 9000), 250_000])
        cache = {"cacheRead": input // 2, "cacheWrite": 100} if number % 5 else {}
        owner = {"agent": rng.choice(["a b", "用量", "bot"]), "runtime": rng.choice("xy")}
        call = {"invocation": str(number)} if number % 7 else {}
        at = end - (rng.randrange(6 * DAY) if number % 3 else number // 9 * BUCKET)
        yield sent(input, at, model=model, **owner, **cache, **call)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """The compose file's two instances, a daemon that writes to them, and its scrape."""
    folder = tmp_path_factory.mktemp("stack")
    with ExitStack() as cleanup:
        servers = {
            name: cleanup.enter_context(
                VictoriaMetrics(folder / name, *COMPOSE[name]["command"][1:])
            )
            for name in ("totals", "runs")
        }
        machine, port = cleanup.enter_context(closing(Machine(folder / "machine"))), free_port()
        machine.configure(
            f"{servers['totals'].settings}runUrl: {servers['runs'].url}\nport: {port}\n"
            "budgets: [{name: all, usd: 50, period: month}]"
        )
        machine.analyze()
        events = list(history(random.Random(3), now()))
        for first in range(0, len(events), 60):  # so that points have several revisions
            machine.ingest(*events[first : first + 60])
        machine.ingest(*a_run(at=now() - HOUR), *a_run("L2", now() - DAY, inputs=[5, 6, 7]))
        machine.write(logs.claude_path(), lines([answer("cut", now() - HOUR, 10, stop=None)]))
        log_misses(machine, now() - 3 * HOUR, "missing")
        reset, second = (now() + HOUR - logs.START) / 1000, (now() - HOUR - logs.START) / 1000
        readings = [
            codex_reading(second + after, window(used, 300, reset), window(9, 10080, second + 99))
            for after, used in ((0, 40), (1, 41.5))
        ]
        for count in (1, 2):
            machine.write(logs.codex_path(), [*logs.codex_start(second=second), *readings[:count]])
            machine.usage()
        examine_all(machine.service)
        machine.restart()
        machine.cli("usage")

        scrape = shutil.copytree(DEPLOY / "prometheus", folder / "scrape")
        (scrape / "metrics.token").symlink_to(machine.state / "metrics.token")
        config = (scrape / "prometheus.yml").read_text().replace("30s", "1s")
        config = config.replace(":9478", f":{port}").replace(":8428", f":{servers['totals'].port}")
        (scrape / "prometheus.yml").write_text(config)
        prometheus = cleanup.enter_context(Prometheus(folder / "p", scrape / "prometheus.yml"))
        for series in ("agentteam_budget_usd", "agentteam_budget_cents"):
            eventually(partial(servers["totals"].export, series))
        servers["runs"].flush()
        yield SimpleNamespace(servers=servers, machine=machine, prometheus=prometheus)


def run_panel(stack, title, start, end, step=3600, agent=".*"):
    """As Grafana asks: through the provisioned source, with the variables filled in. In seconds."""
    panel = PANELS[title]
    [target], uid = panel["targets"], panel["datasource"]["uid"]
    [source] = [each for each in SOURCES["datasources"] if each["uid"] == uid]
    server = stack.servers[source["url"].removeprefix("http://").removesuffix(":8428")]
    query, values = target["expr"], {"__range": f"{end - start}s", "__interval": f"{step}s"}
    for name, value in {**values, "host": ".*", "agent": agent}.items():
        query = query.replace(f"${name}", value)
    path, form = "query", {"time": end}
    if target["range"]:
        path, form = "query_range", {"start": start - start % step, "end": end, "step": step}
    path = f"/api/v1/{path}?{source['jsonData']['customQueryParameters']}"
    status, body = fetch(server.port, path, {"query": query, **form})
    assert status == 200, body
    return json.loads(body)["data"]["result"]


def values_of(result, label=None):
    return {each["metric"].get(label): float(each["value"][1]) for each in result}


def usage(stack, by, start, end, *more):
    """Of the buckets that start in the range, which is what a panel counts."""
    since, until = (iso(at * 1000 + -at * 1000 % BUCKET) for at in (start, end))
    asked = "usage", "--by", by, "--timezone", "UTC", "--since", since, "--until", until
    return stack.machine.cli_json(*asked, *more)


def test_the_dashboards_are_what_their_program_writes():
    written = runpy.run_path(str(DEPLOY / "grafana/generate.py"))["files"]()
    stored = {path.name: path.read_text() for path in DEPLOY.glob("grafana/dashboards/*")}
    assert stored == written, "run python deploy/grafana/generate.py"


def test_every_panel_returns_data(stack):
    end = int(time.time()) + 1
    for title, panel in PANELS.items():
        if "$__" in panel["targets"][0]["expr"]:
            assert run_panel(stack, title, end - 7 * 86_400, end), title
        else:  # the scrape began seconds ago, so only the next step has it
            assert run_panel(stack, title, end - 600, end + 120, 60), title


@pytest.mark.parametrize(("days", "back"), [(30, 0), (2, 0), (3, 86_400 + 4321)])
def test_totals_equal_usage(stack, days, back):
    end = int(time.time()) - back
    end += end % 900 == 0
    start, checked = end - days * 86_400, set()
    for key in ("agent", "runtime", "model", "host", "user", "team"):
        name = "Agent" if key == "agent" else key
        report = usage(stack, key, start, end)
        for what, figure in MEASURES.items():
            tolerance = {"abs": 0.05 if figure == "inputPerCall" else 1e-6}
            shown = values_of(run_panel(stack, what, start, end))
            assert shown == pytest.approx({None: report["totals"][figure]}, **tolerance), what
            if (title := f"{what} by {name}") in PANELS:
                expected = {r[key]: r[figure] for r in report["rows"] if r[figure] is not None}
                shown = values_of(run_panel(stack, title, start, end), key)
                assert shown == pytest.approx(expected, **tolerance), title
                checked.add(title)
    rankings = {title for title, panel in PANELS.items() if panel["type"] == "bargauge"}
    assert checked == {title for title in rankings if "misses" not in title}


@pytest.mark.parametrize(("period", "step"), [("hour", 3600), ("day", 86_400)])
def test_each_bar_equals_its_row_of_usage(stack, period, step):
    end = int(time.time()) + 1
    start = end - 8 * 86_400
    rows = usage(stack, f"{period},agent", start, end)["rows"]
    for what, figure in MEASURES.items():
        if (title := f"{what} over time") in PANELS:
            shown = {
                (iso(at * 1000)[: 13 if period == "hour" else 10], each["metric"]["agent"]): float(
                    v
                )
                for each in run_panel(stack, title, start, end, step)
                for at, v in each["values"]
            }
            expected = {
                (row[period][:13].replace(" ", "T"), row["agent"]): row[figure]
                for row in rows
                if row[figure] is not None
            }
            assert shown == pytest.approx(expected, abs=0.051 if "per" in what else 1e-6), title


def test_the_agent_variable_filters(stack):
    end = int(time.time()) + 1
    start = end - 30 * 86_400
    shown = values_of(run_panel(stack, "Input", start, end, agent="用量"))
    assert shown == {None: usage(stack, "agent", start, end, "--agent", "用量")["totals"]["input"]}


def test_runs_and_blocks_equal_analyze(stack):
    end, report = int(time.time()) + 1, stack.machine.cli_json("analyze", "--window", "3d")

    def shown(title, label=None):
        return values_of(run_panel(stack, title, end - 3 * 86_400, end), label)

    summary, [block] = report["summary"], [b for b in report["ledger"]["blocks"] if b["exposure"]]
    assert shown("Runs with root calls") == {None: 2}
    assert shown("Root input") == {None: summary["rootRuntimeInput"]}
    assert shown("Controllable exposure (estimate)", "estimator") == {
        "character-classes@1": block["exposure"]
    }
    assert Counter(shown("Largest Runs", "run").values()) == Counter([2000, 18])
    assert shown("Blocks by exposure (estimate)", "block") == {"rules": block["exposure"]}
    assert shown("Blocks by materialized size (estimate)", "block") == {"rules": 158}


def scraped(stack, metric, label):
    answer = fetch(stack.prometheus.port, "/api/v1/query", {"query": f"agentteam_{metric}"})
    return values_of(json.loads(answer[1])["data"]["result"], label)


def shown_now(stack, title, label=None):
    end = int(time.time()) + 1
    return values_of(run_panel(stack, title, end - 86_400, end), label)


def test_misses_equal_explain(stack):
    misses = stack.machine.cli_json("explain")["misses"]
    dollars = {row["cause"].replace("unknown", "other"): row["costUsd"] for row in misses}
    total = pytest.approx({"app": sum(dollars.values())}, abs=1e-6)  # whole tokens are stored
    by_cause = shown_now(stack, "Cost of cache misses by cause", "cause")
    assert by_cause == pytest.approx(dollars, abs=1e-6)
    assert shown_now(stack, "Cost of cache misses by Agent", "agent") == total
    assert scraped(stack, "miss_cost_last_day_usd", "agent") == total
    assert shown_now(stack, "Cache misses") == {None: 3}
    assert shown_now(stack, "Tokens lost to cache misses") == {None: 30_000}


def test_limits_and_budgets_equal_status(stack):
    report = stack.machine.cli_json("status")
    assert [limit["usedPercent"] for limit in report["limits"]] == [41.5, None]
    assert shown_now(stack, "Subscription limits", "window") == {"300": 0.415}
    assert scraped(stack, "subscription_used_ratio", "window") == {"300": 0.415}
    spent, projected = (report["budgets"][0][key] for key in ("spentUsd", "projectedUsd"))
    assert scraped(stack, "budget_spent_usd", "budget") == pytest.approx({"all": spent})
    for title, value in (("used", spent / 50), ("spent", spent), ("projected", projected)):
        shown = shown_now(stack, f"Budgets {title}", "budget")
        assert shown == pytest.approx({"all": value}, abs=0.01, rel=0.02 * (title == "projected"))
    later = int(time.time()) + 31 * 86_400
    assert run_panel(stack, "Budgets spent", later - 60, later) == []


def test_a_real_prometheus_scrapes_the_totals(stack):
    form = {"query": "sum(agentteam_input_tokens_total)"}
    result = json.loads(fetch(stack.prometheus.port, "/api/v1/query", form)[1])["data"]["result"]
    assert values_of(result) == {None: stack.machine.cli_json("usage", "--all")["totals"]["input"]}


def test_the_alerts_gauge_is_the_cost_of_the_last_day(stack):
    def agrees():  # a bucket may leave the day between the scrape and the report
        end, found = int(time.time()), scraped(stack, "cost_last_day_usd", "agent")
        rows = usage(stack, "agent", end - 86_400, end + 900)["rows"]
        expected = {row["agent"]: row["costUsd"] for row in rows if row["costUsd"]}
        assert expected
        return found == pytest.approx(expected, abs=1e-6)

    eventually(agrees, 5)


def test_three_hosts_of_two_users(start, new_machine):
    server, at = start("victoriametrics"), now() - 3 * DAY
    priced = f"{server.settings}prices: {{overrides: {{m: {{input: 1000, output: 0}}}}}}\n"
    people = {"laptop": ("ana", "web"), "desk": ("ana", "web"), "box": ('Bø "b"', "ops")}
    machines = {name: new_machine(f"{priced}host: {name}\n", None) for name in people}
    for input, machine in zip((1000, 200, 30), machines.values(), strict=True):
        log_call(machine, input, at + input, input, model="m", session=f"s{input}")
        machine.service.catch_up(machine.env)  # before the host is anyone's
    copy_logs(machines["laptop"], machines["desk"])
    for name, machine in machines.items():
        for user, team in (("former owner", "former team"), people[name]):
            machine.configure(f"{priced}host: {name}\nuser: '{user}'\nteam: {team}\n")
            machine.service.catch_up(machine.env)
    server.flush()
    viewer, stack = new_machine(priced, None), SimpleNamespace(servers={"totals": server})
    span = at // 1000 - 86_400, at // 1000 + 86_400  # it ends before the names were set
    for key, expected in (
        ("user", {"ana": 1.2, 'Bø "b"': 0.03}),
        ("team", {"web": 1.2, "ops": 0.03}),
    ):
        report = viewer.usage([key], host="all")
        assert {row[key]: row["costUsd"] for row in report["rows"]} == pytest.approx(expected)
        shown = values_of(run_panel(stack, f"Cost by {key}", *span), key)
        assert {unquote(name): usd for name, usd in shown.items()} == pytest.approx(expected)
        bars = run_panel(stack, f"Cost over time, by {key}", *span)
        assert sum(float(v) for bar in bars for _, v in bar["values"]) == pytest.approx(1.23)
    seen = values_of(run_panel(stack, "Hosts", *span), "host")
    assert seen == pytest.approx(dict.fromkeys(people, now()), abs=120_000)
    assert {host["host"] for host in report["hosts"]} >= set(people)


def test_promtool_accepts_the_config_and_each_alert_fires(tmp_path):
    folder = shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus")
    (folder / "metrics.token").write_text("token")
    series = {
        'agentteam_cost_last_day_usd{agent="born big"}': "_x55 150+0x5",
        'agentteam_cost_last_day_usd{agent="shared",instance="a"}': "0+1x60",
        'agentteam_cost_last_day_usd{agent="shared",instance="b"}': "0+1x60",
        'agentteam_cost_last_day_usd{agent="small"}': "99+0x60",
        'agentteam_miss_cost_last_day_usd{agent="cold"}': "21+0x60",
        'agentteam_miss_cost_last_day_usd{agent="small"}': "19+0x60",
        **{f'agentteam_budget_usd{{instance="{used}"}}': "100+0x60" for used in (79, 80, 100)},
        **{f'agentteam_budget_spent_usd{{instance="{n}"}}': f"{n}+0x60" for n in (79, 80, 100)},
        'agentteam_subscription_used_ratio{instance="full"}': "0.95+0x60",
        'agentteam_subscription_used_ratio{instance="well"}': "0.5+0x60",
        'agentteam_collector_lag_seconds{instance="stuck"}': "0+60x60",
        'agentteam_collector_lag_seconds{instance="well"}': "1+0x60",
        'up{job="agentteam",instance="gone"}': "0+0x60",
        'agentteam_tsdb_up{instance="cut"}': "0+0x60",
    }
    firing = [
        '{alertname="AgentOverDailyCost",agent="born big"}',
        '{alertname="AgentOverDailyCost",agent="shared"}',
        '{alertname="CostlyCacheMisses",agent="cold"}',
        '{alertname="BudgetNearlySpent",instance="80"}',
        '{alertname="BudgetSpent",instance="100"}',
        '{alertname="SubscriptionNearlyUsed",instance="full"}',
        '{alertname="TokenCollectorStalled",instance="stuck"}',
        '{alertname="TokenCollectorStalled",instance="gone"}',
        '{alertname="TokenDeliveryFailing",instance="cut"}',
    ]
    expectation = {
        "expr": 'count by (alertname, agent, instance) (ALERTS{alertstate="firing"})',
        "eval_time": "1h",
        "exp_samples": [{"labels": labels, "value": 1} for labels in firing],
    }
    given = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": given, "promql_expr_test": [expectation]}
    (folder / "test.yml").write_text(yaml.dump({"rule_files": ["alerts.yml"], "tests": [case]}))
    for arguments in ("check config prometheus.yml", "test rules test.yml"):
        command = [program("promtool"), *arguments.split()]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env={})
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_compose_file_publishes_on_loopback_only():
    ports = [port for service in COMPOSE.values() for port in service["ports"]]
    assert len(ports) == 3 and all(port.startswith("127.0.0.1:") for port in ports)


def test_both_service_units_run_the_daemon():
    unit = (DEPLOY / "services/agentteam-token.service").read_text()
    job = plistlib.loads((DEPLOY / "services/agentteam-token.plist").read_bytes())
    assert "agentteam token daemon run\n" in unit
    assert 'agentteam" token daemon run' in job["ProgramArguments"][-1]
