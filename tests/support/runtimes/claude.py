"""Claude in the live tests."""

import json
import sys

from support.provider import Tool
from support.runtimes.base import KEY, Runtime


class Claude(Runtime):
    name = "claude"
    instructions = "CLAUDE.md"
    user_instructions = ".claude/CLAUDE.md"
    skills = ".claude/skills"
    settings = ".claude/settings.json"
    ready = "for shortcuts"
    clear = "/clear"
    no_log_flag = "--no-session-persistence"
    # U8: its log has only a session total, which does not say what a call was for.
    compaction_reason = "unknown"
    load_skill = (Tool("Skill", {"skill": "greet"}),)
    look_up = (
        Tool("ToolSearch", {"query": "select:mcp__tracker__lookup"}),
        Tool("mcp__tracker__lookup", {"ticket": "1"}),
    )
    defers_mcp_tools = True

    def configure(self, box, mcp_server=None):
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(box.project): {"hasTrustDialogAccepted": True}},
        }
        if mcp_server:
            state["mcpServers"] = {"tracker": {"command": sys.executable, "args": [mcp_server]}}
        box.write(".claude.json", json.dumps(state))
        permissions = {"allow": ["Bash", "Skill", "mcp__tracker"], "disableAutoMode": "disable"}
        box.write(self.settings, json.dumps({"permissions": permissions}, indent=2) + "\n")
        return {
            "ANTHROPIC_BASE_URL": box.provider.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_AUTO_COMPACT_WINDOW": "150000",
        }

    def headless(self, prompt, resume=None, fork=False):
        again = ["--resume", resume] if resume else []
        return ["claude", "-p", prompt, *again, *["--fork-session"] * fork]

    def sessions(self, box):
        return {log.stem for log in box.home.glob(".claude/projects/*/*.jsonl")}

    def _shell_tool(self, command):
        return Tool("Bash", {"command": command})

    def _subagent_tool(self, prompt):
        task = {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"}
        return Tool("Agent", {**task, "run_in_background": False})


RUNTIME = Claude()
