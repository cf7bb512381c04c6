"""The verdict on tables that are stacked: do their columns agree, and do they overlap?"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, pairwise
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.protocol.steps import Finding, FindingKind
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.protocol.text import figure, some_of
from desktop_agent_sandbox.watch.amounts import (
    file_names,
    is_amount,
    lowered,
    measures,
    numeric_columns,
    quoted,
    size,
    words_of,
)
from desktop_agent_sandbox.watch.callers import WatchedCall, by_the_step, observe
from desktop_agent_sandbox.watch.observed import Observed, current
from desktop_agent_sandbox.watch.origins import (
    Mark,
    Origin,
    add_marks,
    came_from,
    origin_of,
    read_from,
    set_origin,
)

_DOCUMENT = re.compile(
    r"^(id|ref|reference)$|^(order|invoice|transaction|txn|receipt|payment|ticket|sale|booking)"
    r"( ?(id|no|nr|number|ref|#))?\.?$"
)
_DATE = re.compile(r"date|datum|fecha|time|\bday\b")
# So many rows in a row are not the same by chance.
_RUN = 3


def install(pandas: ModuleType) -> None:
    observe(pandas, "concat", _concatenated)


def _concatenated(observed: Observed, call: WatchedCall) -> None:
    """`codes` has made a list of what may have been a generator."""
    if call.kwargs.get("axis", 0) not in (0, "index") or not by_the_step(call):
        return
    given = call.argument(0, "objs")
    parts = [
        part
        for part in (given.values() if isinstance(given, dict) else given)
        if isinstance(part, pd.DataFrame) and len(part) and origin_of(part).sources
    ]
    if len(parts) > 1:
        labelled = isinstance(given, dict) or "keys" in call.kwargs
        findings, marks = verdict(parts, labelled)
        for finding in findings:
            observed.find(finding)
        add_marks(call.result, marks)


def set_was_read(table: Any, reads: Sequence[Read]) -> None:
    """`read_table` has stacked these files itself."""
    whole = Origin(frozenset(source for read in reads for source in read_from(read).sources))
    reads = [read for read in reads if read.rows]
    for observed in current if len(reads) > 1 else ():
        # A check that fails must not fail the step.
        with suppress(Exception):
            findings, marks = _verdict_on_set(table, reads)
            for finding in findings:
                observed.find(finding)
            whole = whole.marked(*marks)
    set_origin(table, whole)


def _verdict_on_set(table: Any, reads: Sequence[Read]) -> tuple[list[Finding], list[Mark]]:
    shapes = [tuple(column.name for column in read.columns) for read in reads]
    edges = np.cumsum([0, *(read.rows or 0 for read in reads)])
    # Taking a thousand files apart again costs more than reading them did.
    hashes = _quick_hash(table, list(table.select_dtypes("number")))
    if len(set(shapes)) == 1 and not any_shared(np.split(hashes, edges[1:-1])):
        return sound(tuple(read.path for read in reads)), []
    by_shape = {shape: table[list(shape) or table.columns[:-1]] for shape in set(shapes)}
    parts = []
    for read, shape, (start, end) in zip(reads, shapes, pairwise(edges), strict=True):
        parts.append(by_shape[shape].iloc[start:end])
        came_from(parts[-1], read)
    return verdict(parts, labelled=True)


def verdict(parts: Sequence[Any], labelled: bool = False) -> tuple[list[Finding], list[Mark]]:
    """`labelled`: the result says which part each row came from."""
    marks = [*_differing_columns(parts), *_overlap(parts, labelled)]
    findings = [mark.finding for mark in marks if mark.told]
    # A stack that grows in a loop still has the faults of the stack before it.
    open_marks = [*marks, *(mark for part in parts for mark in origin_of(part).marks)]
    faulty = {mark.finding.kind for mark in open_marks}
    return findings + [each for each in sound(_files(parts)) if each.kind not in faulty], marks


def about_files(kind: FindingKind, text: str, files: tuple[str, ...]) -> Finding:
    return Finding(kind, text, lowered(file_names([path]) for path in files), files)


def sound(files: tuple[str, ...]) -> list[Finding]:
    return [about_files("columns_differ", "", files), about_files("stacked_twice", "", files)]


def _files(parts: Sequence[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for part in parts for path in origin_of(part).files))


def _finding(kind: FindingKind, text: str, parts: Sequence[Any]) -> Finding:
    return about_files(kind, text, _files(parts))


def _name(part: Any) -> str:
    sources = origin_of(part).sources
    sheets = {source.sheet for source in sources}
    sheet = f" ({sheets.pop()})" if len(sources) == 1 and None not in sheets else ""
    return file_names(origin_of(part).files) + sheet or "one part"


def _differing_columns(parts: Sequence[Any]) -> Iterator[Mark]:
    parts = list(map(_as_read, parts))
    shared = set.intersection(*(set(part.columns) for part in parts))
    own = {tuple(name for name in part.columns if name not in shared): part for part in parts}
    if len({origin_of(part).sources for part in parts}) == 1 or not any(own):
        return
    names = list(dict.fromkeys(name for each in own for name in each))
    # Each has a column that the other lacks, so one column probably goes by two names.
    renamed = any({*one} - {*other} and {*other} - {*one} for one, other in combinations(own, 2))
    totals: dict[Any, float] = {}
    for part in parts:
        for name in measures(n for n in numeric_columns(part) if n not in shared):
            totals[name] = totals.get(name, 0) + float(part[name].sum())
    if not renamed:
        for name in filter(is_amount, totals):
            lacking = [part for part in parts if name not in part.columns]
            rows = size(sum(map(len, lacking)), sum(map(len, parts)))
            text = (
                f"There is no column {quoted([name])} in {some_of(list(map(_name, lacking)), 3)}, "
                f"so its total leaves out {rows}."
            )
            yield Mark(
                "lacking", _finding("columns_differ", text, parts), frozenset(lowered([name]))
            )
        return
    each = [f"{_name(part)} has {quoted(columns)}" for columns, part in own.items() if columns]
    text = f"The stacked tables' columns differ: {some_of(each, 4)}."
    if len(totals) > 1:
        shares = [f"{figure(total)} under {quoted([name])}" for name, total in totals.items()]
        text += f" So {figure(sum(totals.values()))} is split into {some_of(shares, 4)}."
    else:
        text += f" Each is blank in the others' share of the {sum(map(len, parts)):,} rows."
    finding = _finding("columns_differ", text, parts)
    total = sum(totals.values()) if len(totals) > 1 else None
    yield Mark("lacking", finding, frozenset(lowered(names)), total=total, told=True)


def _as_read(part: Any) -> Any:
    """Without the amounts that its file lacks, and that the code has added as blanks."""
    read = {name for source in origin_of(part).sources for name in source.columns}
    added = (name for name in part.columns if str(name).lower() not in read and is_amount(name))
    blank = [name for name in added if part[name].isna().all()]
    return part.drop(columns=blank) if blank else part


def _overlap(parts: Sequence[Any], labelled: bool) -> Iterator[Mark]:
    shared = [name for name in parts[0].columns if all(name in part.columns for part in parts)]
    read = {name for part in parts for each in origin_of(part).sources for name in each.columns}
    # A column that the code added to name each part's file would hide that the rows are the same.
    labels = [n for n in shared if str(n).lower() not in read and all(map(_constant(n), parts))]
    columns = [name for name in shared if name not in labels]
    labelled = labelled or any(len({part[n].iloc[0] for part in parts}) > 1 for n in labels)
    if len(columns) < 2:
        return
    owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    first = _first_owner(parts, columns, owner)
    if first is None:
        return
    twice, pairs, start = [], [], 0
    for at, part in enumerate(parts):
        earlier = first[start : (start := start + len(part))]
        for other in np.unique(earlier[earlier != at]):
            if _is_overlap(parts[other], part, earlier == other, columns, labelled):
                twice.append(part[earlier == other])
                pairs.append((parts[other], part))
    if not twice:
        return
    rows, all_rows = sum(map(len, twice)), len(owner)
    worth = None
    if names := measures(name for name in numeric_columns(parts[0]) if name in columns):
        part_of, total = (sum(float(p[names[0]].sum()) for p in each) for each in (twice, parts))
        worth = names[0], part_of, total
    where = [
        f"{_name(one)} is stacked twice"
        if _name(one) == _name(other)
        else f"{_name(other)} repeats rows of {_name(one)}"
        for one, other in pairs
    ]
    verb = "is" if rows == 1 else "are"
    text = f"{size(rows, all_rows, worth)} {verb} counted twice: {some_of(where, 3)}."
    finding = _finding("stacked_twice", text, parts)
    yield Mark("repeats", finding, frozenset(lowered(columns)), all_rows - rows, told=True)


def _constant(name: Any) -> Any:
    return lambda part: bool((part[name] == part[name].iloc[0]).all())


def any_shared(hashes: Iterable[Any]) -> bool:
    """Whether two of these arrays have a value in common."""
    each = [np.sort(values) for values in hashes]
    every = np.sort(np.concatenate(each))
    return _repeats(every) > sum(map(_repeats, each))


def _repeats(ordered: Any) -> int:
    return int((ordered[1:] == ordered[:-1]).sum())


def _quick_hash(part: Any, columns: list[Any]) -> Any:
    hashes = np.zeros(len(part), np.uint64)
    for name in columns:
        bits = part[name].to_numpy(float, na_value=0).view(np.uint64)
        hashes = hashes * np.uint64(1_000_003) + (bits ^ (bits >> np.uint64(32)))
    return hashes


def _first_owner(parts: Sequence[Any], columns: list[Any], owner: Any) -> Any:
    """For each row, the first part that has one like it. None if that is surely its own."""
    # Numbers are quick to compare, and mostly settle it.
    numbers = [name for name in columns if all(part[name].dtype.kind in "iuf" for part in parts)]
    if not any_shared(_quick_hash(part, numbers) for part in parts):
        return None
    stack = pd.concat([part[columns] for part in parts], ignore_index=True)
    codes = pd.factorize(pd.util.hash_pandas_object(stack, index=False).to_numpy())[0]
    earliest = np.empty(len(codes), np.int64)
    earliest[codes[::-1]] = owner[::-1]
    return earliest[codes]


def _is_overlap(one: Any, other: Any, again: Any, columns: list[Any], labelled: bool) -> bool:
    """Two months can well hold an equal row by chance, such as the rent."""
    if origin_of(one).sources == origin_of(other).sources:
        narrowed = origin_of(one).narrowed or origin_of(other).narrowed
        return bool(again.all()) and not narrowed and not labelled
    numbered = any(_DOCUMENT.match(words_of(name)) and other[name].is_unique for name in columns)
    if numbered and (not labelled or _dates(other, columns)):
        return True
    for name in _dates(other, columns)[:1]:
        days = one[name].dropna()
        in_both = other[name].between(days.min(), days.max())
        return bool(again.sum() * 2 > in_both.sum())
    runs = np.convolve(again, np.ones(_RUN), "valid") if len(again) >= _RUN else np.zeros(1)
    at_an_end = runs[0] == _RUN or runs[-1] == _RUN
    return not labelled and bool(at_an_end or (again.all() and len(again) > 1))


def _dates(table: Any, columns: list[Any]) -> list[Any]:
    return [n for n in columns if table[n].dtype.kind == "M" or _DATE.search(words_of(n))]
