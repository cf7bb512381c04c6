"""The numbers that a person can point at, and what is found for one."""

from typing import Any

from msgspec import Struct

from desktop_agent.events import Figure, MadeFile, Table
from desktop_agent.history.transcript import ShownBy
from desktop_agent_sandbox.protocol.lineage import Lineage, Part, SourceSheet
from desktop_agent_sandbox.protocol.plots import ChartMark
from desktop_agent_sandbox.protocol.text import figure

# How many rows' cells are fetched, until the person asks for more.
FIRST_ROWS = 1000


class InAnswer(Struct, frozen=True):
    run: str
    figure: Figure


class InTable(Struct, frozen=True):
    run: str
    table: Table | MadeFile
    row: int
    column: int
    # None for a file, or a table that no step showed.
    shown_by: ShownBy | None = None


class InChart(Struct, frozen=True):
    run: str
    step: int
    mark: ChartMark


Number = InAnswer | InTable | InChart


class Trace(Struct, frozen=True):
    """The rows behind a number. Where there are none, its lineage has the reason."""

    # As the person saw it.
    figure: str
    step: int | None
    lineage: Lineage

    def place(self, part: Part, row: int) -> tuple[SourceSheet, int]:
        """A row's sheet, and its line or page."""
        return self.lineage.sheets[part.rows.sheets[row]], part.rows.lines[row]

    def places(self, part: Part) -> list[tuple[SourceSheet, int]]:
        return [self.place(part, row) for row in range(len(part.rows.lines))]

    def as_json(self) -> dict[str, Any]:
        """As other programs get it."""
        lineage = self.lineage
        whole: dict[str, Any] = {"figure": self.figure, "step": self.step, "rows": []}
        if lineage.reason:
            return whole | {"reason": lineage.reason}
        counted = [part for part in lineage.parts if not part.is_lookup]
        every = self.places(counted[0]) if len(counted) == 1 else self._each_once(counted)
        parts = [
            {"sentence": part.sentence, "lookup": part.is_lookup, "rows": _rows(self.places(part))}
            for part in lineage.parts
        ]
        whole |= {"rows": _rows(every), "sentence": lineage.sentence}
        return whole | ({"parts": parts} if parts[1:] else {})

    def _each_once(self, parts: list[Part]) -> list[tuple[SourceSheet, int]]:
        rows = {
            row
            for part in parts
            for row in zip(self.places(part), part.rows.records or part.rows.lines, strict=True)
        }
        return sorted((place for place, _ in rows), key=_in_order)


def written(value: object) -> str:
    """A cell, a mark's value or a total, as text."""
    if isinstance(value, float | int):
        return figure(value) if abs(value) >= 1 else f"{value:.4g}"
    return str(value)


def _in_order(place: tuple[SourceSheet, int]) -> tuple[str, str, int]:
    sheet, line = place
    return sheet.file, sheet.sheet or "", line


def _rows(places: list[tuple[SourceSheet, int]]) -> list[dict[str, Any]]:
    return [
        {"file": sheet.file, "sheet": sheet.sheet}
        | ({"line": None, "page": number} if sheet.paged else {"line": number})
        for sheet, number in places
    ]


class Untraced(Exception):
    """Why no rows can be shown, for the person."""
