"""Working through a query from the inside out: its files, frames, views, subqueries and WITH."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import duckdb
import numpy as np

from desktop_agent_sandbox.lineage.cells import Cells, Filter, Stacked
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import Table, traced, unknown
from desktop_agent_sandbox.lineage.queries.relations import Relation, Side, positions_in
from desktop_agent_sandbox.lineage.queries.selects import Select
from desktop_agent_sandbox.lineage.sources import add_source, sources
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.sql.inspectors import Query
from desktop_agent_sandbox.sql.session import session_of
from desktop_agent_sandbox.sql.statements import literal, statements
from desktop_agent_sandbox.tables.places import Places
from desktop_agent_sandbox.watch.probes import Probes
from desktop_agent_sandbox.watch.syntax import Node, query_in, selecting

# For each connection, the tables that CREATE TABLE has made of a query.
made: WeakKeyDictionary[duckdb.DuckDBPyConnection, dict[str, Relation]] = WeakKeyDictionary()


class Walk:
    """`namespace` has the step's own frames, of which a SQL step is given copies."""

    def __init__(self, query: Query, namespace: Mapping[str, Any]) -> None:
        self._query, self._namespace, self._probes = query, namespace, Probes(query)
        self._of_ctes: dict[int, Relation] = {}

    def run(self, text: str) -> Relation:
        require(not self._probes.in_transaction())
        return self._traced(self._parsed(text), [])

    def _parsed(self, text: str) -> Node:
        node = self._probes.parsed(text)
        assert node
        return node

    def _store(self, node: Node) -> Relation:
        return Relation(self._query, self._probes.texts(node)[0])

    def _traced(self, node: Node, outer: Sequence[Node]) -> Relation:
        own = node.get("cte_map", {}).get("map", [])
        names = {each["key"].lower() for each in own}
        ctes = [*(each for each in outer if each["key"].lower() not in names), *own]
        node = node | {"cte_map": {"map": ctes}}
        if node["type"] == "SET_OPERATION_NODE":
            return self._stacked(node, ctes)
        require(node["type"] == "SELECT_NODE" and not node.get("sample"))
        sides, others = list[Side](), list[Node]()
        node["from_table"] = self._replaced(node["from_table"], ctes, sides, others)
        select = Select(node, sides, not others, self._store, lambda n: self._traced(n, ctes))
        return select.run()

    def _replaced(
        self, table: Node, ctes: Sequence[Node], sides: list[Side], others: list[Node]
    ) -> Node:
        """The FROM, with a temporary table for each of its own whose rows can be followed."""
        if table["type"] == "EMPTY":
            return table
        if table["type"] == "JOIN":
            table = table | {"left": self._replaced(table["left"], ctes, sides, others)}
            if table["join_type"] in ("SEMI", "ANTI"):
                return table
            count = len(sides)
            table["right"] = self._replaced(table["right"], ctes, sides, others)
            for side in sides[count:]:
                side.merged |= {name.lower() for name in table.get("using_columns", ())}
            return table
        with suppress(Exception):
            require(not table.get("sample"))
            relation, labels = self._relation(table, ctes)
            labels = table.get("column_name_alias") or labels
            alias = table.get("alias") or table.get("table_name") or relation.name
            sides.append(Side(alias, relation, labels))
            own: Node = self._parsed(f"FROM {relation.name}")["from_table"]
            return own | {"alias": alias, "column_name_alias": labels}
        others.append(table)
        return table

    def _relation(self, table: Node, ctes: Sequence[Node]) -> tuple[Relation, list[str]]:
        """With the names that WITH gives its columns, if it does."""
        if table["type"] == "SUBQUERY":
            return self._traced(table["subquery"]["node"], ctes), []
        name = table["table_name"].lower()
        if files := self._query.files.get(table.get("schema_name", "")):
            return self._files(table, files), []
        if name.endswith(".parquet") and os.path.isfile(table["table_name"]):
            path = os.path.abspath(table["table_name"])
            return self._files(table, [(Read(path, rows=0), literal(path))]), []
        for number, cte in enumerate(ctes):
            if cte["key"].lower() == name:
                if id(cte) not in self._of_ctes:
                    self._of_ctes[id(cte)] = self._traced(cte["value"]["query_node"], ctes[:number])
                return self._of_ctes[id(cte)], cte["value"].get("aliases", [])
        return self._named(table, name), []

    def _named(self, table: Node, name: str) -> Relation:
        if relation := made.get(self._query.connection, {}).get(name):
            [whole] = self._probes.texts(selecting([], table, [], []))
            one, other = f"({whole})", f"(FROM {relation.name})"
            changes = f"({one} EXCEPT ALL {other}) UNION ALL ({other} EXCEPT ALL {one}) LIMIT 1"
            require(not self._probes.rows(changes))
            return relation
        if table["table_name"] in session_of(self._query.connection).registered:
            return self._frame(table, table["table_name"])
        own = f"lower(table_name) = {literal(name)} AND table_type <> 'VIEW'"
        require(not self._probes.rows(f"FROM information_schema.tables WHERE {own}"))
        views = f"SELECT sql FROM duckdb_views() WHERE lower(view_name) = {literal(name)}"
        for (text,) in self._probes.rows(views):
            return self._traced(self._parsed(query_in(next(statements(text)))), [])
        [frame] = [
            k for k, v in self._query.variables.items() if k.lower() == name and hasattr(v, "iloc")
        ]
        return self._frame(table, frame)

    def _whole(self, table: Node) -> Relation:
        """DuckDB keeps the order of the rows through a scan and through UNION ALL."""
        return self._store(selecting([], table | {"column_name_alias": []}, [], []))

    def _frame(self, table: Node, name: str) -> Relation:
        variables = self._query.variables
        # Only a query from Python has a module's variables.
        frames = variables if "__name__" in variables else self._namespace
        frame: Any = session_of(self._query.connection).registered.get(name, frames.get(name))
        own = traced(frame)
        relation = self._whole(table)
        require(relation.size == len(frame))
        keys = relation.table.columns[: len(relation.labels) - len(own.columns)]
        relation.table = Table(own.rows, [*keys, *own.columns])
        return relation

    def _files(self, table: Node, files: Sequence[tuple[Read, str]]) -> Relation:
        relation = self._whole(table)
        parts = [self._source(read, copy) for read, copy in files]
        relation.table = _by_name(parts, relation.labels)
        require(sum(size for _, _, size in parts) == relation.size)
        return relation

    def _source(self, read: Read, copy: str) -> tuple[Table, list[str], int]:
        known = [source for source in sources if any(read is each for each in source.reads)]
        if not known:
            # A Parquet file or a table of a database, whose rows go by their numbers.
            require(read.rows is not None)
            frame = self._query.connection.execute(f"FROM {copy}").df()
            numbers = np.arange(1, len(frame) + 1, dtype=np.int32)
            add_source(frame, [Places(read.path, read.sheet, numbers)], [read])
        source = (known or sources)[-1]
        return source.table, list(map(str, source.frame.columns)), len(source.frame)

    def _stacked(self, node: Node, ctes: Sequence[Node]) -> Relation:
        require(node["setop_all"] and node["setop_type"].startswith("UNION"))
        parts, children, start = [self._traced(each, ctes) for each in node["children"]], [], 0
        for part in parts:
            children.append(self._parsed(f"SELECT *, rowid + {start} AS _at FROM {part.name}"))
            start += part.size
        by_name = node["setop_type"] == "UNION_BY_NAME"
        [text] = self._probes.texts(node | {"children": children})
        relation = Relation(self._query, f"SELECT * EXCLUDE (_at), _at FROM ({text})")
        at = positions_in(relation.values(len(relation.labels) - 1))
        relation.drop_last(1)
        named = [(e.table, e.labels if by_name else relation.labels, e.size) for e in parts]
        cut = [Filter("it is among the first", "it is not among the first")] * (len(at) < start)
        relation.table = _by_name(named, relation.labels).taken(start, at, cut)
        return relation


def _by_name(parts: Sequence[tuple[Table, list[str], int]], labels: Sequence[str]) -> Table:
    sizes = [size for _, _, size in parts]
    named = [dict(zip(map(str.lower, own), table.columns, strict=True)) for table, own, _ in parts]

    def stacked(label: str) -> Cells:
        columns = [own.get(label.lower()) for own in named]
        return Stacked(columns, sizes) if any(columns) else unknown(label)

    return Table(Stacked([table.rows for table, _, _ in parts], sizes), list(map(stacked, labels)))
