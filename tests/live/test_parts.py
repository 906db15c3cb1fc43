"""`explain` puts a working session's input in the parts that the provider's tokenizer finds."""

import random
from collections import Counter

import pytest

from support.metered import Meter, explain_at_meters_rates
from support.provider import Reply
from support.runtimes import RUNTIMES

MOST_MISPLACED = 0.03
# The blocks that each runtime's log has. The others count as the runtime's own.
LOGGED = {
    "gemini": {"instructions.project", "task"},
    "qwen": {"task"},
    "copilot": {"instructions.project", "task"},
    "pi": {"instructions.project", "task"},
}
WORDS = ("order", "invoice", "stock", "parcel", "refund", "route", "depot", "check", "merge")
LINES = {
    "notes.md": "We {0} the {1} before its {2} is due, and tell whoever owns the {3}.\n",
    "shop.py": "def {0}_{1}({2}: int) -> dict:\n    return db.fetch('{3}', limit={n})\n\n",
    "rows.json": '{{"id": "{n:x}", "{0}": "{1} {2}", "tags": ["{3}"], "amount": {n}}},\n',
    "run.log": "2026-11-12T10:11:12.{n}Z INFO {0}.{1} sha={n:x}{n:x} took={n}ms\n",
    "zh.md": "仓库管理员在发货之前必须核对{0}的金额和币种，并把结果写进日志。\n",  # noqa: RUF001
}


def text(rng, name, size):
    made = ""
    while len(made.encode()) < size:
        made += LINES[name].format(*rng.sample(WORDS, 4), n=rng.getrandbits(20))
    return made.strip()


def working_replies(box, runtime, rng):
    """Read each kind of file, and print two at a time with a command, with remarks in between."""
    replies = []
    for name in LINES:
        path = box.write(f"project/{name}", text(rng, name, 7000))
        other = box.write(f"project/more-{name}", text(rng, name, 3000))
        replies.append(Reply((runtime.read(path),), text(rng, "notes.md", 600)))
        commands = runtime.shell(f"cat {other}", f"tail -n 9 {path}").tools
        replies.append(Reply(commands, text(rng, "shop.py", 300)))
    return replies


def true_parts(meter, job, planted, tools):
    """Sum each part's tokens over the requests. `tools` names each result's tool, in order."""
    parts = Counter()
    for call in job.served():
        results, named = iter(tools), Counter()
        for block in meter.blocks[call.id]:
            if block.role:
                part = f"tool.{next(results)}" if block.role == "tool" else block.role
                named[part] += meter.tokens(call, block.text)
            else:
                for part, found in planted.items():
                    named[part] += meter.tokens(call, found) * block.text.count(found)
        parts += named + Counter(runtime=call.input - named.total())
    return parts


@pytest.mark.parametrize("name", LOGGED)
def test_at_most_3_percent_of_a_working_sessions_input_is_in_the_wrong_part(box, name):
    runtime, rng = RUNTIMES[name], random.Random(5)
    box.install(runtime)
    rules = text(rng, "notes.md", 9000)
    box.write(f"project/{runtime.instructions}", rules)
    replies = working_replies(box, runtime, rng)
    job = box.provider.job(*replies)
    prompt = f"{job.prompt}. {text(rng, 'notes.md', 1500)}"
    planted = {"instructions.project": rules, "task": prompt}
    with Meter(box.provider) as meter:
        box.call(*runtime.headless(prompt))
        tools = [tool.name for reply in replies for tool in reply.tools]
        truth = true_parts(meter, job, {part: planted[part] for part in LOGGED[name]}, tools)

    report = explain_at_meters_rates(box, job.calls[0].request.get("model", name))
    found = Counter()
    for call in report["calls"]:
        for part, tokens in call["parts"].items() if call["origin"] == "root" else ():
            part = "model" if part.startswith("model.") else part
            found[part if part in truth else "runtime"] += tokens
    assert len(job.served()) == len(replies) + 1 and all(truth[part] for part in LOGGED[name])
    assert found.total() == truth.total()
    misplaced = (found - truth).total() / truth.total()
    print(f"{name}: {misplaced:.2%} of {truth.total():,} tokens")
    assert misplaced <= MOST_MISPLACED, (found, truth)
