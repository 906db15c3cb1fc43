"""Parses and validates a YAML file, and names the line of whatever is wrong with it."""

import re
from typing import TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from agentteam.core.errors import InputError
from agentteam.core.text import printable
from agentteam.core.validation import Location, first_problem

T = TypeVar("T")

_MOST_VALUES = 50_000  # aliases can multiply a small file
_COLON = re.compile(r"\s*:")


class YamlFile:
    """A parsed file. Raises InputError for bad syntax, and for a key that is given twice.

    Scalars stay text, so that `host: 007` and `name: no` mean what they say. A key with a null
    value is left out, so that it takes its default.
    """

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._lines: dict[Location, int] = {}
        try:
            root = yaml.compose(content, yaml.SafeLoader)
            self._value = (root and self._plain(root, ())) or {}
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = ". The file has no-break spaces" * ("\N{NO-BREAK SPACE}".encode() in content)
            hint += ". Indent with spaces, not tabs" * ("'\\t'" in str(error.problem))
            raise InputError(f"{path}, line {line}: {error.problem}{hint}") from None
        except (yaml.YAMLError, RecursionError):
            raise InputError(f"{path}: not YAML text in UTF-8, or nested too deeply") from None

    def validated(self, kind: type[T]) -> T:
        """Return the file's value as a dataclass, or raise InputError."""
        try:
            return TypeAdapter(kind).validate_python(self._value)
        except ValidationError as error:
            problem = first_problem(error)
            place = f"{self._path}, line {self._line_of(problem.location)}"
            raise InputError(f"{place}: {problem.sentence('the file')}") from None

    def _line_of(self, location: Location) -> int:
        """The line of a value, or of the nearest mapping around it if the value is missing."""
        while location and location not in self._lines:
            location = location[:-1]
        return self._lines.get(location, 1)

    def _plain(self, node: yaml.Node, location: Location) -> object:
        line = self._lines.setdefault(location, node.start_mark.line + 1)
        if len(self._lines) > _MOST_VALUES:
            raise InputError(f"{self._path}, line {line}: too many values")
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*location, index)) for index, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            return node.value
        mapping = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{self._path}, line {line}: a key should be plain text")
            inner = (*location, key.value)
            if inner in self._lines:
                name = printable(key.value)
                raise InputError(f"{self._path}, line {line}: `{name}` is given twice")
            if node.flow_style and not value.value and not _has_colon(key):
                raise InputError(
                    f"{self._path}, line {line}: `{printable(key.value)}` has no value. Within "
                    "{ }, a comma ends a value and a colon needs a space after it. Write a number "
                    "as 1400.5, and put text that has a comma in quotes"
                )
            self._lines[inner] = line
            if not value.tag.endswith(":null"):
                mapping[key.value] = self._plain(value, inner)
        return mapping


def _has_colon(key: yaml.Node) -> bool:
    """Whether a colon follows a key. YAML reads `{usd: 1,400}` as 1, and a key `400` with none."""
    return bool(_COLON.match(key.end_mark.buffer or "", key.end_mark.pointer or 0))
