"""A table as the search for totals sees it: amounts, labels, and rows that stand apart."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from desktop_agent_sandbox.tables.layout.totals.labels import ANY_WORD, is_total_label
from desktop_agent_sandbox.tables.sheet import Block, each_column
from desktop_agent_sandbox.tables.strings import Mask, as_mask, blanked, possible_words
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of
from desktop_agent_sandbox.tables.values.conventions import Conventions
from desktop_agent_sandbox.tables.values.marks import parse_marked

Numbers = NDArray[np.float64]

_MAX_LABEL = 60
_COLUMNS_SEARCHED = 12


class Figures:
    """Rows are positions in `body`. Each fact is worked out when it is first needed."""

    def __init__(self, body: Block, conventions: Conventions) -> None:
        self.body = body
        self.conventions = conventions
        self.height = len(body.rows)
        sample = list(zip(*body.spread(), strict=True))
        self.numeric = [index for index, cells in enumerate(sample) if _holds_amounts(cells)]
        self.others = sorted(set(range(len(sample))) - set(self.numeric))

    @cached_property
    def words(self) -> dict[int, str]:
        """The label of each row that has a word for a total, or a hint of one."""

        # From the right, so that a row is known by its first label, and by a total's above all.
        searched = sorted({0, *self.others})[:_COLUMNS_SEARCHED][::-1]
        columns = list(map(self.body.column, searched))
        # Most cells repeat, and the pattern is slow both to compile and to match.
        each = each_column(lambda cells: pc.unique(possible_words(cells)), columns, self.height)
        words = pa.concat_arrays(each)
        words = words.filter(pc.match_substring_regex(words, ANY_WORD, ignore_case=True))
        found: list[tuple[int, str]] = []
        for cells in columns if len(words) else ():
            hits = np.flatnonzero(as_mask(pc.is_in(cells, words)))
            found += zip(hits.tolist(), cells.take(hits).to_pylist(), strict=True)
        total = {word: is_total_label(word) for word in {word for _, word in found}}
        found.sort(key=lambda pair: total[pair[1]])
        return {row: word for row, word in found if len(word) <= _MAX_LABEL}

    @cached_property
    def labels(self) -> dict[int, str]:
        """Those of `words` that name a total outright."""
        named = set(filter(is_total_label, set(self.words.values())))
        return {row: word for row, word in self.words.items() if word in named}

    @cached_property
    def amounts(self) -> Numbers:
        """By row, and then by column of `numeric`. NaN where a cell holds no number."""
        amounts = np.column_stack([self.amounts_in(self.body, index) for index in self.numeric])
        return np.where(np.isinf(amounts), np.nan, amounts)

    def amounts_in(self, rows: Block, index: int) -> Numbers:
        column, stored = rows.column(index), rows.stored(index)
        if self.conventions.has_plain_points(column):
            with suppress(pa.ArrowInvalid):
                return np.asarray(column.cast(pa.float64()))
        coded = (
            column if stored is None else blanked(column, pa.array(stored))
        ).dictionary_encode()
        numerals = list(map(parse_marked, coded.dictionary.to_pylist()))
        values = pa.array(self.conventions.numbers(numerals, "", [], forced=True), pa.float64())
        values = values.take(coded.indices)
        if stored is not None:
            values = pc.coalesce(values, blanked(column, pa.array(~stored)).cast(pa.float64()))
        return np.asarray(values)

    @cached_property
    def indents(self) -> NDArray[np.intp]:
        indents = self.body.sheet.looks.indents
        if not indents:
            return np.zeros(self.height, np.intp)
        return np.array([indents.get(row, 0) for row in self.body.rows.tolist()])

    @cached_property
    def payments(self) -> set[int]:
        return set(np.flatnonzero(self.body.among(self.body.sheet.payments)).tolist())

    @cached_property
    def formulas(self) -> Mask:
        """The rows with a formula that adds up its own column."""
        return self.body.among(self.body.sheet.looks.sums)

    @cached_property
    def apart(self) -> Mask:
        """The rows that look unlike a record: bold, or without a cell that most rows have."""
        filled = self.body.filled
        usual = [index for index in {0, *self.others} if filled[index].mean() > 0.5]
        bold = self.body.among(self.body.sheet.looks.bold)
        apart: Mask = ~filled[usual].all(axis=0) | (bold & (bold.mean() < 0.6)) | self.formulas
        return apart

    @cached_property
    def breaks(self) -> Mask:
        """Whether a group may end before each row, and after the last."""
        breaks = np.ones(self.height + 1, bool)
        breaks[1:-1] = np.diff(self.body.rows) > 1
        edges = np.asarray(np.isnan(self.amounts).all(axis=1))
        edges[list(self.labels)] = True
        breaks[:-1] |= edges
        breaks[1:] |= edges
        if self.others:
            # A new name in the first column, where a name runs over several rows.
            names = pc.fill_null_forward(self.body.column(self.others[0]))
            changes = as_mask(pc.not_equal(names[1:], names[:-1]))
            breaks[1:-1] |= changes & (changes.mean() < 0.6)
        return breaks

    def texts(self, rows: list[int]) -> list[list[str]]:
        """These rows' cells, but for the amounts."""
        columns = self.body.columns[self.others or [0]]
        return Block(self.body.sheet, self.body.rows[rows], columns).text(slice(None))

    def name(self, row: int) -> str:
        """What a row is called."""
        if word := self.words.get(row):
            return word
        cells, beside = self.body.text([row, row - 1 if row else 1])
        # What it shares with the next row is the name of their group.
        pairs = sorted(zip(cells, beside, strict=True), key=lambda pair: pair[0] == pair[1])
        words = (cell for cell, _ in pairs if kind_of(cell) is Kind.TEXT)
        return next(words, "") or next(filter(None, cells))

    def learn(self, word: str) -> set[int]:
        """Takes this as a hint of a total from now on, and gives the rows that have it."""
        columns = (self.body.column(index) for index in self.others[:_COLUMNS_SEARCHED])
        rows = np.flatnonzero(np.any([as_mask(pc.equal(own, word)) for own in columns], axis=0))
        self.words.update(dict.fromkeys(rows.tolist(), word))
        self.breaks[rows + 1] = True
        return set(rows.tolist())


def _holds_amounts(cells: tuple[str, ...]) -> bool:
    kinds = [kind_of(cell) for cell in cells if cell[:1] != "0" or not cell[1:].isdigit()]
    numbers = kinds.count(Kind.NUMBER)
    return numbers > 0 and numbers * 2 >= len(kinds) - kinds.count(Kind.BLANK)
