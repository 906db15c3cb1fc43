"""Subscription limits as Codex logs them, and the input of Claude Code's status line."""

import json

from agentteam.runtimes.claude.statusline.line import as_line
from agentteam.runtimes.claude.statusline.program import line_for
from support import logs


def window(used, minutes, resets):
    """`resets` is in seconds after START."""
    return {"used_percent": used, "window_minutes": minutes, "resets_at": logs.ms(resets) // 1000}


def codex_reading(second, primary, secondary=None, limit_id="codex"):
    limits = {"limit_id": limit_id, "limit_name": None, "primary": primary, "secondary": secondary}
    return logs.codex_line("event_msg", second, type="token_count", info=None, rate_limits=limits)


def redraw(counts=(10, 100, 20, 5), *, session="s1", usd=0.5, model=logs.SONNET, **more):
    """`counts` are the last call's fresh input, cache read, cache write and output."""
    usage = counts and logs.claude_usage(*counts)
    return {
        "session_id": session,
        "transcript_path": f"/work/CANARY-path/{session}.jsonl",
        "cwd": "/work/CANARY-folder",
        "model": {"id": model, "display_name": "CANARY-model"},
        "cost": {"total_cost_usd": usd},
        "context_window": {"context_window_size": 200_000, "current_usage": usage},
        **more,
    }


def claude_limits(five_hour, seven_day, now):
    """The windows reset in one hour and in three days."""
    return {
        "five_hour": {"used_percentage": five_hour, "resets_at": now // 1000 + 3600},
        "seven_day": {"used_percentage": seven_day, "resets_at": now // 1000 + 3 * 86_400},
    }


def status_line(machine, given, *, colour=False):
    content = given if isinstance(given, bytes) else json.dumps(given).encode()
    return as_line(line_for(content, str(machine.state), machine.now), colour=colour)
