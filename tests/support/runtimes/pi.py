"""pi in the live tests, with the `subagent` extension that comes with it."""

import json
import shutil
import sys
from pathlib import Path

from support.provider import Tool
from support.runtimes.base import KEY, Runtime


class Pi(Runtime):
    name = "pi"
    every_test = False
    user_instructions = ".pi/agent/AGENTS.md"
    settings = ".pi/agent/settings.json"
    ready = "scripted-large"
    no_log_flag = "--no-session"
    load_skill = (Tool("read", {"path": ".agents/skills/greet/SKILL.md"}),)
    look_up = (Tool("mcp__tracker__lookup", {"ticket": "1"}),)

    def configure(self, box, mcp_server=None):
        models = [{"id": "scripted-large", "contextWindow": 200_000}]
        served = {"api": "anthropic-messages", "baseUrl": box.provider.url, "apiKey": KEY}
        providers = {"providers": {"scripted": {**served, "models": models}}}
        box.write(".pi/agent/models.json", json.dumps(providers))
        package = next(
            p for p in Path(shutil.which("pi")).resolve().parents if p.name == "pi-coding-agent"
        )
        chosen = {
            "defaultProvider": "scripted",
            "defaultModel": "scripted-large",
            "compaction": {"keepRecentTokens": 12, "reserveTokens": 30_000},
            "extensions": [str(package / "examples/extensions/subagent/index.ts")],
        }
        box.write(self.settings, json.dumps(chosen))
        box.write(
            ".pi/agent/agents/worker.md", "---\nname: worker\ndescription: Works.\n---\nGo.\n"
        )
        if mcp_server:
            server = {"command": sys.executable, "args": [mcp_server], "exposure": "direct"}
            box.write(".pi/agent/mcp.json", json.dumps({"mcpServers": {"tracker": server}}))
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def headless(self, prompt, resume=None, fork=False):
        session = ["--fork" if fork else "--session", resume] if resume else []
        return ["pi", "--approve", *session, "--print", prompt]

    def sessions(self, box):
        logs = box.home.glob(".pi/agent/sessions/*/*.jsonl")
        return {log.stem.partition("_")[2] for log in logs}

    def read(self, path):
        return Tool("read", {"path": str(path)})

    def _shell_tool(self, command):
        return Tool("bash", {"command": command})

    def _subagent_tool(self, prompt):
        return Tool("subagent", {"agent": "worker", "task": prompt})


RUNTIME = Pi()
