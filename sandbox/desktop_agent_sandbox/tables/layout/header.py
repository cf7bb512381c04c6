"""Finding a table's header among its titles and its data, and naming the columns from it."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.strings import as_mask
from desktop_agent_sandbox.tables.values.cells import (
    Kind,
    has_values,
    kind_of,
    value_columns,
    values_are_labels,
)

_UNIT = re.compile(
    r"[(\[].*[)\]]|[%€£$¥#]|[°µ].{1,3}|[kmc]?[gmlsVAW]|k?Wh|k?Hz|k?Pa|h|min|EUR|USD|GBP|pcs|units?"
    r"|\w{1,3}/\w{1,3}"
)
# 1, (2), [3], 4=2+3, -5 as Excel reads (5), or a letter over a column of labels.
_COLUMN_NUMBER = re.compile(r"[-(\[]?(?:(\d{1,3})|[A-Za-zА-Д])[.)\]]?(?: ?[=(].*)?")


def find_header(block: Block) -> range:
    """The header's rows. With no header, the empty range at which the data starts."""
    return _Top(block).header()


def year_in_doubt(names: list[str], body: Block) -> str | None:
    """The year that names the only column of figures, if it could well be one of them."""
    below = body.text(slice(8))
    at = _lone_year(names, below)
    if at is None or not names[0] or values_are_labels(names, below):
        return None
    alike = all(row[at].isdigit() for row in below if row[at]) and value_columns(below) == [at]
    return names[at] if alike else None


def _lone_year(row: list[str], below: list[list[str]]) -> int | None:
    """Where a recent year stands as the row's only value, over figures that are no years."""
    places = [index for index, cell in enumerate(row) if kind_of(cell).is_value]
    if len(places) != 1 or not places[0] or not below:
        return None
    [at] = places
    years = sum(bool(re.fullmatch(r"(19|20)\d\d", other[at])) for other in below)
    return at if re.fullmatch(r"20[1-3]\d", row[at]) and years * 2 < len(below) else None


def numbering_rows(block: Block) -> list[int]:
    """The row beside the names that numbers the columns, as official tables do, and its repeats."""
    top = block.text(slice(12 if len(block.columns) < 200 else 0))
    for position, row in enumerate(top):
        found = [_COLUMN_NUMBER.fullmatch(cell) for cell in row if cell]
        numbers = [int(match[1]) for match in found if match and match[1]]
        if not all(found) or len(numbers) < 2 or numbers[0] > 2:
            continue
        if numbers != list(range(numbers[0], numbers[0] + len(numbers))):
            continue
        rest = block.without([position])
        header = find_header(rest)
        names = header_names(rest.only(slice(header.start, header.stop)))
        numbered = [name for name, cell in zip(names, row, strict=True) if cell]
        named = header and len(set(numbered) - {""}) == len(numbered)
        below = rest.text(slice(header.stop, header.stop + 20))
        over = header.start == position == 0 and all(row) and not has_values(names)
        if named and (
            (over and value_columns(below))
            or (header.stop == position and _is_unlike_data(row, below))
        ):
            index = next(index for index, cell in enumerate(row) if cell)
            alike = np.flatnonzero(as_mask(pc.equal(block.column(index), row[index])))
            rows = zip(alike.tolist(), block.text(alike), strict=True)
            return [at for at, other in rows if other == row]
    return []


def _is_unlike_data(row: list[str], below: list[list[str]]) -> bool:
    cells = [cell for cell in row if cell]
    if all(cell[0] in "([" for cell in cells):
        return not any(cell.startswith("(") and len(cell) < 5 for other in below for cell in other)
    # A record would have a label, as the others all have.
    unlabelled = not row[0] and all(kind_of(other[0]) is Kind.TEXT for other in below)
    unlike = 0
    for cell, under in zip(row, zip(*below, strict=True), strict=False):
        present = [other for other in under if other]
        if cell and len(present) > 1:
            words = cell[-1].isdigit() and all(
                kind_of(other) is not Kind.NUMBER for other in present
            )
            unlike += len(cells) if words else all(len(other) > 2 for other in present)
    enough = len(cells) > 2 or unlabelled or unlike > len(cells)
    return enough and unlike >= len(cells)


class _Top:
    """The first rows of a block, beside what its later rows say that data looks like."""

    def __init__(self, block: Block) -> None:
        self.block = block
        counts = block.counts[:2000]
        self.width = int(np.quantile(counts, 0.9, method="higher"))
        indented = ~block.filled[0, :2000]
        self.wide = counts * 2 + ((counts > 1) | indented) > self.width
        wide = np.flatnonzero(self.wide)[:400]
        self.first = int(wide[0])
        self.rows = block.text(
            slice(0, self.first + (200 if self.width < 5 else 30 if self.width < 200 else 10))
        )
        later = wide[len(wide) // 2 :]
        self.body = block.only(later).spread()
        self.typed = value_columns(self.body)
        self.used = [i for i, column in enumerate(zip(*self.body, strict=True)) if any(column)]

    def header(self) -> range:
        start = self._widest_row_of_names()
        data = next((p for p in range(start, len(self.rows)) if self._is_data(p)), None)
        if data is None:
            return self._header_over_words()
        if data == start:
            return range(start, start + self._names_some_values(start))
        if self._are_settings(start, data):
            named = self._words_over_values(data - 1) == len(self.typed)
            return range(data - named, data)
        best = start
        for position in range(start + 1, data):
            if self._is_better(position, best):
                best = position
        narrow = self.block.counts[best] < len(self.used)
        if narrow and best == data - 1 and self.rows[best][0] and _is_remark(self.rows[best]):
            return range(data, data)
        top, end = best, best + 1
        while end < data and end - top < 3 and self._continues(range(top, end)):
            end += 1
        while top > 0 and end - top < 3 and self._is_group_row(top - 1):
            top -= 1
        return range(top, end)

    def _words_over_values(self, position: int) -> int:
        row = self.rows[position]
        labels = self._has_value_labels(position)
        kinds = [kind_of(row[index]) for index in self.typed]
        return sum(kind is Kind.TEXT or (labels and kind.is_value) for kind in kinds)

    def _has_value_labels(self, position: int) -> bool:
        row = self.rows[position]
        below = self.rows[position + 1 : position + 9]
        if position == self.first and _lone_year(row, below) is not None:
            return True
        return has_values(row) and (values_are_labels(row, below) or self._are_years(row, below))

    def _are_years(self, row: list[str], below: list[list[str]]) -> bool:
        """Whether years stand over a row of names, however like them the data is."""
        values = [cell for cell in row if kind_of(cell).is_value]
        named = below and all(kind_of(below[0][index]) is Kind.TEXT for index in self.typed)
        years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in values)
        return bool(named) and years and len(values) < len(self.typed)

    def _is_data(self, position: int) -> bool:
        values = sum(kind_of(self.rows[position][index]).is_value for index in self.typed)
        return bool(self.wide[position]) and values > self._words_over_values(position)

    def _widest_row_of_names(self) -> int:
        """Narrower lines above a full row of names are titles, even if they hold values."""
        counts = self.block.counts
        for position in range(self.first + 1, len(self.rows) - 1):
            if (
                counts[position] >= self.width
                and counts[position] > counts[:position].max()
                and self._words_over_values(position) == len(self.typed) > 0
                and any(map(has_values, self.rows[:position]))
            ):
                return position
        return self.first

    def _header_over_words(self) -> range:
        counts, first = self.block.counts, self.first
        for position in range(first + 1, min(first + 12, len(self.rows) - 1)):
            fuller = counts[position] > counts[:position].max()
            apart = self.block.after_gap(position)
            titled = self.width == 1 and position <= 3 and " " in self.rows[first][0]
            remarks = all(map(_is_remark, self.rows[first:position]))
            if (apart and (fuller or titled)) or (remarks and fuller):
                return range(position, position + 1)
        columns = zip(*self.rows[first:], strict=True)
        recurring = sum(column[0] in column[1:] for column in columns if column[0])
        repeated_whole = self.rows[first] in self.rows[first + 1 :]
        is_data = self.width > 1 and recurring * 2 > counts[first] and not repeated_whole
        return range(first, first + (not is_data))

    def _names_some_values(self, position: int) -> bool:
        """A row that is mostly values is still the header if a word heads a column of values."""
        row, below = self.rows[position], self.rows[position + 1 :]
        return any(
            kind_of(row[index]) is Kind.TEXT
            and row[index].lower() not in ("inf", "-inf")
            and all(kind_of(other[index]) is not Kind.TEXT for other in below[:-1])
            for index in self.typed
        )

    def _are_settings(self, start: int, data: int) -> bool:
        """An instrument's list of settings, above its columns of readings."""
        rows = self.rows[start:data]
        return (
            len(rows) > 3
            and self.typed == self.used
            and len({row[0] for row in rows}) > len(rows) * 0.8
            and sum(not has_values(row) for row in rows) > 2
        )

    def _is_better(self, position: int, best: int) -> bool:
        """On a tie the upper row wins, since a wrong choice of it loses no data."""
        words = self._words_over_values(position)
        if not words:
            return False
        row, other = self.rows[position], self.rows[best]
        cover, other_cover = (sum(bool(r[index]) for index in self.used) for r in (row, other))
        if cover != other_cover:
            return cover > other_cover
        overhangs = self.block.counts[best] > self.block.counts[position] == cover
        return words == len(self.typed) and (
            any(self.block.after_gap(p) for p in range(best + 1, position + 1))
            or _is_remark(other)
            or (has_values(other) and not self._has_value_labels(best))
            or (overhangs and self.typed == self.used and not _are_units(row))
        )

    def _continues(self, header: range) -> bool:
        """Whether the next row holds more of the names, or their units."""
        position = header.stop
        row = self.rows[position]
        words = self._words_over_values(position)
        if not words or self.block.after_gap(position):
            return False
        if has_values(row) and not self._has_value_labels(position):
            return False
        names = ["".join(self.rows[p][index] for p in header) for index in self.used]
        under = [row[index] for index in self.used]
        completes = any(cell and not name for name, cell in zip(names, under, strict=True))
        tells_apart = len(set(zip(names, under, strict=True))) > len(set(names))
        if completes or tells_apart or _are_units([row[index] for index in self.typed]):
            return True
        no_label = not any(row[index] for index in self.used if index not in self.typed)
        all_differ = len(set(under)) == len(under)
        return (no_label or all_differ) and words == len(self.typed) > 1 and not has_values(row)

    def _is_group_row(self, position: int) -> bool:
        """Whether this row names groups of the columns that the next row names."""
        row, names = (
            [self.rows[p][index] for index in self.used] for p in (position, position + 1)
        )
        if self.block.after_gap(position + 1) or _is_remark(row) or not any(row):
            return False
        if any(len(cell) > 60 for cell in row) or self._spans_table(position):
            return False
        values = any(kind_of(cell).is_value and not re.fullmatch(r"\d{4}", cell) for cell in row)
        if values and len(set(names)) == len(names):
            return False
        if not any(row[1:]):
            return not names[0] and self._is_merged(position)
        if len(set(names)) < len(names) or not all(names):
            return True
        among_notes = position > 0 and not self.block.after_gap(position)
        if among_notes and self.block.counts[position - 1] > 1:
            return False
        return self._is_merged(position) or not row[0]

    def _is_merged(self, position: int) -> bool:
        return any(merge.top == self.block.rows[position] for merge in self.block.sheet.merges)

    def _spans_table(self, position: int) -> bool:
        left, right = self.block.columns[[self.used[0], self.used[-1]]]
        return any(
            merge.top == self.block.rows[position] and merge.left <= left and merge.right >= right
            for merge in self.block.sheet.merges
        )


def _is_remark(row: list[str]) -> bool:
    first = next((cell for cell in row if cell), "")
    return first.endswith((":", "=")) or bool(re.match(r"//|#(?! of )\W", first))


def _are_units(cells: list[str]) -> bool:
    return any(cells) and all(cell == "-" or _UNIT.fullmatch(cell) for cell in cells if cell)


def header_names(header: Block) -> list[str]:
    """One name for each column, empty where the header has none."""
    rows = header.text(slice(None))
    if not rows:
        return [""] * len(header.columns)
    places = {column: index for index, column in enumerate(header.columns.tolist())}
    merged = set()
    for row, line in zip(rows, header.rows, strict=True):
        for merge in header.sheet.merges:
            if merge.top == line and merge.left in places:
                merged.add(line)
                for column in range(merge.left, min(merge.right, max(places)) + 1):
                    if column in places and len(rows) > 1:
                        row[places[column]] = row[places[merge.left]]
    # Without merged cells, a group's name stands over its first column only.
    for level, (row, line) in enumerate(zip(rows[:-1], header.rows, strict=False)):
        if line not in merged and not _are_units(rows[level + 1]):
            for index in range(1, len(row)):
                if not row[index] and rows[-1][index] and rows[-1][index - 1]:
                    row[index] = row[index - 1]
    return [_joined(parts) for parts in zip(*rows, strict=True)]


def _joined(parts: tuple[str, ...]) -> str:
    if len(parts) > 1:
        parts = tuple(part for part in parts if part != "-" and f"({part})" not in parts[0])
    name = " ".join(dict.fromkeys(part for part in parts if part))
    name = re.sub(r"\s*[\r\n\t\xa0]\s*", " ", name.replace("\ufeff", "").replace("\u200b", ""))
    return unicodedata.normalize("NFC", name)


def distinct(names: list[str]) -> list[str]:
    """Repeats are numbered as pandas numbers them: a, a.1, a.2."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        unique = name
        while seen[name] and unique in taken:
            unique = f"{name}.{seen[name]}"
            seen[name] += unique in taken
        seen[name] += 1
        taken.add(unique)
        result.append(unique)
    return result
