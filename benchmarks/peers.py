"""Time a report over all history, first and repeated, beside other token counters.

    python benchmarks/peers.py HISTORY... [--ccusage BIN] [--tokscale BIN] [--agentsview BIN]

A history is a folder from histories.py. Give each peer's native binary. Everything runs with no
network. Our answers are checked against the truth, and a repeat follows an appended line.
"""

import argparse
import shutil
import time
from pathlib import Path

from bench import enter_isolation, median, peak_megabytes, scratch

_QUIET = {
    "TOKSCALE_PRICING_CACHE_ONLY": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
}
_REPORTS = {
    "ccusage": ["daily", "--json", "--offline"],
    "tokscale": ["models", "--json", "--no-spinner"],
    "agentsview": ["usage", "daily", "--all", "--json", "--offline"],
}
_LOG_FOLDERS = (".claude", ".codex", ".copilot", ".gemini", ".kimi-code", ".local", ".pi", ".qwen")


def measure(bench, forget, first, repeat, firsts, repeats):
    def afresh():
        forget()
        bench.warm()
        return first()

    def after_a_line():
        time.sleep(0.6)  # no tool is still busy with the last one
        bench.append()
        return repeat()

    cold = median(afresh, firsts)
    warm = median(after_a_line, repeats)
    forget()
    return cold, warm, peak_megabytes(first) if firsts > 1 else None


def measure_peer(bench, name, binary, firsts, repeats):
    def report():
        return bench.run([binary, *_REPORTS[name]], _QUIET)[0]

    def first():
        return (bench.run([binary, "sync"], _QUIET)[0] if name == "agentsview" else 0) + report()

    def forget():
        if name == "agentsview":
            bench.run([binary, "daemon", "stop"], _QUIET)
        for cache in bench.home.iterdir():
            if cache.name not in _LOG_FOLDERS:
                shutil.rmtree(cache)

    # Its first import takes a minute for each GiB.
    return measure(bench, forget, first, report, 1 if name == "agentsview" else firsts, repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("histories", nargs="+", type=Path)
    parser.add_argument("--firsts", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=9)
    for name in _REPORTS:
        parser.add_argument(f"--{name}", metavar="BINARY")
    args = parser.parse_args()
    enter_isolation()
    print("| History | Tool | First, s | Repeat, s | Memory, MB | State, MB |")
    print("|---|---|---|---|---|---|")
    for history in args.histories:
        with scratch(history.resolve()) as bench:
            report, counts = bench.checked_usage, (args.firsts, args.repeats)
            show(
                history,
                "agentteam",
                *measure(bench, bench.forget, report, report, *counts),
                bench.state_megabytes(),
            )
            for name in _REPORTS:
                if binary := getattr(args, name):
                    show(history, name, *measure_peer(bench, name, binary, *counts), None)


def show(history, tool, first, repeat, memory, state):
    sizes = ("" if size is None else f"{size:.0f}" for size in (memory, state))
    print(
        f"| {history.name} | {tool} | {first:.2f} | {repeat:.3f} | {' | '.join(sizes)} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
