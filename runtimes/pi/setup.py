"""`setup pi`: a copy of our extension in the user's `extensions` folder."""

from agentteam.runtimes.launch.setup.script_file import ScriptFile
from agentteam.runtimes.launch.setup.target import Target

from .launch import EXTENSION
from .spec import SPEC

TARGET = Target(SPEC, "extensions/agentteam-token.js", (ScriptFile(EXTENSION, SPEC.name),))
