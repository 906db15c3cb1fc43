"""Totals do not depend on file order, chunking or repetition, and R4 always holds."""

import random
import tempfile
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import formats, logs
from support.machine import NOON, Machine, codes, lines


def draw_counts(rng, truth):
    """A call's fresh input, cache read, cache write and output, which the truth then includes."""
    made = rng.randint(1, 50), rng.randint(0, 9000), rng.randint(0, 90), rng.randint(2, 99)
    truth.update(input=sum(made[:3]), output=made[3])
    return made


def history(rng):
    """Files of three runtimes with forks, streams and hidden calls, and their true totals."""
    files, truth, ties = {}, Counter(), []
    counts = partial(draw_counts, rng, truth)

    def claude_turns(session, clock, total):
        records = []
        for number in range(rng.randint(1, 3)):
            name, made, second = f"{session}-{number}", counts(), clock + number * 400
            total[:] = [a + b for a, b in zip(total, made, strict=True)]
            about = {"session": session, "requestRef": name}
            records.append(logs.prompt(second, promptId=name, session=session))
            records.append(logs.claude_line("api-request", second, session, id=name))
            records += [
                logs.answer(name, second + 1, (*made[:3], 1), stop=None, **about)
            ] * rng.randint(0, 2)
            records.append(logs.answer(name, second + 2, made, **about))
            ties.append((session, name))
        if rng.random() < 0.6:
            total[:] = [a + b for a, b in zip(total, counts(), strict=True)]
        return [*records, logs.cost_state(total, session=session)]

    total = [0, 0, 0, 0]
    parent = files[logs.claude_path("p")] = claude_turns("p", 1, total)
    for fork in ("f1", "f2")[: rng.randint(0, 2)]:
        copies = [
            {**r, "sessionId": fork, "requestSessionId": "p"}
            for r in parent
            if r["type"] == "assistant"
        ]
        files[logs.claude_path(fork)] = copies + claude_turns(
            fork, 2000 + rng.randint(0, 999), total[:]
        )

    def codex_calls():
        return [(sum(c[:3]), c[1], c[3]) for c in (counts() for _ in range(rng.randint(1, 3)))]

    inherited = codex_calls()
    repeated = [r for record in logs.token_counts(inherited) for r in [record] * rng.randint(1, 2)]
    files[logs.codex_path()] = [*logs.codex_start(), *repeated]
    replay = logs.token_counts(inherited + codex_calls(), 900)
    files[logs.codex_path("f")] = [*logs.codex_start("f", 900, forked_from_id="t1"), *replay]
    steps = [record for n in range(3) for record in logs.kimi_step(f"k{n}", n * 500, counts())]
    files[logs.kimi_path()] = steps
    files[logs.kimi_path("session_2")] = steps + logs.kimi_step("own", 3000, counts())
    return {path: lines(records).encode() for path, records in files.items()}, truth, ties


def assert_r4(machine, report):
    """The parts of `analyze` add up to what `usage` gives, which reads other series."""
    totals = {row["agent"]: row["input"] for row in machine.usage(["agent"])["rows"]}
    parts = [(report["summary"], machine.totals()[0])]
    parts += [(agent, totals.get(agent["agent"])) for agent in report["agents"]]
    for part, total in parts:
        assert (part["totalObservedInput"] or 0) == (total or 0)
        if part["rootRuntimeInput"] is not None:
            reasons = part["unattributedUsage"]["byReason"]
            assert part["rootRuntimeInput"] + sum(share["input"] for share in reasons) == total
    in_runs = sum(run["input"] or 0 for run in report["runs"])
    assert (report["summary"]["rootRuntimeInput"] or 0) == in_runs


def figures(machine):
    report = machine.usage(["hour", "runtime", "model", "origin"])
    return [{**row, "costUsd": None} for row in report["rows"]], codes(report)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.integers(0, 2**32))
def test_u4_r4_any_order_chunking_and_repetition_gives_the_true_totals(seed):
    rng = random.Random(seed)
    files, truth, ties = history(rng)
    with tempfile.TemporaryDirectory() as scratch:
        plain, shuffled = (
            Machine(Path(scratch, "plain"), NOON),
            Machine(Path(scratch, "shuffled"), NOON),
        )
        for path, content in files.items():
            plain.write(path, content)
        left = dict(files)
        for path in rng.sample(sorted(files), 2):
            left[
                path.replace("/sessions/", "/sessions/again/").replace(
                    "/projects/", "/projects/again/"
                )
            ] = files[path]
        while left:
            path = rng.choice(sorted(left))
            size = rng.choice([rng.randint(1, 600), rng.randint(1, 6000)])
            shuffled.write(path, left[path][:size], append=True)
            if rest := left.pop(path)[size:]:
                left[path] = rest
            step = rng.random()
            if step < 0.1:
                shuffled.restart()
            elif step < 0.25:
                name, (session, turn) = f"L{rng.randint(1, 3)}", rng.choice(ties)
                shuffled.ingest(
                    logs.launch(name), logs.event("tie", name, session=session, turn=turn)
                )
            elif step < 0.7:
                report = shuffled.analyze(switch=rng.choice(["on", "on", "keep", "stop"]))
                assert_r4(shuffled, report)
        assert (plain.totals()[0], plain.totals()[3]) == (truth["input"], truth["output"])
        assert figures(shuffled) == figures(plain)
        report = shuffled.analyze()
        assert_r4(shuffled, report)
        owners = [*report["runs"], *report["sessions"]]
        shown = sum((e["input"] or 0) + sum(s["input"] for s in e["sideUsage"]) for e in owners)
        assert shown == truth["input"]
        plain.close()
        shuffled.close()


@pytest.mark.slow
@pytest.mark.parametrize("runtime", formats.having("history"))
@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_u4_each_format_gives_the_true_totals_in_any_order_chunking_and_repetition(runtime, seed):
    module, rng, truth = formats.having("history")[runtime], random.Random(seed), Counter()
    files = module.history(rng, partial(draw_counts, rng, truth))
    database = getattr(module, "DATABASE", None)
    whole = {
        path: found if path == database else lines(found).encode() for path, found in files.items()
    }

    def add(machine, path, piece):
        if path == database:
            module.add_rows(machine.home, piece)
        else:
            machine.write(path, piece, append=True)

    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Machine(Path(scratch, "plain"), NOON)) as plain,
        closing(Machine(Path(scratch, "shuffled"), NOON)) as shuffled,
    ):
        for path, content in whole.items():
            add(plain, path, content)
        left = dict(whole)
        while left:
            path = rng.choice(sorted(left))
            size = rng.randint(1, 1 + len(whole[path]) // rng.choice([1, 4, 10]))
            add(shuffled, path, left[path][:size])
            if rest := left.pop(path)[size:]:
                left[path] = rest
            step = rng.random()
            if step < 0.1:
                shuffled.restart()
            elif step < 0.6:
                assert_r4(shuffled, shuffled.analyze(switch=rng.choice(["on", "keep", "stop"])))
            if step > 0.5 and path != database:  # written again as it is, and so read again
                shuffled.write(path, (shuffled.home / path).read_bytes())
        assert (plain.totals()[0], plain.totals()[3]) == (truth["input"], truth["output"])
        assert figures(shuffled) == figures(plain)
