"""Go past each limit in docs/limits.md at its real size, under a cap on memory and time.

python benchmarks/limits.py [CASE ...]

A case passes if the command prints what is expected: a flag's code, or a refusal's words.
Each case prepares a scratch home, and returns the command and those texts. The command is the
arguments of `agentteam token`, or a whole command line if it begins with an absolute path.
"""

import json
import os
import resource
import shlex
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import zstandard
from bench import COMMAND, lines, logs, scratch

from agentteam.core import limits
from agentteam.core.clock import DAY, HOUR, MINUTE, iso, now
from agentteam.core.home.statusline import read_figures
from agentteam.core.limits import MIB
from support.formats import copilot, gemini, pi, qwen
from support.limits import codex_reading, redraw

_MEMORY, _CPU_SECONDS = 1024 * MIB, 60
_USAGE = ["usage", "--all", "--json"]
_LAUNCH = {"type": "launch", "launch": "L", "agent": "a", "runtime": "r"}
_USED = {"type": "usage", "launch": "L", "input": 7, "output": 1}
# `run` describes the workspace in a process of its own, so that is tried without a runtime.
_DESCRIBE_WORKSPACE = """import os, time
from agentteam.runtimes.launch.controls.workspace import describe_workspace
print(describe_workspace(os.environ["HOME"], (), (), time.time_ns()))"""
_INPUT = "input"  # a case writes this file to give the command an input
_KEPT = '"input":130'  # the one good call beside what is past the limit


def _open(bench, relative, opener=open):
    path = bench.home / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    return opener(path, "wb")


def _events(bench, events):
    bench.ours("analyze", "--no-daemon")
    (path := bench.home / "events.jsonl").write_text(lines(events))
    return ["ingest", str(path)]


def _ingested(bench, events):
    bench.ours(*_events(bench, events), "--no-daemon")


def _blocks(count):
    block = {"type": "context", "launch": "L", "class": "controllable", "size": 9}
    return ({**block, "block": f"b{n}"} for n in range(count))


def _bomb(bench, filler, mebibytes):
    with _open(bench, logs.codex_path() + ".zst", zstandard.open) as file:
        file.write(lines([*logs.codex_start(), logs.usage_record("r", 1, (130, 0, 1))]).encode())
        piece = filler * (MIB // len(filler))
        for _ in range(mebibytes):
            file.write(piece)
    return _USAGE, "too_large", _KEPT


def line_of_600_mib(bench):
    with _open(bench, logs.claude_path()) as file:
        file.write(b'{"type":"file-history-snapshot","snapshot":"')
        file.writelines(b"x" * MIB for _ in range(600))
        file.write(b'"}\n' + lines([logs.answer("a", 1)]).encode())
    return _USAGE, "too_large", _KEPT


def line_just_within(bench):
    with _open(bench, logs.claude_path()) as file:
        file.write(lines([logs.answer("a", 1, content="\ud83d" + "x" * 63 * MIB)]).encode())
    return _USAGE, _KEPT


def broken_lines_of_200_mib(bench):
    with _open(bench, logs.claude_path()) as file:
        file.writelines(b"x\n" * MIB for _ in range(100))
        file.write(lines([logs.answer("a", 1)]).encode())
    return _USAGE, "broken_line", _KEPT


def compressed_line_of_20_gib(bench):
    return _bomb(bench, b"x", 20 << 10)


def compressed_broken_lines(bench):
    return _bomb(bench, b'"token_count"\n', 4 << 10)


def compressed_empty_records(bench):
    return _bomb(bench, b"{}\n", 4 << 10)


def compressed_calls(bench):
    return _bomb(bench, lines([logs.usage_record("r", 1, (130, 0, 1))]).encode(), 8 << 10)


def opencode_row_of_600_mib(bench):
    with logs.OpenCode(bench.home) as store:
        store.session("s")
        store.call("s", "m", 1, logs.opencode_tokens())
        row = "INSERT INTO part VALUES ('prt_0', 'm', 's', printf('%.*c', ?, 'x'))"
        store.db.execute(row, (600 * MIB,))
    return _USAGE, "too_large", _KEPT


def _long_line(bench, relative, records):
    """Write a log whose last record follows a line of 600 MiB."""
    with _open(bench, relative) as file:
        file.write(lines(records[:-1]).encode() + b'{"type":"note","text":"')
        file.writelines(b"x" * MIB for _ in range(600))
        file.write(b'"}\n' + lines(records[-1:]).encode())


def line_of_600_mib_explained(bench):
    _long_line(bench, logs.claude_path(), [logs.prompt(), logs.answer("a", 1)])
    return ["explain", "--all", "--json"], "too_large", _KEPT


def copilot_line_of_600_mib(bench):
    _long_line(bench, copilot.path(), [copilot.start(), *copilot.turn(1, (130, 0, 0, 1))])
    return _USAGE, "too_large", _KEPT


def pi_line_of_600_mib(bench):
    _long_line(bench, pi.path(), [pi.header(), pi.reply(1, (130, 0, 0, 1))])
    return _USAGE, "too_large", _KEPT


def qwen_line_of_600_mib(bench):
    _long_line(bench, qwen.path(), [qwen.prompt("p", 0), qwen.response("r", 1, 130, 0, 1)])
    return _USAGE, "too_large", _KEPT


def gemini_document_of_600_mib(bench):
    _long_line(bench, f"{gemini.CHATS}/session-1.json", [{}])
    return _USAGE, "too_large"


def limit_windows(bench):
    def reading(number):
        record = logs.token_count(number, (130 * number, 0, number), (130, 0, 1))
        window = {"used_percent": 5, "window_minutes": number, "resets_in_seconds": 600}
        record["payload"]["rate_limits"] = {"limit_id": str(number), "primary": window}
        return record | {"timestamp": iso(now())}

    with _open(bench, logs.codex_path()) as file:
        file.write(lines([*logs.codex_start(), *map(reading, range(1, 50_001))]).encode())
    printed = bench.ours("status", "--json", "--no-daemon")[1]
    assert len(json.loads(printed)["limits"]) == limits.LIMIT_WINDOWS
    bench.forget()
    return ["status", "--json"], '"input":6500000'


def age_of_a_limit_reading(bench):
    """A reading every minute for 60 days. Each window's last is just past the age, or within it."""

    def reading(name, at):
        window = {"used_percent": 5, "window_minutes": 300, "resets_in_seconds": 600}
        return codex_reading(0, window, limit_id=name) | {"timestamp": iso(at)}

    edge = now() - 14 * DAY
    old = (reading("old", at) for at in range(edge - 60 * DAY, edge, MINUTE))
    with _open(bench, logs.codex_path()) as file:
        file.write(lines([*logs.codex_start(), *old, reading("recent", edge + HOUR)]).encode())
    printed = bench.ours("status", "--json", "--no-daemon")[1]
    assert [limit["name"] for limit in json.loads(printed)["limits"]] == ["recent"]
    with closing(sqlite3.connect(bench.state / "tsdb.sqlite")) as tsdb:
        stored = tsdb.execute("SELECT count(*) FROM series WHERE measurement = 'agentteam_limit'")
        assert stored.fetchall() == [(1,)]
    bench.forget()
    return ["status", "--json"], '"name":"recent"'


def active_sessions(bench):
    for name in map(str, range(5000)):
        with _open(bench, logs.claude_path(name)) as file:
            file.write(lines([logs.answer(name, 0, session=name, timestamp=iso(now()))]).encode())
    return ["status", "--json"], "session_limit", '"input":650000'


def _configure(bench, **settings):
    (path := bench.home / "settings.yaml").write_text(json.dumps(settings))
    bench.env["AGENTTEAM_CONFIG"] = str(path)


def _budgets(bench, count):
    budgets = [{"name": str(n), "usd": 1, "period": "month", "agent": str(n)} for n in range(count)]
    _configure(bench, budgets=budgets)
    return ["status", "--json"]


def budgets(bench):
    return _budgets(bench, limits.BUDGETS + 1), "budgets", "at most 100"


def budgets_just_within(bench):
    sent = {"type": "usage", "runtime": "r", "input": 1, "output": 1}
    _ingested(bench, ({**sent, "agent": str(n)} for n in range(2000)))
    return _budgets(bench, limits.BUDGETS), '"name":"99"'


def notify_that_hangs(bench):
    """The command's child writes a line a second, so the count shows when both were killed."""
    with _open(bench, logs.claude_path()) as file:  # $0.90, which passes one threshold only
        file.write(lines([logs.answer("a", 0, (0, 0, 0, 60_000), timestamp=iso(now()))]).encode())
    hang = "for n in $(seq 100); do sleep 1; echo; done >seconds & wait"
    budget = {"name": "a", "usd": 1, "period": "month", "notify": ["sh", "-c", hang]}
    _configure(bench, budgets=[budget])
    token = shlex.join(COMMAND)
    script = f"""{token} daemon run & sleep 80
    {token} status --json; {token} daemon stop; wait
    seconds=$(wc -l <"$HOME/seconds"); echo "it ran for $seconds s"
    test "$seconds" -ge 55 && test "$seconds" -le 66"""
    return ["/bin/sh", "-c", script], "notify_failed", "killed after 60 seconds", "exit status 0"


def _unread_calls(bench, size):
    """Let the daemon read a session's first call, suspend it, and log `size` bytes of calls.

    Returns the command that prints the line and resumes the daemon, and the session's cost.
    """

    def call(number):
        counts = number, 0, 0, 2000
        return lines([logs.answer(f"{number:09}", 0, counts, timestamp=iso(now()))]).encode()

    _configure(bench, prices={"overrides": {logs.SONNET: {"input": 0, "output": 15}}})
    with _open(bench, logs.claude_path()) as file:
        file.write(call(10**8))
    given = redraw((10**8, 0, 0, 2000), usd=999, transcript_path=file.name)
    (bench.home / _INPUT).write_text(json.dumps(given))
    bench.ours("statusline", input=json.dumps(given).encode())
    deadline = time.monotonic() + 30
    while not ((figures := read_figures(str(bench.state))) and figures.sessions):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    os.kill(daemon := bench.daemon()["pid"], signal.SIGSTOP)
    count = size // len(call(10**8))
    with open(file.name, "ab") as file:
        file.writelines(call(10**8 + 1 + number) for number in range(count))
    script = f"{shlex.join(COMMAND)} statusline; kill -CONT {daemon}"
    return ["/bin/sh", "-c", script], 0.03 * (count + 1)


def unread_log_of_100_mib(bench):
    command, _ = _unread_calls(bench, 100 * MIB)
    return command, "session ~$999", "today ≥$0.03"


def unread_log_just_within(bench):
    command, usd = _unread_calls(bench, limits.STATUS_LINE_UNREAD_BYTES)
    return command, f"session ${usd:.2f}", f"today ${usd:.2f}"


def endless_status_line_input(bench):
    (bench.home / _INPUT).symlink_to("/dev/zero")
    return ["statusline"], "exit status 0"


def status_line_input_just_within(bench):
    padding = [[]] * (limits.STATUS_LINE_INPUT_BYTES // 4 - 100)
    given = {"context_window": {"used_percentage": 42}, "padding": padding}
    (bench.home / _INPUT).write_text(json.dumps(given))
    return ["statusline"], "42%"


def _many_tools(bench, **fields):
    """Log a session that uses 20,000 tools, and has 8,019,600,000 tokens of input."""
    with _open(bench, logs.claude_path()) as file:
        for n in range(20_000):
            use = [{"type": "tool_use", "id": f"t{n}", "name": f"mcp__s{n}__run", "input": {}}]
            call = logs.answer(n, n, (1000 + 40 * n, 0, 0, 5), content=use, stop="tool_use")
            result = logs.tool_result(n, f"t{n}", "x" * 100)
            file.write(lines([call | fields, result | fields]).encode())


def tools_in_an_explanation(bench):
    _many_tools(bench)
    return ["explain", "--all", "--json"], '"input":8019600000'


def rows_of_a_portable_explanation(bench):
    _many_tools(bench, timestamp=iso(now()))
    _configure(bench, schedules=[{"name": "a", "formats": ["json", "markdown", "csv", "html"]}])
    path = bench.ours("schedule", "run", "--no-daemon")[1].decode().splitlines()[0]
    bench.ours("compare", path, path)  # it can be imported
    explanation = json.loads(Path(path).read_text())["explanation"]
    parts = explanation["parts"]
    assert (len(parts), parts[-1]["id"]) == (200, "other")
    assert sum(part["input"] for part in parts) == explanation["input"] == 8_019_600_000
    assert abs(sum(part["costUsd"] for part in parts) - explanation["costUsd"]) < 1e-6
    bench.forget()
    return ["schedule", "run"], ".html", "exit status 0"


def _workspace(bench, count, size):
    """Return the command that describes a repository with such uncommitted files."""
    bench.run(["git", "init", "-q", str(bench.home)])
    for name in map(str, range(count)):
        with _open(bench, name) as file:
            file.truncate(size)
    return [sys.executable, "-c", _DESCRIBE_WORKSPACE]


def workspace_files(bench):
    return _workspace(bench, 50_000, 1), "None"


def workspace_file_of_20_gib(bench):
    return _workspace(bench, 1, 20 << 30), "None"


def workspace_just_within(bench):
    return _workspace(bench, 1, 256 * MIB), "('"


def event_line(bench):
    task = {"type": "task", "launch": "L", "text": "x" * limits.EVENT_LINE_BYTES}
    return _events(bench, [_LAUNCH, task]), "line 2: longer than"


def event_batch(bench):
    return _events(bench, [_LAUNCH, *[_USED] * limits.EVENT_BATCH]), "a batch holds at most"


def event_batch_just_within(bench):
    calls = ({**_USED, "invocation": str(n)} for n in range(limits.EVENT_BATCH - 1))
    return _events(bench, [_LAUNCH, *calls]), "200,000 accepted"


def endless_events(bench):
    return ["ingest", "/dev/zero"], "send it in parts"


def long_name(bench):
    return _events(bench, [{**_LAUNCH, "agent": "x" * MIB}]), "`agent`", "at most 200 characters"


def large_count(bench):
    return (
        _events(bench, [_LAUNCH, {**_USED, "input": 10**12}]),
        "`input`",
        str(limits.TOKENS_PER_OBSERVATION),
    )


def runtimes(bench):
    events = ({**_LAUNCH, "launch": str(n), "runtime": str(n)} for n in range(100_000))
    return _events(bench, events), "`runtime`: at most"


def launches(bench):
    events = ({**_LAUNCH, "launch": str(n), "version": str(n)} for n in range(limits.LAUNCHES + 1))
    return _events(bench, events), "`launch`: at most"


def sessions_of_a_launch(bench):
    ties = ({"type": "tie", "launch": "L", "session": str(n)} for n in range(100_000))
    return _events(bench, [_LAUNCH, *ties]), "`session`: a launch has at most"


def declared_blocks(bench):
    return _events(bench, [_LAUNCH, *_blocks(100_000)]), "`block`: a launch"


def blocks_of_a_batch(bench):
    calls = ({**_USED, "invocation": str(n), "exposed": True} for n in range(100_000))
    return _events(bench, [_LAUNCH, *_blocks(limits.DECLARED_BLOCKS), *calls]), "send it in parts"


def agents_and_models(bench):
    sent = {"type": "usage", "runtime": "r", "input": 1, "output": 1}
    _ingested(bench, ({**sent, "agent": str(n), "model": str(n)} for n in range(50_000)))
    return _USAGE, "agent_overflow", "model_overflow", '"input":50000'


def ledger_rows(bench):
    _ingested(bench, [_LAUNCH, *_blocks(limits.DECLARED_BLOCKS), _USED])
    return ["analyze", "--json"], "ledger_limit"


def report_rows(bench):
    _ingested(bench, ({**_LAUNCH, "launch": str(n)} for n in range(limits.LAUNCHES)))
    return ["analyze", "--json"], "report_limit"


def calls_of_a_run(bench):
    _ingested(bench, [_LAUNCH, *({**_USED, "invocation": str(n)} for n in range(50_000))])
    return ["analyze", "--run", "last", "--json"], "report_limit", '"input":350000'


def query_points(bench):
    _ingested(bench, [_LAUNCH, *({**_USED, "model": str(n)} for n in range(400))])
    (bench.state / "tsdb.yaml").write_text("limits: {queryPoints: 100}")
    return _USAGE, "query_limit"


def endless_settings(bench):
    bench.env["AGENTTEAM_CONFIG"] = "/dev/zero"
    return _USAGE, "larger than 1 MiB"


def multiplying_settings(bench):
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12)]
    (path := bench.home / "settings.yaml").write_text("\n".join(["l0: &l0 x", *levels]))
    bench.env["AGENTTEAM_CONFIG"] = str(path)
    return _USAGE, "too many values"


def endless_artifact(bench):
    return ["compare", "/dev/zero", "/dev/zero"], "the limit for a report"


CASES = {
    name: case
    for name, case in globals().items()
    if getattr(case, "__module__", "") == __name__ and not name.startswith("_")
}


def prepared(name, bench):
    return CASES[name](bench), bench.env


def capped(bench, arguments):
    """Processor seconds, peak megabytes and all that it printed."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))

    input = bench.home / _INPUT
    with tempfile.TemporaryFile() as out, open(input if input.exists() else os.devnull) as given:
        is_program = os.path.isabs(arguments[0])
        command = arguments if is_program else [*COMMAND, *arguments, "--no-daemon"]
        streams = {"stdin": given, "stdout": out, "stderr": out}
        process = subprocess.Popen(command, env=bench.env, preexec_fn=cap, **streams)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        printed = f"{out.read().decode()}exit status {process.returncode}"
        return used.ru_utime + used.ru_stime, used.ru_maxrss / 1000, printed


def main():
    failures = 0
    for name in sys.argv[1:] or CASES:
        with scratch() as bench:
            # Apart, since a command's peak memory starts at that of the process that starts it.
            with ProcessPoolExecutor(1) as pool:
                (arguments, *expected), bench.env = pool.submit(prepared, name, bench).result()
            seconds, megabytes, printed = capped(bench, arguments)
        passed = all(text in printed for text in expected)
        failures += not passed
        verdict = "ok" if passed else f"FAILED: {printed[-300:]}"
        print(f"{name:28} {seconds:5.1f} s {megabytes:5.0f} MB  {verdict}", flush=True)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
