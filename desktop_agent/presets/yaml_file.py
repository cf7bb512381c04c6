"""A preset as YAML, and back."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import fields, replace

from desktop_agent.presets.format import FORMAT_VERSION, Preset
from desktop_agent.presets.parameters import check_parameter
from desktop_agent.problems import Problem

MAX_BYTES = 2_000_000
MAX_NAME = 80
MAX_DEPTH = 12


class Invalid(Problem):
    """`field` leads to the faulty part, by keys and positions."""

    def __init__(self, cause: str, fix: str, *field: str | int) -> None:
        super().__init__(cause, fix)
        self.field = field


def check_preset(preset: Preset) -> None:
    if not (preset.name.strip() and preset.name.isprintable() and len(preset.name) <= MAX_NAME):
        fix = f"Give it one line of up to {MAX_NAME} characters."
        raise Invalid("A preset needs a short name.", fix, "name")
    if preset.kind == "script" and not preset.code.strip():
        fix = "Put it beside the preset, under the same name with .py at its end."
        raise Invalid("This preset's script is missing.", fix, "kind")
    if preset.kind != "script" and not preset.text.strip():
        raise Invalid("This preset has no text.", "Say what it is to do.", "text")
    for position, parameter in enumerate(preset.parameters):
        try:
            check_parameter(parameter, preset.parameters[:position])
        except Problem as problem:
            raise Invalid(problem.cause, problem.fix, "parameters", position) from None


def read_preset(file: Path) -> Preset:
    """Its script is in its `code` field, as in an export, or else in the file beside it."""
    text = _text_of(file)
    lines: dict[tuple[str | int, ...], int] = {}
    try:
        # Every scalar stays text until its field says otherwise, so that `no` and 007 survive.
        document = _plain(yaml.compose(text, yaml.BaseLoader), (), lines, set())
        preset = _converted(document)
        if preset.kind != "task" and not preset.code and file.with_suffix(".py").exists():
            preset = replace(preset, code=_text_of(file.with_suffix(".py")))
        check_preset(preset)
    except Invalid as invalid:
        field = invalid.field
        line = next((lines[field[:n]] for n in range(len(field), 0, -1) if field[:n] in lines), 1)
        raise Problem(f"{file}, line {line}: {invalid.cause}", invalid.fix) from None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        detail = getattr(error, "problem", "unreadable text")
        raise Problem(
            f"{file}, line {line}: This is not valid YAML ({detail}).", "Correct that line."
        ) from None
    return preset


def as_yaml(preset: Preset) -> str:
    if preset.model and _holds_secret(preset.model.api_base):
        preset = replace(preset, model=None)
    document = {"version": FORMAT_VERSION, "name": preset.name, "kind": preset.kind}
    return yaml.dump(
        document | _without_defaults(preset),
        Dumper=_Dumper,
        allow_unicode=True,
        sort_keys=False,
        width=100,
    )


def _holds_secret(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return True
    return bool("@" in parts.netloc or parts.query)


def _text_of(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise Problem(f"{file} is too large to be a preset.", "Choose another file.")
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise Problem(f"{file} cannot be read: {error.strerror}.", "Check that file.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Problem(
            f"{file}, line {line}: This is not UTF-8 text.", "Save it as UTF-8."
        ) from None


def _plain(
    node: yaml.Node | None,
    field: tuple[str | int, ...],
    lines: dict[tuple[str | int, ...], int],
    seen: set[int],
) -> Any:
    if node is None:
        return None
    lines.setdefault(field, node.start_mark.line + 1)
    # A few nested aliases can stand for gigabytes.
    if id(node) in seen or len(field) > MAX_DEPTH:
        raise Invalid("A preset has no aliases or deep nesting.", "Write it out plainly.", *field)
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*field, n), lines, seen) for n, item in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    mapping = {}
    for key, value in node.value:
        name = key.value if isinstance(key, yaml.ScalarNode) else "?"
        lines[*field, name] = key.start_mark.line + 1
        if name in mapping:
            raise Invalid(f"`{name}` is given twice.", "Keep one.", *field, name)
        mapping[name] = _plain(value, (*field, name), lines, seen)
    return mapping


def _converted(document: Any) -> Preset:
    if not isinstance(document, dict):
        raise Invalid("This is not a preset.", "A preset starts with `version: 1` and `name:`.")
    if (version := document.pop("version", "1")) != str(FORMAT_VERSION):
        cause = f"This preset is of version {version}, which this Desktop Agent does not know."
        raise Invalid(cause, "Update the app.", "version")
    try:
        return msgspec.convert(document, Preset, strict=False)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at ")
        names = re.findall(r"\w+", where) + re.findall(r"unknown field `(.*)`", cause)
        field = [int(name) if name.isdigit() else name for name in names]
        raise Invalid(f"{cause}.", "Correct that line.", *field) from None


def _without_defaults(value: Any) -> Any:
    if isinstance(value, Struct):
        held = ((field, getattr(value, field.name)) for field in fields(value))
        return {
            field.name: _without_defaults(each)
            for field, each in held
            if each != field.default and each != {}
        }
    if isinstance(value, tuple):
        return [_without_defaults(each) for each in value]
    return value


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
