"""One adapter per runtime. An adapter only finds and decodes logs, and declares what they hold."""

from . import claude, codex, kimi, opencode
from .base import Adapter

ADAPTERS: dict[str, Adapter] = {
    adapter.runtime: adapter
    for adapter in (claude.ADAPTER, codex.ADAPTER, opencode.ADAPTER, kimi.ADAPTER)
}
