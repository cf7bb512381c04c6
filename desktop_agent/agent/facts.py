"""What a model is told of the data beyond its columns' names: values, ranges, keys and matches."""

from collections.abc import Iterator, Mapping
from itertools import permutations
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
    """One for each column, at most. Small whole numbers fit by chance, so they need a name."""
    found: dict[tuple[str, str], tuple[tuple[bool, float], Key]] = {}
    for (name, table), (other_name, other) in permutations(tables.items(), 2):
        for key_name, key in other.columns.items():
            if key.distinct != other.rows or key.distinct < 2 or not key.values:
                continue
            known = set(key.values)
            for column, contents in table.columns.items():
                named = _is_named_for(column, key_name, other_name)
                if not contents.values or bool(contents.low) != bool(key.low):
                    continue
                if key.low and not (
                    is_identifier(key_name) and (named or _is_telling(contents, key))
                ):
                    continue
                # Of two tables with one row for each value, the smaller refers to the larger.
                if contents.distinct == table.rows and (table.rows, name) > (
                    other.rows,
                    other_name,
                ):
                    continue
                share = len(known.intersection(contents.values)) / len(contents.values)
                if share >= FOUND_IN_KEY or (named and share and not key.is_complete):
                    rival = (named, share), Key(name, contents.column, other_name, key.column)
                    found[name, column] = max(rival, found.get((name, column), rival))
    return (key for _, key in found.values())


def _is_telling(numbers: Contents, key: Contents) -> bool:
    """Whether they are all among keys that do not simply count from 1."""
    return key.low not in ("0", "1") and numbers.distinct > 2 and {*numbers.values} <= {*key.values}


def _is_named_for(column: str, key: str, table: str) -> bool:
    """As customer_id is for the column customer_id, or for the column id of customers."""
    stem = column.split("_")[0]
    return column == key != "id" or (len(stem) > 2 and stem[:5] in plain(table))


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
