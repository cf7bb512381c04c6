"""Giving a workbook the results of its formulas."""

import io
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from zipfile import ZipFile

from desktop_agent_sandbox.workbook.calculation.book import Book
from desktop_agent_sandbox.workbook.calculation.trust import Jury, Model, Trial
from desktop_agent_sandbox.workbook.calculation.values import (
    Calculated,
    Error,
    Place,
    Result,
    spread,
)
from desktop_agent_sandbox.workbook.calculation.writing import with_results, without_results
from desktop_agent_sandbox.workbook.parts import sheet_members

# Of the sheets' XML, unpacked. It is about a million cells.
MAX_SHEET_BYTES = 48 * 2**20
# A workbook that is too large or too odd is still saved and read, with its formulas empty.
_BEYOND_US = (MemoryError, ValueError, LookupError, SyntaxError, RecursionError)
_CLOCK = ("TODAY", "NOW")
# How many of the original's formulas stand for a pattern that the edit moved or copied.
_TRIED_OF_A_PATTERN = 3


def calculate(content: bytes, origin: bytes | None = None) -> Calculated:
    """A workbook that is being saved, with every result that can be trusted and no other.

    `origin` is the file that it was loaded from. What the edit cannot have moved is taken from it.
    """
    with suppress(*_BEYOND_US):
        model = _model(content)
        if origin is None:
            return _completed(model, {}, None)
        old = _model(origin)
        unchanged = {place for place in old.book.results if _is_unchanged(place, old, model)}
        stale = _stale(old, model, unchanged)
        known = {place: old.book.results[place] for place in unchanged - stale}
        return _completed(model, known, _trial(old, model, unchanged, stale))
    return without_results(content, every=True)


@lru_cache(maxsize=2)
def fill_in(content: bytes) -> Calculated:
    """A workbook that is being read, with the results that it has and those that it lacks."""
    with suppress(*_BEYOND_US):
        model = _model(content)
        return _completed(model, model.book.results, None, keeps_known=True)
    return without_results(content, every=False)


def _model(content: bytes) -> Model:
    with ZipFile(io.BytesIO(content)) as archive:
        size = sum(archive.getinfo(part).file_size for part in sheet_members(archive).values())
    if size > MAX_SHEET_BYTES:
        raise MemoryError
    return Model(Book(content))


def _completed(
    model: Model, known: dict[Place, Result], trial: Trial | None, keeps_known: bool = False
) -> Calculated:
    book, jury = model.book, Jury(model, trial)
    while True:
        results = known | jury.settle(book.formulas.keys() - known.keys(), known)
        spills = [p for p in results.keys() - known.keys() if book.formulas[p].kind == "spill"]
        cells = (cell for place in spills for cell, _ in spread(place, results[place]))
        # A spill that grew may now reach cells that other formulas read.
        reached = model.uses.dependents(cells, book.formulas) & known.keys()
        if keeps_known or not reached:
            break
        known = {place: result for place, result in known.items() if place not in reached}
    results = {place: results[place] for place in book.formulas if place in results}
    # NA() is how a gap is left in a chart.
    meant = model.uses.calling("NA")
    errors = {
        cell: value
        for place, result in results.items()
        for cell, value in spread(place, result)
        if isinstance(value, Error) and not (place in meant and value.code == "#N/A")
    }
    empty = tuple(place for place in book.formulas if place not in results)
    return Calculated(with_results(book, results), results, empty, errors)


def _is_unchanged(place: Place, old: Model, new: Model) -> bool:
    was, now = old.book.formulas[place], new.book.formulas.get(place)
    return was == now and old.uses.inputs(place) == new.uses.inputs(place)


def _stale(old: Model, new: Model, unchanged: set[Place]) -> set[Place]:
    """The formulas whose results the edit may have moved."""
    was, now = old.book, new.book
    stale = now.formulas.keys() - unchanged | new.uses.calling(*_CLOCK)
    if was.hidden_rows != now.hidden_rows:
        stale |= new.uses.calling("SUBTOTAL", "AGGREGATE")
    if list(was.members) != list(now.members):
        stale |= new.uses.calling("SHEET", "SHEETS", "CELL", "INDIRECT")
    changed = [
        cell
        for cell in was.constants.keys() | now.constants.keys()
        # To Python, True is 1.
        if (value := was.constants.get(cell)) != now.constants.get(cell)
        or type(value) is not type(now.constants.get(cell))
    ]
    changed += (cell for place in was.formulas.keys() - unchanged for cell in was.cells_of(place))
    changed += (cell for place in stale for cell in now.cells_of(place))
    return stale | new.uses.dependents(changed, now.formulas)


def _trial(old: Model, new: Model, unchanged: set[Place], stale: set[Place]) -> Trial | None:
    tried = stale & unchanged
    wanted = Counter({new.book.formulas[p].pattern: _TRIED_OF_A_PATTERN for p in stale - unchanged})
    for place in old.book.results if wanted else ():
        if wanted[pattern := old.book.formulas[place].pattern] > 0:
            wanted[pattern] -= 1
            tried.add(place)
    # These were worked out on another day, or by chance.
    passing = old.uses.calling(*_CLOCK, "RAND", "RANDBETWEEN", "RANDARRAY")
    tried -= passing | old.uses.dependents(passing, old.book.formulas)
    # With an input that has no result, there is nothing to reproduce.
    tried -= old.uses.dependents(old.book.formulas.keys() - old.book.results, old.book.formulas)
    return Trial(old, tried, tried & unchanged) if tried else None
