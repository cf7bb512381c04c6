"""Noticing pandas joins that multiply rows, or leave many without a match."""

from types import ModuleType
from typing import Any, NamedTuple

from desktop_agent_sandbox.watch.callers import WatchedCall, observe, pandas_entry
from desktop_agent_sandbox.watch.observed import Observed

_MANY_UNMATCHED = 0.05


class _Side(NamedTuple):
    name: str
    rows: int
    matched: int
    # The rows that found more than one partner.
    repeated: int


def install(pandas: ModuleType) -> None:
    # Private, but every spelling of a join ends here, with the rows already paired.
    observe(pandas.core.reshape.merge._MergeOperation, "_get_join_info", _joined)


def _joined(observed: Observed, call: WatchedCall) -> None:
    join = call.args[0]
    if type(join).__name__ != "_MergeOperation" or join.anti_join:
        return
    if pandas_entry(call.caller) not in ("merge", "join"):
        return
    index, left_rows, right_rows = call.result
    main, other = _sides(join, len(index), left_rows, right_rows)
    if join.how == "right":
        main, other = other, main
    keys = ", ".join(f"“{key}”" for key in join.left_on if isinstance(key, str))
    subject = f"The join on {keys}" if keys else "A join"

    # Customers joined to their orders mostly repeat, by design. A lookup's stray duplicates do not.
    if main.repeated and (other.repeated or main.repeated * 2 <= main.matched):
        observed.warn(
            f"{subject} multiplied rows: {main.repeated:,} of the {main.name} table's "
            f"{main.rows:,} rows matched more than one row of the {other.name}, giving "
            f"{len(index):,} rows. Totals may count them more than once."
        )

    # An indicator shows that the code is looking for the unmatched rows itself.
    if join.indicator:
        return
    if join.how == "outer":
        checked = [main, other]
    elif join.how == "inner" and main.repeated and not other.repeated:
        checked = [other]  # The first table is the lookup, and unused entries do no harm.
    else:
        checked = [main]
    fate = "were left out" if join.how == "inner" else "have blanks in the added columns"
    for side in checked:
        unmatched = side.rows - side.matched
        if unmatched and unmatched >= side.rows * _MANY_UNMATCHED:
            observed.warn(
                f"{subject} found no match for {unmatched:,} of the {side.name} table's "
                f"{side.rows:,} rows. Rows with no match {fate}."
            )


def _sides(join: Any, length: int, left_rows: Any, right_rows: Any) -> tuple[_Side, _Side]:
    """Each array gives the source row of each joined row: -1 for none, or None for all in order."""
    import numpy

    left, right = (numpy.arange(length) if r is None else r for r in (left_rows, right_rows))
    paired = (left >= 0) & (right >= 0)

    def side(name: str, table: Any, rows: Any) -> _Side:
        partners = numpy.bincount(rows[paired])
        return _Side(name, len(table), int((partners > 0).sum()), int((partners > 1).sum()))

    return side("first", join.left, left), side("second", join.right, right)
