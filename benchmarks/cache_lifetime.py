"""Checks the saving that `explain` predicts for the other cache lifetime, in both directions.

The real Claude Code runs a script against the metered provider of the tests. The finding's setting
is pasted into its settings, the script runs again, and the two bills are compared. A real pause is
needed, so this takes about 11 minutes. It needs what the live tests need.

    python benchmarks/cache_lifetime.py
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.live import Box
from support.metered import LIFETIMES, Meter, explain_at_meters_rates
from support.runtimes import RUNTIMES

CLAUDE = RUNTIMES["claude"]
TOLERANCE = 0.1


def run_script(box, meter, pause):
    """Answer two prompts in one session, with a pause between. Returns the bill and findings."""
    earlier = CLAUDE.sessions(box)
    first = box.provider.job(CLAUDE.shell("seq 900"), CLAUDE.shell("seq 500"))
    box.call(*CLAUDE.headless(first.prompt))
    (session,) = CLAUDE.sessions(box) - earlier
    time.sleep(pause)
    box.call(*CLAUDE.headless(box.provider.job(CLAUDE.shell("seq 200")).prompt, resume=session))
    report = explain_at_meters_rates(box, first.calls[0].request["model"])
    return meter.settle(), report["findings"]


def check(lifetime, pause):
    """Start with one lifetime, and return whether changing it saves what was predicted."""
    with tempfile.TemporaryDirectory() as folder, Box(Path(folder)) as box:
        box.install(CLAUDE)
        settings = (box.home / CLAUDE.settings).read_text()

        def paste(setting):
            box.write(CLAUDE.settings, settings.replace("{", "{" + setting + ",", 1))

        paste(f'"promptCacheTtl": "{lifetime}"')
        with Meter(box.provider) as meter:
            before, findings = run_script(box, meter, pause)
            (finding,) = [found for found in findings if found["kind"] == "cache_lifetime"]
            paste(finding["copy"])
            after, _ = run_script(box, meter, pause)
    predicted, measured = finding["savingUsd"], before - after
    print(
        f"{finding['copy']} with a pause of {pause} s: the bill fell from ${before:.4f} to "
        f"${after:.4f}, by ${measured:.4f}; predicted ${predicted:.4f}",
        flush=True,
    )
    return abs(measured - predicted) <= TOLERANCE * predicted


if __name__ == "__main__":
    results = [check("1h", pause=0), check("5m", pause=LIFETIMES["5m"] + 10)]
    sys.exit(0 if all(results) else 1)
