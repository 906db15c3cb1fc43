"""Gemini CLI in the live tests, and the protocol that it speaks."""

import json

from support.provider import SUBAGENT_MARK, Reply, Tool
from support.runtimes.base import KEY, Runtime


def generate_content(call, reply, model):
    parts = [{"functionCall": {"name": tool.name, "args": tool.input}} for tool in reply.tools]
    content = {"role": "model", "parts": [{"text": reply.text}, *parts]}
    thoughts = call.output // 3  # which this protocol counts apart from the answer
    usage = {
        "promptTokenCount": call.input,
        "cachedContentTokenCount": call.cache_read,
        "candidatesTokenCount": call.output - thoughts,
        "thoughtsTokenCount": thoughts,
        "totalTokenCount": call.input + call.output,
    }
    candidate = {"content": content, "index": 0, "finishReason": "STOP"}
    chunk = {"responseId": call.id, "candidates": [candidate], "usageMetadata": usage}
    return f"data: {json.dumps(chunk)}\n\n".encode()


class Gemini(Runtime):
    name = "gemini"
    instructions = "GEMINI.md"
    settings = ".gemini/settings.json"
    ready = "Type your message"
    clear = "/clear"
    protocols = {":streamGenerateContent": generate_content}
    every_test = False

    def configure(self, box):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        box.write(self.settings, json.dumps(settings))
        return {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": box.provider.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def headless(self, prompt, resume=None):
        return ["gemini", *(["--resume", resume] if resume else []), "--yolo", "-p", prompt]

    def sessions(self, box):
        logs = box.home.glob(".gemini/tmp/*/chats/*.jsonl")
        return {json.loads(log.read_text().partition("\n")[0])["sessionId"] for log in logs}

    def origin_of(self, request, headers):
        said = [json.dumps(content) for content in request["contents"] if content["role"] == "user"]
        return "subagent" if any(SUBAGENT_MARK in text for text in said) else "root"

    def delegate(self, job):
        done = Tool("complete_task", {"result": {"response": "ok"}})
        job.script["subagent"].append(Reply((done,)))
        return super().delegate(job)

    def read(self, path):
        return Tool("read_file", {"file_path": str(path)})

    def _shell_tool(self, command):
        return Tool("run_shell_command", {"command": command})

    def _subagent_tool(self, prompt):
        return Tool("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


RUNTIME = Gemini()
