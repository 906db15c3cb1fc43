"""Kill the daemon with SIGKILL at seeded points of a first import, and check the next report.

python benchmarks/crashes.py HISTORY [--points 100] [--seed 1]

Detail is on at every other point. A recent history (`histories.py --days 5`) exercises it.
"""

import argparse
import json
import os
import random
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench import scratch

from agentteam.core.home.switch import Switch


def start_import(bench, detailed):
    bench.forget()
    if detailed:
        Switch.turn(str(bench.state), on=True, now=0)
    return bench.daemon()["pid"]


def detail_of(bench):
    report = json.loads(bench.ours("analyze", "--window", "7d", "--json")[1])
    return report["summary"], report["ledger"]


def logs_entered(bench):
    with closing(sqlite3.connect(f"file:{bench.state}/state.sqlite?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM cursors").fetchone()[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("history", type=Path)
    parser.add_argument("--points", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng, seconds, stages = random.Random(args.seed), {}, Counter()
    with scratch(args.history.resolve()) as bench:
        bench.checked_usage()
        logs = logs_entered(bench)
        for detailed in (False, True):
            start_import(bench, detailed)
            began = time.monotonic()
            while logs_entered(bench) < logs:
                time.sleep(0.01)
            seconds[detailed] = time.monotonic() - began
        detail = detail_of(bench)
        for point in range(args.points):
            detailed = point % 2 == 0
            pid = start_import(bench, detailed)
            time.sleep(rng.uniform(0, 1.1 * seconds[detailed]))  # the TSDB is written last
            os.kill(pid, signal.SIGKILL)
            entered = logs_entered(bench)
            stages["none" if not entered else "some" if entered < logs else "all"] += 1
            bench.checked_usage()
            if detailed and detail_of(bench) != detail:
                raise AssertionError(f"the detail differs after point {point}")
            if list(bench.state.glob("*.damaged-*")):
                raise AssertionError(f"a database was damaged at point {point}")
    print(f"exact after {args.points} kills; logs entered by then: {dict(stages)}")


if __name__ == "__main__":
    main()
