"""One adapter per runtime. An adapter only finds and decodes logs, and declares what they hold."""

from agentteam.runtimes.claude import adapter as claude
from agentteam.runtimes.codex import adapter as codex
from agentteam.runtimes.kimi import adapter as kimi
from agentteam.runtimes.logs.adapter import Adapter
from agentteam.runtimes.opencode import adapter as opencode

ADAPTERS: dict[str, Adapter] = {
    adapter.runtime: adapter
    for adapter in (claude.ADAPTER, codex.ADAPTER, opencode.ADAPTER, kimi.ADAPTER)
}
