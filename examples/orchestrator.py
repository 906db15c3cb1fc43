"""An orchestrator that declares its context, runs one task, and prints what each block cost.

    python examples/orchestrator.py            reports the usage of two made-up calls itself
    python examples/orchestrator.py claude     starts Claude Code, whose log gives the usage

Runs need detailed collection, which `agentteam token analyze` turns on.
"""

import sys

from agentteam.api import Launch, analysis_frames

AGENT = "example-reviewer"
RULES = "You review code. Name the file and the line of each fault, and change nothing.\n" * 20
TASK = "Say in one sentence what this project is for."


def report_own_calls() -> None:
    with Launch(AGENT, "example-sdk") as launch:
        launch.context("platform.review.rules", RULES)
        launch.task(TASK)
        # A real orchestrator takes these numbers and ids from its provider's responses.
        for number, (input, cache_read, output) in enumerate([(900, 0, 40), (1100, 850, 120)]):
            launch.usage(
                invocation=f"{launch.id}/{number}",
                model="example-model",
                input=input,
                cache_read=cache_read,
                output=output,
                exposed=True,
            )


def spawn_claude() -> None:
    with Launch(AGENT, "claude") as launch:
        launch.context("platform.review.rules", RULES)
        launch.task(TASK)
        launch.spawn(["claude", "-p", TASK, "--append-system-prompt", RULES]).wait()


if __name__ == "__main__":
    if sys.argv[1:] == ["claude"]:
        spawn_claude()
    else:
        report_own_calls()
    frames = analysis_frames(agent=AGENT)
    if frames.runs.empty:
        sys.exit("No Run was kept. Turn detail on with `agentteam token analyze`, then try again.")
    print(frames.runs[["agent", "runtime", "input", "output", "invocations"]], end="\n\n")
    print(frames.ledger[["id", "class", "size", "calls", "exposure"]])
