"""Queries' results, each kept in a temporary table with the lineage of its rows."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import wording
from desktop_agent_sandbox.lineage.cells import Cells, Filter, Term, either
from desktop_agent_sandbox.lineage.found import Positions, require
from desktop_agent_sandbox.lineage.known import Table
from desktop_agent_sandbox.lineage.queries import expressions
from desktop_agent_sandbox.lineage.wording import Meaning
from desktop_agent_sandbox.sql.inspectors import Query, among
from desktop_agent_sandbox.sql.statements import identifier
from desktop_agent_sandbox.watch.syntax import Node

_numbers = itertools.count()


class Relation:
    def __init__(self, query: Query, text: str) -> None:
        self._connection, self.name = query.connection, f"_traced_{next(_numbers)}"
        making = f"CREATE TEMPORARY TABLE {self.name} AS {text}"
        [(self.size,)] = among(query.variables, self._connection.execute, making).fetchall()
        described = self._connection.execute(f"FROM {self.name} LIMIT 0").description
        self.labels: list[str] = [column[0] for column in described]
        # A column of that name would hide DuckDB's own.
        require("rowid" not in map(str.lower, self.labels))
        self.table = Table(Cells(), [Cells(Meaning(label)) for label in self.labels])
        self._values: dict[int, Any] = {}

    def fetched(self, columns: str = "*") -> pd.DataFrame:
        return self._connection.execute(f"SELECT {columns} FROM {self.name}").df()

    def values(self, column: int) -> Any:
        if column not in self._values:
            self._values[column] = self.fetched(identifier(self.labels[column])).iloc[:, 0]
        return self._values[column]

    def drop_last(self, count: int) -> None:
        """The columns that were added to follow its rows."""
        for _ in range(count):
            column = identifier(self.labels.pop())
            self._connection.execute(f"ALTER TABLE {self.name} DROP COLUMN {column}")


def positions_in(values: Any) -> Positions:
    return np.asarray(values.to_numpy(np.int64, na_value=-1))


class Side:
    """One table of a FROM, and which of its rows each row of the result has."""

    def __init__(self, alias: str, relation: Relation, labels: Sequence[str]) -> None:
        self.alias, self.relation = alias, relation
        self.labels = [label.lower() for label in (*labels, *relation.labels[len(labels) :])]
        # Columns that `*` leaves out, as USING has made them one with another side's.
        self.merged: set[str] = set()
        self.filters: list[Filter] = []
        self.is_lookup = False


class Scope:
    """The rows that a query's FROM and WHERE give, or some of them."""

    def __init__(
        self, sides: Sequence[Side], positions: Sequence[Positions], lead: int | None
    ) -> None:
        self.sides, self.positions, self._lead = sides, positions, lead
        self._tables = [
            side.relation.table.taken(side.relation.size, at, side.filters, side.is_lookup)
            for side, at in zip(sides, positions, strict=True)
        ]

    @property
    def rows(self) -> Cells:
        if self._lead is None:
            return Cells()
        order = sorted(range(len(self.sides)), key=lambda number: number != self._lead)
        return self._first_present([(number, self._tables[number].rows) for number in order])

    def column(self, reference: Node) -> Term:
        places = places_of(self.sides, reference)
        if not places:
            return Term(Cells(Meaning(reference["column_names"][-1])))
        cells = self._first_present([(n, self._tables[n].columns[column]) for n, column in places])
        number, column = places[0]
        values = self.sides[number].relation.values(column)
        actual = values.reindex(self.positions[number]).reset_index(drop=True)
        return Term(cells, None if places[1:] else actual)

    def _first_present(self, choices: list[tuple[int, Cells]]) -> Cells:
        *earlier, (_, cells) = choices
        for number, own in reversed(earlier):
            is_present = self.positions[number] >= 0
            cells = own if is_present.all() else either(is_present, own, cells)
        return cells


def places_of(sides: Sequence[Side], reference: Node) -> list[tuple[int, int]]:
    """The side and the column that a name stands for. There are two for a key of USING."""
    *tables, name = (part.lower() for part in reference["column_names"])
    return [
        (number, side.labels.index(name))
        for number, side in enumerate(sides)
        if name in side.labels and tables[-1:] in ([], [side.alias.lower()])
    ]


def meaning_among(sides: Sequence[Side], node: Node) -> Meaning:
    def of_atom(atom: Node) -> Meaning:
        if atom["class"] == "COLUMN_REF":
            for number, column in places_of(sides, atom):
                return sides[number].relation.table.columns[column].meaning
            return Meaning(atom["column_names"][-1])
        if atom["class"] == "SUBQUERY":
            is_one = atom["subquery_type"] == "SCALAR"
            return Meaning("the result of another query") if is_one else _matched(atom, sides)
        function, _ = expressions.TOTALS.get(atom["function_name"].lower(), ("", {}))
        if not function:
            return Meaning(atom["function_name"].replace("_", " "))
        given = [each["expression"] for each in atom.get("arguments", ())]
        if function in ("size", "count"):
            return Meaning(wording.of("size", ""))
        return Meaning(wording.of(function, meaning_among(sides, given[0]).words))

    return expressions.meaning(node, of_atom)


def _matched(subquery: Node, sides: Sequence[Side]) -> Meaning:
    subject = meaning_among(sides, subquery["child"]).words if "child" in subquery else "it"
    return Meaning(
        f"{subject} has a match in another query", f"{subject} has none in another query"
    )
