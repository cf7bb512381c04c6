"""The report of each workbook that a step saved: what changed in it, and what is wrong with it."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.frames import well_formed
from desktop_agent_sandbox.protocol.layout import FOLDER
from desktop_agent_sandbox.protocol.review import CellChange, Comparison
from desktop_agent_sandbox.protocol.steps import Save
from desktop_agent_sandbox.protocol.text import counted, some_of
from desktop_agent_sandbox.workbook.calculation.values import Calculated, address, named
from desktop_agent_sandbox.workbook.saving import Saved

MAX_SAVES = 200
CELLS_SHOWN = 12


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
    changes = list(_changes(found)) if before else []
    results = _moved(found.results, calculated) if before else _last_results(calculated)
    if source:
        broken, losses = len(found.broken), len(found.losses)
        lost = "; ".join(found.losses)
        faults = [f"Lost or broken: {lost}{_where(found.broken)}."] * bool(lost)
    else:
        broken, losses = len(calculated.errors), 0
        errors = [f"{named([place])} ({code})" for place, code in calculated.errors.items()]
        gives = counted(broken, "formula gives", "formulas give")
        faults = [f"{gives} an error: {some_of(errors, CELLS_SHOWN)}."] * bool(broken)
    if calculated.empty:
        faults.append(
            f"{counted(len(calculated.empty), 'formula')} could not be calculated with certainty: "
            f"{named(calculated.empty)}. Such cells are empty until the file is opened in Excel."
        )
    return Save(
        well_formed(str(path.relative_to(FOLDER) if path.is_relative_to(FOLDER) else path)),
        _digest(calculated.content),
        tuple(map(well_formed, (*changes, *saved.remarks))),
        well_formed(results),
        tuple(map(well_formed, faults)),
        edited=len(found.cells),
        moved=len(found.results),
        broken=broken,
        losses=losses,
        uncalculated=len(calculated.empty),
        remarks=len(saved.remarks),
    )


def _compare(before: bytes, after: bytes) -> Comparison:
    from desktop_agent_sandbox.review import compare_files

    with TemporaryDirectory() as folder:
        old, new = Path(folder, "before.xlsx"), Path(folder, "after.xlsx")
        old.write_bytes(before)
        new.write_bytes(after)
        return compare_files(str(old), str(new))


def _changes(found: Comparison) -> Iterator[str]:
    yield f"{found.brief or found.summary}."
    yield from found.layout[:CELLS_SHOWN]
    if found.cells:
        yield _listed("Edited", found.cells)


def _listed(heading: str, cells: Sequence[CellChange]) -> str:
    """The first few and more of the last, among which totals tend to be."""
    texts = list(map(_change, cells))
    if len(texts) > 3 * CELLS_SHOWN:
        texts[CELLS_SHOWN : -2 * CELLS_SHOWN] = ["and more"]
    return f"{heading}: {'; '.join(texts)}." if texts else ""


def _moved(cells: Sequence[CellChange], calculated: Calculated) -> str:
    """Each with its whole number too, which the cell's format may round."""
    wanted = {(cell.sheet, cell.cell) for cell in cells}
    numbers: dict[tuple[str | None, str], str] = {
        key: f"{value:.12g}"
        for (sheet, row, column), ((value, *_), *_) in calculated.results.items()
        if type(value) is float and (key := (sheet, address(row, column))) in wanted
    }
    exact = [replace(cell, result=numbers.get((cell.sheet, cell.cell), "")) for cell in cells]
    return _listed("Results that moved", exact)


def _change(cell: CellChange) -> str:
    about = ", ".join(filter(None, (cell.label, cell.heading)))
    place = f"{cell.sheet}!{cell.cell}" + f" ({about})" * bool(about)
    result = f" [{cell.result}]" * (cell.result not in ("", cell.after))
    return f"{place} {cell.before or 'empty'} → {cell.after or 'empty'}{result}"


def _where(broken: Sequence[CellChange]) -> str:
    cells = [f"{c.sheet}!{c.cell}" + f" {c.result}" * c.result.startswith("#") for c in broken]
    return f" ({some_of(cells, CELLS_SHOWN)})" if cells else ""


def _last_results(calculated: Calculated) -> str:
    """Of a new workbook, in which totals tend to come last."""
    shown = [
        f"{named([place])} = {format(value, '.12g') if type(value) is float else value}"
        for place, ((value, *_), *_) in list(calculated.results.items())[-CELLS_SHOWN:]
    ]
    count = counted(len(calculated.results), "formula")
    return f"{count} calculated, ending with {', '.join(shown)}." if shown else ""
