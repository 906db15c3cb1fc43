"""Reading what was left in the spool, as the collector would."""

from agentteam.core.model.events import decode_events


def spooled(state):
    files = sorted(state.glob("spool/*.jsonl"))
    return [event for file in files for _, event in decode_events(file.read_bytes())]
