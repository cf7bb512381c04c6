"""The rows behind one number, laid out for the person, with a sentence on how it was made."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from desktop_agent_sandbox.grids import flattened, grid_of
from desktop_agent_sandbox.lineage import wording
from desktop_agent_sandbox.lineage.cells import Term
from desktop_agent_sandbox.lineage.found import NOWHERE, UNFOLLOWED, Part, Positions, Untraceable
from desktop_agent_sandbox.lineage.outputs import Seen
from desktop_agent_sandbox.lineage.sources import Source, real_names, sources
from desktop_agent_sandbox.lineage.totals import reduced
from desktop_agent_sandbox.protocol import lineage
from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.lineage import Lineage, RowSet, SourceSheet
from desktop_agent_sandbox.protocol.text import counted

_NO_ROWS = "No row of your files counts towards it."
_UNUSED = "the code does not use it for this number"
_TOTALS = {"": "Total", "sum": "Total", "size": "Count"}
_MOST_PARTS = 12


class Account(NamedTuple):
    words: str
    parts: list[Part]

    @classmethod
    def of(cls, seen: Seen) -> "Account":
        """Raises `Untraceable`, unless the rows alone give the number that was seen."""
        if seen.cell is None:
            raise Untraceable(UNFOLLOWED)
        try:
            found = Term(seen.cell.cells, {seen.cell.at: seen.value}).follow(
                np.array([seen.cell.at])
            )
        except Untraceable:
            raise
        except Exception as error:
            raise Untraceable(UNFOLLOWED) from error
        every = [*found.own_part(), *found.parts]
        parts = [part for part in every if len(part.rows)]
        if seen.value == 0 and len(parts) < max(1, len(every)):
            raise Untraceable(_NO_ROWS)
        if all(part.is_lookup for part in parts):
            parts = [part._replace(is_lookup=False) for part in parts]
        different = {(p.function, p.name, p.is_lookup, p.rows.tobytes()): p for p in parts}
        if not different:
            raise Untraceable(UNFOLLOWED)
        if len(different) > _MOST_PARTS:
            raise Untraceable("It is made from too many other numbers to lay out.")
        return cls(found.words, sorted(different.values(), key=lambda part: part.is_lookup))

    def rows_key(self) -> str:
        """The same for the same lines of the same files, however often those were read."""
        rows = np.unique(np.concatenate([part.rows for part in self.parts if not part.is_lookup]))
        places = _Places()
        numbers = b"".join(each.tobytes() for each in places.of(rows))
        named = [(sheet.file, sheet.sheet) for sheet in places.sheets]
        return hashlib.sha256(repr(named).encode() + numbers).hexdigest()

    def laid_out(self, most_rows: int) -> Lineage:
        places = _Places()
        parts = tuple(_laid_out(part, places, most_rows) for part in self.parts)
        sentence = wording.capitalised(_told_apart(self.words, self.parts))
        if sum(not part.is_lookup for part in parts) == 1:
            first = self.parts[0]
            is_plain = self.words == first.words
            sentence = parts[0].sentence if is_plain else _sentence(self.words, first, places)
        return Lineage(well_formed(sentence), tuple(places.sheets), parts)

    def left_out(self, number: int, most_rows: int) -> Lineage:
        places = _Places()
        rows, reasons = _left_out(self.parts[number])
        own = places.row_set(rows, {"Left out because": reasons}, most_rows)
        sentence = f"{counted(len(rows), 'row')} left out"
        return Lineage(
            sentence, tuple(places.sheets), (lineage.Part(sentence, own, None, False, 0),)
        )


def _by_source(rows: Positions) -> Iterator[tuple[Source, Positions]]:
    """`rows` are in order."""
    for source in sources:
        start, end = np.searchsorted(rows, [source.first_row, source.first_row + len(source.frame)])
        if end > start:
            yield source, rows[start:end] - source.first_row


class _Places:
    def __init__(self) -> None:
        self.sheets: dict[SourceSheet, int] = {}

    def of(self, rows: Positions) -> tuple[Positions, Positions, Positions]:
        """The number of each row's sheet, its line or page, and its number in its table."""
        sheets, lines, records = [NOWHERE], [NOWHERE], [NOWHERE]
        for source, own in _by_source(rows):
            start = 0
            for place, sha256 in zip(source.places, source.hashes, strict=True):
                first, end = np.searchsorted(own, [start, start + len(place.lines)])
                if end > first:
                    numbers = place.lines if place.pages is None else place.pages
                    sheet = SourceSheet(
                        _in_folder(place.file), place.sheet, sha256, place.pages is not None
                    )
                    number = self.sheets.setdefault(sheet, len(self.sheets))
                    sheets.append(np.full(end - first, number))
                    lines.append(numbers[own[first:end] - start].astype(np.int64))
                    records.append(place.lines[own[first:end] - start].astype(np.int64))
                start += len(place.lines)
        return np.concatenate(sheets), np.concatenate(lines), np.concatenate(records)

    def row_set(self, rows: Positions, beside: dict[str, Any], most_rows: int) -> RowSet:
        sheets, lines, records = self.of(rows)
        known, shown = list(self.sheets), sheets[:most_rows]
        used = [known[number] for number in np.unique(shown)]
        columns: dict[str, Any] = {"File": np.array([s.file for s in known], object)[shown]}
        if any(sheet.sheet for sheet in used):
            columns["Sheet"] = np.array([sheet.sheet for sheet in known], object)[shown]
        units = dict.fromkeys("page" if sheet.paged else "line" for sheet in used)
        columns[wording.capitalised(" or ".join(units)) or "Line"] = lines[:most_rows]
        frames = [_shown(source, own) for source, own in _by_source(rows[:most_rows])]
        cells = pd.concat(frames or [pd.DataFrame()], ignore_index=True)
        columns |= {
            name: values[:most_rows] for name, values in beside.items() if name not in cells
        }
        grid = grid_of(pd.concat([pd.DataFrame(columns), cells], axis="columns"), most_rows)
        on_pages = records.tolist() if any(sheet.paged for sheet in known) else []
        return RowSet(sheets.tolist(), lines.tolist(), replace(grid, rows=len(rows)), on_pages)


def _shown(source: Source, rows: Positions) -> pd.DataFrame:
    frame = flattened(source.frame.take(rows).rename(columns=real_names(source.frame)))
    if any(read.in_set for read in source.reads):
        frame = frame.iloc[:, :-1]
    return frame.loc[:, ~frame.columns.duplicated()]


def _in_folder(file: str) -> str:
    """Jobs run in the folder."""
    path = os.path.relpath(os.path.realpath(file), os.path.realpath(os.curdir))
    if path.startswith(os.pardir):
        raise Untraceable("Its rows were read from a temporary file, not from one of yours.")
    return well_formed(path.replace(os.sep, "/"))


def _laid_out(part: Part, places: _Places, most_rows: int) -> lineage.Part:
    order = np.argsort(part.rows, kind="stable")
    rows, amounts = part.rows[order], part.amounts[order]
    beside = {} if part.function == "size" or part.is_lookup else {part.name: amounts}
    notes = [
        f"{os.path.basename(read.path)}: {note.text}"
        for source, _ in _by_source(rows)
        for read in source.reads
        for note in read.notes
        if note.rows_left_out
    ]
    return lineage.Part(
        well_formed(_sentence(part.words, part, places)),
        places.row_set(rows, beside, most_rows),
        None if part.is_lookup else _total(part),
        part.is_lookup,
        0 if part.is_lookup else len(_left_out(part)[0]),
        tuple(map(well_formed, notes)),
    )


def _total(part: Part) -> tuple[str, float] | None:
    function, one = part.function or "sum", np.zeros(1, np.int64)
    label = _TOTALS.get(part.function) or wording.capitalised(wording.FUNCTIONS[function])
    if function in ("sum", "size", "mean", "median", "max", "min", "nunique"):
        with suppress(TypeError, ValueError):
            return label, float(
                reduced(function, part.amounts, one.repeat(len(part.rows)), one, {})[0]
            )
    return None


def _left_out(part: Part) -> tuple[Positions, Any]:
    """The other rows of the same tables, each with the first reason for which it was dropped."""
    dropped = [sieve.dropped() for sieve in part.sieves]
    size = sources[-1].first_row + len(sources[-1].frame)
    why = np.full(size, -1)
    for number, rows in reversed(list(enumerate(dropped))):
        why[rows] = number
    met = why >= 0
    met[part.rows] = True
    for source in sources:
        own = slice(source.first_row, source.first_row + len(source.frame))
        met[own] = met[own].any()
    met[part.rows] = False
    reasons = [*(sieve.reason for sieve in part.sieves), _UNUSED]
    rows = np.flatnonzero(met)
    return rows, np.array(list(map(wording.capitalised, reasons)), object)[why[rows]]


def _conditions(part: Part) -> list[str]:
    conditions = dict.fromkeys(sieve.condition for sieve in part.sieves if sieve.condition)
    return sorted(conditions, key=lambda condition: condition.endswith("is not blank"))


def _told_apart(formula: str, parts: list[Part]) -> str:
    """With the conditions that only some of its parts have, each after its own words."""
    counting = [part for part in parts if not part.is_lookup]
    if not all(
        formula.count(p.words) == [e.words for e in counting].count(p.words) for p in counting
    ):
        return formula
    shared, done, rest = set.intersection(*(set(_conditions(p)) for p in counting)), "", formula
    for part in counting:
        before, found, rest = rest.partition(part.words)
        if not found:
            return formula
        own = [condition for condition in _conditions(part) if condition not in shared]
        done += before + (f"({found} where {wording.both(own)})" if own else found)
    return done + rest


def _sentence(words: str, part: Part, places: _Places) -> str:
    rows = np.unique(part.rows)
    used = places.of(rows)[0]
    known = list(places.sheets)
    files = list(dict.fromkeys(known[number].file for number in np.unique(used)))
    origin = files[0] if len(files) == 1 else counted(len(files), "file")
    if part.is_lookup:
        name = wording.capitalised(part.name)
        return f"{name}, looked up in {counted(len(rows), 'row')} of {origin}"
    others = len(_left_out(part)[0])
    if others:
        which = f"{len(rows):,} of {len(rows) + others:,} rows"
    else:
        which = f"all {counted(len(rows), 'row')}" if len(rows) > 1 else "the one row"
    conditions = _conditions(part)
    where = f" where {wording.both(conditions)}" if conditions else ""
    opening = "Count of" if words == wording.of("size", "") else f"{words}, over"
    if part.function in ("max", "min", "first", "last") or (not part.function and len(rows) == 1):
        opening = f"{words}, in"
    again = len(part.rows) - len(rows)
    repeats = f". Some count more than once, which makes {len(part.rows):,}" if again else ""
    return f"{wording.capitalised(opening)} {which}{where}, from {origin}{repeats}"
