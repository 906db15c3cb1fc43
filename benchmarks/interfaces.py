"""Time every command, the HTTP API and the Python API, on a week that holds 20,000 calls.

    python benchmarks/interfaces.py [--settings FILE]

With a tsdb.yaml that names a server of yours, the same is timed on that back end.
"""

import argparse
import http.client
import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from bench import USAGE, median, scratch
from histories import write_history

from agentteam import api

_CALLS = 20_000
_BATCH = 5_000


def show(what, figure):
    print(f"| {what} | {figure} |", flush=True)


def commands(bench):
    week = ("analyze", "--window", "7d")
    seconds, printed = bench.ours(*week, "--json")
    report, truth = json.loads(printed), bench.truth["runtimes"].values()
    calls = sum(runtime["calls"] for runtime in truth)
    assert calls >= _CALLS and report["ledger"]["blocks"]
    assert report["summary"]["sessionUsage"]["invocations"] == calls
    assert report["summary"]["totalObservedInput"] == sum(runtime["input"] for runtime in truth)
    show(f"first `analyze --window 7d`, {calls:,} calls", f"{seconds:.2f} s")
    for arguments in (
        [*week, "--json"],
        week,
        USAGE,
        ["usage"],
        ["usage", "--by", "hour,agent,model", "--csv"],
        [*USAGE, "--no-daemon"],
        ["doctor"],
        ["--help"],
        ["demo"],
    ):
        if "--no-daemon" in arguments:
            bench.ours("daemon", "stop")

        def once(arguments=arguments):
            time.sleep(0.3)
            bench.append()
            return bench.ours(*arguments)[0]

        show(f"`{' '.join(arguments)}`", f"{median(once, 7):.3f} s")
    bench.checked_usage()


def events_of(name):
    yield {"type": "launch", "launch": name, "agent": "load", "runtime": "own"}
    for block in range(5):
        yield {
            "type": "context",
            "launch": name,
            "block": f"b{block}",
            "class": "controllable",
            "text": "x" * 400,
        }
    for call in range(_BATCH - 6):
        numbers = {"input": 1000 + call, "cacheRead": 900, "output": 10, "exposed": True}
        yield {
            "type": "usage",
            "launch": name,
            "invocation": f"{name} {call}",
            "model": "m",
            **numbers,
        }


def http_api(bench):
    daemon = bench.daemon()
    headers = {"Authorization": f"Bearer {Path(daemon['tokenFile']).read_text().strip()}"}
    connection = http.client.HTTPConnection(urlsplit(daemon["url"]).netloc)

    def post(operation, body):
        began = time.perf_counter()
        connection.request("POST", f"/v1/{operation}", body, headers)
        response = connection.getresponse()
        assert response.status == 200
        return json.loads(response.read()), time.perf_counter() - began

    for on in (False, True):
        post("switch", json.dumps({"on": on}))
        bodies = ["\n".join(map(json.dumps, events_of(f"{on} {n}"))) for n in range(10)]
        seconds = sum(post("events", body)[1] for body in bodies)
        show(
            f"`POST /v1/events`, batches of {_BATCH:,}, detail {'on' if on else 'off'}",
            f"{10 * _BATCH / seconds:,.0f} events/s",
        )
    assert post("usage", '{"agent": "load"}')[0]["totals"]["calls"] == 20 * (_BATCH - 6)
    show("`POST /v1/usage`", f"{median(lambda: post('usage', '{}')[1], 7):.3f} s")
    connection.close()
    show(
        f"`analyze --run last --json`, {_BATCH:,} calls",
        f"{median(lambda: bench.ours('analyze', '--run', 'last', '--json')[0], 7):.3f} s",
    )


def python_api(bench):
    os.environ.clear()
    os.environ.update(bench.env)
    began = time.perf_counter()
    with api.Launch("library", "own") as launch:
        for call in range(_BATCH):
            launch.usage(input=1000, output=10, invocation=str(call))
    show("`Launch.usage`", f"{(time.perf_counter() - began) / _BATCH * 1000:.2f} ms")
    assert api.usage_frame("agent", agent="library")["calls"].sum() == _BATCH

    def timed(work):
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    show("`usage_frame()`", f"{median(lambda: timed(api.usage_frame), 7):.3f} s")
    show(
        "`analysis_frames('7d')`",
        f"{median(lambda: timed(lambda: api.analysis_frames('7d')), 7):.3f} s",
    )


def idle(bench):
    process = psutil.Process(bench.daemon()["pid"])
    time.sleep(3)
    before = sum(process.cpu_times()[:2])
    time.sleep(60)
    show(
        "idle daemon, over a minute",
        f"{(sum(process.cpu_times()[:2]) - before) / 60:.2%} of a core",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--settings", type=Path)
    args = parser.parse_args()
    print("| What | Median |\n|---|---|")
    with tempfile.TemporaryDirectory() as history:
        write_history(Path(history), "current", mib=190, seed=3, days=6)
        with scratch(Path(history)) as bench:
            if args.settings:
                bench.state.mkdir()
                shutil.copy(args.settings, bench.state / "tsdb.yaml")
            for part in (commands, http_api, python_api, idle):
                part(bench)


if __name__ == "__main__":
    main()
