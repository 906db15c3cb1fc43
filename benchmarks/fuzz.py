"""Mutate each runtime's records, events and the status line's input, and send them all the way.

python benchmarks/fuzz.py [--minutes 10] [--seed 0] [TARGET ...]

Each case is explained too, and the target `sessions` damages whole sessions to that end.
The targets take turns until each has had its minutes. A failure prints its target and seed.
"""

import argparse
import sys
import tempfile
import time
import traceback
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import fuzzing_timelines
from support.fuzzing_statusline import try_status_line
from support.machine import NOON, Machine

_BATCH = 20
TARGETS = (*fuzzing_timelines.TARGETS, "statusline")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--minutes", type=float, default=10, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    spent, cases = dict.fromkeys(args.targets, 0.0), dict.fromkeys(args.targets, 0)
    failures = 0
    while spent[target := min(spent, key=spent.get)] < args.minutes * 60:
        seed, began = args.seed + cases[target], time.monotonic()
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Machine(Path(folder), NOON)) as machine,
        ):
            try:
                if target == "statusline":
                    try_status_line(machine, seed, _BATCH)
                else:
                    fuzzing_timelines.try_case(machine, target, seed, _BATCH)
            except Exception:
                failures += 1
                print(f"{target}, seed {seed}: {traceback.format_exc(-2)[-900:]}", flush=True)
        cases[target] += 1
        spent[target] += time.monotonic() - began
    for target, count in cases.items():
        print(f"{target}: {count * _BATCH:,} mutated inputs in {spent[target]:.0f} s")
    print(f"{failures} failures")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
