"""OpenCode in the live tests."""

import json
import sqlite3
import sys
from contextlib import closing

from support.provider import Tool
from support.runtimes.base import KEY, Runtime


class OpenCode(Runtime):
    name = "opencode"
    user_instructions = ".config/opencode/AGENTS.md"
    settings = ".config/opencode/opencode.json"
    ready = "Ask anything"
    acp = ("acp",)
    inherits_recording = True  # a variable names the plugin
    load_skill = (Tool("skill", {"name": "greet"}),)
    look_up = (Tool("tracker_lookup", {"ticket": "1"}),)

    def configure(self, box, mcp_server=None):
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{box.provider.url}/v1", "apiKey": KEY},
            "models": {"large": {"limit": {"context": 200_000, "output": 16_000}}},
        }
        config = {"model": "scripted/large", "provider": {"scripted": provider}}
        config |= {"enabled_providers": ["scripted"], "permission": "allow", "snapshot": False}
        if mcp_server:
            config["mcp"] = {"tracker": {"type": "local", "command": [sys.executable, mcp_server]}}
        box.write(self.settings, json.dumps(config))
        # Otherwise it tries to install its plugin SDK.
        needs = {"dependencies": {"@opencode-ai/plugin": "*"}}
        box.write(".config/opencode/package.json", json.dumps(needs))
        box.write(".config/opencode/package-lock.json", json.dumps({"packages": {"": needs}}))
        box.write(".config/opencode/node_modules/@opencode-ai/plugin/.keep", "")
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted}

    def headless(self, prompt, resume=None, fork=False):
        again = ["--session", resume] if resume else []
        return ["opencode", "run", *again, *["--fork"] * fork, prompt]

    def sessions(self, box):
        with closing(sqlite3.connect(box.home / ".local/share/opencode/opencode.db")) as database:
            return {session for (session,) in database.execute("SELECT id FROM session")}

    def _shell_tool(self, command):
        return Tool("bash", {"command": command, "description": "Run it"})

    def _subagent_tool(self, prompt):
        return Tool("task", {"description": "Help", "prompt": prompt, "subagent_type": "general"})


RUNTIME = OpenCode()
