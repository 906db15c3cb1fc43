"""Measure the product on two years of history: 200 projects, 10 models and 1.2 million calls.

    python benchmarks/growth.py FOLDER [--calls 1200000] [--released BIN] [--only reports,idling]

The history is written to FOLDER, unless it is there already. Every step checks the totals.
`--released` is an `agentteam` that writes state format 1, for the upgrade.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import psutil
from bench import (
    COMMAND,
    USAGE,
    Bench,
    cpu_seconds,
    end_daemon,
    enter_isolation,
    logs,
    peak_megabytes,
)

from agentteam.core.clock import BUCKET, DAY, iso, now
from agentteam.core.home.switch import Switch
from agentteam.daemon.service import Service

_PROJECTS, _DAYS = 200, 730
_MODELS = (
    "claude-3-5-haiku-20241022", "claude-3-5-sonnet-20241022", "claude-3-7-sonnet-20250219",
    "claude-sonnet-4-20250514", "claude-opus-4-20250514", "claude-opus-4-1-20250805",
    "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001", "claude-opus-4-5-20251101",
    "claude-opus-4-6",
)  # fmt: skip
_REPORTS = (
    "usage",
    "usage --all",
    "usage --all --by month,model",
    "usage --all --by agent",
    "usage --all --by hour",
    "usage --all --by day,agent,model",
    "usage --all --by day,agent,model --csv",
    "usage --all --by day,agent,model --json",
    "usage --by session",
    "analyze --window 7d",
    "status",
    "doctor",
    "sessions",
    "explain",
)
_WHOLE_LOGS = ("sessions --all", "explain --all")


def write_history(out, calls):
    """Write Claude Code sessions of 40 calls on average. Each uses two of the models."""
    rng, daily, end = random.Random(1), defaultdict(Counter), now()
    fields = {"session": "%(session)s", "cwd": "/work/%(project)s", "timestamp": "%(time)s"}
    record = logs.answer("%(id)s", 0, (-1, -2, -3, -4), model="%(model)s", **fields)
    template = json.dumps(record, separators=(",", ":")) + "\n"
    for number, name in enumerate(("fresh", "read", "write", "output"), 1):
        template = template.replace(f":-{number}", f":%({name})d")
    while calls:
        length = min(1 + int(rng.expovariate(1 / 40)), calls, 400)
        at, models = end - DAY // 2 - rng.randrange(_DAYS * DAY), rng.sample(_MODELS, 2)
        session, project = f"{rng.getrandbits(128):032x}", f"project-{rng.randrange(_PROJECTS)}"
        lines, read = [], 12_000
        for calls in range(calls - 1, calls - 1 - length, -1):  # noqa: B020
            at += rng.randrange(2_000, 100_000)
            fresh, write, output = rng.randrange(700), rng.randrange(4_000), rng.randrange(1_200)
            call = {"fresh": fresh, "read": read, "write": write, "output": output, "id": calls}
            call |= {"time": iso(at), "model": models[rng.random() < 0.2]}
            lines.append(template % (call | {"session": session, "project": project}))
            input = fresh + read + write
            daily[call["time"][:10]].update(
                input=input, cache_read=read, cache_write=write, output=output
            )
            read = input if input < 190_000 else 16_000
        path = out / "home" / logs.claude_path(session, project)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines))
        os.utime(path, (at / 1000, at / 1000))
    (out / "truth.json").write_text(json.dumps({"daily": daily, "runtimes": {}}))


def measure(name, work):
    """Print the time and the peak memory of some work, over all of the product's processes."""
    began, cpu = time.perf_counter(), cpu_seconds()
    peak = peak_megabytes(work)
    cpu, seconds = cpu_seconds() - cpu, time.perf_counter() - began
    print(f"| {name} | {seconds:.2f} | {cpu:.2f} | {peak:.0f} |", flush=True)


def first_import(bench):
    bench.forget()
    Switch.turn(str(bench.state), on=True, now=0)
    measure("first `usage --all`, with detail on", bench.checked_usage)
    print(f"| the state: {bench.state_megabytes():.0f} MB | | | |")


def reports(bench, commands=_REPORTS, daemons=("asleep", "awake")):
    for command in commands:
        end_daemon(bench)
        for daemon in daemons:
            bench.append()
            (bench.home.parent / "truth.json").write_text(json.dumps(bench.truth))
            measure(f"`{command}`, {daemon}", lambda c=command: bench.ours(*c.split()))


def whole_logs(bench):
    reports(bench, _WHOLE_LOGS, ["asleep"])


def rebuilds(bench):
    def lose_a_point():
        with closing(sqlite3.connect(bench.state / "tsdb.sqlite")) as db, db:
            db.execute("DELETE FROM points WHERE (series, at) = (SELECT series, at FROM points)")

    for name, fault in (
        ("tsdb.sqlite lacks a point", lose_a_point),
        ("tsdb.sqlite is deleted", (bench.state / "tsdb.sqlite").unlink),
        ("state.sqlite is deleted", (bench.state / "state.sqlite").unlink),
    ):
        end_daemon(bench)
        fault()
        measure(name, bench.checked_usage)


def upgrade(bench, released):
    bench.forget()
    Switch.turn(str(bench.state), on=True, now=0)
    subprocess.run([released, *COMMAND[1:], *USAGE, "--no-daemon"], env=bench.env, check=True,
                   stdout=subprocess.DEVNULL)  # fmt: skip
    measure("upgrade from format 1", bench.checked_usage)


def idling(bench):
    """Run a day's passes on a copy of the state, with a clock that skips from one to the next."""
    bench.ours("daemon", "stop")
    copy, clock = bench.state.with_name("idling"), now()
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(bench.state, copy)
    with closing(Service(str(copy), lambda: clock)) as service:
        service.catch_up(bench.env)
        before, cpu = psutil.Process().io_counters().write_chars, time.process_time()
        for clock in range(clock, clock + DAY, BUCKET):  # noqa: B007, B020
            service.catch_up(bench.env)
    written = (psutil.Process().io_counters().write_chars - before) / 1e6
    print(f"| a day of idling: {written:.1f} MB written | | {time.process_time() - cpu:.2f} | |")
    shutil.rmtree(copy)


def main():
    steps = {step.__name__: step for step in (first_import, reports, whole_logs, idling, rebuilds)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calls", type=int, default=1_200_000)
    parser.add_argument("--released", metavar="BINARY")
    parser.add_argument("--only", help=f"some of {', '.join(steps)}, upgrade")
    args = parser.parse_args()
    enter_isolation()
    if args.released:
        steps["upgrade"] = lambda bench: upgrade(bench, args.released)
    folder = args.folder.resolve()
    if not (folder / "truth.json").exists():
        write_history(folder, args.calls)
    bench = Bench(folder, json.loads((folder / "truth.json").read_text()))
    os.environ.update(bench.env)  # for the service of `idling`
    print("| What | Time, s | CPU, s | Peak memory, MB |\n|---|--:|--:|--:|")
    for name in args.only.split(",") if args.only else steps:
        steps[name](bench)
    bench.ours("daemon", "stop")


if __name__ == "__main__":
    main()
