"""What the rest of the product needs to know about Gemini CLI."""

from __future__ import annotations

import os

from agentteam.runtimes.spec import RuntimeSpec, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

CONTEXT_SIZE = 1_048_576  # tokens. Gemini CLI takes every Gemini model to have this window


class GeminiSpec(RuntimeSpec):
    name = "gemini"
    title = "Gemini CLI"
    home_variable = "GEMINI_CLI_HOME"
    default_home = ".gemini"
    log_folders = ("tmp",)
    agent_markers = ("GEMINI_CLI",)
    programs = ("gemini",)
    packages = ("@google/gemini-cli",)
    relaunches = True
    resume_arguments = ("gemini", "--resume")
    hook_events = ("BeforeModel",)
    hook_roles = {"gemini": "hook"}
    gap_advice = {"unlogged_compaction": "Gemini CLI never logs it."}
    instruction_files = ("GEMINI.md",)
    own_tools = (
        "activate_skill", "glob", "google_web_search", "grep_search", "invoke_agent",
        "list_directory", "read_file", "read_many_files", "replace", "run_shell_command",
        "search_file_content", "web_fetch", "write_file", "write_todos",
    )  # fmt: skip

    def home(self, environment: Mapping[str, str]) -> str:
        return os.path.join(self._user(environment), self.default_home)

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        sandboxed = os.path.join(self._user(environment), ".cache", self.default_home)  # on macOS
        return [self.home(environment), *filter(os.path.isdir, [sandboxed])]

    def _user(self, environment: Mapping[str, str]) -> str:
        """Return the user's home folder, which is what this runtime's variable replaces."""
        return environment.get(self.home_variable) or user_home(environment)


SPEC = GeminiSpec()
