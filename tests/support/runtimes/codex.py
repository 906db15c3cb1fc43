"""Codex in the live tests."""

import json
import sys

from support.live import Terminal, wait_for
from support.provider import Reply, Tool
from support.runtimes.base import KEY, Runtime


class Codex(Runtime):
    name = "codex"
    user_instructions = ".codex/AGENTS.md"
    settings = ".codex/config.toml"
    clear = "/clear"
    ready = "for shortcuts"
    own_process = ("--no-daemon",)
    shared_sessions = False
    no_log_flag = "--ephemeral"
    skill_mention = " $greet"
    look_up = (Tool("exec", "text(await tools.mcp__tracker__lookup({ticket: '1'}))"),)
    defers_mcp_tools = True

    def configure(self, box, mcp_server=None):
        config = f"""\
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
model_auto_compact_token_limit = 150000
analytics.enabled = false

[features]
daemon_updates = false
plugins = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "{box.provider.url}/v1"
env_key = "SCRIPTED_KEY"

[projects."{box.project}"]
trust_level = "trusted"
"""
        if mcp_server:
            config += f'[mcp_servers.tracker]\ncommand = "{sys.executable}"\n'
            config += f'args = ["{mcp_server}"]\n'
        box.write(".codex/config.toml", config)
        return {"SCRIPTED_KEY": KEY}

    def headless(self, prompt, resume=None, fork=False):
        again = ["fork" if fork else "resume", resume] if resume else []
        return ["codex", "exec", *again, prompt]

    def sessions(self, box):
        return {log.stem[-36:] for log in box.home.glob(".codex/sessions/**/*.jsonl")}

    def accept_hooks(self, box):
        terminal = Terminal(box, ["codex", "--no-daemon"], "Trust all and continue")
        terminal.choose("2. Trust all")
        wait_for(lambda: "trusted_hash" in (box.home / self.settings).read_text())
        terminal.wait_for(self.ready)
        terminal.leave()

    def origin_of(self, request, headers):
        metadata = json.loads(headers.get("x-codex-turn-metadata", "{}"))
        if metadata.get("request_kind") == "compaction":
            return "compaction"
        source = metadata.get("thread_source", "user")
        return {"user": "root", "subagent": "subagent"}.get(source, "background")

    def _shell_tool(self, command):
        options = json.dumps({"cmd": command, "yield_time_ms": 30_000, "login": False})
        return Tool("exec", f"text((await tools.exec_command({options})).output)")

    def _subagent_tool(self, prompt):
        task = {"task_name": "help", "message": prompt, "fork_turns": "none"}
        return Tool("spawn_agent", task, "collaboration")

    def delegate(self, job):
        return [*super().delegate(job), Reply((Tool("wait_agent", {}, "collaboration"),))]


RUNTIME = Codex()
