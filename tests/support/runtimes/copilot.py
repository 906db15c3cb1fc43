"""Copilot CLI in the live tests, offline and with its own-key provider."""

import json
import sys

from support.provider import Tool
from support.runtimes.base import KEY, Runtime


class Copilot(Runtime):
    name = "copilot"
    every_test = False
    user_instructions = ".copilot/copilot-instructions.md"
    settings = ".copilot/settings.json"
    ready = "commands"
    load_skill = (Tool("skill", {"skill": "greet"}),)
    look_up = (Tool("tracker-lookup", {"ticket": "1"}),)

    def configure(self, box, mcp_server=None):
        if mcp_server:
            servers = {"tracker": {"command": sys.executable, "args": [mcp_server], "tools": ["*"]}}
            box.write(".copilot/mcp-config.json", json.dumps({"mcpServers": servers}))
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{box.provider.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200000",
            "COPILOT_MODEL": "scripted-large",
            # It unpacks 235 MB at its first start, so the tests of one run share that folder.
            "COPILOT_PKG_CACHE_HOME": str(box.home.parents[1] / "copilot-package"),
        }

    def headless(self, prompt, resume=None):
        return ["copilot", *([f"--resume={resume}"] if resume else []), "--prompt", prompt]

    def sessions(self, box):
        return {log.parent.name for log in box.home.glob(".copilot/session-state/*/events.jsonl")}

    def read(self, path):
        return Tool("view", {"path": str(path)})

    def _shell_tool(self, command):
        return Tool("bash", {"command": command, "description": "Run it"})

    def _subagent_tool(self, prompt):
        about = {"name": "job", "description": "Help", "agent_type": "task", "mode": "sync"}
        return Tool("task", {**about, "prompt": prompt})


RUNTIME = Copilot()
