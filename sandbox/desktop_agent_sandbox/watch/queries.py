"""Watching SQL: follows a statement's tree, and has each join, stack and cast in it judged."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import duckdb

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.sql.inspectors import Query
from desktop_agent_sandbox.sql.statements import Statement, statements
from desktop_agent_sandbox.watch import nulls, stacks, syntax
from desktop_agent_sandbox.watch.amounts import is_factor, lowered, quoted
from desktop_agent_sandbox.watch.matching import Join
from desktop_agent_sandbox.watch.observed import current
from desktop_agent_sandbox.watch.origins import (
    UNKNOWN,
    Mark,
    Origin,
    origin_of,
    read_from,
    set_origin,
)
from desktop_agent_sandbox.watch.probes import Probes, Table
from desktop_agent_sandbox.watch.syntax import Node

_MAKES = re.compile(
    r"(create (or replace )?(temp\w* )?(table|view) (if not exists )?|insert into )(\S+ \. )*"
)
_KEEPS = {"INNER": (0, 0), "LEFT": (1, 0), "RIGHT": (0, 1), "FULL": (1, 1), "OUTER": (1, 1)}
# The types of Arrow's streams, whose rows may come only once.
_STREAMS = {"RecordBatchReader", "Scanner", "PyCapsule"}
# A query that could not be probed is still the code's to run.
_UNPROBED = (duckdb.Error, LookupError, TypeError, ValueError, RecursionError)

# Of the tables and views that each connection's statements have made.
_origins: WeakKeyDictionary[Any, dict[str, Origin]] = WeakKeyDictionary()


@contextmanager
def inspecting(query: Query) -> Iterator[None]:
    """Probes come first, as the statement may replace what it reads. They count if it works."""
    if not current:
        yield
        return
    statement = next(statements(query.text))
    made = _origins.setdefault(query.connection, {})
    walk, origin = _Walk(query, statement, made), UNKNOWN
    with _if_it_can_be_probed():
        origin = walk.run()
    yield
    for observed in current:
        for finding in walk.findings:
            observed.find(finding)
        for finding in walk.cured:
            observed.cure(finding)
        for finding in walk.looks:
            observed.find_last(finding)
    for result in query.results:
        set_origin(result, origin)
    if opening := _MAKES.match(" ".join(statement.words)):
        name = statement.tokens[opening[0].count(" ")].value.lower()
        made[name] = origin.joined(made.get(name, UNKNOWN) if "insert" in opening[0] else UNKNOWN)


@contextmanager
def _if_it_can_be_probed() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise
    except _UNPROBED:
        pass


class _Walk:
    def __init__(self, query: Query, statement: Statement, made: dict[str, Origin]) -> None:
        self.findings: list[Finding] = []
        self.cured: list[Finding] = []
        self.looks: list[Finding] = []
        self._query, self._statement, self._made = query, statement, made
        self._probes = Probes(query)
        self._named = {token.value.lower() for token in statement.tokens}
        # The WITH clauses that are in force, and the origin of each.
        self._ctes: list[Node] = []
        self._defined: dict[str, Origin] = {}

    def run(self) -> Origin:
        text = syntax.query_in(self._statement)
        if not text or self._uses_up() or self._probes.in_transaction():
            return UNKNOWN
        tree = self._probes.parsed(text)
        return self._rows_of(tree) if tree else UNKNOWN

    def _uses_up(self) -> bool:
        """Whether a probe would take a sequence's numbers, or a stream's rows, from the code."""
        values = (self._query.variables.get(token.value) for token in self._statement.tokens)
        kinds = (kind.__name__ for value in values for kind in type(value).__mro__)
        return "nextval" in self._named or not _STREAMS.isdisjoint(kinds)

    def _rows_of(self, query: Node) -> Origin:
        outside = self._ctes, self._defined
        for cte in query.get("cte_map", {}).get("map", ()):
            origin = self._rows_of(cte["value"]["query_node"])
            self._ctes = [*(each for each in self._ctes if each["key"] != cte["key"]), cte]
            self._defined = self._defined | {cte["key"].lower(): origin}
        origin = UNKNOWN
        if query["type"] == "SELECT_NODE":
            origin = self._select(query)
        elif query["type"] == "SET_OPERATION_NODE":
            origin = self._set_operation(query)
        self._ctes, self._defined = outside
        limited = "LIMIT_MODIFIER" in syntax.modifiers(query)
        return origin._replace(narrowed=True) if limited else origin

    def _select(self, query: Node) -> Origin:
        where = syntax.conditions(query.get("where_clause"))
        origin = self._table(query["from_table"], where)
        for node in syntax.nodes([query["select_list"], where]):
            if node.get("class") == "SUBQUERY":
                self._rows_of(node["subquery"]["node"])
        for condition in where:
            with _if_it_can_be_probed():
                self._membership(condition, query["from_table"], where, origin)
        with _if_it_can_be_probed():
            self.findings += nulls.casts(query, where, self._ctes, self._probes)
        sums = [call for call in syntax.calls(query["select_list"], "sum") if not call["distinct"]]
        groups = bool(query.get("group_expressions")) or "FORCE" in query["aggregate_handling"]
        numbered = any(node.get("class") == "WINDOW" for node in syntax.nodes(query["select_list"]))
        # Beside GROUP BY, QUALIFY picks among sums that hold the repeats already.
        picks = ("qualify" in query and not groups) or (numbered and "row_number" in self._named)
        if (
            picks
            or "DISTINCT_MODIFIER" in syntax.modifiers(query)
            or (groups and not self._adds(query))
        ):
            origin = self._without_repeats(origin)
        self._use(origin, query, sums)
        if groups:
            keys = syntax.names_in(query.get("group_expressions") or query["select_list"])
            self.findings.append(Finding("blank_groups", "", tuple(sorted(keys)), origin.files))
            # A join has a warning of its own.
            if query["from_table"]["type"] != "JOIN":
                with _if_it_can_be_probed():
                    self.findings += nulls.dropped_keys(query, where, self._ctes, self._probes)
        if sums or groups:
            origin = origin._replace(marks=())
        chooses = (where and not self._is_tidying(where)) or "having" in query
        return origin._replace(narrowed=True) if chooses else origin

    def _adds(self, query: Node) -> bool:
        return bool(syntax.calls(query["select_list"], "sum", "count", "count_star", "avg"))

    def _is_tidying(self, where: list[Node]) -> bool:
        """It drops only blanks or repeats, which leaves every key in place."""
        return "row_number" in self._named or all(
            c["type"] == "OPERATOR_IS_NOT_NULL" for c in where
        )

    def _without_repeats(self, origin: Origin) -> Origin:
        marks = origin.having("repeats")
        self.cured += [mark.finding for mark in marks if mark.told]
        return origin.without(*marks)

    def _use(self, origin: Origin, query: Node, sums: list[Node]) -> None:
        """Reports the marks that this query turns into a wrong result."""
        summed = [syntax.names_in(syntax.arguments(call)) for call in sums]
        operands: set[str] = set()
        for each in syntax.operands(query["select_list"]):
            operands |= syntax.names_in(each) if each["type"] == "COLUMN_REF" else set()
            operands |= set(filter(is_factor, syntax.zero_if_blank(each)))
            if each.get("subquery_type") == "SCALAR":
                with _if_it_can_be_probed():
                    self._lookup(each, query, origin)
        for mark in origin.marks:
            is_summed = {*mark.finding.about[:1]} in summed
            harmed = {
                "repeats": is_summed,
                "part": is_summed and not mark.columns,
                "gaps": bool(mark.columns & operands),
                "lacking": any(names and names <= mark.columns for names in summed),
            }
            if mark.state == "lacking" and mark.told and mark.columns <= self._named:
                self.cured.append(mark.finding)
            elif harmed.get(mark.state) and not mark.told:
                self.findings.append(mark.finding)

    def _lookup(self, subquery: Node, query: Node, origin: Origin) -> None:
        """A left join, whose blanks the arithmetic passes on."""
        inner = subquery["subquery"]["node"]
        if inner["select_list"][0]["type"] == "COLUMN_REF" and not syntax.modifiers(inner):
            join = syntax.as_join(query["from_table"], subquery, "LEFT")
            where = syntax.conditions(query.get("where_clause"))
            marks = self._join(join, where, origin, self._table(join["right"], []))
            self.findings += [mark.finding for mark in marks if mark.state == "gaps"]

    def _table(self, table: Node, where: list[Node]) -> Origin:
        if table["type"] == "SUBQUERY":
            return self._rows_of(table["subquery"]["node"])
        if table["type"] == "BASE_TABLE":
            return self._named_table(table)
        if table["type"] != "JOIN":
            return UNKNOWN
        left, right = self._table(table["left"], where), self._table(table["right"], where)
        marks: list[Mark] = []
        with _if_it_can_be_probed():
            marks = self._join(table, where, left, right)
        return left.joined(right).marked(*marks)

    def _named_table(self, table: Node) -> Origin:
        name = table["table_name"]
        if files := self._query.files.get(table.get("schema_name", "")):
            parts = [(read_from(read), f"SELECT * FROM {copy}") for read, copy in files]
            return self._stack(parts)
        known = self._made | self._defined
        return known.get(name.lower()) or origin_of(self._query.variables.get(name))

    def _set_operation(self, query: Node) -> Origin:
        children = query["children"]
        origins = [self._rows_of(child) for child in children]
        if not query["setop_type"].startswith("UNION"):
            self.looks.append(Finding("unmatched", "", tuple(sorted(syntax.names_in(children)))))
            return origins[0]._replace(narrowed=True)
        origin = UNKNOWN
        with _if_it_can_be_probed():
            texts = self._probes.texts(*map(self._in_scope, children))
            by_place = query["setop_type"] == "UNION"
            origin = self._stack(list(zip(origins, texts, strict=True)), by_place)
        return origin if query["setop_all"] else self._without_repeats(origin)

    def _in_scope(self, query: Node) -> Node:
        return syntax.selecting(
            [], {"type": "SUBQUERY", "subquery": {"node": query}}, [], self._ctes
        )

    def _stack(self, parts: list[tuple[Origin, str]], by_place: bool = False) -> Origin:
        whole = UNKNOWN
        for origin, _ in parts:
            whole = whole.joined(origin)
        parts = [(origin, text) for origin, text in parts if origin.sources]
        if len(parts) < 2:
            return whole
        with _if_it_can_be_probed():
            described = [self._probes.columns(text) for _, text in parts]
            columns = list(map(lowered, described))
            if by_place and (moved := _moved(columns)):
                text = (
                    f"UNION ALL stacks columns by their place, and the tables have {quoted(moved)} "
                    "in different places, so those columns' values are mixed up."
                )
                self.findings.append(stacks.about_files("columns_differ", text, whole.files))
                return whole
            alike = len({frozenset(each) for each in columns}) == 1
            shared = [name for name in columns[0] if all(name in each for each in columns)]
            # A column of constants names each part, and would hide that their rows are the same.
            read = [n for n in shared if any(n in each.columns for each in whole.sources)]
            numbers = [n for n, numeric in described[0].items() if numeric and n.lower() in read]
            # Numbers are quick to compare, and mostly settle it.
            tests = filter(None, (numbers, read))
            overlap = read and all(self._probes.share_rows([t for _, t in parts], c) for c in tests)
            if (alike or by_place) and not overlap:
                self.findings += stacks.sound(whole.files)
                return whole
            findings, marks = stacks.verdict(self._frames(parts, by_place))
            self.findings += findings
            return whole.marked(*marks)
        return whole

    def _frames(self, parts: list[tuple[Origin, str]], by_place: bool) -> list[Any]:
        """With one spelling of each column, since SQL takes no notice of capitals."""
        frames, spelt = list[Any](), dict[str, str]()
        for origin, text in parts:
            frame = self._probes.frame(text)
            names = [spelt.setdefault(name.lower(), name) for name in frame.columns]
            frame.columns = frames[0].columns if by_place and frames else names
            set_origin(frame, origin)
            frames += [frame] * bool(len(frame))
        return frames

    def _join(self, join: Node, where: list[Node], *origins: Origin) -> list[Mark]:
        tables, kind = (join["left"], join["right"]), join["join_type"]
        if join["ref_type"] not in ("REGULAR", "NATURAL", "CROSS"):
            return []
        texts = self._probes.texts(*(syntax.selecting([], each, [], self._ctes) for each in tables))
        columns = [self._probes.columns(text) for text in texts]
        names = [set(lowered(each)) for each in columns]

        def owners(expression: Any) -> set[int]:
            """Which of the two tables it draws on. 2 stands for any other."""
            return {
                next((at for at in (0, 1) if _has(tables[at], names[at], column)), 2)
                for column in syntax.columns_in(expression)
            }

        using = join.get("using_columns") or []
        if join["ref_type"] == "NATURAL":
            using = [name for name in columns[0] if name.lower() in names[1]]
        keys: list[list[Node]] = [[syntax.column(name) for name in using] for _ in tables]
        filters: list[list[Node]] = [[], []]
        keeps = list(_KEEPS.get(kind, (0, 0)))
        on, compares = syntax.conditions(join.get("condition")), kind in ("FULL", "OUTER", "ANTI")
        for condition in (*on, *where):
            used = owners(condition)
            halves = [owners(condition.get(half)) for half in ("left", "right")]
            is_key = condition["type"] == "COMPARE_EQUAL" and halves in ([{0}, {1}], [{1}, {0}])
            if is_key and (condition in on or not (on or using)):
                for half, (at,) in zip(("left", "right"), halves, strict=True):
                    keys[at].append(condition[half])
            elif used == {0, 1} and (condition in on or condition["type"] != "COMPARE_NOTEQUAL"):
                # As between two dates: equal keys alone do not say which rows pair up.
                return []
            elif condition["type"] == "OPERATOR_IS_NULL" and kind != "INNER":
                compares = True
            elif used in ({0}, {1}):
                filters[min(used)].append(condition)
                # This drops the other table's rows that found no partner.
                if condition["type"] == "OPERATOR_IS_NOT_NULL" and condition not in on:
                    keeps[1 - min(used)] = 0
        shown = [
            node["column_names"][-1]
            for node in syntax.nodes(keys[0])
            if node.get("type") == "COLUMN_REF"
        ]
        if compares:
            self.looks.append(Finding("unmatched", "", lowered(shown)))
        if not keys[0] or kind not in (*_KEEPS, "SEMI"):
            return []
        sides = [
            self._side(tables[at], keys[at], filters[at], origins[at], columns[at], keeps[at])
            for at in (0, 1)
        ]
        left, right = self._probes.sides(sides[0], sides[1], len(keys[0]))
        if kind == "SEMI":
            self.findings += Join.of_membership(left, right, shown)
            return []
        findings, marks = Join(left, right, shown, compares).verdict()
        # Only the rows with no partner are selected, so this brings none of them back.
        only_looks = compares and kind not in ("FULL", "OUTER")
        self.findings += [finding for finding in findings if not only_looks]
        return marks

    def _side(
        self,
        table: Node,
        keys: list[Node],
        filters: list[Node],
        origin: Origin,
        columns: dict[str, bool],
        kept: int,
    ) -> Table:
        named = [key | {"alias": f"_key{at}"} for at, key in enumerate(keys)]
        every = syntax.selecting([], None, [], [])["select_list"]
        # A filter with a parameter in it cannot be run here, but it does narrow the table.
        usable = [f for f in filters if all(n.get("class") != "PARAMETER" for n in syntax.nodes(f))]
        [text] = self._probes.texts(syntax.selecting([*named, *every], table, usable, self._ctes))
        others = [name for name in columns if name.lower() not in syntax.names_in(keys)]
        narrowed = origin.narrowed or bool(filters and not self._is_tidying(filters))
        numeric = [name for name in others if columns[name]]
        return Table(text, origin._replace(narrowed=narrowed), others, numeric, bool(kept))

    def _membership(self, condition: Node, table: Node, where: list[Node], origin: Origin) -> None:
        """`IN (SELECT ...)` is a join that adds no columns. `NOT IN` looks for the rest."""
        if condition["type"] == "OPERATOR_NOT" and condition["children"][0]["type"] == "SUBQUERY":
            named = {n[-1] for q in syntax.nodes(condition, True) for n in syntax.columns_in(q)}
            self.looks.append(Finding("unmatched", "", tuple(sorted(named))))
        others = [each for each in where if each is not condition]
        if condition.get("subquery_type") == "EXISTS":
            join = syntax.as_join(table, condition, "SEMI")
            self._join(join, others, origin, self._table(join["right"], []))
        if condition.get("subquery_type") != "ANY":
            return
        inner, key = condition["subquery"]["node"], condition["child"]
        text, listed = self._probes.texts(
            syntax.selecting([], table, [], self._ctes), self._in_scope(inner)
        )
        main = self._side(table, [key], others, origin, self._probes.columns(text), kept=False)
        keys = Table(f"SELECT * FROM ({listed}) AS _(_key0)", self._rows_of(inner), [], [], False)
        left, right = self._probes.sides(main, keys, 1)
        self.findings += Join.of_membership(left, right, sorted(syntax.names_in(key)))


def _has(table: Node, names: set[str], column: list[str]) -> bool:
    return column[-2] in syntax.aliases(table) if len(column) > 1 else column[0] in names


def _moved(columns: list[tuple[str, ...]]) -> list[str]:
    """The first query's columns that another has in another place."""
    return [
        name
        for at, name in enumerate(columns[0])
        if any(name in other and other.index(name) != at for other in columns[1:])
    ]
