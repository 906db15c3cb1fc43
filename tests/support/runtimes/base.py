"""What the live tests need to know about a real runtime."""

from support.provider import SUBAGENT_MARK, Reply, origin_of

KEY = "dummy-key-for-the-scripted-provider"
ECHO = "echo CANARY-TOOL-OUTPUT"


class Runtime:
    """Points one runtime at the scripted provider, and says how to make it do things."""

    name: str  # as in the product's registry, and its program's name
    instructions = "AGENTS.md"  # in the project
    user_instructions: str  # under HOME
    skills = ".agents/skills"  # in the project
    settings: str  # its main configuration file, under HOME
    ready: str  # on the screen once the terminal UI takes a prompt
    clear = "/new"
    own_process = ()  # flags that keep the terminal UI's turns in the process that was started
    protocols = {}  # more for the provider, as in `provider_protocols.PROTOCOLS`

    # What it can do. Tests choose their runtimes by these, with `having`.
    every_test = True  # if not, it joins only the tests that name it, as it is slow to start
    subagents = True
    shared_sessions = True  # two launches can take turns on one session
    acp = ()  # the arguments that make it an ACP agent
    no_log_flag = None
    compaction_reason = "compaction"  # under which a Run shows its compaction calls
    inherits_recording = False  # under `run`, a nested launch is recorded too

    # How its model loads the skill `greet`, and calls the tool of `support.mcp_server`.
    load_skill = ()
    skill_mention = ""  # added to the prompt, if that is what loads a skill
    look_up = ()
    defers_mcp_tools = False  # it sends a server's tools only when the model asks for them

    def configure(self, box, mcp_server=None):
        """Write its settings into the box, and return the variables that it needs."""
        raise NotImplementedError

    def headless(self, prompt, resume=None, fork=False):
        """Return the command that answers one prompt, in a new session or an earlier one."""
        raise NotImplementedError

    def sessions(self, box):
        """Return the ids of the sessions that it has logged."""
        raise NotImplementedError

    def fork(self, box, prompt, session):
        """Return the command that answers a prompt in a copy of a session."""
        return self.headless(prompt, resume=session, fork=True)

    def accept_hooks(self, box):
        """Do what the runtime asks of its user before it runs the hooks of `setup`."""

    def is_idle(self, box):
        """Return whether another launch may now take up its session."""
        return True

    def origin_of(self, request, headers):
        """Return whose call a request is: root, subagent, compaction or background."""
        return origin_of(request, headers)

    def shell(self, *commands):
        """A reply that runs these commands, each as a tool call of its own."""
        return Reply(tuple(map(self._shell_tool, commands or [ECHO])))

    def read(self, path):
        """Return the call of its tool that reads a file."""
        raise NotImplementedError

    def delegate(self, job):
        """The replies with which a job hands work to a sub-agent and waits for it."""
        return [Reply((self._subagent_tool(f"{SUBAGENT_MARK} {job.prompt}"),))]

    def _shell_tool(self, command):
        raise NotImplementedError

    def _subagent_tool(self, prompt):
        raise NotImplementedError
