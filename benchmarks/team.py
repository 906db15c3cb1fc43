"""A team on one VictoriaMetrics: how long its 30-day report takes, and what each host stores.

    python benchmarks/team.py [--hosts 100] [--days 90] [--revisions 3] [--dedup 1m]

Each host works eight hours on weekdays. In each 15 minutes it uses three of its 24 combinations
of Agent, model and size band. The exit status is 1 if the median report misses its limit.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import product
from pathlib import Path

from agentteam.collector.delivery.writer_series import labelled
from agentteam.config.settings import Settings
from agentteam.core.clock import BUCKET, DAY, HOUR, iso, now
from agentteam.tsdb.backends import open_backend
from agentteam.tsdb.port import Point
from agentteam.tsdb.schema import CLAIM, COST, HOST, USAGE, UsageLabels

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.machine import Machine
from support.servers import VictoriaMetrics, fetch
from support.team import sent

LIMIT_SECONDS = 2
MODELS = (("claude", "claude-sonnet-4-5"), ("claude", "claude-haiku-4-5"), ("codex", "gpt-5"))
TODAY = now() // DAY * DAY


def workdays(days: int) -> list[int]:
    starts = range(TODAY - days * DAY, TODAY, DAY)
    return [start for start in starts if time.gmtime(start // 1000).tm_wday < 5]


def points_of(host: int, days: int, revisions: int) -> Iterator[Point]:
    rng = random.Random(host)
    agents = [f"project-{number}" for number in rng.sample(range(20), 4)]
    series = [
        UsageLabels("", agent, runtime, model, "root", "standard", band, "invocation", "both")
        for agent, (runtime, model), band in product(agents, MODELS, ("32000", "128000"))
    ]
    for day in workdays(days):
        yield Point(HOST, ("", f"user-{host}", "team"), (day, 1, day // 1000))
        for at in range(day + 9 * HOUR, day + 17 * HOUR, BUCKET):
            for slot, labels in enumerate(rng.sample(series, 3)):
                input, output = rng.randrange(10**5, 10**6), rng.randrange(500, 5000)
                write, last = rng.randrange(9000), rng.randrange(BUCKET)
                for n in range(1, revisions + 1):
                    values = n * input, n * input * 9 // 10, n * write, 0, n * output, n * 5, last
                    yield Point(USAGE, labels, (at, n, *values))
                    yield Point(COST, labels, (at, n, n * input * 600, 0))
                    claim = last // 9, last, n * 5, *[input * 100_003] * 2, n * input * 100_003
                    yield Point(CLAIM, ("", str(slot)), (at, n, *claim))


def a_week_of_runs() -> Iterator[dict[str, object]]:
    """Eight Runs a workday, each of 120 calls in an hour, with 20 blocks."""
    rng = random.Random(0)
    for day, hour in product(workdays(7), range(9, 17)):
        start = day + hour * HOUR
        about = {"launch": str(start), "at": iso(start)}
        yield {"type": "launch", **about, "agent": "project", "runtime": "claude"}
        for block in range(20):
            yield {
                "type": "context",
                **about,
                "block": f"b{block}",
                "class": "controllable",
                "size": 500,
            }
        for call in range(120):
            when = {
                **about,
                "at": iso(start + rng.randrange(HOUR)),
                "invocation": f"{start} {call}",
            }
            counts = {"input": rng.randrange(10**4, 10**5), "output": rng.randrange(2000)}
            yield {"type": "usage", **when, **counts, "exposed": True}


def footprint(server: VictoriaMetrics) -> tuple[int, int]:
    """Series and bytes, after a merge and a clean stop."""
    server.flush()
    [series] = json.loads(fetch(server.port, "/api/v1/series/count")[1])["data"]
    fetch(server.port, "/internal/force_merge")
    time.sleep(3)
    server.stop()
    data = server.folder / "data"
    files = [path for part in ("data", "indexdb") for path in (data / part).rglob("*")]
    return series, sum(path.stat().st_size for path in files if path.is_file())


def seconds_to_join(folder: Path, server: VictoriaMetrics, days: int) -> float:
    """Time the first delivery of a machine that has a call in every working hour."""
    hours = (day + hour * HOUR for day, hour in product(workdays(days), range(9, 17)))
    with closing(Machine(folder)) as machine:
        machine.ingest(*(sent(1000, at) for at in hours))
        machine.configure(server.settings)
        began = time.perf_counter()
        machine.service.catch_up()
        return time.perf_counter() - began


def measure(folder: Path, args: argparse.Namespace) -> float:
    flag = f"-dedup.minScrapeInterval={args.dedup}"
    with VictoriaMetrics(folder / "totals", flag) as server, closing(Machine(folder)) as machine:
        settings, since = Settings(backend="victoriametrics", url=server.url), TODAY - 30 * DAY
        expected = read = 0
        with closing(open_backend(settings, str(folder))) as tsdb:
            for host in range(args.hosts):
                points = list(points_of(host, args.days, args.revisions))
                tsdb.write(labelled(points, (f"host-{host}", f"{host:08x}")))
                for measurement, _, (at, revision, input, *_) in points:
                    if measurement is USAGE and at >= since and revision == args.revisions:
                        expected, read = expected + input, read + 1
        server.stop()  # so that no report is helped by what was just written
        server.start()
        machine.configure(server.settings)
        asked, times = ("usage", "--host", "all", "--since", iso(since), "--by", "day,agent"), []
        for _ in range(args.repeats + 1):
            began = time.perf_counter()
            report = machine.cli_json(*asked, "--timezone", "UTC")
            times.append(time.perf_counter() - began)
            assert report["totals"]["input"] == expected
        machine.close()
        joining = seconds_to_join(folder / "joining", server, args.days)
        series, size = footprint(server)
    median = statistics.median(times[1:])
    print(f"{args.hosts} hosts, {args.days} days, {args.revisions} revisions, dedup {args.dedup}")
    print(
        f"30-day team report of {read:,} points: median {median:.2f} s, most {max(times[1:]):.2f} s"
    )
    print(f"the first, which starts the daemon: {times[0]:.2f} s")
    print(f"a new host's first delivery, compared with every other host: {joining:.1f} s")
    print(f"totals per host: {series / args.hosts:,.0f} series, {size / args.hosts / 1000:,.0f} kB")
    return median


def measure_detail(folder: Path) -> None:
    with (
        VictoriaMetrics(folder / "main") as main,
        VictoriaMetrics(folder / "runs", retention="7d") as runs,
        closing(Machine(folder)) as machine,
    ):
        machine.configure(f"{main.settings}runUrl: {runs.url}")
        machine.service.turn(on=True)
        machine.ingest(*a_week_of_runs())
        machine.restart()
        count = len({line["metric"]["run"] for line in runs.export("agentteam_call_input")})
        series, size = footprint(runs)
    print(f"detail per Run: {series / count:,.0f} series, {size / count / 1000:,.0f} kB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in (("hosts", 100), ("days", 90), ("revisions", 3), ("repeats", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--dedup", default="1m", help="as in deploy/compose.yaml; 0s is off")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = os.environ.get("PATH", os.defpath)
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path)
        median = measure(Path(scratch, "team"), args)
        measure_detail(Path(scratch, "one"))
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return median > LIMIT_SECONDS


if __name__ == "__main__":
    sys.exit(main())
