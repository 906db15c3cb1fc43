"""The block ledger of real launches, against the requests that the provider received (C1 to C5)."""

import json
import re
from functools import partial

import pytest

from agentteam.core.estimator import estimate_tokens
from support import mcp_server
from support.live import expect_runs
from support.provider import Reply
from support.runtimes import IN_EVERY_TEST, RUNTIMES

PROJECT_RULES = "# Project\n\n" + "CANARY-RULES Keep modules small, 模块要小.\n" * 40
USER_RULES = "# Me\n\n" + "CANARY-USER-RULES Answer briefly.\n" * 15
SKILL_BODY = "CANARY-SKILL-BODY Greet in the house style.\n" * 60


@pytest.fixture(params=IN_EVERY_TEST)
def runtime(request, box):
    """With instruction files, two skills and an MCP server."""
    runtime = RUNTIMES[request.param]
    box.install(runtime, mcp_server=mcp_server.__file__)
    box.write(f"project/{runtime.instructions}", PROJECT_RULES)
    box.write(runtime.user_instructions, USER_RULES)
    for name in ("greet", "idle"):
        heading = f"---\nname: {name}\ndescription: CANARY-SKILL-ABOUT {name}\n---\n"
        box.write(f"project/{runtime.skills}/{name}/SKILL.md", heading + SKILL_BODY)
    return runtime


def sizer(job):
    """A function that sizes a text for the model that served a job."""
    return partial(estimate_tokens, model=job.served()[0].request["model"])


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def text_in(request):
    """All the text and tool definitions in a request."""
    messages = [request.get("system"), *request.get("messages", []), *request.get("input", [])]
    parts = [part for part in messages if isinstance(part, dict)]
    tools = [tool for part in [request, *parts] for tool in part.get("tools") or ()]
    definitions = json.dumps(tools, ensure_ascii=False, separators=(",", ":"))
    texts = strings([request.get("system"), [part.get("content") for part in parts]])
    return definitions + "".join(texts)


def last_run(box, *jobs):
    expect_runs(box, *jobs)
    report = box.analyze("--run", "last")
    return report, {block["id"]: block for block in report["ledger"]["blocks"]}


def opportunities(report, kind):
    return {found["id"] for found in report["opportunities"] if found["kind"] == kind}


def test_sizes_match_the_request_and_a_longer_file_moves_one_block(box, runtime):
    short = box.provider.job(runtime.shell(), runtime.shell())
    box.run(runtime.headless(short.prompt))
    report, before = last_run(box, short)

    request, tokens = short.served()[0].request, sizer(short)
    for text in (PROJECT_RULES, USER_RULES):
        assert text.strip() in "".join(strings(request))
    assert before["instructions.project"]["size"] == pytest.approx(tokens(PROJECT_RULES), abs=2)
    assert before["instructions.user"]["size"] == pytest.approx(tokens(USER_RULES), abs=2)
    sent = min((text for text in strings(request) if short.prompt in text), key=len)
    assert before["task"]["size"] == pytest.approx(tokens(sent), abs=1)  # OpenCode adds quotes
    assert {"system.prompt", "system.tools", "skills.listing", "mcp.tracker"} <= before.keys()
    if not runtime.defers_mcp_tools:
        (tool,) = [tool for tool in request["tools"] if "lookup" in json.dumps(tool)[:80]]
        assert before["mcp.tracker"]["size"] == pytest.approx(tokens(json.dumps(tool)), rel=0.1)
    first_call = sum(block["exposure"] / 3 for block in before.values())
    assert first_call == pytest.approx(tokens(text_in(request)), rel=0.03)
    assert opportunities(report, "unused_mcp_server") == {"mcp.tracker"}

    more = ("x" * 79 + "\n") * 100
    box.write(f"project/{runtime.instructions}", PROJECT_RULES + more)
    long = box.provider.job(runtime.shell(), runtime.shell())
    box.run(runtime.headless(long.prompt))
    _, after = last_run(box, short, long)

    assert before.keys() == after.keys()
    growth = {
        name: (after[name]["size"] - block["size"], after[name]["exposure"] - block["exposure"])
        for name, block in before.items()
    }
    size, exposure = growth.pop("instructions.project")
    assert (size, exposure) == (pytest.approx(tokens(more), abs=1), 3 * size)  # both are rounded
    assert set(growth.values()) == {(0, 0)}


def test_what_was_used_is_in_the_ledger_and_no_text_is_kept(box, runtime):
    """P1: neither the spool, the state, the TSDB nor the daemon's log holds any text."""
    replies = [Reply((tool,)) for tool in (*runtime.load_skill, *runtime.look_up)]
    job = box.provider.job(*replies, runtime.shell("yes CANARY-TOOL | head -c 4000"))
    box.run(runtime.headless(job.prompt + runtime.skill_mention), "--no-daemon")
    spooled = b"".join(path.read_bytes() for path in box.state.glob("spool/*.jsonl"))
    report, blocks = last_run(box, job)

    holding = [call for call in job.served() if "CANARY-SKILL-BODY" in json.dumps(call.request)]
    assert blocks["skill.greet"]["calls"] == len(holding)
    assert blocks["skill.greet"]["size"] == pytest.approx(sizer(job)(SKILL_BODY), rel=0.2)
    assert opportunities(report, "unused_mcp_server") == set()
    assert opportunities(report, "unused_skill") == {"skill.idle"}, "E6: none that is built in"
    printed = sizer(job)(("CANARY-TOOL\n" * 400)[:4000])
    assert report["ledger"]["toolOutput"][0]["exposure"] == pytest.approx(printed, rel=0.1)

    box.token("daemon", "stop")
    stored = {path: path.read_bytes() for path in box.state.rglob("*") if path.is_file()}
    assert b'"tie"' in spooled
    assert [path for path, content in stored.items() if b"CANARY" in content] == []
    assert b"CANARY" not in spooled
    tsdb = b"".join(content for path, content in stored.items() if "tsdb" in path.name)
    assert b"instructions.project" in tsdb
    raw_ids = set(re.findall(rb'"(?:launch|session|turn)": "([^"]{12,})"', spooled))
    raw_ids |= {call.id.encode() for call in job.calls} | {bytes(box.home.parent)}
    assert [raw for raw in raw_ids if raw in tsdb] == []


def test_exposure_follows_blocks_through_compaction_and_resume(box, runtime):
    too_large = Reply(runtime.shell().tools, extra_input=165_000)
    first = box.provider.job(runtime.shell(), runtime.shell(), too_large)
    box.run(runtime.headless(first.prompt))
    _, blocks = last_run(box, first)
    assert first.served("compaction")
    assert blocks["instructions.project"]["calls"] == len(first.served()), "C2"

    (session,) = runtime.sessions(box)
    resumed = box.provider.job(runtime.shell())
    box.run(runtime.headless(resumed.prompt, resume=session))
    _, blocks = last_run(box, first, resumed)
    copies = sum("".join(strings(c.request)).count(PROJECT_RULES.strip()) for c in resumed.served())
    exposure = blocks["instructions.project"]["exposure"]
    assert exposure == pytest.approx(copies * sizer(resumed)(PROJECT_RULES), rel=0.01)
