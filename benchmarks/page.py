"""Time how soon the dashboard is drawn and updated, and what it costs while nothing happens.

    python benchmarks/page.py HOME [--repeats 7] [--idle 120] [--sessions 0]

HOME holds the logs, and is only read; real_history.py writes a suitable one. `--sessions` adds that
many short sessions in a scratch folder. It needs `chromium` on PATH. The exit status is 1 if a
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

SETTLED = 'main[aria-busy="false"]'
OVERVIEW = '#timeline svg .bar[d^="M"]'
SESSION = '#calls svg .bar[d^="M"]'
SESSIONS = f"{SETTLED} #sessions tbody a"
CALLS = '.tiles [data-figure="calls"] data'
# Does the action, and resolves with the time of the frame after the selector first matches.
PAINTED = """selector => new Promise(resolve => {
    %s;
    const look = () => requestAnimationFrame(
        document.querySelector(selector) ? () => resolve(Date.now()) : look);
    look();
})"""
SEARCH = """const box = document.querySelector("input[type=search]");
    box.value = "e";
    box.dispatchEvent(new Event("input"));
    box.dispatchEvent(new Event("change"))"""


def click(selector: str) -> str:
    return f"document.querySelector({json.dumps(selector)}).click()"


def write_call(scratch: Path, session: str, number: int) -> None:
    """Append one call, made now, to a Claude Code log."""
    usage = {"input_tokens": 100 + number, "output_tokens": 10}
    name = f"{session}-{number}"
    message = {"id": name, "model": "claude-sonnet-4-5", "stop_reason": "end_turn", "usage": usage}
    about = {"sessionId": session, "cwd": "/live", "version": "2.1.358", "requestId": name}
    record = {"type": "assistant", "timestamp": clock.iso(clock.now()), "message": message, **about}
    with (scratch / f".claude/projects/live/{session}.jsonl").open("a") as file:
        print(json.dumps(record), file=file)


class Bench:
    """A warm daemon that follows HOME and a scratch home, and a browser."""

    def __init__(self, browser: Browser, scratch: Path) -> None:
        self.browser, self.scratch = browser, scratch
        self.timings: dict[tuple[str, int], list[tuple[float, float]]] = {}

    def command(self, *words: str, home: Path | None = None) -> str:
        state = self.scratch / "state"
        return subprocess.run(
            [sys.executable, "-P", "-m", "agentteam.cli", "token", *words],
            env={"HOME": str(home or self.scratch), "AGENTTEAM_HOME": str(state)},
            capture_output=True,
            check=True,
            text=True,
        ).stdout

    def warm_up(self, home: Path, sessions: int) -> None:
        (self.scratch / ".claude/projects/live").mkdir(parents=True)
        for number in range(sessions + 1):
            write_call(self.scratch, f"session-{number}", 0)
        self.command("usage", home=home)
        self.daemon = psutil.Process(json.loads(self.command("daemon", "status", "--json"))["pid"])
        while self.daemon.cpu_percent(4) > 2:  # it looks for cache misses after an import
            pass
        for span in ("--all", "--since=30d", "--since=7d"):
            self.command("explain", span)

    def time(self, name: str, limit: int, painted_at: Callable[[], int]) -> None:
        """Note the milliseconds until `painted_at` says, and the daemon's CPU meanwhile."""
        began, used = clock.now(), cpu_seconds([self.daemon])
        elapsed = painted_at() - began
        timing = elapsed, 1000 * (cpu_seconds([self.daemon]) - used)
        self.timings.setdefault((name, limit), []).append(timing)

    def time_action(self, page: Page, name: str, limit: int, action: str, selector: str) -> None:
        page.wait_for_selector(SETTLED)
        self.time(name, limit, lambda: page.evaluate(PAINTED % action, selector))

    def open_overview(self, span: str) -> Page:
        """Open the link in a new browser profile, and time it up to the painted chart."""
        link = self.command("ui", "--no-browser").strip().replace("#", f"?range={span}#")
        page = self.browser.new_page()
        page.wait_for_timeout(1000)  # starting a profile is not the page's work

        def opened() -> int:
            page.goto(link, wait_until="commit")
            return int(page.evaluate(PAINTED % "", OVERVIEW))

        self.time(f"overview, {span}", 1000, opened)
        return page

    def browse(self) -> None:
        """Open the overview of each range, and from the last the sessions and the dearest one."""
        for span in ("7d", "30d"):
            self.open_overview(span).close()
        page = self.open_overview("all")
        page.wait_for_timeout(1000)  # a reader looks before clicking
        self.time_action(page, "dearest session", 500, click("#sessions tbody a"), SESSION)
        self.time_action(page, "sessions, all", 1000, click('nav [href*="sessions"]'), SESSIONS)
        self.time_action(page, "sessions, sorted", 1000, click("th:nth-child(3) button"), SESSIONS)
        self.time_action(page, "sessions, searched", 1000, SEARCH, SESSIONS)
        page.close()

    def append_line(self, page: Page) -> None:
        calls = int(page.locator(CALLS).get_attribute("value") or 0)
        page.wait_for_timeout(2500)

        def shown() -> int:
            write_call(self.scratch, "session-0", calls)
            return int(page.evaluate(PAINTED % "", f'{CALLS}[value="{calls + 1}"]'))

        self.time("appended line shown", 1000, shown)

    def idle_percent(self, page: Page, seconds: int) -> list[float]:
        """Return the share of a core that the daemon and the browser use beside an open page."""
        page.wait_for_timeout(20_000)  # a browser has chores of its own after it starts
        found = self.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
        groups = [self.daemon], [psutil.Process(about["id"]) for about in found["processInfo"]]
        before, began = list(map(cpu_seconds, groups)), time.monotonic()
        page.wait_for_timeout(1000 * seconds)
        elapsed, after = time.monotonic() - began, map(cpu_seconds, groups)
        return [100 * (end - start) / elapsed for start, end in zip(before, after, strict=True)]


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure(bench: Bench, args: argparse.Namespace) -> bool:
    """Print the figures, and return whether any misses its limit."""
    bench.warm_up(args.home.absolute(), args.sessions)
    for _ in range(args.repeats):
        bench.browse()
    page, missed = bench.open_overview("7d"), False
    for _ in range(args.repeats):
        bench.append_line(page)
    for (name, limit), timings in bench.timings.items():
        times, cpu = zip(*timings, strict=True)
        missed |= statistics.median(times) >= limit
        notes = f"worst {max(times):.0f}, limit {limit}; daemon's CPU {statistics.median(cpu):.0f}"
        print(f"{name:22}{statistics.median(times):6.0f} ms   ({notes})")
    print(f"{'load average':22}{os.getloadavg()[0]:6.1f}      (on {os.cpu_count()} cores)")
    if args.idle:
        daemon, browser = bench.idle_percent(page, args.idle)
        missed |= daemon + browser >= 1
        notes = f"daemon {daemon:.2f}, browser {browser:.2f}"
        print(f"{'idle, of one core':22}{daemon + browser:6.2f} %    ({notes})")
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, metavar="HOME")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--idle", type=int, default=120, metavar="SECONDS")
    parser.add_argument("--sessions", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or sys.exit("chromium is not on PATH"),
            args=["--disable-gpu", "--disable-quic"],
            env={"HOME": folder, "PATH": "/usr/bin:/bin"},
        )
        bench = Bench(browser, Path(folder))
        try:
            return measure(bench, args)
        finally:
            browser.close()
            bench.command("daemon", "stop")


if __name__ == "__main__":
    sys.exit(main())
