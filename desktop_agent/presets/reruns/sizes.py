"""Warnings that a run's input is much larger or smaller than it was."""

from collections.abc import Iterator
from itertools import islice
from statistics import median, median_low

from desktop_agent.presets.differences import shown
from desktop_agent.presets.queries import jumps
from desktop_agent.presets.reruns.rerun import Rerun
from desktop_agent.presets.reruns.series import Series, Table, listed
from desktop_agent_sandbox.protocol.text import some_of

FACTOR = 2
# So far from the others, a file is in another unit, such as cents.
OTHER_UNIT = 20
NAMED = 3


def warnings(rerun: Rerun) -> Iterator[str]:
    """One for each series. Only columns that the code names are totalled."""
    for series, was in rerun.pairs:
        names = {name: None for table in series for name in table.amounts if name in rerun.code}
        found = (text for column in (*names, None) for text in _jumps(series, was, column, rerun))
        yield from islice(found, 1)
    yield from jumps(rerun.now.queries, rerun.before.queries, FACTOR)


def _jumps(series: Series, was: Series, column: str | None, rerun: Rerun) -> Iterator[str]:
    what = "The number of rows" if column is None else f"The total of “{column}”"
    old, new = _amounts(was, column), _amounts(series, column)
    if old and new and not (rerun.chosen and _are_other_branches(old, new)):
        # One odd month among twelve hardly moves the sum.
        usual = _usual(old)
        odd = [t for t in new if not t.is_unchanged and _is_odd(t, new[t], old, usual)]
        if odd and len(old) + len(new) > 2:
            had = " to ".join(dict.fromkeys(map(shown, (min(usual), max(usual)))))
            yield f"{what} is unusual in {_with_amounts(odd, new)}. Last time, each file had {had}."
        before, total = sum(old.values()), sum(new.values())
        is_told = any(table.path in rerun.told for table in old)
        has_lost = all(table.namesake for table in new) and not is_told
        if odd or (len(new) < len(old) and has_lost and _is_far(total, [before])):
            yield f"{what} went from {shown(before)} to {shown(total)}, in {listed(new)}."
    if column and len(new) > 2 and rerun.before.standing == "unchecked":
        each = {table: abs(amount) / (table.read.rows or 1) for table, amount in new.items()}
        usual_row = median(each.values())
        if odd := [table for table in new if each[table] > OTHER_UNIT * usual_row > 0]:
            others = shown(median(amount for table, amount in new.items() if table not in odd))
            yield f"{what} is unusual in {_with_amounts(odd, new)}. The others have about {others}."


def _are_other_branches(old: dict[Table, float], new: dict[Table, float]) -> bool:
    """Whether a parameter has picked another branch's files, whose size is its own."""
    return {table.member for table in old}.isdisjoint(table.member for table in new)


def _is_odd(table: Table, amount: float, old: dict[Table, float], usual: list[float]) -> bool:
    if not _is_far(amount, usual):
        return False
    own = {each: old[each] for each in old if each.member == table.member}
    ranges = [_usual(own)] if own else []
    # A file that grows through the year is judged month by month.
    rates = [was / each.months for each, was in own.items() if each.months != table.months]
    ranges += [[rate * table.months] for rate in rates if table.dates]
    return all(_is_far(amount, each) for each in ranges)


def _usual(amounts: dict[Table, float]) -> list[float]:
    """Without any in another unit, which would hide the next such file once it is accepted."""
    middle = median_low(map(abs, amounts.values()))
    return [
        amount for amount in amounts.values() if abs(amount) <= OTHER_UNIT * middle or not middle
    ]


def _amounts(series: Series, column: str | None) -> dict[Table, float]:
    return {
        table: table.read.rows if column is None else table.amounts[column]
        for table in series
        if table.read.rows is not None and (column is None or column in table.amounts)
    }


def _with_amounts(tables: Series, amounts: dict[Table, float]) -> str:
    return some_of([f"{table.name} ({shown(amounts[table])})" for table in tables], NAMED)


def _is_far(amount: float, usual: list[float]) -> bool:
    low, high = min(usual), max(usual)
    return not min(low / FACTOR, low * FACTOR) <= amount <= max(high / FACTOR, high * FACTOR)
