"""What may be said of a step when no value may leave the computer.

This is an allow-list. Code can put a value in any text that the sandbox returns, even in the name
of an exception, a type or a variable, so each word here is the app's own or the model's own.
"""

import builtins
import re
from collections import Counter
from collections.abc import Iterable

from desktop_agent.agent.reports import heading
from desktop_agent.events import StepResult
from desktop_agent.history.receipt_text import count
from desktop_agent_sandbox.protocol.steps import Variable

ERRORS = {name for name in vars(builtins) if name.endswith("Error")} | {
    "BadZipFile",
    "BinderException",
    "CalledProcessError",
    "CatalogException",
    "ConversionException",
    "DateParseError",
    "EmptyDataError",
    "IndexingError",
    "IntCastingNaNError",
    "InvalidIndexError",
    "LinAlgError",
    "MergeError",
    "ParserError",
    "ParserException",
    "TableError",
    "TooLargeError",
}
TYPES = {"DataFrame", "Series", "Index", "ndarray", "list", "tuple", "dict", "set", "str", "bool"}
TYPES |= {"int", "int64", "float", "float64", "Timestamp"}
VARIABLES_SHOWN = 30


def structure_report(result: StepResult, code: str) -> str:
    lines = list(heading(result))
    if error := result.error:
        kind = error.type if error.type in ERRORS else "an error"
        in_code = error.line is not None and 1 <= error.line <= code.count("\n") + 1
        lines.append(f"error: {kind}" + (f" at line {error.line}" if in_code else ""))
    if shapes := describe_variables(allowed_variables(result.variables, code)):
        lines.append(f"variables: {shapes}")
    kinds = Counter(change.kind for change in result.files)
    lines += [f"{count(number, 'file')} {kind}" for kind, number in kinds.items()]
    if any(note.kind == "ambiguous" for read in result.reads for note in read.notes):
        lines.append("read_table had to guess, in an ambiguous file. The analyst is told.")
    if result.warnings:
        lines.append("A join or a conversion multiplied rows or lost values. The analyst is told.")
    return "\n".join(lines)


def allowed_variables(variables: Iterable[Variable], code: str) -> list[Variable]:
    written = set(re.findall(r"\w+", code))
    return [
        Variable(v.name, v.type, v.shape[:3] if v.type != "str" else ())
        if v.type in TYPES
        else Variable(v.name, "object")
        for v in variables
        if v.name in written
    ]


def describe_variables(variables: list[Variable]) -> str:
    return ", ".join(
        f"{v.name} ({' '.join(filter(None, (v.type, ' x '.join(map(str, v.shape)))))})"
        for v in variables[-VARIABLES_SHOWN:]
    )
