"""E8: titles, branches, paths and commands are shown to their user as text, and never kept."""

import csv
import io
import json
import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from agentteam.cli.commands.demo.logs import write_demo
from agentteam.cli.commands.demo.projects import PROJECTS, SERVERS, SKILLS
from agentteam.daemon.operations import OPERATIONS
from agentteam.daemon.schedules.runner import run_now
from support import logs
from support.machine import COMMAND as AGENTTEAM
from support.machine import NOON
from support.timelines import Session, text_of_size

FOLDER = "/SECRET-parent/NAMED-project"
TITLE, BRANCH, COMMAND = "SECRET-title", "SECRET-branch", "make SECRET-command"
FILE, RULES = f"{FOLDER}/SECRET-file.py", f"{FOLDER}/SECRET-folder/AGENTS.md"
LISTING = f"- named-skill: {text_of_size(3000)}"
SESSION_IDS = ("claude-OWN-ID", "codex-OWN-ID", "session_OWN-ID", "ses_OWN-ID")
SCHEDULES = """schedules:
  - {name: portable, timezone: UTC, window: 7d, formats: [json, markdown, csv, html]}
  - {name: local, timezone: UTC, window: 7d, formats: [json, markdown, csv, html], portable: false}
"""
RESULT, READS = text_of_size(20_000), 6  # enough for findings


def claude(machine, title=TITLE, branch=BRANCH, command=COMMAND):
    session = Session(SESSION_IDS[0], cwd=FOLDER, gitBranch=branch).prompt(title)
    rules = {"path": RULES, "type": "Project", "content": text_of_size(9000)}
    session.attach("instructions", 9000, files=[rules])
    session.attach("skill_listing", 3000, content=LISTING)
    session.attach("deferred_tools_delta", 10, addedNames=["mcp__NAMED-server__find"])
    for _ in range(READS):
        session.answer("Read", {"file_path": FILE}, 9000)
        session.answer("Bash", {"command": command}, 9000)
    session.answer("mcp__NAMED-other__find", {}, 500).pause(900).answer(miss=True)
    session.add(logs.claude_line("ai-title", session=session.name, aiTitle=title))
    session.write(machine)
    helper = Session(session.name, cwd=FOLDER, agentId="a1", isSidechain=True, gitBranch=branch)
    path = helper.prompt(title).answer("Bash", {"command": command}, 900).answer().write(machine)
    about = {"agentType": "NAMED-type", "description": title}
    path.with_suffix(".meta.json").write_text(json.dumps(about))


def codex(machine):
    def item(**payload):
        return logs.codex_line("response_item", 1, **payload)

    rules = f"# AGENTS.md instructions for {FOLDER}\n<INSTRUCTIONS>{RESULT}</INSTRUCTIONS>"
    records = logs.codex_start(SESSION_IDS[1], cwd=FOLDER, git={"branch": BRANCH})
    records += (item(type="message", role="user", content=[{"text": t}]) for t in (rules, TITLE))
    for n in range(READS):
        arguments = json.dumps({"cmd": f"{COMMAND} {FILE}"})
        records += [
            item(type="function_call", call_id=str(n), name="exec_command", arguments=arguments),
            logs.usage_record(f"r{n}", 2 + n, (25_000 + 18_000 * n, 0, 20)),
            item(type="function_call_output", call_id=str(n), output=RESULT),
        ]
    machine.write(logs.codex_path(SESSION_IDS[1]), records)


def kimi(machine):
    task = {"origin": {"kind": "user"}, "content": [{"type": "text", "text": TITLE}]}
    records = [
        {"type": "profile.bind", "systemPrompt": f"<!-- From: {RULES} -->\n{RESULT}"},
        {"type": "context.append_message", "message": task},
    ]
    for n in range(READS):
        name, arguments = ("Read", {"path": FILE}) if n % 2 else ("Bash", {"command": COMMAND})
        records += [
            *logs.kimi_step(f"k{n}", 1 + n, (25_000 + 20_000 * n, 0, 0, 20)),
            logs.kimi_event("tool.call", 1.8 + n, toolCallId=str(n), name=name, args=arguments),
            logs.kimi_event("tool.result", 1.8 + n, toolCallId=str(n), result={"output": RESULT}),
        ]
    path = machine.write(logs.kimi_path(SESSION_IDS[2]), records)
    (path.parents[2] / "state.json").write_text(json.dumps({"cwd": FOLDER, "title": TITLE}))


def opencode(machine):
    session = SESSION_IDS[3]
    with logs.OpenCode(machine.home) as store:
        store.session(session)
        store.db.execute("ALTER TABLE session ADD title")
        store.db.execute("UPDATE session SET directory = ?, title = ?", (FOLDER, TITLE))
        for n in range(READS):
            tool, arguments = ("read", {"filePath": FILE}) if n % 2 else ("bash", {"cmd": COMMAND})
            state = {"status": "completed", "input": arguments, "output": RESULT}
            store.call(session, f"m{n}", 1 + n, None)
            store.part(session, f"m{n}", type="tool", tool=tool, state=state)
            tokens = logs.opencode_tokens(9000 + 20_020 * n, 0, 0, 20)
            store.part(session, f"m{n}", type="step-finish", tokens=tokens)


@pytest.fixture
def canaries(machine):
    for write in (claude, codex, kimi, opencode):
        write(machine)
    machine.configure(SCHEDULES)
    machine.analyze()
    return machine


def scheduled(machine, name):
    [result] = run_now(machine.service, name, machine.env).results
    assert result.error is None and len(result.files) == 4
    return "".join(Path(file).read_text() for file in result.files)


def holding(machine, word):
    """The names of the files in the state folder that hold a word."""
    files = (path for path in machine.state.rglob("*") if path.is_file())
    return {path.name for path in files if word.encode() in path.read_bytes()}


def on_a_terminal(machine, *arguments):
    reader, writer = pty.openpty()
    with subprocess.Popen([*AGENTTEAM, *arguments], env=machine.env, stdout=writer):
        os.close(writer)
        chunks = []
        with open(reader, "rb", buffering=0) as screen, suppress(OSError):  # raised at the end
            while chunk := screen.read(65_536):
                chunks.append(chunk)
    return b"".join(chunks).decode()


def test_each_runtimes_canaries_are_shown_and_none_is_stored(canaries):
    for session in SESSION_IDS:
        shown = json.dumps(canaries.call("explain", {"session": session}))
        assert TITLE in shown and COMMAND in shown and "SECRET-file.py" in shown, session
    assert BRANCH in json.dumps(canaries.usage(["branch", "session", "subagent"]))
    requests = {"compare-sessions": {"sessions": SESSION_IDS[:2], "names": True}}
    for name, operation in OPERATIONS.items():
        if "page" in operation.routes and name not in ("compare", "compare-runs", "switch"):
            canaries.call(name, requests.get(name, {}))
    for name in ("portable", "local"):
        scheduled(canaries, name)
    canaries.restart()
    assert not holding(canaries, "SECRET")
    assert not {name for name in holding(canaries, "OWN-ID") if not name.startswith("state.")}


@pytest.mark.slow
def test_commands_leave_no_canary_in_markdown_or_in_the_daemons_files(canaries):
    canaries.restart()
    for command in (["explain", "--all"], *(["explain", "--session", id] for id in SESSION_IDS)):
        assert "SECRET" in canaries.cli(*command).stdout
        markdown = canaries.cli(*command, "--markdown").stdout
        assert "Where it went" in markdown
        assert "SECRET" not in markdown and "OWN-ID" not in markdown
    assert BRANCH in canaries.cli("sessions", "--all", "--csv", "--search", TITLE).stdout
    assert BRANCH in canaries.cli("usage", "--all", "--by", "branch").stdout
    canaries.cli("status")
    canaries.cli("explain", "--session", "SECRET-unknown", status=2)
    canaries.cli("daemon", "stop")
    assert (canaries.state / "daemon.log").exists() and not holding(canaries, "SECRET")


def test_a_schedule_has_no_text_of_a_session_and_a_portable_one_no_name(canaries):
    local, portable = scheduled(canaries, "local"), scheduled(canaries, "portable")
    assert "SECRET" not in local + portable and "OWN-ID" not in local + portable
    for name in ("NAMED-project", "NAMED-server", "NAMED-other", "named-skill", "sonnet", "gpt-5"):
        assert name in local and name not in portable
    assert "named-" not in portable.lower()


@pytest.mark.slow
def test_the_findings_of_a_whole_history_put_no_text_in_a_schedule(machine):
    sessions = write_demo(machine.home, machine.state, NOON)
    machine.configure(SCHEDULES)
    assert len({found["kind"] for found in machine.call("explain", {})["findings"]}) > 2
    local, portable = scheduled(machine, "local"), scheduled(machine, "portable")
    texts = [text for s in sessions for text in (s.id[:8], s.title, s.branch) if text != "main"]
    for project in PROJECTS:
        texts += [*project.files, *project.commands, project.large_file[0], project.folder]
    assert [text for text in texts if text in local + portable] == []
    names = [*(project.name for project in PROJECTS), *SERVERS, *SKILLS]
    assert [name for name in names if name in portable] == []


@pytest.mark.slow
@pytest.mark.parametrize("text", ["=1+1\x1b[2J\x1b]0;x\x07\u202e[red]", '@SUM(A1)\r\n-2,"x"\x9b2J'])
def test_titles_branches_and_commands_stay_text(machine, text):
    def printed(*arguments):
        return machine.cli(*arguments, "--no-daemon", env={"COLUMNS": "200"}).stdout

    claude(machine, text, text, text)
    one_line = " ".join(text.split())
    for command in (
        ["explain", "--all"],
        ["explain", "--session", "last"],
        ["sessions", "--all"],
        ["usage", "--all", "--by", "branch,session"],
    ):
        shown = printed(*command)
        assert text[:4] in shown and shown.replace("\n", "").isprintable(), command
        assert not any(line.startswith("-2,") for line in shown.splitlines()), command

    for command in (["sessions"], ["usage", "--by", "branch"]):
        [row] = csv.DictReader(io.StringIO(printed(*command, "--all", "--csv"), newline=""))
        for cell in (row["branch"], row.get("title", row["branch"])):
            assert cell.startswith(f"'{text[:4]}") and not {"\x1b", "\x9b"} & set(cell)

    raw = on_a_terminal(machine, "explain", "--session", "last", "--json", "--no-daemon")
    assert raw.replace("\r\n", "").isprintable()
    report = json.loads(raw)
    assert (report["sessions"][0]["title"], report["sessions"][0]["branch"]) == (one_line, text)
    assert one_line in {found["name"] for call in report["calls"] for found in call["entered"]}
