"""Cells' places, and what formulas come to."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from desktop_agent_sandbox.protocol.sheets import column_letters
from desktop_agent_sandbox.protocol.text import some_of

# A sheet's name, a row and a column, both from 1.
Place = tuple[str, int, int]


class Error(NamedTuple):
    """An error value, such as #REF!."""

    code: str

    def __str__(self) -> str:
        return self.code


Value = float | bool | str | Error
# Rows of values. Only an array formula has more than one value.
Result = tuple[tuple[Value, ...], ...]


class Calculated(NamedTuple):
    """A workbook that holds the results that can be trusted."""

    content: bytes
    results: Mapping[Place, Result] = {}
    # The formulas that are left with no result.
    empty: tuple[Place, ...] = ()
    # Those that come to an error which is not there on purpose.
    errors: Mapping[Place, Error] = {}


def address(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def named(places: Iterable[Place]) -> str:
    """Such as "Sales!C2:C40, Sales!E2"."""
    runs: list[tuple[str, int, int, int]] = []
    for sheet, column, row in sorted((sheet, column, row) for sheet, row, column in places):
        continues = runs and runs[-1][:2] == (sheet, column) and runs[-1][3] == row - 1
        runs.append((sheet, column, runs.pop()[2] if continues else row, row))
    names = [
        f"{sheet}!{address(top, column)}" + f":{address(bottom, column)}" * (bottom > top)
        for sheet, column, top, bottom in runs
    ]
    return some_of(names, 8)


def spread(place: Place, result: Result) -> Iterator[tuple[Place, Value]]:
    """Each cell that a formula's result fills."""
    sheet, top, left = place
    for row, values in enumerate(result, top):
        for column, value in enumerate(values, left):
            yield (sheet, row, column), value


def alike(one: Result, other: Result) -> bool:
    """Whether two results differ by no more than the order of arithmetic explains."""
    return (len(one), len(one[0])) == (len(other), len(other[0])) and all(
        math.isclose(a, b, rel_tol=1e-10, abs_tol=1e-10)
        if type(a) is type(b) is float
        else type(a) is type(b) and a == b
        for rows in zip(one, other, strict=True)
        for a, b in zip(*rows, strict=True)
    )
