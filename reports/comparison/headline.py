"""The sentence that leads a comparison. It states the change, and gives no verdict."""

from agentteam.core.text import counted

from .model import CostDelta, Delta, Deltas, InputSplit

REFUSED = "These two cannot be compared, so no figures are shown."


def input_split(deltas: Deltas) -> InputSplit | None:
    """Divide the delta of root input between the number of calls and their size.

    Each call more or fewer counts at the mean of the two sides' average sizes, and the rest is
    due to size. So the parts add up exactly, and swapping the sides only changes their signs.
    """
    tokens, calls = deltas.input, deltas.invocations
    if tokens is None or calls is None or tokens.limited or calls.limited:
        return None
    if not (calls.baseline and calls.candidate):
        return None
    mean_size = (tokens.baseline / calls.baseline + tokens.candidate / calls.candidate) / 2
    from_calls = round(calls.delta * mean_size)
    return InputSplit(from_calls=from_calls, from_size=tokens.delta - from_calls)


def headline(deltas: Deltas, split: InputSplit | None, *, own_calls_lead: bool) -> str:
    """One sentence with the cost, the input, and what the change in input came from.

    With `own_calls_lead`, the input is that of root calls. A window leads with its total input.
    """
    tokens = deltas.input if own_calls_lead else deltas.total_observed_input
    cost, side_calls = deltas.total_cost_usd, deltas.unattributed_input
    has_side_calls = own_calls_lead and side_calls and (side_calls.baseline or side_calls.candidate)
    clauses = []
    if cost:
        subject = "cost, with sub-agents and other side calls," if has_side_calls else "cost"
        clauses.append(f"{subject} went {_from_to(cost, *_dollars(cost))}")
    if tokens:
        subject = "the main conversation's input" if has_side_calls else "input"
        figures = f"{tokens.baseline:,}", f"{tokens.candidate:,} tokens"
        clauses.append(f"{subject}{'' if cost else ' went'} {_from_to(tokens, *figures)}")
    if not clauses:
        return "A side has no usage to compare."
    sentence = " and ".join(clauses)
    if own_calls_lead and split and (calls := deltas.invocations):
        sentence += f": {_causes(split, calls)}"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _from_to(delta: Delta | CostDelta, baseline: str, candidate: str) -> str:
    if delta.limited:  # a percentage of lower bounds could have the wrong sign
        return f"from {baseline} to {candidate} (lower bounds)"
    return f"from {baseline} to {candidate}{_percentage(delta.ratio)}"


def _percentage(ratio: float | None) -> str:
    if ratio is None:
        return ""
    percent = (ratio - 1) * 100
    return (
        " (0%)" if abs(percent) < 0.05 else f" ({percent:+,.{0 if abs(percent) >= 9.95 else 1}f}%)"
    )


def _dollars(cost: CostDelta) -> list[str]:
    about = "about " if cost.approximate else ""
    return [f"{about}{dollars(side, cost)}" for side in (cost.baseline, cost.candidate)]


def dollars(amount: float, cost: CostDelta) -> str:
    """One of a delta's amounts, with enough decimals to show the change: one task costs cents."""
    decimals = 2 if abs(cost.delta) >= 0.1 or max(cost.baseline, cost.candidate) >= 10 else 4
    return f"{'-' if amount < 0 else ''}${abs(amount):,.{decimals}f}"


def _causes(split: InputSplit, calls: Delta) -> str:
    if not calls.delta:
        both = f"both made {counted(calls.baseline, 'call')}"
        return f"{both}, so the whole change came from their size" if split.from_size else both
    return (
        f"{split.from_calls:+,} from the number of calls ({calls.baseline:,} to "
        f"{calls.candidate:,}) and {split.from_size:+,} from their size"
    )
