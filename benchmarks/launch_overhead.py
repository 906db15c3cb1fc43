"""What `run` adds to a launch, and how long one hook takes.

    python benchmarks/launch_overhead.py [--repeats 40]

A copy of `true` stands in for each runtime, so that the time is the product's alone. The exit
status is 1 if a median misses its limit.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agentteam.runtimes.launch import hook_command
from agentteam.runtimes.registry import RUNTIMES

RUN_LIMIT_MS, HOOK_LIMIT_MS = 100, 50
PAYLOAD = json.dumps({"session_id": "s", "prompt_id": "p", "prompt": "words " * 2000}).encode()


def median_ms(command: list[str], environment: dict[str, str], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        subprocess.run(command, env=environment, input=PAYLOAD, capture_output=True, check=True)
        times.append((time.perf_counter() - began) * 1000)
        time.sleep(0.05)  # lets the side process of the launch before end
    return statistics.median(times[1:])


def measure(home: Path, repeats: int) -> list[tuple[str, float, int]]:
    # No AGENTTEAM_HOME, as for most users, so finding the default folder is timed too.
    environment = {"HOME": str(home), "PATH": f"{home}:/usr/bin:/bin", "AGENTTEAM_NO_DAEMON": "1"}
    run = [str(Path(sys.executable).with_name("agentteam")), "token", "run", "--"]
    for runtime in RUNTIMES:
        shutil.copy(shutil.which("true") or "", home / runtime)
    bare = median_ms(["claude"], environment, repeats)
    results = [
        (
            f"run -- {words}",
            median_ms([*run, *words.split()], environment, repeats) - bare,
            RUN_LIMIT_MS,
        )
        for words in (*RUNTIMES, "kimi acp")
    ]

    # A hook records only under a runtime's process, which `timeout` by that name stands in for.
    shutil.copy(shutil.which("timeout") or "", home / "claude")
    state = home / "hooked"
    shell = ["claude", "60", "sh", "-c"]
    hooked = median_ms(
        [*shell, hook_command.shell_command("claude", str(state))], environment, repeats
    )
    if len(list(state.glob("spool/*"))) <= repeats:
        sys.exit("the hook did not record its ties")
    bare = median_ms([*shell, "true"], environment, repeats)
    return [*results, ("hook", hooked - bare, HOOK_LIMIT_MS)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=40)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        results = measure(Path(home), repeats)
    for name, milliseconds, limit in results:
        print(f"{name:18}{milliseconds:6.1f} ms   (limit {limit})")
    return any(milliseconds >= limit for _, milliseconds, limit in results)


if __name__ == "__main__":
    sys.exit(main())
