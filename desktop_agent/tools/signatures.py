"""What a function's type hints and docstring say: to the model, and of a call's arguments."""

import inspect
import json
from collections.abc import Callable
from copy import copy
from dataclasses import fields, is_dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, get_type_hints

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from desktop_agent.tools.arguments import FAULTS_TOLD
from desktop_agent.tools.tool import Arguments, Folder, ToolFailed
from desktop_agent_sandbox.protocol.layout import FOLDER


class _Untitled(GenerateJsonSchema):
    """A schema generator that leaves out titles, which repeat the names and cost tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Signature:
    def __init__(self, function: Callable[..., object]) -> None:
        """Raises whatever pydantic or Python does at a hint that it cannot use."""
        self._signature = inspect.signature(function)
        hints = get_type_hints(function, include_extras=True)
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        notes = {note.arg_name: note.description for note in docstring.params}
        parts = docstring.short_description, docstring.long_description
        self.description = " ".join(" ".join(filter(None, parts)).split())
        self._folders = [name for name in self._signature.parameters if hints.get(name) == Folder]
        fields: dict[str, Any] = {}
        for name, parameter in self._signature.parameters.items():
            variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if variadic or name in self._folders:
                continue
            noted: dict[str, Any] = {"description": notes[name]} if notes.get(name) else {}
            hint = Annotated[hints.get(name, Any), Field(alias=name, **noted)]  # type: ignore[valid-type]
            default = ... if parameter.default is parameter.empty else parameter.default
            # With a prefix, since pydantic keeps names such as `json` and `schema` for itself.
            fields[f"given_{name}"] = hint, default
        self._model = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        self.schema = self._model.model_json_schema(schema_generator=_Untitled)
        del self.schema["title"]

    def bind(self, arguments: Arguments, folder: Path) -> inspect.BoundArguments:
        """This runs the person's own validators."""
        try:
            checked = self._model.model_validate_json(json.dumps(arguments))
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
                for fault in error.errors()[:FAULTS_TOLD]
            )
            raise ToolFailed(f"Not run, because of its arguments. {'; '.join(faults)}.") from None
        bound = self._signature.bind_partial()
        for field, value in checked:
            name = field.removeprefix("given_")
            bound.arguments[name] = _placed(value, folder, is_default=name not in arguments)
        bound.arguments.update(dict.fromkeys(self._folders, folder))
        return bound


def _placed(value: object, folder: Path, is_default: bool) -> object:
    """A path from the model means a file of the working copy, and no other."""
    if isinstance(value, BaseModel):
        given = () if is_default else value.model_fields_set
        placed = {name: _placed(item, folder, name not in given) for name, item in value}
        return value.model_copy(update={k: v for k, v in placed.items() if v != getattr(value, k)})
    if is_dataclass(value) and not isinstance(value, type):
        value = copy(value)
        for field in fields(value):
            item = getattr(value, field.name)
            # Past any `frozen`, and without running `__post_init__` again.
            own = _placed(item, folder, is_default or item is field.default)
            object.__setattr__(value, field.name, own)
        return value
    if type(value) is dict:
        return {key: _placed(item, folder, is_default) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        # A named tuple is made in a way of its own.
        make = getattr(value, "_make", type(value))
        return make(_placed(item, folder, is_default) for item in value)
    # A default with a full path is the person's own choice, wherever it leads.
    if not isinstance(value, Path) or (is_default and value.is_absolute()):
        return value
    named = PurePosixPath(value.as_posix())
    path = (
        folder / (named.relative_to(FOLDER) if named.is_relative_to(FOLDER) else value)
    ).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise ToolFailed(f"Not run: {named} is not in the folder.")
    return path
