"""Time the reports that people read, as tables, on real sessions, beside ccusage and codeburn.

    python benchmarks/real_sessions.py HISTORY [--ccusage BINARY] [--codeburn NODE SCRIPT]

HISTORY is a folder from real_history.py. Everything runs with no network. A first report starts
from no state and no daemon. A repeat follows a line appended to the largest log. The tools
take turns, so that a machine whose speed drifts favours none.
"""

import argparse
import json
import shutil
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from bench import enter_isolation, median, peak_megabytes, scratch

from agentteam.core.clock import iso, now

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import logs
from support.machine import lines

_PAUSE_SECONDS = 0.6  # so that no tool is still busy with the run before


class Timer:
    def __init__(self, bench, times):
        self.bench, self.times, self._appended = bench, times, 0
        self._log = max(
            bench.home.glob(".claude/projects/*/*.jsonl"), key=lambda p: p.stat().st_size
        )
        content = self._log.read_bytes()
        self._log.unlink()  # it is a hard link to the history's file
        self._log.write_bytes(content)

    def append(self):
        self._appended += 1
        fields = {"timestamp": iso(now()), "sessionId": self._log.stem}
        with self._log.open("a") as file:
            file.write(lines([logs.answer(f"new{self._appended}", 0, (7, 0, 0, 3), **fields)]))
        self.bench.truth["input"] += 7

    def forget(self):
        """Remove our state, and every peer's cache."""
        self.bench.forget()
        for cache in self.bench.home.iterdir():
            if cache.name not in (".claude", ".codex"):
                shutil.rmtree(cache)

    def once(self, prepare, report):
        time.sleep(_PAUSE_SECONDS)
        prepare()
        return report()[0]

    def show(self, reports):
        """Print each report's median time: first, repeated, and after the daemon has stopped."""
        preparations = self.forget, self.append, lambda: self.bench.ours("daemon", "stop")
        rounds = [
            {
                name: [self.once(prepare, report) for prepare in preparations]
                for name, report in reports.items()
            }
            for _ in range(self.times)
        ]
        print("| Report | First, s | Repeat, s | Asleep, s | Memory, MB |\n|---|--:|--:|--:|--:|")
        for name, report in reports.items():
            columns = zip(*(seconds[name] for seconds in rounds), strict=True)
            medians = " | ".join(f"{statistics.median(column):.3f}" for column in columns)
            self.forget()
            print(f"| {name} | {medians} | {peak_megabytes(report):.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("history", type=Path)
    parser.add_argument("--times", type=int, default=5)
    parser.add_argument("--ccusage", metavar="BINARY")
    parser.add_argument("--codeburn", nargs=2, metavar=("NODE", "SCRIPT"))
    args = parser.parse_args()
    enter_isolation()
    with scratch(args.history.resolve()) as bench:
        timer = Timer(bench, args.times)
        bench.warm()
        reports = {}
        if args.ccusage:
            reports["ccusage daily"] = partial(bench.run, [args.ccusage, "daily", "--offline"])
        if args.codeburn:
            optimize = [*args.codeburn, "optimize", "--period", "all"]
            reports["codeburn optimize"] = partial(bench.run, optimize)
        for command in ("usage --all", "sessions --all", "explain --all", "explain"):
            reports[command] = partial(bench.ours, *command.split())
        timer.show(reports)
        report = json.loads(bench.ours("explain", "--all", "--json")[1])
        assert sum(part["input"] for part in report["parts"]) == bench.truth["input"]

        def restart():
            bench.ours("daemon", "stop")
            bench.ours("usage")
            time.sleep(_PAUSE_SECONDS)

        old = partial(bench.ours, "explain", "--session", report["sessions"][-1]["id"])
        seconds = median(lambda: timer.once(restart, old), args.times)
        print(f"| explain --session, not read before | {seconds:.3f} | | | |")


if __name__ == "__main__":
    main()
