"""`setup gemini`: a hook in the user's `settings.json`."""

from agentteam.runtimes.launch.setup.json_hooks import JsonHooks
from agentteam.runtimes.launch.setup.target import Target

from . import settings
from .spec import SPEC

# The terminal UI shows a running hook's name, or else its whole command.
_HOOKS = JsonHooks(SPEC, name="agentteam-token")
TARGET = Target(SPEC, settings.FILE, (_HOOKS,), settings.hook_ban)
