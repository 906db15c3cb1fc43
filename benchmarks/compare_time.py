"""How long `compare` takes on two reports of 1 MiB, start-up included.

    python benchmarks/compare_time.py

Each has a full ledger, and they share no row. The exit status is 1 if a median misses the limit.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agentteam.core import limits

LIMIT_SECONDS = 0.5
COMMAND = [str(Path(sys.executable).with_name("agentteam")), "token"]
SAMPLES = Path(__file__).parent.parent / "tests" / "reports" / "portable" / "frozen"


def inflated(side: str) -> bytes:
    report = json.loads((SAMPLES / f"{side}.json").read_text())
    ledger = report["ledger"]
    for number in range(limits.LEDGER_ROWS - len(ledger["blocks"])):
        name, sizes = f"{side}.{number}.".ljust(150, "x"), {"materialized": 9, "exposure": 9}
        ledger["toolOutput"].append({"tool": name, **sizes})
        ledger["blocks"].append({**ledger["blocks"][0], "id": name, "size": 9, **sizes})
        report["summary"]["context"]["compiled"] += 9
    return json.dumps(report).encode().ljust(limits.ARTIFACT_BYTES)


def main() -> int:
    medians = []
    with tempfile.TemporaryDirectory() as home:
        for side in ("baseline", "candidate"):
            Path(home, side).write_bytes(inflated(side))
        for options in ([], ["--all"], ["--markdown"], ["--json"]):
            command, times = [*COMMAND, "compare", "baseline", "candidate", *options], []
            for _ in range(11):
                began = time.perf_counter()
                subprocess.run(
                    command, cwd=home, env={"HOME": home}, capture_output=True, check=True
                )
                times.append(time.perf_counter() - began)
            medians.append(statistics.median(times))
            print(f"{' '.join(['compare', *options]):20} {medians[-1]:.3f} s")
    return int(max(medians) > LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
