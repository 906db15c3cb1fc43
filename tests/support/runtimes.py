"""How each real runtime is pointed at the scripted provider, and how it is asked to do things."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from support.provider import SUBAGENT_MARK, Reply, Tool

KEY = "dummy-key-for-the-scripted-provider"
ECHO = "echo CANARY-TOOL-OUTPUT"


class Runtime:
    name: str
    instructions = "AGENTS.md"  # in the project
    user_instructions: str  # under HOME
    skills = ".agents/skills"  # in the project
    settings: str  # its main configuration file, under HOME
    ready: str  # on the screen once the terminal UI takes a prompt
    clear = "/new"

    def shell(self, *commands):
        """A reply that runs these commands, each as a tool call of its own."""
        return Reply(tuple(map(self._shell_tool, commands or [ECHO])))

    def delegate(self, job):
        """The replies with which a job hands work to a sub-agent and waits for it."""
        return [Reply((self._subagent_tool(f"{SUBAGENT_MARK} {job.prompt}"),))]


class Claude(Runtime):
    name = "claude"
    instructions = "CLAUDE.md"
    user_instructions = ".claude/CLAUDE.md"
    skills = ".claude/skills"
    settings = ".claude/settings.json"
    ready = "for shortcuts"
    clear = "/clear"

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


class Codex(Runtime):
    name = "codex"
    user_instructions = ".codex/AGENTS.md"
    settings = ".codex/config.toml"
    clear = "/clear"
    ready = "for shortcuts"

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

    def _shell_tool(self, command):
        options = json.dumps({"cmd": command, "yield_time_ms": 30_000, "login": False})
        return Tool("exec", f"text((await tools.exec_command({options})).output)")

    def _subagent_tool(self, prompt):
        task = {"task_name": "help", "message": prompt, "fork_turns": "none"}
        return Tool("spawn_agent", task, "collaboration")

    def delegate(self, job):
        return [*super().delegate(job), Reply((Tool("wait_agent", {}, "collaboration"),))]


class OpenCode(Runtime):
    name = "opencode"
    user_instructions = ".config/opencode/AGENTS.md"
    settings = ".config/opencode/opencode.json"
    ready = "Ask anything"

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


class Kimi(Runtime):
    name = "kimi"
    user_instructions = ".kimi-code/AGENTS.md"
    settings = ".kimi-code/config.toml"
    ready = "context:"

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

    def _shell_tool(self, command):
        return Tool("Bash", {"command": command})

    def _subagent_tool(self, prompt):
        return Tool("Agent", {"description": "Help", "prompt": prompt, "subagent_type": "coder"})


CLAUDE, CODEX, OPENCODE, KIMI = RUNTIMES = Claude(), Codex(), OpenCode(), Kimi()


def only(*runtimes):
    """Narrows the `runtime` fixture of the live tests."""
    names = [runtime.name for runtime in runtimes]
    return pytest.mark.parametrize("runtime", runtimes, ids=names, indirect=True)
