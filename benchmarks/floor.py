"""Compare the CPU time of a first `usage --all` with that of only reading and parsing the logs.

    python benchmarks/floor.py HISTORY... [--times 3] [--ccusage BIN] [--released BIN]

The floor checks that each record is JSON, and keeps nothing. Of OpenCode's parts it parses only
the steps. Each figure is the least of its runs, which a busy machine disturbs least.
"""

import argparse
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import msgspec
from bench import COMMAND, cpu_seconds, end_daemon, enter_isolation, scratch

from agentteam.runtimes.logs.jsonl import open_log


class _Nothing(msgspec.Struct, gc=False):
    pass


_decoder = msgspec.json.Decoder(_Nothing)


def floor(home):
    began = time.process_time()
    for path in home.rglob("*.jsonl*"):
        with open_log(str(path)) as file:
            while lines := file.read(1 << 18):
                _decoder.decode_lines(lines + file.readline())
    for path in home.glob(".local/share/opencode/*.db"):
        with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
            for table in ("message", "part"):
                for (data,) in db.execute(f"SELECT CAST(data AS BLOB) FROM {table}"):
                    if table == "message" or b'"step-' in data[:60]:
                        _decoder.decode(data)
    return time.process_time() - began


def cpu_of(bench, command):
    end_daemon(bench)
    bench.forget()
    before = cpu_seconds()
    bench.run(command)
    return cpu_seconds() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("histories", nargs="+", type=Path)
    parser.add_argument("--times", type=int, default=3)
    parser.add_argument("--ccusage", metavar="BINARY")
    parser.add_argument("--released", metavar="BINARY", help="another release's `agentteam`")
    args = parser.parse_args()
    enter_isolation()
    commands = {
        "agentteam": [*COMMAND, "usage", "--all"],
        "released": [args.released, "token", "usage", "--all"],
        "ccusage": [args.ccusage, "daily", "--offline"],
    }
    commands = {name: command for name, command in commands.items() if command[0]}
    print(f"| History | floor | {' | '.join(commands)} |\n|---|{'--:|' * (1 + len(commands))}")
    for history in args.histories:
        with scratch(history.resolve()) as bench:
            bench.warm()
            runs = [
                [floor(bench.home), *(cpu_of(bench, command) for command in commands.values())]
                for _ in range(args.times)
            ]
        least = " | ".join(f"{min(column):.2f}" for column in zip(*runs, strict=True))
        print(f"| {history.name} | {least} |", flush=True)


if __name__ == "__main__":
    main()
