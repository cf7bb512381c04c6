"""The report of each workbook that a step saved: what changed in it, and what is wrong with it."""

import io
from collections.abc import Collection, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.layout import FOLDER
from desktop_agent_sandbox.protocol.review import CellChange, Comparison
from desktop_agent_sandbox.protocol.steps import Save
from desktop_agent_sandbox.protocol.text import counted, some_of
from desktop_agent_sandbox.workbook.calculation.values import (
    Calculated,
    Place,
    Value,
    address,
    named,
)
from desktop_agent_sandbox.workbook.parts import sheet_members
from desktop_agent_sandbox.workbook.saving import Saved
from desktop_agent_sandbox.workbook.scanning import cells_without_values

MAX_SAVES = 200
CELLS_SHOWN = 12
MAX_TEXT = 80


class Saves:
    """A listener for saves, which reports on them when the step has ended."""

    def __init__(self) -> None:
        self._latest: dict[Path, Saved] = {}
        # By the hash of a workbook that was saved here, the version that it is judged against. So
        # a fault stays in view through further edits. None for one that the code made itself.
        self._sources: dict[str, bytes | None] = {}

    def hear(self, saved: Saved) -> None:
        source = saved.origin.content if saved.origin else None
        if source:
            source = self._sources.get(_digest(source), source)
        self._sources[_digest(saved.calculated.content)] = source
        self._latest[saved.path] = saved

    def take_reports(self) -> tuple[Save, ...]:
        latest, self._latest, reports = self._latest, {}, []
        for saved in latest.values():
            source = self._sources[_digest(saved.calculated.content)]
            reports.append(_report(saved, source))
        for report in reports:
            if not report.faults and self._sources.get(report.sha256):
                del self._sources[report.sha256]
        worth_telling = (each for each in reports if each.changes or each.results or each.faults)
        return tuple(sorted(worth_telling, key=lambda report: not report.faults))[:MAX_SAVES]


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _report(saved: Saved, source: bytes | None) -> Save:
    calculated, path = saved.calculated, saved.path
    before = source or (saved.origin.content if saved.origin else None)
    found = _compare(before, calculated.content) if before else Comparison("other", "")
    losses = [each for each in found.losses if each not in saved.deleted] if source else []
    broken, where = len(found.broken), _where(found.broken, calculated)
    faults = [f"Lost or broken: {'; '.join(losses)}{where}."] * bool(losses)
    if not source or found.kind != "table":
        # With no comparison, there is no telling old errors from new, unless none was there.
        errors = {} if source and _has_errors(source) else calculated.errors
        cells = [f"{named([place])} ({code})" for place, code in errors.items()]
        gives = counted(broken := len(errors), "formula gives", "formulas give")
        faults += [f"{gives} an error: {some_of(cells, CELLS_SHOWN)}."] * bool(broken)
    if calculated.empty:
        faults.append(
            f"{counted(len(calculated.empty), 'formula')} could not be calculated with certainty: "
            f"{named(calculated.empty)}. Such cells are empty until the file is opened in Excel."
        )
    new = _written(calculated.results, found) if before else calculated.results
    results = (_moved(found.results, calculated), _new_results(list(new), calculated))
    return Save(
        well_formed((path.relative_to(FOLDER) if path.is_relative_to(FOLDER) else path).as_posix()),
        _digest(calculated.content),
        tuple(map(well_formed, _changes(found, saved) if before else saved.remarks)),
        well_formed("\n".join(filter(None, results))),
        tuple(map(well_formed, faults)),
        edited=len(found.cells),
        moved=len(found.results),
        broken=broken,
        losses=len(losses),
        uncalculated=len(calculated.empty),
        remarks=len(saved.remarks),
    )


def _has_errors(content: bytes) -> bool:
    with ZipFile(io.BytesIO(content)) as archive:
        parts = sheet_members(archive).values()
        return any(cells_without_values(archive, part)[1] for part in parts)


def _compare(before: bytes, after: bytes) -> Comparison:
    from desktop_agent_sandbox.review import compare_files

    with TemporaryDirectory() as folder:
        old, new = Path(folder, "before.xlsx"), Path(folder, "after.xlsx")
        old.write_bytes(before)
        new.write_bytes(after)
        return compare_files(str(old), str(new))


def _changes(found: Comparison, saved: Saved) -> Iterator[str]:
    yield f"{found.brief or found.summary}."
    yield from saved.remarks
    if saved.deleted:
        yield f"The deleted cells had {', '.join(saved.deleted)}."
    yield from found.layout[:CELLS_SHOWN]
    if found.cells:
        yield _listed("Edited", list(map(_change, found.cells)))


def _listed(heading: str, lines: list[str]) -> str:
    """The first few and more of the last, among which totals tend to be.

    Each has a line, as a report that is too long is cut between lines.
    """
    if len(lines) > 3 * CELLS_SHOWN:
        lines[CELLS_SHOWN : -2 * CELLS_SHOWN] = ["and more"]
    return "\n".join([f"{heading}:", *lines]) if lines else ""


def _moved(cells: Sequence[CellChange], calculated: Calculated) -> str:
    """Each with its whole number too, which the cell's format may round."""
    wanted = {(cell.sheet, cell.cell) for cell in cells}
    numbers: dict[tuple[str | None, str], str] = {
        key: _exact(value)
        for (sheet, row, column), ((value, *_), *_) in calculated.results.items()
        if type(value) is float and (key := (sheet, address(row, column))) in wanted
    }
    exact = (replace(cell, result=numbers.get((cell.sheet, cell.cell), "")) for cell in cells)
    return _listed("Results that moved", list(map(_change, exact)))


def _new_results(places: list[Place], calculated: Calculated) -> str:
    lines = []
    for place in places[:CELLS_SHOWN] + places[CELLS_SHOWN:][-2 * CELLS_SHOWN - 1 :]:
        values = [_exact(value) for row in calculated.results[place] for value in row]
        lines.append(f"{named([place])} = {some_of(values, CELLS_SHOWN)}")
    return _listed(f"{counted(len(places), 'new formula')} calculated", lines)


def _written(places: Collection[Place], found: Comparison) -> Iterator[Place]:
    """Those that were edited, or lie in a new row, column or sheet."""
    for marks in found.marks:
        cells = {(row, column) for kind, row, column in marks.cells if kind == "edited"}
        rows, columns = set(marks.inserted_rows), set(marks.inserted_columns)
        for sheet, row, column in (place for place in places if place[0] == marks.after):
            if not marks.before or row in rows or column in columns or (row, column) in cells:
                yield sheet, row, column


def _exact(value: Value) -> str:
    return f"{value:.12g}" if type(value) is float else str(value)[:MAX_TEXT]


def _change(cell: CellChange) -> str:
    about = ", ".join(filter(None, (cell.label, cell.heading)))
    place = f"{cell.sheet}!{cell.cell}" + f" ({about})" * bool(about)
    is_exact = cell.result in ("", cell.after) or cell.after.startswith("=")
    result = "" if is_exact else f" [{cell.result}]"
    return f"{place} {cell.before or 'empty'} → {cell.after or 'empty'}{result}"


def _where(broken: Sequence[CellChange], calculated: Calculated) -> str:
    # The file stores #SPILL! and the other newer errors as #VALUE!.
    codes = {named([place]): error.code for place, error in calculated.errors.items()}
    names = (f"{cell.sheet}!{cell.cell}" for cell in broken)
    cells = [f"{name} {codes.get(name, '')}".strip() for name in names]
    return f" ({some_of(cells, CELLS_SHOWN)})" if cells else ""
