"""Qwen Code in the live tests."""

import json

from support.provider import Tool
from support.runtimes.base import KEY, Runtime


class Qwen(Runtime):
    name = "qwen"
    instructions = "QWEN.md"
    settings = ".qwen/settings.json"
    ready = "Type your message"
    clear = "/clear"
    every_test = False

    def configure(self, box):
        # Usage statistics stay on, as they are for users, so that their file is written too.
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "model": {"name": "scripted-large", "generationConfig": {"contextWindowSize": 200_000}},
        }
        box.write(self.settings, json.dumps(settings))
        return {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{box.provider.url}/v1"}

    def headless(self, prompt, resume=None, fork=False):
        session = ["--resume", resume] * bool(resume) + ["--fork-session"] * fork
        return ["qwen", *session, "--yolo", "-p", prompt]

    def sessions(self, box):
        return {log.stem for log in box.home.glob(".qwen/projects/*/chats/*.jsonl")}

    def origin_of(self, request, headers):
        if "managed memory" in json.dumps(request["messages"][0])[:400].lower():
            return "background"
        return super().origin_of(request, headers)

    def read(self, path):
        return Tool("read_file", {"file_path": str(path)})

    def _shell_tool(self, command):
        return Tool("run_shell_command", {"command": command})

    def _subagent_tool(self, prompt):
        about = {"description": "Help", "subagent_type": "general-purpose"}
        return Tool("agent", {**about, "prompt": prompt, "run_in_background": False})


RUNTIME = Qwen()
