"""A statement's running balance, which proves that its rows are all there and rightly read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

from desktop_agent_sandbox.tables.formats.pdf.finding import Printed
from desktop_agent_sandbox.tables.formats.pdf.lines import is_day
from desktop_agent_sandbox.tables.formats.pdf.rows import Row
from desktop_agent_sandbox.tables.layout.totals import is_total_label
from desktop_agent_sandbox.tables.values.numerals import parse_numeral

# By row: an amount in hundredths, or None.
Cents = list[int | None]

_TRIED_ROWS = 80
_TRIED_COLUMNS = 5


class Step(NamedTuple):
    """A printed balance, beside what the one before it and the amounts between come to."""

    row: int
    printed: int
    expected: int
    # The rows whose amounts were counted.
    moved: list[int]


@dataclass
class Balance:
    column: int
    steps: list[Step]
    # The rows that only state the balance, such as "Brought forward".
    statements: list[int]
    # The columns whose amounts move it.
    moving: list[int]

    @property
    def breaks(self) -> list[Step]:
        # Interest is often rounded by a cent.
        return [step for step in self.steps if abs(step.printed - step.expected) > 1]


def running_balance(table: Printed) -> Balance | None:
    numeric = [i for i, column in enumerate(table.columns) if i and column.numeric]
    if not 2 <= len(numeric) <= _TRIED_COLUMNS + 1:
        return None
    cents = cents_of(table.rows, numeric)
    rows = list(range(len(table.rows)))
    labelled = {n for n in rows if _may_be_total(table.rows[n].cells)}
    best, most = None, 1
    for column, signs, backward in _readings(numeric):
        steps = _steps(cents, rows[:_TRIED_ROWS], labelled, column, signs, backward)
        right = [step for step in steps if step.moved and step.printed == step.expected]
        # Small whole numbers add up by chance.
        telling = len(right) > 4 or any(step.printed % 100 for step in right)
        if (
            telling
            and len(right) > most
            and len(right) * 2 >= sum(bool(step.moved) for step in steps)
        ):
            best, most = (column, signs, backward), len(right)
    if best is None:
        return None
    others = [cents[index] for index in numeric if index != best[0]]
    stated = [n for n in rows if cents[best[0]][n] is not None]
    alone = [n for n in stated if all(amounts[n] is None for amounts in others)]
    return Balance(best[0], _steps(cents, rows, labelled, *best), alone, list(best[1]))


def hidden_balance(table: Printed) -> int | None:
    """The column, if any, in which each amount has the running balance under it."""
    numeric = [i for i, column in enumerate(table.columns) if i and column.numeric]
    for index, column in cents_of(table.rows[:_TRIED_ROWS], numeric).items():
        values = [value for value in column if value is not None]
        steps = [
            abs(c - a) == abs(b) > 0 and c % 100 > 0
            for a, b, c in zip(values, values[1:], values[2:], strict=False)
        ]
        if any(sum(own) > max(1, 0.8 * len(own)) for own in (steps[::2], steps[1::2])):
            return index
    return None


def _may_be_total(cells: list[str]) -> bool:
    labelled = any(map(is_total_label, cells)) and not is_day(cells[0])
    return labelled and any(map(parse_numeral, cells))


def cents_of(rows: list[Row], columns: list[int]) -> dict[int, Cents]:
    numerals = {i: [parse_numeral(row.cells[i]) for row in rows] for i in columns}
    marks = Counter(n.mark for column in numerals.values() for n in column if n)
    decimal = "," if marks[","] > marks["."] else "."
    cents: dict[int, Cents] = {}
    for index, column in numerals.items():
        # Which side counts as plus is tried out later. Here the two only have to differ.
        sides = {numeral.side for numeral in column if numeral}
        minus = {"DR", "S"} & sides or {"CR", "H"}
        values = [n and n.value(decimal) * (-100 if n.side in minus else 100) for n in column]
        cents[index] = [None if v is None or abs(v) > 1e17 else round(v) for v in values]
    return cents


def _readings(numeric: list[int]) -> Iterator[tuple[int, dict[int, int], bool]]:
    """Each column that could be the balance, how others could move it, and which way it runs."""
    for column in reversed(numeric[-2:]):
        others = [index for index in numeric if index != column]
        for moving in (own for size in (1, 2, 3) for own in combinations(others, size)):
            for signs, backward in product(product((1, -1), repeat=len(moving)), (False, True)):
                yield column, dict(zip(moving, signs, strict=True)), backward


def _steps(
    cents: dict[int, Cents],
    rows: list[int],
    labelled: set[int],
    column: int,
    signs: dict[int, int],
    backward: bool,
) -> list[Step]:
    """A row that is `labelled` as a total counts only if the balance shows it to be a payment."""
    # One column with no signs may leave it to a letter or a colour which way the money went.
    unsigned = len(cents) == 2 and all((n or 0) >= 0 for i in signs for n in cents[i])
    steps, last = [], None
    moves: dict[int, int] = {}
    for row in reversed(rows) if backward else rows:
        if move := sum(sign * (cents[index][row] or 0) for index, sign in signs.items()):
            moves[row] = move
        printed = cents[column][row]
        if printed is None:
            continue
        if last is not None:
            if not _explain(list(moves.values()), printed - last, unsigned):
                if row in labelled and move:
                    del moves[row]
                    continue
                moves = {n: move for n, move in moves.items() if n not in labelled}
            fits = _explain(list(moves.values()), printed - last, unsigned)
            steps.append(
                Step(row, printed, printed if fits else last + sum(moves.values()), [*moves])
            )
        elif row in labelled and move:
            continue
        last, moves = printed, {}
    return steps


def _explain(moves: list[int], change: int, unsigned: bool) -> bool:
    ways = product(*((move, -move) for move in moves)) if unsigned and len(moves) < 9 else [moves]
    return any(sum(way) == change for way in ways)
