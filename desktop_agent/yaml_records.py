"""Reading a record that a person wrote in YAML. Every fault is told with its line."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import Struct

from desktop_agent.problems import Problem

R = TypeVar("R", bound=Struct)
T = TypeVar("T")
Field = tuple[str | int, ...]

MAX_BYTES = 2_000_000
MAX_DEPTH = 24
JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")


class Invalid(Problem):
    """A fault in a record. `field` leads to the faulty part, by keys and positions."""

    def __init__(self, cause: str, fix: str, *field: str | int) -> None:
        super().__init__(cause, fix)
        self.field = field


def read_record(
    file: Path,
    record: type[R],
    noun: str,
    version: int,
    finish: Callable[[R], T],
    json_fields: tuple[str, ...] = (),
) -> T:
    """`noun` is such as "a preset". `finish` checks the record, and may raise `Invalid`.

    Every scalar stays text until its field says otherwise, so that `no` and 007 survive. Within
    `json_fields`, which have no types, one without quotes is read as JSON would read it.
    """
    text = text_of(file)
    tree = _Tree(json_fields)
    try:
        document = tree.plain(yaml.compose(text, yaml.BaseLoader), ())
        return finish(_converted(document, record, noun, version))
    except Invalid as invalid:
        line = tree.line_of(invalid.field)
        raise Problem(f"{file}, line {line}: {invalid.cause}", invalid.fix) from None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        detail = getattr(error, "problem", "unreadable text")
        raise Problem(
            f"{file}, line {line}: This is not valid YAML ({detail}).", "Correct that line."
        ) from None


def text_of(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise Problem(f"{file} is too large.", "Choose another file.")
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise Problem(f"{file} cannot be read: {error.strerror}.", "Check that file.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Problem(
            f"{file}, line {line}: This is not UTF-8 text.", "Save it as UTF-8."
        ) from None


class _Tree:
    """Turns YAML's nodes into plain values, and remembers where each stood."""

    def __init__(self, json_fields: tuple[str, ...]) -> None:
        self._json_fields = json_fields
        self._lines: dict[Field, int] = {}
        self._seen: set[int] = set()

    def line_of(self, field: Field) -> int:
        nearest_first = (field[:n] for n in range(len(field), 0, -1))
        return next((self._lines[each] for each in nearest_first if each in self._lines), 1)

    def plain(self, node: yaml.Node | None, field: Field) -> Any:
        if node is None:
            return None
        self._lines.setdefault(field, node.start_mark.line + 1)
        # A few nested aliases can stand for gigabytes.
        if id(node) in self._seen or len(field) > MAX_DEPTH:
            cause = "This file may have no aliases or deep nesting."
            raise Invalid(cause, "Write it out plainly.", *field)
        self._seen.add(id(node))
        if isinstance(node, yaml.ScalarNode):
            typed = not node.style and any(name in self._json_fields for name in field[:1])
            return (
                json.loads(node.value)
                if typed and JSON_SCALAR.fullmatch(node.value)
                else node.value
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.plain(item, (*field, n)) for n, item in enumerate(node.value)]
        mapping = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else "?"
            self._lines[*field, name] = key.start_mark.line + 1
            if name in mapping:
                raise Invalid(f"`{name}` is given twice.", "Keep one.", *field, name)
            mapping[name] = self.plain(value, (*field, name))
        return mapping


def _converted(document: Any, record: type[R], noun: str, version: int) -> R:
    if not isinstance(document, dict):
        raise Invalid(f"This is not {noun}.", f"One starts with `version: {version}` and `name:`.")
    if (written := document.pop("version", str(version))) != str(version):
        cause = f"This is {noun} of version {written}, which this Desktop Agent does not know."
        raise Invalid(cause, "Update the app.", "version")
    try:
        return msgspec.convert(document, record, strict=False)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at ")
        names = re.findall(r"\w+", where) + re.findall(r"unknown field `(.*)`", cause)
        field = [int(name) if name.isdigit() else name for name in names]
        raise Invalid(f"{cause}.", "Correct that line.", *field) from None
