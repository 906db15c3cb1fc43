"""Claude Code's kinds of usage record, for `test_conformance.py`."""

from support.logs import answer, claude_path, cost_state, prompt


def assistant_lines(machine, records):
    machine.write(claude_path(), [answer(n, n, counts) for n, counts in enumerate(records, 1)])


def cost_states(machine, records):
    log = []
    for second, counts in enumerate(records, 1):
        log += [prompt(second), cost_state(counts)]
    machine.write(claude_path(), log)


SAMPLES = {"`assistant` line": assistant_lines, "`cost-state` line": cost_states}
