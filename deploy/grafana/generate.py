"""Write the dashboards in dashboards/. Run it after a change here; a test checks that you did.

A bucket is stored once for each revision, so every query takes each bucket's last value and then
adds the buckets up. `Scope.total` is the one place that knows how.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

TOTALS, RUNS = "agentteam-totals", "agentteam-runs"  # the uids of the data sources
GRID_WIDTH = 24
# Which buckets a value covers: those that start in the dashboard's range, or in one bar.
WHOLE_RANGE = "[$__range:15m] offset -899s"
ONE_BAR = "[$__interval:15m] offset -$__interval"
# Each host's latest user and team, whatever the range, so that they cover its earlier usage too.
SEEN = 'last_over_time(agentteam_host_seen{host=~"$host"}[400d] @ now())'
LAST_SEEN = f"topk(1, {SEEN} > 0) by (host)"


class Scope(NamedTuple):
    """How a panel adds series up: over which buckets, and by which labels."""

    window: str
    by: str = ""

    def total(self, series: str, *filters: str) -> str:
        """Return the query for the sum of one stored field."""
        labels = ",".join(['host=~"$host"', 'agent=~"$agent"', *filters])
        buckets = f"last_over_time(agentteam_{series}{{{labels}}}[15m])"
        if series.startswith(("activity", "block")):  # a copied state sends its Runs again
            buckets = f"(max without (writer) ({buckets}))"
        sums = f"sum_over_time({buckets}{self.window})"
        if self.by in ("user", "team"):  # a host that names nobody gets "(not set)"
            hosts = f"sum by (host) ({sums})"
            owners = f'label_match(max by (host, {self.by}) ({LAST_SEEN}), "{self.by}", ".+") ^ 0'
            named = f"{hosts} * on (host) group_left ({self.by}) ({owners})"
            sums = f'({named}) or on (host) label_set({hosts}, "{self.by}", "(not set)")'
        return f"sum by ({self.by}) ({sums})" if self.by else f"sum({sums})"


class Figure(NamedTuple):
    """Something to show. An average is drawn as a line, and a sum as stacked bars."""

    title: str
    query: Callable[[Scope], str]
    unit: str = "short"
    description: str = ""
    is_average: bool = False


def field(series: str, *filters: str) -> Callable[[Scope], str]:
    return lambda scope: scope.total(series, *filters)


def ratio(above: str, below: str, only: str) -> Callable[[Scope], str]:
    return lambda scope: f"{scope.total(above, only)} / ({scope.total(below, only)} > 0)"


def with_estimator(query: str) -> str:
    """Name the estimator of the sizes that format 1 stored, which have no such label."""
    return f'label_replace({query}, "estimator", "utf8-bytes/4@1", "estimator", "")'


COUNTED, LISTED, IN_A_RUN = 'kind!="none"', 'kind=~"invocation|call"', 'run!=""'
INPUT = Figure("Input", field("usage_input", COUNTED), description="With cache reads and writes.")
OUTPUT = Figure("Output", field("usage_output", COUNTED), description="With reasoning.")
TOKENS = Figure("Tokens", lambda scope: f"{INPUT.query(scope)} + {OUTPUT.query(scope)}")
COST = Figure(
    "Cost",
    lambda scope: f"({scope.total('cost_nano_usd')} > 0) / 1e9",
    "currencyUSD",
    "At each host's prices. Models with no price are left out; the health dashboard lists them.",
)
HIT_RATE = Figure(
    "Cache hit rate",
    ratio("usage_cache_read", "usage_input", 'cache=~"both|read"'),
    "percentunit",
    "Cache reads over input, among the calls that report cache reads.",
    is_average=True,
)
CALLS = Figure(
    "Calls",
    field("usage_observations", LISTED),
    description="Usage that is not listed call by call is left out.",
)
PER_CALL = Figure(
    "Input per call", ratio("usage_input", "usage_observations", LISTED), is_average=True
)
MISS_COST = Figure(
    "Cost of cache misses",
    lambda scope: f"({scope.total('miss_cost_nano_usd')} > 0) / 1e9",
    "currencyUSD",
    "What the lost tokens cost beyond the price of reading them. It is a part of the cost.",
)
MISSES = Figure("Cache misses", field("miss_count"))
MISSED_TOKENS = Figure("Tokens lost to cache misses", field("miss_tokens"))
ROOT_CALLS = field("activity_observations", IN_A_RUN, 'origin="root"')
EACH_WINDOW = "host, runtime, limit, window"
EACH_RUN = Scope(WHOLE_RANGE, "host, agent, runtime, run")
EACH_BLOCK = "block, class, estimator"
RUN_COUNT = Figure(
    "Runs with root calls", lambda scope: f"count({ROOT_CALLS(scope._replace(by='host, run'))} > 0)"
)
ROOT_INPUT = Figure(
    "Root input",
    field("activity_input", IN_A_RUN, 'origin="root"'),
    description="Root calls that are tied to a recorded launch.",
)
CONTROLLABLE = field("block_exposure", IN_A_RUN, 'class="controllable"')
EXPOSURE = Figure(
    "Controllable exposure (estimate)",
    lambda scope: with_estimator(CONTROLLABLE(scope._replace(by="estimator"))),
    description="A block's estimated size times the root calls whose context held it. "
    "Each estimator has a figure of its own.",
)


def panel(kind: str, title: str, query: str, unit: str, description: str = "") -> Json:
    over_time = kind == "timeseries"
    return {
        "type": kind,
        "title": title,
        "description": description,
        "targets": [{"refId": "A", "expr": query, "instant": not over_time, "range": over_time}],
        "fieldConfig": {"defaults": {"unit": unit, "noValue": "no data"}, "overrides": []},
    }


def stat(figure: Figure) -> Json:
    query = figure.query(Scope(WHOLE_RANGE))
    made = panel("stat", figure.title, query, figure.unit, figure.description)
    made["fieldConfig"]["defaults"] |= {"color": {"mode": "fixed", "fixedColor": "blue"}, "min": 0}
    return made | {"options": {"reduceOptions": {"calcs": ["lastNotNull"]}, "graphMode": "none"}}


def ranking(figure: Figure, label: str) -> Json:
    title = f"{figure.title} by {'Agent' if label == 'agent' else label}"
    made = stat(figure) | {"type": "bargauge", "title": title}
    query = f"sort_desc({figure.query(Scope(WHOLE_RANGE, label))})"
    made["targets"][0] |= {"expr": query, "legendFormat": f"{{{{{label}}}}}"}
    made["fieldConfig"]["defaults"]["displayName"] = f"${{__field.labels.{label}}}"
    del made["options"]["graphMode"]
    made["options"] |= {"orientation": "horizontal", "displayMode": "basic"}
    return made


def over_time(figure: Figure, label: str = "agent") -> Json:
    title = f"{figure.title} over time" + ("" if label == "agent" else f", by {label}")
    made = panel("timeseries", title, figure.query(Scope(ONE_BAR, label)), figure.unit)
    made["targets"][0]["legendFormat"] = f"{{{{{label}}}}}"
    line = {"drawStyle": "line", "showPoints": "always"}
    bars = {"drawStyle": "bars", "barAlignment": 1, "fillOpacity": 80}
    stacked = bars | {"stacking": {"mode": "normal"}}
    made["fieldConfig"]["defaults"]["custom"] = line if figure.is_average else stacked
    return made | {"interval": "1h", "maxDataPoints": 100}


def table(title: str, query: str, column: str, description: str = "", unit: str = "short") -> Json:
    made = panel("table", title, f"sort_desc({query})", unit, description)
    made["targets"][0]["format"] = "table"
    columns = {"excludeByName": {"Time": True}, "renameByName": {"Value": column}}
    return made | {"transformations": [{"id": "organize", "options": columns}]}


def nonzero(by: str, series: str, *filters: str) -> str:
    return f"{Scope(WHOLE_RANGE, by).total(series, *filters)} > 0"


def last(series: str, within: str) -> str:
    return f'last_over_time(agentteam_{series}{{host=~"$host"}}[{within}])'


def current_limits() -> Json:
    used, resets = (last(f"limit_{name}", "14d") for name in ("used_ppm", "resets"))
    query = f"max by ({EACH_WINDOW}) ({used} and ({resets} > time())) / 1e6"
    note = "Each provider's latest reading, until its window resets. `window` is in minutes."
    return table("Subscription limits", query, "used", note, "percentunit")


def past_limits() -> Json:
    query = f"max by ({EACH_WINDOW}) ({last('limit_used_ppm', '$__interval')}) / 1e6"
    made = panel("timeseries", "Subscription limits over time", query, "percentunit")
    made["targets"][0]["legendFormat"] = "{{host}} {{runtime}} {{limit}} {{window}} min"
    made["fieldConfig"]["defaults"] |= {"min": 0, "custom": {"showPoints": "always"}}
    return made | {"interval": "15m"}


def budgets(title: str, above: str, below: str = "") -> Json:
    """Return a table of one stored amount of each running budget, or of its share of another."""
    value = f"{last(f'budget_{above}', '32d')} / {last(f'budget_{below}', '32d') if below else 100}"
    running = f"({last('budget_ends', '32d')} > time())"
    query = f"max by (host, budget, period) (({value}) and {running})"
    note = "As the daemon of the host that has the budget last saw it, in the present period."
    column, unit = ("used", "percentunit") if below else ("dollars", "currencyUSD")
    return table(title, query, column, note, unit)


def scraped(title: str, metric: str, unit: str = "short") -> Json:
    note = "From /metrics, so it needs the scrape in deploy/prometheus."
    made = panel("timeseries", title, f"max by (instance) (agentteam_{metric})", unit, note)
    made["targets"][0]["legendFormat"] = "{{instance}}"
    return made


def dashboard(name: str, title: str, since: str, *rows: list[Json], source: str = TOTALS) -> Json:
    """Lay the rows out, each panel of a row equally wide."""
    datasource, panels, top = {"type": "prometheus", "uid": source}, list[Json](), 0
    for row in rows:
        width, height = GRID_WIDTH // len(row), 4 if row[0]["type"] == "stat" else 9
        for column, made in enumerate(row):
            place = {"x": column * width, "y": top, "w": width, "h": height}
            panels.append(
                {"id": len(panels) + 1, **made, "datasource": datasource, "gridPos": place}
            )
        top += height
    series = "agentteam_usage_input" if source == TOTALS else "agentteam_activity_input"
    variables = [
        {
            "name": label,
            "label": label.title(),
            "type": "query",
            "datasource": datasource,
            "query": f"label_values({series}, {label})",
            "refresh": 2,
            "multi": True,
            "includeAll": True,
            "allValue": ".*",
            "current": {"text": "All", "value": "$__all"},
        }
        for label in ("host", "agent")
    ]
    links = {"type": "dashboards", "tags": ["agentteam"], "title": "agentteam", "includeVars": True}
    return {
        "uid": f"agentteam-{name}",
        "title": title,
        "tags": ["agentteam"],
        "schemaVersion": 39,
        "time": {"from": f"now-{since}", "to": "now"},
        "refresh": "5m",
        "links": [links],
        "templating": {"list": variables},
        "panels": panels,
    }


DASHBOARDS = [
    dashboard(
        "usage",
        "Token usage and cost",
        "30d",
        [stat(figure) for figure in (INPUT, OUTPUT, TOKENS, COST)],
        [over_time(TOKENS), over_time(COST)],
        [ranking(TOKENS, label) for label in ("agent", "runtime", "model")],
        [ranking(COST, label) for label in ("agent", "runtime", "model")],
    ),
    dashboard(
        "people",
        "People and teams",
        "30d",
        [over_time(COST, "user"), over_time(COST, "team")],
        [ranking(COST, label) for label in ("user", "team", "host")],
        [ranking(TOKENS, label) for label in ("user", "team", "host")],
        [
            table(
                "Hosts",
                f"sum by (host, user, team) ({LAST_SEEN}) * 1000",
                "last seen",
                "What a host has used since it was last seen is not in any total.",
                "dateTimeFromNow",
            )
        ],
    ),
    dashboard(
        "calls",
        "Calls and cache",
        "30d",
        [stat(figure) for figure in (HIT_RATE, CALLS, PER_CALL)],
        [over_time(figure) for figure in (HIT_RATE, CALLS, PER_CALL)],
        [ranking(figure, "agent") for figure in (HIT_RATE, CALLS, PER_CALL)],
        [stat(figure) for figure in (MISS_COST, MISSES, MISSED_TOKENS)],
        [over_time(MISS_COST, "cause"), *(ranking(MISS_COST, key) for key in ("cause", "agent"))],
    ),
    dashboard(
        "limits",
        "Limits and budgets",
        "7d",
        [current_limits(), past_limits()],
        [
            budgets("Budgets used", "spent_cents", "cents"),
            budgets("Budgets spent", "spent_cents"),
            budgets("Budgets projected", "projected_cents"),
        ],
    ),
    dashboard(
        "runs",
        "Runs and blocks",
        "24h",
        [stat(figure) for figure in (RUN_COUNT, ROOT_INPUT, EXPOSURE)],
        [
            over_time(ROOT_INPUT),
            table(
                "Largest Runs",
                f"topk(50, {ROOT_INPUT.query(EACH_RUN)} > 0)",
                "root input",
                "A Run's label here is not its ref in a report.",
            ),
        ],
        [
            table(
                f"Blocks by {name} (estimate)",
                with_estimator(f"topk(50, {nonzero(EACH_BLOCK, f'block_{stored}', IN_A_RUN)})"),
                stored,
            )
            for name, stored in (("exposure", "exposure"), ("materialized size", "materialized"))
        ],
        source=RUNS,
    ),
    dashboard(
        "health",
        "Data quality and health",
        "7d",
        [
            table(
                "Gaps in the logs",
                nonzero("host, runtime, code", "gaps_count"),
                "records",
                "Where there is a gap, totals are a lower bound. "
                "`agentteam token usage` explains each code.",
            ),
            table("Tokens with no price", nonzero("model", "cost_unpriced_tokens"), "tokens"),
            table(
                "Input that reports no cache reads",
                nonzero("runtime", "usage_input", COUNTED, 'cache!~"both|read"'),
                "input",
            ),
        ],
        [
            scraped("Collector lag", "collector_lag_seconds", "s"),
            scraped("Points in the outbox", "outbox_points"),
            scraped("Delivery works", "tsdb_up", "bool_yes_no"),
        ],
        [
            scraped("Skipped log lines", "collector_skipped_lines"),
            scraped("Unread logs", "collector_unread_logs"),
        ],
    ),
]


def files() -> dict[str, str]:
    """Return each dashboard's file name and text."""
    return {
        f"{board['uid'].removeprefix('agentteam-')}.json": json.dumps(board, indent=2) + "\n"
        for board in DASHBOARDS
    }


if __name__ == "__main__":
    for name, text in files().items():
        (Path(__file__).parent / "dashboards" / name).write_text(text)
