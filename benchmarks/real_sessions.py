"""Time the reports that people read, as tables, on real sessions, beside ccusage and codeburn.

    python benchmarks/real_sessions.py HISTORY [--ccusage BINARY] [--codeburn NODE SCRIPT]

HISTORY is a folder from real_history.py. Everything runs with no network. A first report starts
from no state and no daemon. A repeat follows a line appended to the largest log.
"""

import argparse
import json
import shutil
import sys
import time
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

    def after(self, prepare, report):
        def once():
            time.sleep(_PAUSE_SECONDS)
            prepare()
            return report()[0]

        return median(once, self.times)

    def show(self, name, report):
        first, repeat = self.after(self.forget, report), self.after(self.append, report)
        self.forget()
        print(f"| {name} | {first:.2f} | {repeat:.3f} | {peak_megabytes(report):.0f} |", flush=True)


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
        print("| Report | First, s | Repeat, s | Memory, MB |\n|---|--:|--:|--:|")
        if args.ccusage:
            timer.show("ccusage daily", lambda: bench.run([args.ccusage, "daily", "--offline"]))
        if args.codeburn:
            optimize = [*args.codeburn, "optimize", "--period", "all"]
            timer.show("codeburn optimize", lambda: bench.run(optimize))
        for command in ("usage", "sessions", "explain"):
            timer.show(f"{command} --all", lambda name=command: bench.ours(name, "--all"))
        report = json.loads(bench.ours("explain", "--all", "--json")[1])
        assert sum(part["input"] for part in report["parts"]) == bench.truth["input"]

        def stop():
            bench.ours("daemon", "stop")

        def restart():
            stop()
            bench.ours("usage")
            time.sleep(_PAUSE_SECONDS)

        old = report["sessions"][-1]["id"]
        for name, prepare, words in (
            ("usage --all, with the daemon asleep", stop, ["usage", "--all"]),
            ("explain, with the daemon asleep", stop, ["explain"]),
            ("explain --session, not read before", restart, ["explain", "--session", old]),
        ):
            seconds = timer.after(prepare, lambda words=words: bench.ours(*words))
            print(f"| {name} | {seconds:.3f} | | |", flush=True)


if __name__ == "__main__":
    main()
