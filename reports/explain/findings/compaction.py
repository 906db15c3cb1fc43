"""What a compaction is assumed to cost and to leave, where a finding proposes one."""

from agentteam.core.model.timeline import Conversation

SUMMARY_TOKENS = 5_000
KEPT_TOKENS = 15_000  # the summary, and the files and messages that a runtime keeps with it
ASSUMES = (
    f"A compaction reads the context, writes a summary of {SUMMARY_TOKENS:,} tokens, and leaves "
    f"the starting context and {KEPT_TOKENS:,} more. No extra call is needed to recover what it "
    "dropped."
)


def start_of(conversation: Conversation) -> int:
    """Return the tokens that no compaction removes."""
    return conversation.steps[0].call.input
