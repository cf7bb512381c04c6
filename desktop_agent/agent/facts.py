"""What a model is told of the data beyond its columns' names: values, ranges, keys and matches."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from desktop_agent.checks.cells import Match, is_identifier, matches, plain
from desktop_agent_sandbox.protocol.tables import Contents

LONGEST_LISTED = 40
MOST_MATCHES = 8
# The share of a column's values that another must hold, to be its key. Real data has orphans.
FOUND_IN_KEY = 0.8


class Holdings(NamedTuple):
    """What one table holds, or a stack of them."""

    rows: int | None
    # By plain name.
    columns: Mapping[str, Contents]


class Key(NamedTuple):
    """A column whose values each stand for one row of another table."""

    table: str
    column: str
    other_table: str
    other_column: str


class _Place(NamedTuple):
    table: str
    # Its plain name.
    column: str
    contents: Contents
    rows: int
    # A table's first column is often its key, whatever it is called.
    is_first: bool
    # How many of its table's columns hold text, as a list of names has more than a list of stock.
    texts: int


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def summary(contents: Contents, most_values: int) -> str:
    """A column's range, or all its values if they are few. Empty if neither can be told."""
    if contents.low:
        return contents.low if contents.distinct == 1 else f"{contents.low} to {contents.high}"
    values = sorted(contents.values)
    fit = all(len(value) <= LONGEST_LISTED and value.isprintable() for value in values)
    if fit and contents.is_complete and len(values) <= most_values:
        return ", ".join(map(literal, values))
    return ""


def keys(tables: Mapping[str, Holdings]) -> Iterator[Key]:
    """One for each column, at most."""
    unique = [
        _Place(name, column, contents, table.rows, at == 0, _texts(table))
        for name, table in tables.items()
        for at, (column, contents) in enumerate(table.columns.items())
        if contents.values and contents.distinct == table.rows and table.rows > 1
    ]
    for name, table in tables.items():
        for at, (column, contents) in enumerate(table.columns.items()):
            own = _Place(name, column, contents, table.rows or 0, at == 0, _texts(table))
            fitting = [key for key in unique if key.table != name and _refers(own, key)]
            # Of tables that all have one row for each value, one is the home of those values.
            rivals = [*fitting, own] if own in unique else fitting
            if rivals and (key := max(rivals, key=partial(_rank, column))) is not own:
                yield Key(name, contents.column, key.table, key.contents.column)


def _texts(table: Holdings) -> int:
    return sum(not contents.low for contents in table.columns.values())


def _refers(own: _Place, key: _Place) -> bool:
    values, known = own.contents.values, key.contents
    if not values or bool(own.contents.low) != bool(known.low):
        return False
    share = len(set(known.values).intersection(values)) / len(values)
    named = own.column == key.column != "id" or _is_named_for(own.column, key.table)
    if known.low:
        # Numbers that count from 1 fit any other small numbers by chance.
        is_telling = known.low not in ("0", "1") and len(values) > 2 and share == 1
        if not ((is_identifier(key.column) or key.is_first) and (named or is_telling)):
            return False
    return share >= FOUND_IN_KEY or (named and share > 0 and not known.is_complete)


def _rank(column: str, key: _Place) -> tuple[bool, int, int, str]:
    return _is_named_for(column, key.table), key.rows, key.texts, key.table


def _is_named_for(column: str, table: str) -> bool:
    """As customer_id and cust_no are for the table of customers."""
    stem = column.split("_")[0]
    return len(stem) > 2 and stem[:5] in plain(table)


def named_cells(request: str, tables: Mapping[str, Holdings]) -> list[tuple[str, Match]]:
    """The cells that the request names, each with its table."""
    names = [*tables, *(column for table in tables.values() for column in table.columns)]
    found = [
        (name, match)
        for name, table in tables.items()
        for match in matches(request, table.columns.values(), names)
        if match.value.isprintable()
    ]
    return sorted(found, key=lambda each: not each[1].is_whole)[:MOST_MATCHES]
