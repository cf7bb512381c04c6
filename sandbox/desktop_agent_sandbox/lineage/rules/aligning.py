"""A result whose cells are each worked out from the cells beside it in the operands."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from desktop_agent_sandbox.lineage.cells import (
    Cells,
    Computed,
    Taken,
    Term,
    alone,
    repeated,
)
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Table,
    cell_of,
    column_values,
    is_number,
    labels_of,
    table_of,
    table_or_blank,
    term_of,
    with_cell,
    with_table,
)
from desktop_agent_sandbox.lineage.rules import selecting
from desktop_agent_sandbox.lineage.rules.constants import is_constant
from desktop_agent_sandbox.lineage.wording import Meaning, spelt

Spell = Callable[[Sequence[Meaning]], Meaning]


_LABELLED = (pd.DataFrame, pd.Series)


class Aligned:
    """The result of an operation on whole columns, with each operand lined up beside it."""

    def __init__(self, result: Any, operands: Sequence[Any], along_rows: bool = False) -> None:
        self.result, self._along_rows = result, along_rows
        tables = [each for each in operands if table_of(each) and not self._is_across(each)]
        self.rows = self._lined_up(table_or_blank(tables[0]).rows, None, tables[0]).cells

    def build(self, column: Callable[[int], Cells]) -> Any:
        columns = [column(number) for number in range(len(labels_of(self.result)))]
        return with_table(self.result, Table(self.rows, columns))

    def term(self, operand: Any, column: int) -> Term | None:
        """None for a constant."""
        label = labels_of(self.result)[column]
        if self._is_across(operand):
            if label not in operand.keys():  # noqa: SIM118
                return None
            value = operand[label]
            operand = selecting.item(operand, "", label, value) if table_of(operand) else value
        if isinstance(operand, TABLES):
            if isinstance(operand, pd.DataFrame) and self.result.ndim == 2:
                if label not in operand.columns:
                    return None
                is_same = operand.columns.equals(self.result.columns)
                number = column if is_same else list(operand.columns).index(label)
                return self._lined_up(*term_of(operand, number), operand)
            return self._lined_up(*term_of(operand), operand)
        if cell := cell_of(operand):
            size = len(self.result)
            return Term(repeated(cell, size), pd.Series(operand, pd.RangeIndex(size)))
        return None if is_constant(operand) else Term(Cells(Meaning(spelt(operand))))

    def computed(
        self, column: int, operands: Sequence[Any], spell: Spell, **traits: bool
    ) -> Computed:
        """`spell` is given the meaning of each operand."""
        values = column_values(self.result, column)
        lined_up = [self.term(operand, column) for operand in operands]
        # A test only says which rows count, and a test's own rows are those of its table.
        counts = [term is not None and not _is_test(term.actual, values) for term in lined_up]
        fixed = [
            term.cells.meaning if term and isinstance(operand, TABLES) else Meaning(spelt(operand))
            for operand, term in zip(operands, lined_up, strict=True)
        ]
        terms = [term for term, counted in zip(lined_up, counts, strict=True) if term and counted]
        has_own = any(c and isinstance(o, TABLES) for o, c in zip(operands, counts, strict=True))

        def spell_all(meanings: Sequence[Meaning]) -> Meaning:
            own = iter(meanings if has_own else meanings[1:])
            return spell([next(own) if c else m for m, c in zip(fixed, counts, strict=True)])

        if any(term and not counted for term, counted in zip(lined_up, counts, strict=True)):
            traits["chooses"] = True
        return Computed(
            values, terms if has_own else [Term(self.rows), *terms], spell_all, **traits
        )

    def _is_across(self, operand: Any) -> bool:
        """It has a value for each column."""
        is_series = isinstance(operand, pd.Series) and not self._along_rows
        return self.result.ndim == 2 and (is_series or isinstance(operand, dict))

    def _lined_up(self, cells: Cells, values: Any, operand: Any) -> Term:
        result = self.result
        labelled = isinstance(operand, _LABELLED) and isinstance(result, _LABELLED)
        if not labelled or operand.index.equals(result.index):
            require(len(operand) == len(result))
            return Term(cells, values)
        at = operand.index.get_indexer(result.index)
        values = None if values is None else values.reindex(result.index)
        return Term(Taken(cells, len(operand), at), values)


def _is_test(*columns: Any) -> bool:
    return any(each is not None and each.dtype.kind == "b" for each in columns)


def worked_out(
    result: Any, operands: Sequence[Any], spell: Spell, along_rows: bool = False, **traits: bool
) -> Any:
    if not isinstance(result, TABLES):
        return _number(result, operands, spell, **traits)
    aligned = Aligned(result, operands, along_rows)
    return aligned.build(lambda column: aligned.computed(column, operands, spell, **traits))


def _number(result: Any, operands: Sequence[Any], spell: Spell, **traits: bool) -> Any:
    cells = [cell_of(operand) for operand in operands]
    pairs = list(zip(operands, cells, strict=True))
    require(all(cell or (is_number(value) and is_constant(value)) for value, cell in pairs))
    fixed = [None if cell else Meaning(spelt(value)) for value, cell in pairs]

    def spell_all(meanings: Sequence[Meaning]) -> Meaning:
        own = iter(meanings)
        return spell([meaning or next(own) for meaning in fixed])

    terms = [Term(alone(cell), [value]) for value, cell in pairs if cell]
    return with_cell(result, Computed([result], terms, spell_all, **traits).cell(0))
