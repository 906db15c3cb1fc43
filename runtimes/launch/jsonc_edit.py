"""Reading JSON with comments, and editing it in place so that comments and layout stay."""

import json
import re
from collections.abc import Callable, Iterator

_TOKEN = re.compile(r'(\s+|//[^\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*"|[\w.+-]+|.', re.S)
_STRING = r'("(?:[^"\\]|\\.)*")'
_CLOSERS = {"{": "}", "[": "]"}


class _Node:
    """A JSON value at `start:end` of the text. In an object, its key begins at `lead`."""

    def __init__(self, start: int, end: int) -> None:
        self.lead = self.start = start
        self.end = end
        self.key: str | None = None
        self.comma: int | None = None
        self.children: list[_Node] = []


def loads(text: str) -> object:
    """Decode JSON that may be blank, or have comments and trailing commas. Raises ValueError."""
    without_comments = re.sub(rf"{_STRING}|//[^\n]*|/\*.*?\*/", r"\1", text, flags=re.S)
    return json.loads(re.sub(rf"{_STRING}|,(?=\s*[]}}])", r"\1", without_comments).strip() or "{}")


def read_setting(path: str, *keys: str) -> object:
    """Return the value under some nested keys of a file, or None if that cannot be read."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            value = loads(file.read())
    except (OSError, ValueError, RecursionError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def append(text: str, path: list[str], item: object) -> str:
    """Add to the end of the array at the path, which is made if need be. Raises ValueError."""
    nodes = _descend(text, path)
    missing = path[len(nodes) - 1 :]
    value = [item] if missing else item
    for key in reversed(missing[1:]):
        value = {key: value}
    return _with_member(text, nodes, f"{json.dumps(missing[0])}: " if missing else "", value)


def value_at(text: str, path: list[str]) -> str | None:
    """Return the text of the value at the path, or None if there is none. Raises ValueError."""
    nodes = _descend(text, path, ends_in_list=False)
    return text[nodes[-1].start : nodes[-1].end] if len(nodes) > len(path) else None


def put(text: str, path: list[str], value: object) -> str:
    """Replace the value at the path, or add it to its object, which must exist."""
    nodes = _descend(text, path, ends_in_list=False)
    if len(nodes) <= len(path):
        return _with_member(text, nodes, f"{json.dumps(path[-1])}: ", value)
    return text[: nodes[-1].start] + json.dumps(value, ensure_ascii=False) + text[nodes[-1].end :]


def delete(text: str, path: list[str]) -> str:
    """Remove the value at the path from its object, undoing `put`."""
    *parents, member = _descend(text, path, ends_in_list=False)
    return _without(text, parents, member) if len(parents) == len(path) else text


def _with_member(text: str, nodes: list[_Node], name: str, value: object) -> str:
    """Add a member to the last of the nodes. `name` is its key and colon, or empty in a list."""
    parent = nodes[-1]
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    outer = ("\r\n" if "\r\n" in text else "\n") + unit * (len(nodes) - 1)
    member = "\n" + name + json.dumps(value, indent=unit, ensure_ascii=False)
    member = member.replace("\n", outer + unit)
    if parent.children:
        at = parent.children[-1].end
        return f"{text[:at]},{member}{text[at:]}"
    return text[: parent.start + 1] + member + outer + text[parent.start + 1 :]


def remove(text: str, path: list[str], unwanted: Callable[[str], bool], keep: int = 0) -> str:
    """Remove each unwanted item of the array at the path, undoing `append`.

    Containers of the path that become empty are removed too, except for the first `keep`.
    """
    while len(nodes := _descend(text, path)) > len(path):
        item = next((n for n in nodes[-1].children if unwanted(text[n.start : n.end])), None)
        if item is None:
            break
        while len(nodes) > keep + 1 and len(nodes[-1].children) == 1:
            item = nodes.pop()
        text = _without(text, nodes, item)
    return text


def depth(text: str, path: list[str]) -> int:
    """Return how many of the path's containers exist."""
    return len(_descend(text, path)) - 1


def _without(text: str, nodes: list[_Node], item: _Node) -> str:
    parent = nodes[-1]
    before, after = text[: item.lead].rstrip(), text[item.end :]
    if "//" in before.rpartition("\n")[2] and not before.endswith((",", "{", "[")):
        before = text[: item.lead]  # the line break ends a comment
    position = parent.children.index(item)
    if position:
        comma = parent.children[position - 1].comma or 0
        return before[:comma] + before[comma + 1 :] + after
    if item.comma is not None:
        return before + text[item.end : item.comma] + text[item.comma + 1 :]
    # `append` put the closing bracket on a line of its own, one step further out than the item.
    gap = text[len(before) : item.lead]
    step = len(gap.lstrip("\r\n")) // len(nodes)
    return before + after.removeprefix(gap[: len(gap) - step])


def _descend(text: str, path: list[str], *, ends_in_list: bool = True) -> list[_Node]:
    """Return the root, and each container of the path as far as it exists."""
    tokens = (token for token in _TOKEN.finditer(text) if not token[1])
    try:
        nodes = [_parse(next(tokens), tokens)]
    except (StopIteration, RecursionError):
        raise ValueError("it ends too early, or is nested too deeply") from None
    if extra := next(tokens, None):
        raise _unexpected(extra)
    for level, key in enumerate([*path, None] if ends_in_list else path):
        kind, opener = ("an object", "{") if key else ("a list", "[")
        if text[nodes[-1].start] != opener:
            raise ValueError(f"`{'.'.join(path[:level]) or 'the whole'}` must be {kind}")
        named = [child for child in nodes[-1].children if key and child.key == key]
        if not named:
            break
        nodes.append(named[-1])
    return nodes


def _parse(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(first.start(), first.end())
    if first[0] not in _CLOSERS:
        _scalar(first)
        return node
    while (token := next(tokens))[0] != _CLOSERS[first[0]]:
        if node.children and node.children[-1].comma is None:
            if token[0] != ",":
                raise _unexpected(token)
            node.children[-1].comma = token.start()
        elif first[0] == "[":
            node.children.append(_parse(token, tokens))
        else:
            key = _scalar(token)
            if not isinstance(key, str) or next(tokens)[0] != ":":
                raise _unexpected(token)
            node.children.append(member := _parse(next(tokens), tokens))
            member.key, member.lead = key, token.start()
    node.end = token.end()
    return node


def _scalar(token: re.Match[str]) -> object:
    try:
        return json.loads(token[0])
    except ValueError:
        raise _unexpected(token) from None


def _unexpected(token: re.Match[str]) -> ValueError:
    line = token.string.count("\n", 0, token.start()) + 1
    return ValueError(f"line {line} is not valid JSON")
