"""Warnings that a run's input is much larger or smaller than the last run's."""

from collections.abc import Iterator, Sequence

from desktop_agent.presets.differences import shown
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.protocol.text import some_of

FACTOR = 2
NAMED = 3


def jumps(before: Sequence[Read], now: Sequence[Read], code: str) -> Iterator[str]:
    """For one input. Only columns that the code names are totalled, which leaves out most IDs."""
    names = {c.name: None for read in before for c in read.columns if c.total is not None}
    for column in (None, *(name for name in names if name in code)):
        what = "The number of rows" if column is None else f"The total of “{column}”"
        old, new = _amounts(before, column), _amounts(now, column)
        if not (old and new):
            continue
        was, total = sum(old.values()), sum(new.values())
        low, high = min(old.values()), max(old.values())
        # One odd month among twelve hardly moves the sum.
        odd = [path for path, amount in new.items() if _is_far(amount, low, high)]
        if odd and len(old) > 1:
            files = some_of([f"{path} ({shown(new[path])})" for path in odd], NAMED)
            usual = f"{shown(low)} to {shown(high)}"
            yield f"{what} is unusual in {files}. Last time, each file had {usual}."
        elif _is_far(total, was, was):
            files = some_of(list(new), NAMED)
            yield f"{what} went from {shown(was)} to {shown(total)}, in {files}."


def _amounts(reads: Sequence[Read], column: str | None) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for read in reads:
        totals = [each.total or 0 for each in read.columns if each.name == column]
        if read.rows is not None and (column is None or totals):
            amounts[read.path] = amounts.get(read.path, 0) + (totals[0] if totals else read.rows)
    return amounts


def _is_far(amount: float, low: float, high: float) -> bool:
    return not min(low / FACTOR, low * FACTOR) <= amount <= max(high / FACTOR, high * FACTOR)
