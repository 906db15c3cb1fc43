"""OpenCode's database, as rows for the property tests."""

from support.logs import OpenCode, opencode_tokens

DATABASE = ".local/share/opencode/opencode.db"


def add_rows(home, rows):
    """Each row is a method of `OpenCode`, its arguments and its keyword arguments."""
    with OpenCode(home) as store:
        for method, arguments, fields in rows:
            getattr(store, method)(*arguments, **fields)


def history(rng, counts):
    def draw(second):
        """Return messages of one or two steps each, with their times."""
        return [
            (second + 400 * n, [opencode_tokens(*counts()) for _ in range(rng.randint(1, 2))])
            for n in range(rng.randint(1, 3))
        ]

    def session(id, created, messages, **about):
        rows = [("session", (id, created), about)]
        for second, steps in messages:
            message = f"{id}-{second}"
            rows.append(("call", (id, message, second, None), {}))
            for number, tokens in enumerate(steps):
                rows += [("part", (id, message), {"type": "step-start"})] * bool(number)
                rows.append(("part", (id, message), {"type": "step-finish", "tokens": tokens}))
        return rows

    original = draw(1)
    sessions = [
        session("s1", 0, original),
        session("child", 2, draw(3), parent="s1"),
        session("fork", 2000, original[: rng.randint(1, 3)] + draw(2001)),
        session("killed", 5, [*draw(6), (1900, [])]),
    ]
    rows = []
    while sessions := [left for left in sessions if left]:  # the sessions' rows, interleaved
        rows.append(rng.choice(sessions).pop(0))
    return {DATABASE: rows}
