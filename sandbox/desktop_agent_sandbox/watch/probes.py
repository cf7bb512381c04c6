"""The small queries that measure what a statement is about to do to its rows."""

import json
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from desktop_agent_sandbox.sql.inspectors import Query, among
from desktop_agent_sandbox.sql.statements import identifier, literal
from desktop_agent_sandbox.watch.amounts import measures
from desktop_agent_sandbox.watch.conversions import BLANKS
from desktop_agent_sandbox.watch.matching import MAX_KEYS_COMPARED, Side
from desktop_agent_sandbox.watch.origins import Origin
from desktop_agent_sandbox.watch.stacks import any_shared
from desktop_agent_sandbox.watch.syntax import Node

# Of a stack that has to be fetched to be judged.
_MAX_ROWS = 1_000_000
_MAX_MEASURES = 6
_NUMERIC = ("INT", "DOUBLE", "FLOAT", "DECIMAL")


class Table(NamedTuple):
    """One side of a join, whose `query` gives its keys as _key0, _key1... and then its columns."""

    query: str
    origin: Origin
    columns: list[str]
    numeric: list[str]
    kept: bool


class Probes:
    def __init__(self, query: Query) -> None:
        self._query = query

    def rows(self, text: str) -> list[Any]:
        rows: list[Any] = self._run(text).fetchall()
        return rows

    def in_transaction(self) -> bool:
        """Where a probe that failed would spoil the code's own work."""
        return self.rows("SELECT txid_current()") == self.rows("SELECT txid_current()")

    def parsed(self, text: str) -> Node | None:
        [(tree,)] = self.rows(f"SELECT json_serialize_sql({literal(text)}, skip_null := true)")
        found = json.loads(tree).get("statements")
        return found[0]["node"] if found else None

    def texts(self, *queries: Node) -> list[str]:
        trees = (json.dumps({"error": False, "statements": [{"node": each}]}) for each in queries)
        calls = ", ".join(f"json_deserialize_sql({literal(tree)})" for tree in trees)
        return list(self.rows(f"SELECT {calls}")[0])

    def columns(self, text: str) -> dict[str, bool]:
        """Each column's name, and whether it holds numbers."""
        described = among(self._query.variables, self._query.connection.sql, text).description
        return {
            name: any(word in str(kind) for word in _NUMERIC) and str(kind) != "INTERVAL"
            for name, kind, *_ in described
        }

    def frame(self, text: str) -> Any:
        return self._run(f"SELECT * FROM ({text}) LIMIT {_MAX_ROWS}").df()

    def share_rows(self, parts: list[str], columns: list[str]) -> bool:
        """Whether two of the queries have a row in common."""
        row = f"hash({', '.join(map(identifier, columns))})"
        hashes = (f"SELECT {row} AS row FROM ({part})" for part in parts)
        return any_shared(self._run(text).fetchnumpy()["row"] for text in hashes)

    def blanked(self, text: str) -> tuple[int, list[str]]:
        """`text` selects a value and its conversion. How many were lost, and some of them."""
        blanks = ", ".join(map(literal, BLANKS))
        [(count, some)] = self.rows(
            f"SELECT count(*), min(value::TEXT, 20) FROM ({text}) AS _(value, converted) "
            f"WHERE converted IS NULL AND lower(trim(value::TEXT)) NOT IN ({blanks})"
        )
        return count, list(dict.fromkeys(some or ()))

    def sides(self, left: Table, right: Table, keys: int) -> tuple[Side, Side]:
        """Counts the rows of each key, and then lumps together the keys that fared alike."""
        names = ", ".join(f"_key{at}" for at in range(keys))
        tables = {"l": left, "r": right}

        @cache
        def lumps(side: str = "l", added: str = "") -> Any:
            """Of each lump: both sides' rows for a key and in all, and the sum of `added`."""
            sums = {"l": "0", "r": "0"} | ({side: f"sum({identifier(added)})"} if added else {})
            by_key = [
                f"(SELECT {names}, count(*) AS {at}n, {sums[at]} AS {at}s FROM ({table.query}) "
                f"GROUP BY {names}) AS {at}"
                for at, table in tables.items()
            ]
            found = self.rows(
                f"SELECT ln, rn, sum(ln), sum(rn), sum({side}s)::DOUBLE FROM {by_key[0]} "
                f"FULL JOIN {by_key[1]} USING ({names}) GROUP BY ln, rn ORDER BY ln, rn"
            )
            return np.nan_to_num(np.array(found, float).reshape(-1, 5)).T

        left_each, right_each, left_rows, right_rows, _ = lumps()

        def side(at: str, other: Table, rows: Any, partners: Any) -> Side:
            table = tables[at]

            def distinct(unmatched: bool) -> list[Any]:
                alone = f"ANTI JOIN ({other.query}) USING ({names})" * unmatched
                return self.rows(
                    f"SELECT DISTINCT {names} FROM ({table.query}) {alone} "
                    f"LIMIT {MAX_KEYS_COMPARED}"
                )

            @cache
            def has_copies() -> bool:
                return not self.rows(
                    f"SELECT 1 FROM (SELECT DISTINCT * FROM ({table.query})) "
                    f"GROUP BY {names} HAVING count(*) > 1 LIMIT 1"
                )

            return Side(
                table.origin,
                table.columns,
                measures(table.numeric)[:_MAX_MEASURES],
                rows,
                partners,
                # Only a fault needs its size.
                lambda name: lumps(at, name)[-1],
                distinct,
                has_copies,
                table.kept,
            )

        return side("l", right, left_rows, right_each), side("r", left, right_rows, left_each)

    def _run(self, text: str) -> Any:
        return among(self._query.variables, self._query.connection.execute, text)
