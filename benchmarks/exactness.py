"""Check a history's totals after a second run, appends in arbitrary pieces, and deletion.

python benchmarks/exactness.py HISTORY [--seed 1]
"""

import argparse
import random
import shutil
from pathlib import Path

from bench import USAGE, scratch

_ROUNDS = 6


def check(bench, step):
    bench.checked_usage()
    bench.check(bench.ours(*USAGE, "--by", "runtime")[1], by="runtime")
    print(f"exact {step}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("history", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    history, rng = args.history.resolve(), random.Random(args.seed)
    with scratch(history) as bench:
        check(bench, "on the first run")
        check(bench, "on the second run")
    with scratch(history, logs_too=False) as bench:
        sources = sorted(path for path in (history / "home").rglob("*") if path.is_file())
        for left in range(_ROUNDS, 0, -1):
            for source in rng.sample(sources, len(sources)):
                target = bench.home / source.relative_to(history / "home")
                target.parent.mkdir(parents=True, exist_ok=True)
                with source.open("rb") as whole, target.open("ab") as growing:
                    rest = source.stat().st_size - whole.seek(growing.tell())
                    growing.write(whole.read(rest if left == 1 else rng.randint(0, rest) // 2))
            bench.ours(*USAGE)
        check(bench, f"after appends in {_ROUNDS} arbitrary pieces a file")
        shutil.rmtree(bench.home)
        bench.ours("daemon", "stop")
        check(bench, "after the logs were deleted")


if __name__ == "__main__":
    main()
