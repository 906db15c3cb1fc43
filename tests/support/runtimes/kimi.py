"""Kimi in the live tests."""

import json
import sys

from support.provider import Tool
from support.runtimes.base import KEY, Runtime


class Kimi(Runtime):
    name = "kimi"
    user_instructions = ".kimi-code/AGENTS.md"
    settings = ".kimi-code/config.toml"
    ready = "context:"
    acp = ("acp",)
    load_skill = (Tool("Skill", {"skill": "greet"}),)
    look_up = (Tool("mcp__tracker__lookup", {"ticket": "1"}),)

    def configure(self, box, mcp_server=None):
        config = f"""\
default_model = "large"
telemetry = false

[providers.scripted]
type = "kimi"
base_url = "{box.provider.url}/v1"
api_key = "{KEY}"

[models.large]
provider = "scripted"
model = "scripted-large"
max_context_size = 200000
"""
        box.write(self.settings, config)
        if mcp_server:
            servers = {"tracker": {"command": sys.executable, "args": [mcp_server]}}
            box.write(".kimi-code/mcp.json", json.dumps({"mcpServers": servers}))
        return {
            "KIMI_DISABLE_TELEMETRY": "1",
            "KIMI_CODE_NO_AUTO_UPDATE": "1",
            "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START": "0",
            "KIMI_CODE_TRUST_WORKSPACE": "1",
        }

    def headless(self, prompt, resume=None):
        return ["kimi", *(["--session", resume] if resume else []), "--prompt", prompt]

    def sessions(self, box):
        return {folder.name for folder in box.home.glob(".kimi-code/sessions/wd_*/session_*")}

    def fork(self, box, prompt, session):
        box.call("kimi", "fork", "--yes", session)
        (copy,) = self.sessions(box) - {session}
        return self.headless(prompt, resume=copy)

    def is_idle(self, box):
        return not list(box.home.glob(".kimi-code/locks/sessions/*.lock"))

    def _shell_tool(self, command):
        return Tool("Bash", {"command": command})

    def _subagent_tool(self, prompt):
        return Tool("Agent", {"description": "Help", "prompt": prompt, "subagent_type": "coder"})


RUNTIME = Kimi()
