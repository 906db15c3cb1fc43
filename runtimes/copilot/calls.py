"""Makes the same observation of a call, whether an event or a database row reports it."""

from agentteam.core.model import quality
from agentteam.core.model.observation import COPY, Observation, Origin
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.decoder import LogState
from agentteam.runtimes.logs.project import UNKNOWN_AGENT, Project, project_of

from .records import Usage, Workspace

RUNTIME = "copilot"
GITHUB = "github-copilot"
_BACKGROUND = ("conversation-background", "conversation-sampling")
_NANO_CREDITS_PER_NANO_USD = 100  # an AI credit costs one cent


def call_of(
    usage: Usage, origin: Origin, at: int, flags: int, state: LogState, ctx: DecodeContext
) -> Observation:
    """Return a call's observation.

    A row has no call id, so the key is the call's counts and duration. The session, as the
    variant, tells equal calls apart, and a fork's copy matches that of any session.
    """
    input, output = usage.input_tokens or 0, usage.output_tokens or 0
    read, write = usage.cache_read_tokens, usage.cache_write_tokens
    name = f"copilot {input} {read or 0} {write or 0} {output} {int(usage.duration or 0)}"
    if (cached := (read or 0) + (write or 0)) > input:
        input, flags = cached, flags | quality.UNKNOWN_FORMAT
    elif not input:  # the provider did not report it
        read, write, flags = None, None, flags | quality.UNFINISHED
    call = Observation(
        key=ctx.hash(name),
        variant=0 if flags & COPY else state.session,
        at=at,
        runtime=RUNTIME,
        agent=state.agent or UNKNOWN_AGENT,
        session=state.session,
        turn=0,
        origin=origin,
        kind="invocation" if input or output else "none",
        flags=flags,
        model=usage.model or "",
        input=input,
        cache_read=read,
        cache_write=write,
        output=output,
    )
    call.project = state.project
    credits = usage.copilot_usage and usage.copilot_usage.total_nano_aiu
    if usage.is_byok:
        call.provider = "" if usage.model_provider == "other" else usage.model_provider or ""
    elif credits or usage.cost or usage.is_byok is not None:
        call.provider = GITHUB
    if credits:
        call.logged_nano_usd = round(credits / _NANO_CREDITS_PER_NANO_USD)
    return call


def origin_of(usage: Usage, *, in_subagent: bool) -> Origin:
    initiator, interaction = usage.initiator, usage.interaction_type
    if initiator == "compaction" or interaction == "conversation-compaction":
        return "compaction"
    if in_subagent or initiator == "sub-agent":
        return "subagent"
    if initiator == "mcp-sampling" or interaction in _BACKGROUND:
        return "background"
    return "root"


def project_in(workspace: Workspace | None) -> Project | None:
    """Return the project of a session's workspace, if that names a folder."""
    if workspace is None or not (folder := workspace.git_root or workspace.cwd):
        return None
    host, repository = workspace.repository_host, workspace.repository
    url = f"{host}/{repository}" if host and repository else ""
    return project_of(folder, url, branch=workspace.branch or "")
