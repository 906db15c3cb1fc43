"""The real Claude Code shows our status line, and the one that the user already had."""

import json

from agentteam.core.home.statusline import read_figures
from support.live import Terminal, wait_for
from support.runtimes import only


@only("claude")
def test_the_line_is_shown_with_the_users_own_and_agrees_with_explain(box, runtime):
    path = box.home / runtime.settings
    theirs = {"type": "command", "command": "grep -q session_id && echo 'MY-OWN-LINE'"}
    path.write_text(original := json.dumps(json.loads(path.read_text()) | {"statusLine": theirs}))
    box.token("setup", "claude", "--statusline")
    terminal = Terminal(box, ["claude"], "MY-OWN-LINE")
    terminal.ask(box.provider.job(runtime.shell()))
    # The line starts the daemon but never waits for it, and is redrawn only at the next turn.
    wait_for(lambda: (figures := read_figures(str(box.state))) and figures.sessions)
    terminal.ask(box.provider.job(runtime.shell()))
    (session,) = runtime.sessions(box)
    explained = json.loads(box.token("explain", "--session", session, "--json").stdout)["totals"]
    terminal.wait_for(f"session ${explained['costUsd']:.2f} · today ")
    assert all(text in terminal.screen() for text in ("MY-OWN-LINE", "context ", "cache until"))
    print(terminal.screen())

    (active,) = json.loads(box.token("status", "--json").stdout)["sessions"]
    assert (active["id"], active["costUsd"]) == (session, explained["costUsd"])
    assert not (box.state / "switch.json").exists()
    box.token("setup", "claude", "--remove")
    assert path.read_text() == original
