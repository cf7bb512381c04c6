"""A call's arguments, checked against its tool's schema."""

import json
import re
from contextlib import suppress

from desktop_agent.tools.tool import Arguments, Call, Tool

FAULTS_TOLD = 5
FAULT_LENGTH = 300


class BadArguments(Exception):
    """A call that does not fit its schema. The message is made of those two, and holds no data."""


def arguments_of(call: Call, tool: Tool) -> Arguments:
    if tool.fences:
        return {"code": call.code}
    # Only here, since a run that is all code has no use for this slow import.
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import UnknownType
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        given = json.loads(call.code)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise BadArguments("They are not a JSON object.")
    schema = dict(tool.parameters)
    properties = schema.get("properties", {})
    arguments: Arguments = {
        name: _typed(value, properties.get(name)) for name, value in given.items()
    }
    # With no registry of our own, a `$ref` to an address would be fetched.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        errors = list(validator.iter_errors(arguments))
    except Unresolvable as error:
        raise BadArguments(
            f"The tool's own schema refers to {error.ref}, which it lacks."
        ) from None
    except (UnknownType, re.error, RecursionError, TypeError, AttributeError):
        raise BadArguments("The tool's own schema is faulty.") from None
    # Models often write null for an argument that they mean to leave out.
    nulls = {error.path[0] for error in errors if len(error.path) == 1 and error.instance is None}
    omitted = nulls - set(schema.get("required", ()))
    errors = [error for error in errors if not (error.path and error.path[0] in omitted)]
    if errors:
        faults = (
            ": ".join(filter(None, (".".join(map(str, error.path)), error.message[:FAULT_LENGTH])))
            for error in errors[:FAULTS_TOLD]
        )
        raise BadArguments("; ".join(faults) + ".")
    return {name: value for name, value in arguments.items() if name not in omitted}


def _typed(value: object, schema: object) -> object:
    """Some ways of writing a call make every argument text, even a number or a list."""
    if not (isinstance(value, str) and isinstance(schema, dict)):
        return value
    options = [each for each in schema.get("anyOf", [schema]) if isinstance(each, dict)]
    if all(
        "string" not in each.get("type", "" if "$ref" in each else "string") for each in options
    ):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
