"""From what the person types to the values that a preset runs with."""

import math
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from desktop_agent.presets.format import Parameter, Preset
from desktop_agent.problems import Problem

Value = str | int | float | date

NAME = re.compile(r"[^\W\d]\w*")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def folder_for(preset: Preset, given: Path | None) -> Path:
    """The folder that a run works on: the one given, or else the preset's own."""
    if given is None and not preset.folder:
        raise Problem(
            f"“{preset.name}” has no folder of its own.", "Choose one, or pass --folder DIR."
        )
    return (given or Path(preset.folder)).expanduser().resolve()


def values_for(preset: Preset, typed: Mapping[str, str], folder: Path) -> dict[str, Value]:
    names = [parameter.name for parameter in preset.parameters]
    if unknown := [name for name in typed if name not in names]:
        known = f"It has: {', '.join(names)}." if names else "It has none."
        raise Problem(f"“{preset.name}” has no parameter {unknown[0]}.", known)
    values = {}
    for parameter in preset.parameters:
        text = typed.get(parameter.name, parameter.default)
        if not text and not (parameter.type == "text" and parameter.name in typed):
            raise Problem(
                f"{parameter.title} needs a value.",
                f"Fill it in, or pass --set {parameter.name}=VALUE.",
            )
        is_file = parameter.type == "file"
        values[parameter.name] = _file(text, folder) if is_file else value_of(parameter, text)
    return values


def value_of(parameter: Parameter, text: str) -> Value:
    def refused(what: str, fix: str) -> Problem:
        return Problem(f"{parameter.title} must be {what}, and “{text}” is not.", fix)

    if parameter.type == "number":
        if not NUMBER.fullmatch(text.strip()) or not math.isfinite(float(text)):
            raise refused("a number", "Write it like 1234.5, with no separator for thousands.")
        return int(text) if text.strip().lstrip("+-").isdigit() else float(text)
    if parameter.type == "date":
        try:
            return date.fromisoformat(text.strip())
        except ValueError:
            raise refused("a date", "Write it like 2025-04-30.") from None
    if parameter.type == "choice" and text not in parameter.choices:
        raise refused("one of its choices", f"Choose from: {', '.join(parameter.choices)}.")
    return text


def check_parameter(parameter: Parameter, earlier: tuple[Parameter, ...]) -> None:
    if not NAME.fullmatch(parameter.name):
        raise Problem(
            f"“{parameter.name}” cannot be a parameter's name.",
            "Use letters, digits and _, and start with a letter.",
        )
    if any(other.name == parameter.name for other in earlier):
        raise Problem(f"Two parameters are named {parameter.name}.", "Rename one.")
    if parameter.type == "choice" and not parameter.choices:
        raise Problem(f"{parameter.title} has no choices.", "List them.")
    if parameter.default:
        value_of(parameter, parameter.default)


def filled(text: str, values: Mapping[str, Value]) -> str:
    """The request. In one pass, so that braces in a value stay as they are."""
    request = re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), text)
    unplaced = [f"{name}: {value}" for name, value in values.items() if f"{{{name}}}" not in text]
    return "\n".join([request.strip(), *unplaced])


def with_places(text: str, parameters: tuple[Parameter, ...]) -> str:
    """A request that was typed in full, with {name} where it has a parameter's default."""
    names = {p.default: p.name for p in parameters if p.default and f"{{{p.name}}}" not in text}
    if not names:
        return text
    defaults = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w{{])({defaults})(?![\w}}])", lambda f: f"{{{names[f[1]]}}}", text)


def _file(text: str, folder: Path) -> str:
    file = (folder / text).resolve()
    if not (file.is_relative_to(folder) and file.is_file()):
        raise Problem(f"{text} is not a file in {folder}.", "Choose one that is in that folder.")
    return file.relative_to(folder).as_posix()
