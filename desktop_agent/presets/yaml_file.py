"""A preset as YAML, and back."""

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
from desktop_agent.settings import ModelChoice, RunLimits, SandboxLimits
from desktop_agent.yaml_records import Invalid, read_record, text_of

MAX_NAME = 80


class _Model(ModelChoice, frozen=True, forbid_unknown_fields=True):
    pass


class _Limits(RunLimits, frozen=True, forbid_unknown_fields=True):
    pass


class _Sandbox(SandboxLimits, frozen=True, forbid_unknown_fields=True):
    pass


class _Written(Preset, frozen=True):
    """A preset as its file spells it. A misspelt limit or address is refused, not passed over."""

    model: _Model | None = None
    limits: _Limits | None = None
    sandbox: _Sandbox | None = None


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

    def finish(written: _Written) -> Preset:
        preset = msgspec.convert(msgspec.to_builtins(written), Preset)
        if preset.kind != "task" and not preset.code and file.with_suffix(".py").exists():
            preset = replace(preset, code=text_of(file.with_suffix(".py")))
        check_preset(preset)
        return preset

    return read_record(file, _Written, "a preset", FORMAT_VERSION, finish)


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
