"""formulon: the closest to Excel, but slow to start and slow with many lookups."""

import zlib
from functools import cache, partial
from pathlib import Path
from typing import Any

import formulon
import wasmtime

from desktop_agent_sandbox.protocol.layout import COMPILED_FORMULON
from desktop_agent_sandbox.workbook.calculation.engines.questions import Question, read_results
from desktop_agent_sandbox.workbook.calculation.values import Error, Place, Result, Value

# In the order of its numbers for them.
_ERRORS = (
    *("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"),
    *(None, "#SPILL!", "#CALC!"),
)


def answer(question: Question) -> dict[Place, Result]:
    _spare_compiling()
    book = formulon.Workbook.load(question.content)
    book.set_pinned_now(*question.now.timetuple()[:6])
    book.recalc()
    sheets = {book.sheet_name(number): number for number in range(book.sheet_count())}

    def value(place: Place) -> Value | None:
        found = book.get_value(sheets[place[0]], place[1] - 1, place[2] - 1).to_python()
        if not isinstance(found, formulon.Value):
            return found
        code = dict(enumerate(_ERRORS)).get(found.error_code)  # type: ignore[arg-type]
        return Error(code) if code else None

    def spill(place: Place) -> tuple[int, int]:
        found = book.spill_info(sheets[place[0]], place[1] - 1, place[2] - 1)
        return (found.rows, found.cols) if found.engaged else (1, 1)

    # IFERROR would turn a function that it lacks into a plausible value.
    able = {p: asked for p, asked in question.asked.items() if all(map(_knows, asked.functions))}
    return read_results(question._replace(asked=able), value, spill)


@cache
def _knows(function: str) -> bool:
    found = formulon.Workbook.function_metadata(function)
    return found is not None and found.availability == 0


@cache
def _spare_compiling() -> None:
    """It would compile its WebAssembly for seconds in every process, and has no option not to."""
    runtime: Any = wasmtime
    compiled = Path(formulon.__path__[0]).parent / COMPILED_FORMULON
    if compiled.exists():
        code = zlib.decompress(compiled.read_bytes())
        runtime.Module.from_file = lambda engine, _: wasmtime.Module.deserialize(engine, code)
    else:
        # Outside the sandbox, as in an exported script, wasmtime's own cache serves.
        config = wasmtime.Config()
        config.cache = True
        runtime.Engine = partial(wasmtime.Engine, config)
