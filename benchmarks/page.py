"""How soon the dashboard is drawn and updated, and what it costs while nothing happens.

    python benchmarks/page.py HOME [--repeats 7] [--idle 120]

HOME holds the logs, and is only read. It needs `chromium` on PATH. The exit status is 1 if a
figure misses its limit.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from agentteam.core import clock

DRAWN = '#timeline svg .bar[d^="M"]'
CALLS = '.tiles [data-figure="calls"] data'
# Resolves with the time of the frame after the one in which the selector first matches.
PAINTED = """selector => new Promise(resolve => {
    const look = () => requestAnimationFrame(
        document.querySelector(selector) ? () => resolve(Date.now()) : look);
    look();
})"""


def command(home: Path, state: Path, *words: str) -> str:
    return subprocess.run(
        [sys.executable, "-P", "-m", "agentteam.cli", "token", *words],
        env={"HOME": str(home), "AGENTTEAM_HOME": str(state), "PATH": "/usr/bin:/bin"},
        capture_output=True,
        check=True,
        text=True,
    ).stdout


def first_draw(browser: Browser, link: str, query: str) -> tuple[Page, float]:
    """In a new profile, from asking for the link to the painted chart."""
    page = browser.new_page()
    page.wait_for_timeout(1000)  # starting a profile is not the page's work
    began = clock.now()
    page.goto(link.replace("#", f"?{query}#"), wait_until="commit")
    return page, page.evaluate(PAINTED, DRAWN) - began


def live_update(page: Page, log: Path) -> float:
    calls = int(page.locator(CALLS).get_attribute("value") or 0)
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"m{calls}", "model": "m", "stop_reason": "end_turn", "usage": usage}
    about = {"sessionId": "live", "cwd": "/live", "version": "2.1.358", "requestId": f"r{calls}"}
    page.wait_for_timeout(1500)
    began = clock.now()
    record = {"type": "assistant", "timestamp": clock.iso(began), "message": message, **about}
    with log.open("a") as file:
        print(json.dumps(record), file=file)
    return float(page.evaluate(PAINTED, f'{CALLS}[value="{calls + 1}"]') - began)


def busy_percent(groups: list[list[psutil.Process]], wait: Callable[[], None]) -> list[float]:
    def used() -> list[float]:
        return [sum(sum(each.cpu_times()[:2]) for each in group) for group in groups]

    before, began = used(), time.monotonic()
    wait()
    elapsed = time.monotonic() - began
    return [100 * (end - start) / elapsed for start, end in zip(before, used(), strict=True)]


def measure(browser: Browser, scratch: Path, args: argparse.Namespace) -> bool:
    state, log = scratch / "state", scratch / ".claude/projects/live/live.jsonl"
    log.parent.mkdir(parents=True)
    log.touch()
    command(args.home.absolute(), state, "analyze")  # imports the history, with detail on
    daemon = psutil.Process(
        json.loads(command(scratch, state, "daemon", "status", "--json"))["pid"]
    )

    def opened(query: str) -> tuple[Page, float]:
        return first_draw(browser, command(scratch, state, "ui", "--no-browser").strip(), query)

    def draw_time(query: str) -> float:
        page, milliseconds = opened(query)
        page.close()
        return milliseconds

    timings = {
        f"first draw, {span}": [draw_time(f"range={span}") for _ in range(args.repeats)]
        for span in ("7d", "30d", "all")
    }
    page, _ = opened("range=7d")
    timings["appended line shown"] = [live_update(page, log) for _ in range(args.repeats)]
    for name, times in timings.items():
        print(f"{name:22}{statistics.median(times):6.0f} ms   (worst {max(times):.0f}, limit 1000)")
    print(f"{'load average':22}{os.getloadavg()[0]:6.1f}      (on {os.cpu_count()} cores)")

    page.wait_for_timeout(20_000)  # a browser has chores of its own after it starts
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    groups = [[daemon], [psutil.Process(each["id"]) for each in processes]]
    ours, browsers = busy_percent(groups, lambda: page.wait_for_timeout(1000 * args.idle))
    cost = ours + browsers
    print(f"{'idle, of one core':22}{cost:6.2f} %    (daemon {ours:.2f}, browser {browsers:.2f})")
    return cost >= 1 or any(statistics.median(times) >= 1000 for times in timings.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, metavar="HOME")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--idle", type=int, default=120, metavar="SECONDS")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or sys.exit("chromium is not on PATH"),
            args=["--disable-gpu", "--disable-quic"],
            env={"HOME": folder, "PATH": "/usr/bin:/bin"},
        )
        try:
            return measure(browser, Path(folder), args)
        finally:
            browser.close()
            command(Path(folder), Path(folder, "state"), "daemon", "stop")


if __name__ == "__main__":
    sys.exit(main())
