"""Watching pandas' joins and lookups: `merge`, `join`, `map` and `isin`."""

from collections.abc import Iterable, Mapping
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.watch.amounts import lowered, measures, numeric_columns, quoted, size
from desktop_agent_sandbox.watch.callers import WatchedCall, by_the_step, observe
from desktop_agent_sandbox.watch.matching import MAX_KEYS_COMPARED, Join, Side, near_miss
from desktop_agent_sandbox.watch.observed import Observed
from desktop_agent_sandbox.watch.origins import Mark, Origin, add_marks, filtered, origin_of

# On the very Series that `isin` gave: what was looked up, and in what.
_LOOKUP = "_watched_lookup"
# On a join that is under way, for its result.
_MARKS = "_watched_marks"


def install(pandas: ModuleType) -> None:
    # Private, but every spelling of a join ends here, with the rows already paired.
    operation = pandas.core.reshape.merge._MergeOperation
    observe(operation, "_get_join_info", _paired)
    observe(operation, "get_result", _joined)
    observe(pandas.Series, "map", _mapped)
    observe(pandas.Series, "isin", _looked_up)
    observe(pandas.Series, "__invert__", _inverted)
    observe(pandas.DataFrame, "_getitem_bool_array", _picked)
    observe(pandas.core.indexing._LocationIndexer, "_getbool_axis", _picked)


def _paired(observed: Observed, call: WatchedCall) -> None:
    merge = call.args[0]
    if type(merge).__name__ != "_MergeOperation" or not by_the_step(call, "merge", "join"):
        return
    keys = [key for key in merge.left_on if isinstance(key, str)] or [
        name for name in merge.left.index.names if name
    ]
    if merge.anti_join or merge.indicator:
        observed.find_last(Finding("unmatched", "", lowered(keys)))
    if merge.anti_join:
        return
    index, *rows = call.result
    # Each array gives the source row of each joined row: -1 for none, or None for all in order.
    left_rows, right_rows = (np.arange(len(index)) if each is None else each for each in rows)
    paired = (left_rows >= 0) & (right_rows >= 0)
    names = {key for key in (*merge.left_on, *merge.right_on) if isinstance(key, str)}

    def side(table: Any, values: list[Any], rows: Any, kept: bool) -> Side:
        partners = np.bincount(rows[paired], minlength=len(table))
        return side_of(table, values or [table.index], names, partners, kept)

    left = side(merge.orig_left, merge.left_join_keys, left_rows, merge.how in ("left", "outer"))
    right = side(
        merge.orig_right, merge.right_join_keys, right_rows, merge.how in ("right", "outer")
    )
    join = Join(left, right, keys, bool(merge.indicator) or merge.how == "outer")
    findings, marks = join.verdict()
    if not any(finding.text for finding in findings):
        findings = _blanks_matched(merge.left_join_keys, keys, left, right) or findings
    for finding in findings:
        observed.find(finding)
    setattr(merge, _MARKS, marks)


def _blanks_matched(values: list[Any], keys: list[Any], left: Side, right: Side) -> list[Finding]:
    """pandas pairs the rows that have no key at all with each other, as SQL never would."""
    if not values or not right.columns or left.origin.sources & right.origin.sources:
        return []
    met = np.logical_and.reduce([np.asarray(pd.isna(key)) for key in values]) & (left.partners > 0)
    if not met.any():
        return []
    text = (
        f"The join on {quoted(keys)}: {size(int(met.sum()), left.count, left.worth(met))} "
        f"had a blank key, which was matched to a blank key in {right.name}."
    )
    return [Finding("unmatched", text, lowered(right.columns), left.origin.files)]


def _joined(_: Observed, call: WatchedCall) -> None:
    if marks := getattr(call.args[0], _MARKS, None):
        add_marks(call.result, marks)


def side_of(table: Any, keys: list[Any], key_names: set[Any], partners: Any, kept: bool) -> Side:
    @cache
    def amounts(name: Any) -> Any:
        return table[name].to_numpy(float, na_value=0)

    def distinct(unmatched: bool) -> Iterable[tuple[Any, ...]]:
        chosen = partners == 0 if unmatched else slice(None)
        frame = pd.DataFrame({at: pd.Series(key[chosen]).array for at, key in enumerate(keys)})
        some = frame.drop_duplicates().head(MAX_KEYS_COMPARED)
        return zip(*(some[at].tolist() for at in some), strict=True)

    def has_copies() -> bool:
        only_keys = pd.DataFrame({at: pd.Series(key).array for at, key in enumerate(keys)})
        return bool((table.duplicated().to_numpy() >= only_keys.duplicated().to_numpy()).all())

    return Side(
        origin_of(table),
        [name for name in table.columns if name not in key_names],
        measures(name for name in numeric_columns(table) if name not in key_names),
        np.ones(len(table), np.int64),
        partners,
        amounts,
        distinct,
        has_copies,
        kept,
    )


def _mapped(observed: Observed, call: WatchedCall) -> None:
    """A left join, whose blanks do harm only if they are then skipped."""
    values, lookup = call.args[0], call.argument(1, "func", "arg")
    if not isinstance(lookup, Mapping | pd.Series) or not by_the_step(call):
        return
    if origin_of(lookup).summed and values.is_unique:
        totals_placed(observed, lookup, values, origin_of(values))
    about, known = lowered([getattr(lookup, "name", None), values.name]), lookup.keys()
    lost = values[call.result.isna().to_numpy()].dropna()
    # A key that the lookup itself maps to a blank is meant to be one.
    lost = lost[~lost.isin(list(known))] if len(lost) else lost
    if not len(lost):
        observed.find(Finding("unmatched", "", about, origin_of(values).files))
        return
    said = f"Looking up {_name(values)}: {size(len(lost), len(values))} found no match"
    if near := near_miss(_singly(lost.unique()), _singly(known)):
        observed.find(Finding("unmatched", f"{said}. {near}", about))
    elif not origin_of(lookup).narrowed:
        text = f"{said} ({quoted(lost.unique())}), which left blanks that the result skips."
        mark = Mark("gaps", Finding("unmatched", text, about), frozenset())
        add_marks(call.result, [mark])


def _looked_up(_: Observed, call: WatchedCall) -> None:
    if by_the_step(call, "query"):
        call.result.__dict__[_LOOKUP] = call.args[0], call.argument(1, "values")


def _inverted(observed: Observed, call: WatchedCall) -> None:
    """The code is looking for the rows with no match."""
    if found := call.args[0].__dict__.get(_LOOKUP):
        observed.find_last(Finding("unmatched", "", lowered([found[0].name])))


def _picked(observed: Observed, call: WatchedCall) -> None:
    """Keeping the rows that `isin` found is an inner join."""
    owner, mask = call.args[:2]
    table = owner if isinstance(owner, pd.DataFrame | pd.Series) else owner.obj
    if table.ndim == 2 and origin_of(table).marks and by_the_step(call, "__getitem__", "query"):
        filtered(observed, table, call.result)
    if not (found := getattr(mask, "__dict__", {}).get(_LOOKUP)):
        return
    values, known = found
    _kept_if_listed(observed, table, values, mask.to_numpy(np.int64), known, origin_of(known))


def totals_placed(observed: Observed, totals: Any, keys: Any, origin: Origin) -> None:
    """Totals by key are set beside a list of keys, which drops those that the list lacks."""
    if origin_of(totals).summed and totals.index.nlevels == 1:
        found = totals.index.isin(keys).astype(np.int64)
        _kept_if_listed(observed, totals, totals.index, found, keys, origin)


def _kept_if_listed(
    observed: Observed, table: Any, values: Any, found: Any, known: Any, origin: Origin
) -> None:
    table = table if table.ndim == 2 else table.to_frame()
    main = side_of(table, [values.array], {values.name}, found, kept=False)
    listed = pd.Series(known.array if isinstance(known, pd.Series) else list(known))
    lookup = side_of(
        pd.DataFrame(index=listed.index), [listed.array], set(), np.ones(len(listed)), False
    )
    lookup.origin = origin
    if not listed.is_unique:
        main.partners = main.partners * 2
    for finding in Join.of_membership(main, lookup, [values.name]):
        observed.find(finding)


def _singly(keys: Iterable[Any]) -> Iterable[tuple[Any, ...]]:
    return ((key,) for key, _ in zip(keys, range(MAX_KEYS_COMPARED), strict=False))


def _name(values: Any) -> str:
    return quoted([values.name]) if isinstance(values.name, str) else "a column"
