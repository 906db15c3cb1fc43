"""Kill the daemon with SIGKILL at seeded points of its first pass, and check the next report.

python benchmarks/crashes.py HISTORY [--points 100] [--seed 1] [--released BIN]

The pass is a first import. With `--released`, an `agentteam` that writes state format 1, it is the
upgrade of that release's state, after every tenth log was deleted.
Detail is on at every other point. A recent history (`histories.py --days 5`) exercises it.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from bench import USAGE, scratch

from agentteam.core.home.switch import Switch

# The stages that end each half of a pass. Half of the kills come after its first commit.
_HALVES = ("some logs read", "correcting", "done"), ("done",)


def prepare(bench, detailed, released):
    """Return a folder with the state that the pass starts from."""
    bench.forget()
    bench.state.mkdir(mode=0o700)
    if detailed:
        Switch.turn(str(bench.state), on=True, now=0)
    if released:
        bench.check(bench.run([released, "token", *USAGE, "--no-daemon"])[1])
    return bench.state.rename(bench.state.with_name(f"before-{detailed}"))


def start_pass(bench, before):
    bench.forget()
    shutil.copytree(before, bench.state)
    return bench.daemon()["pid"]


def totals_of(bench):
    report = json.loads(bench.ours(*USAGE, "--by", "day,agent,model,origin")[1])
    return report["rows"], report["dataQuality"]


def detail_of(bench):
    report = json.loads(bench.ours("analyze", "--window", "7d", "--json")[1])
    return report["summary"], report["ledger"]


def progress_of(bench):
    """Return the number of logs that this release has read, and of readings that wait."""
    with closing(sqlite3.connect(f"file:{bench.state}/state.sqlite?mode=ro", uri=True)) as db:
        query = "SELECT (SELECT count(*) FROM cursors WHERE revision), count(*) FROM staged"
        return db.execute(query).fetchone()


def stage_of(bench, logs):
    """Return how far the pass has come, by what it has committed."""
    entered, staged = progress_of(bench)
    if entered < logs:
        return "some logs read" if entered else "nothing read"
    return "correcting" if staged else "done"


def wait_for(bench, logs, stages):
    """Return the seconds that it takes the pass to come to one of these stages."""
    began = time.monotonic()
    while stage_of(bench, logs) not in stages:
        time.sleep(0.01)
    return time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("history", type=Path)
    parser.add_argument("--points", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--released", metavar="BINARY")
    args = parser.parse_args()
    rng, seconds, totals, stages = random.Random(args.seed), {}, {}, Counter()
    with scratch(args.history.resolve()) as bench:
        before = {detailed: prepare(bench, detailed, args.released) for detailed in (False, True)}
        for log in sorted(bench.home.rglob("*.jsonl"))[::10] if args.released else ():
            log.unlink()
        bench.ours(*USAGE)
        logs = progress_of(bench)[0]
        for detailed in (False, True):
            start_pass(bench, before[detailed])
            seconds[detailed] = [wait_for(bench, logs, ends) for ends in _HALVES]
            totals[detailed] = totals_of(bench)
        detail = detail_of(bench)
        for point in range(args.points):
            detailed = point % 2 == 0
            pid = start_pass(bench, before[detailed])
            if half := point // 2 % 2:
                wait_for(bench, logs, _HALVES[0])
            time.sleep(rng.uniform(0, 1.1 * seconds[detailed][half]))  # the TSDB is written last
            os.kill(pid, signal.SIGKILL)
            stages[stage_of(bench, logs)] += 1
            bench.checked_usage()
            if stage_of(bench, logs) != "done" or totals_of(bench) != totals[detailed]:
                raise AssertionError(f"the pass ended differently after point {point}")
            if detailed and detail_of(bench) != detail:
                raise AssertionError(f"the detail differs after point {point}")
            if list(bench.state.glob("*.damaged-*")):
                raise AssertionError(f"a database was damaged at point {point}")
    print(f"exact after {args.points} kills, which came at: {dict(stages)}")


if __name__ == "__main__":
    main()
