"""Which columns of a table are shares, and so read best as percentages.

A name does not tell: under “Growth %”, 0.5 can be a half or half a percent. So a column is a share
only if its parts add up to one, or the table's other columns show that it is one number divided by
another.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from desktop_agent_sandbox.protocol.tables import Cell, Grid

NAMED = re.compile(
    r"(?i)%|pct|percent|prozent|anteil|growth|margin|change|proportion"
    r"|(?<![a-z])(?<!per[ _])(share(?![ _]price)|var|variance|diff|vs|mom|yoy)(?![a-z])"
)
PART = re.compile(r"(?i)share|proportion|anteil|of[ _]total")
ROWS, COLUMNS = 200, 16
Numbers = Sequence[float | None]


def is_share(grid: Grid, section: int) -> bool:
    if grid.columns[section].type != "number" or not NAMED.search(grid.columns[section].name):
        return False
    own = _numbers(grid.cells[section])
    others = [
        _numbers(cells)
        for at, (column, cells) in enumerate(zip(grid.columns, grid.cells, strict=False))
        if at != section and column.type in ("integer", "number")
    ]
    # A share may have been rounded.
    decimals = next((n for n in (2, 3, 4) if all(v == round(v, n) for v in own if v)), 5)
    slack = 0.6 * 10.0**-decimals

    def gives_it(worked_out: Numbers) -> bool:
        pairs = [(a, b) for a, b in zip(own, worked_out, strict=False) if a and b is not None]
        is_clear = any(abs(a) > 4 * slack for a, _ in pairs)
        return is_clear and all(abs(a - b) <= slack for a, b in pairs)

    parts = [part for part in own if part]
    # Where the last row is the total, it is one itself.
    total = sum(parts[:-1] if parts[-1:] == [1] else parts)
    is_whole = len(parts) > 1 and min(parts) > 0 and abs(total - 1) <= min(slack * len(parts), 0.02)
    if is_whole and PART.search(grid.columns[section].name):
        return True
    return any(map(gives_it, _quotients(others[-COLUMNS:])))


def _numbers(cells: Sequence[Cell]) -> Numbers:
    return [cell if isinstance(cell, int | float) else None for cell in cells[:ROWS]]


def _quotients(columns: Sequence[Numbers]) -> Iterator[Numbers]:
    """Each column over another, over its total or over the row above, and the change in each."""
    pairs: list[tuple[Numbers, Numbers]] = [(a, b) for a, b in permutations(columns, 2)]
    # A table may give a difference and the new value, but not the base.
    pairs += [
        (change, [(n or 0) - (c or 0) for c, n in zip(change, new, strict=False)])
        for change, new in permutations(columns, 2)
    ]
    for each in columns:
        total = sum(filter(None, each))
        # Where the last row is the total, the column adds up to twice as much.
        pairs += [(each, below) for below in ([total] * ROWS, [total / 2] * ROWS, [None, *each])]
    for above, below in pairs:
        parts = [a / b if a is not None and b else None for a, b in zip(above, below, strict=False)]
        yield parts
        for sign in (1, -1):
            yield [None if part is None else sign * (part - 1) for part in parts]
