"""What a sheet calls a cell's row and its column, such as "Oct" and "North"."""

import re
from bisect import bisect_left
from itertools import groupby

from desktop_agent_sandbox.review.sheets import StoredSheet, as_text

_NUMBER = re.compile(r"-?\d[\d.]*(?:e[-+]\d+)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONGEST = 60
# A table's header is among so many of its first rows.
_TOP = 6


class Labels:
    def __init__(self, sheet: StoredSheet) -> None:
        self._sheet = sheet
        # A table ends at an empty row.
        runs = groupby(range(len(sheet.rows)), key=lambda at: bool(sheet.rows[at]))
        tops = ([*rows][:_TOP] for filled, rows in runs if filled)
        self._headers = [at for top in tops if (at := self._header(top)) is not None]

    def of(self, row: int, column: int) -> tuple[str, str]:
        """The row's label and the column's heading. Either may be empty."""
        label, heading = self._label(row, column), self._heading(row, column)
        return label.removeprefix("'")[:_LONGEST], heading.removeprefix("'")[:_LONGEST]

    def _label(self, row: int, column: int) -> str:
        """The first words in the run of cells to the left or, with none, its first value."""
        header = self._header_above(row)
        run: list[str] = []
        for at in reversed(range(column)):
            if text := self._text(row, at):
                run.insert(0, text)
            # An empty cell under a heading is no gap between two tables.
            elif run and (header is None or not self._text(header, at)):
                break
        return next((text for text in run if not _NUMBER.fullmatch(text)), run[0] if run else "")

    def _heading(self, row: int, column: int) -> str:
        header, rows = self._header_above(row), self._sheet.rows
        if header is None or row >= len(rows):
            return ""
        # Past an empty row, a short line is rather a note or an assumption than more of the table.
        if len(rows[row]) < len(rows[header]) and not all(rows[header:row]):
            return ""
        return self._text(header, column)

    def _header_above(self, row: int) -> int | None:
        at = bisect_left(self._headers, row + 1)
        return self._headers[at - 1] if at and self._headers[at - 1] != row else None

    def _header(self, rows: list[int]) -> int | None:
        """The first that is about as wide as the table, if it holds no amounts."""
        texts = [
            [text for x in range(len(self._sheet.rows[y])) if (text := self._text(y, x))]
            for y in rows
        ]
        widest = max(map(len, texts))
        for row, cells in zip(rows, texts, strict=True):
            if len(cells) * 2 > widest or (len(cells) > 1 and len(cells) * 2 == widest):
                amounts = any(_NUMBER.fullmatch(c) and not _YEAR.fullmatch(c) for c in cells)
                return None if amounts or (len(rows) == 1 and widest == 1) else row
        return None

    def _text(self, row: int, column: int) -> str:
        text = self._sheet.cell(row, column)
        if self._sheet.is_formula(text):
            return as_text(self._sheet.results.get((row, column)))
        return text.strip()
