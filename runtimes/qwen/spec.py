"""What the rest of the product needs to know about Qwen Code."""

from __future__ import annotations

from agentteam.runtimes.spec import RuntimeSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class QwenSpec(RuntimeSpec):
    name = "qwen"
    title = "Qwen Code"
    home_variable = "QWEN_HOME"
    default_home = ".qwen"
    other_log_variables = ("QWEN_RUNTIME_DIR",)
    log_folders = ("projects",)
    agent_markers = ("QWEN_CODE",)
    session_variable = "QWEN_CODE_SESSION_ID"
    programs = ("qwen",)
    packages = ("@qwen-code/qwen-code",)
    relaunches = True
    resume_arguments = ("qwen", "--resume")
    hook_events = ("UserPromptSubmit", "Stop")  # a turn that no prompt began still ends with Stop
    hook_turn_field = "prompt_id"
    gap_advice = {
        "unproved_remainder": "The session's log is gone, or /resume or /branch carried another "
        "session's calls into the total.",
    }
    instruction_files = ("QWEN.md", "AGENTS.md")
    own_tools = (
        "agent", "edit", "glob", "grep_search", "list_directory", "read_file", "run_shell_command",
        "skill", "task", "todo_write", "tool_search", "web_fetch", "web_search", "write_file",
    )  # fmt: skip

    def log_roots(self, environment: Mapping[str, str]) -> list[str]:
        return [self.home(environment), *filter(None, [environment.get("QWEN_RUNTIME_DIR")])]


SPEC = QwenSpec()
