"""`setup qwen`: hooks in the user's `settings.json`."""

from agentteam.runtimes.launch.setup.json_hooks import JsonHooks
from agentteam.runtimes.launch.setup.target import Target

from . import settings
from .spec import SPEC

TARGET = Target(SPEC, settings.FILE, (JsonHooks(SPEC),), settings.hook_ban)
