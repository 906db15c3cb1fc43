"""tsdb.yaml, decoded strictly. An error names the line and the field."""

import re
from functools import reduce
from operator import getitem
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from agentteam.core import limits
from agentteam.core.errors import InputError

from .backend import BackendSettings
from .schedules import Schedule, check_names

Positive = Annotated[int, Meta(gt=0, le=10**9)]
Rate = Annotated[float, Meta(ge=0, le=10**6)]
Runtime = Literal["claude", "codex", "opencode", "kimi"]


class _Section(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


class PriceOverride(_Section, frozen=True, kw_only=True):
    """US dollars per million tokens. A cache rate that is left out equals `input`."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = field(default=None, name="cacheWrite1h")


class Prices(_Section, frozen=True, kw_only=True):
    aliases: dict[str, str] = {}
    overrides: dict[str, PriceOverride] = {}


class Limits(_Section, frozen=True, kw_only=True):
    agents: Positive = 2000
    models: Positive = 500
    query_points: Positive = 2_000_000


class Retention(_Section, frozen=True, kw_only=True):
    totals_days: Annotated[int, Meta(ge=8, le=36_500)] | None = None  # None keeps them for good


class Settings(BackendSettings, frozen=True, kw_only=True):
    host: Annotated[str, Meta(pattern=r"^[\w.-]+\Z", max_length=64)] | None = None
    port: Annotated[int, Meta(ge=0, le=65_535)] = 0
    sources: dict[Runtime, list[str]] = {}
    prices: Prices = Prices()
    limits: Limits = Limits()
    retention: Retention = Retention()
    schedules: list[Schedule] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        check_names(self.schedules)


def load_settings(path: str, *, required: bool = False) -> Settings:
    try:
        with open(path, "rb") as file:
            content = file.read(limits.SETTINGS_BYTES + 1)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not required:
            return Settings()
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > limits.SETTINGS_BYTES:
        raise InputError(f"{path}: larger than {limits.SETTINGS_BYTES >> 20} MiB")
    return _decode(path, content)


def _decode(path: str, content: bytes) -> Settings:
    import yaml  # most users have no file, and need not wait for this

    lines: dict[str, int] = {}

    def plain(node: yaml.Node, place: str) -> Any:
        """Scalars stay text, so that `host: 007` or `name: no` mean what they say."""
        line = lines.setdefault(place, node.start_mark.line + 1)
        if len(lines) > 50_000:  # aliases can multiply a small file
            raise InputError(f"{path}, line {line}: too many values")
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, f"{place}[{index}]") for index, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            return node.value
        mapping = {}
        for key, value in node.value:
            inner, line = f"{place}.{key.value}", key.start_mark.line + 1
            if inner in lines:
                raise InputError(f"{path}, line {line}: `{key.value}` is given twice")
            lines[inner] = line
            if not value.tag.endswith(":null"):
                mapping[str(key.value)] = plain(value, inner)
        return mapping

    try:
        root = yaml.compose(content, yaml.SafeLoader)
        tree = (root and plain(root, "$")) or {}
        return msgspec.convert(tree, Settings, strict=False)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path}: not YAML text in UTF-8, or nested too deeply") from None
    except msgspec.ValidationError as error:
        message = _with_key(str(error), tree)
        raise InputError(f"{path}, line {_line_of(message, lines)}: {message}") from None


def _with_key(message: str, tree: Any) -> str:
    """msgspec does not say which entry of a mapping is wrong, so each is tried alone."""
    found = re.search(r"`key` in `\$([\w.]+)`$|`\$([\w.]+)\[\.\.\.\]([^`]*)`$", message)
    if found is None:
        return message
    place = found[1] or found[2]
    names = place.split(".")[1:]
    for key, value in reduce(getitem, names, tree).items():
        alone = reduce(lambda inner, name: {name: inner}, reversed(names), {key: value})
        try:
            msgspec.convert(alone, Settings, strict=False)
        except msgspec.ValidationError:
            return f"{message[: found.start()]}`${place}.{key}{found[3] or ''}`"
    return message


def _line_of(message: str, lines: dict[str, int]) -> int:
    """The line of the field that one of msgspec's messages names."""
    place = found[1] if (found := re.search(r"`(\$[^`]*)`$", message)) else "$"
    named = re.search(r"unknown field `([^`]*)`|^`(\w+)`", message)
    return (named and lines.get(f"{place}.{named[1] or named[2]}")) or lines.get(place, 1)
