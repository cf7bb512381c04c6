"""The lineage of one SELECT, whose tables are known already."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import wording
from desktop_agent_sandbox.lineage.cells import (
    MATCHED,
    NOT_A_REPEAT,
    Cells,
    Computed,
    Filter,
    Later,
    Named,
    Taken,
    Term,
    repeated,
    repeats,
)
from desktop_agent_sandbox.lineage.found import Untraceable, require
from desktop_agent_sandbox.lineage.known import Table
from desktop_agent_sandbox.lineage.queries import expressions
from desktop_agent_sandbox.lineage.queries.expressions import TOTALS, atoms, constant, is_total
from desktop_agent_sandbox.lineage.queries.relations import (
    Relation,
    Scope,
    Side,
    meaning_among,
    places_of,
    positions_in,
)
from desktop_agent_sandbox.lineage.queries.trees import (
    call_of,
    is_key,
    is_whole_window,
    parts_needed,
    reference,
    value_and_tests,
    without_distinct,
)
from desktop_agent_sandbox.lineage.totals import Groups, total
from desktop_agent_sandbox.lineage.wording import Meaning
from desktop_agent_sandbox.sql.statements import identifier
from desktop_agent_sandbox.watch.syntax import Node, arguments, modifiers, nodes, selecting

_IN_THE_RESULT = Filter("", "its group is not in the result")


class Select:
    """`store` runs a query as it is, and `traced` gives a subquery's result with its lineage."""

    def __init__(
        self,
        node: Node,
        sides: Sequence[Side],
        knows_all: bool,
        store: Callable[[Node], Relation],
        traced: Callable[[Node], Relation],
    ) -> None:
        self._node, self._sides, self._store, self._traced = node, sides, store, traced
        self._rowids = [
            reference(side.alias, "rowid") | {"alias": f"_row_{n}"} for n, side in enumerate(sides)
        ]
        self._lead = self._sift(knows_all)
        self._outputs = [self._resolved(each) for each in self._expanded()]
        self._is_grouped = bool(
            node.get("group_expressions")
            or node["aggregate_handling"] == "FORCE_AGGREGATES"
            or expressions.has_totals([node["select_list"], node.get("having")])
        )
        # The values of parts of the query, by the parts' ids: in the result, and in each group.
        self._values: dict[int, Any] = {}
        self._member_values: dict[int, Any] = {}

    def run(self) -> Relation:
        node, outputs = self._node, self._outputs
        is_distinct = not self._is_grouped and without_distinct(node) != node.get("modifiers", [])
        parts = list(parts_needed(outputs))
        inner = [each for part in parts if is_total(part) for each in value_and_tests(part) if each]
        added = self._rowids
        if self._is_grouped or is_distinct:
            added = [call_of("list", call_of("struct_pack", *self._rowids, *inner, named=True))]
        if is_distinct:
            node = node | {"modifiers": without_distinct(node)}
            node["aggregate_handling"] = "FORCE_AGGREGATES"
        added = [each | {"alias": f"_added_{n}"} for n, each in enumerate([*parts, *added])]
        result = self._store(node | {"select_list": [*node["select_list"], *added]})
        require(len(result.labels) == len(outputs) + len(added))
        first = len(outputs) + len(parts)
        for number, each in enumerate([*outputs, *parts]):
            if each.get("class") != "COLUMN_REF" or self._is_grouped:
                self._values[id(each)] = result.values(number)
        if self._is_grouped or is_distinct:
            positions = self._read_members(result, inner, is_distinct)
        else:
            positions = [positions_in(result.values(n)) for n in range(first, len(result.labels))]
        result.drop_last(len(added))
        self._size = result.size
        result.table = self._table(positions, is_distinct)
        return result

    def _sift(self, knows_all: bool) -> int | None:
        """Notes where each side loses rows. Gives the side whose rows a count counts."""
        node, sides, where = self._node, self._sides, self._node.get("where_clause")
        joins = [each for each in nodes(node["from_table"]) if each.get("type") == "JOIN"]
        stages: list[tuple[list[Node], Filter]] = []
        if joins and sides and all(join["ref_type"] != "CROSS" for join in joins):
            stages.append(([], MATCHED))
        if (where or (joins and not stages)) and sides:
            test = wording.as_test(meaning_among(sides, where)) if where else Meaning("")
            stages.append(([where] if where else [], Filter(test.words, test.opposite)))
        widest: list[Any] = []
        for conditions, sieve in stages:
            ctes = node["cte_map"].get("map", [])
            passed: list[Any] = [None] * len(sides)
            # WHERE may name a column of the result.
            with suppress(duckdb.BinderException):
                rows = self._store(selecting(self._rowids, node["from_table"], conditions, ctes))
                passed = [positions_in(values) for _, values in rows.fetched().items()]
                widest = widest or passed
            for side, own in zip(sides, passed, strict=True):
                if sieve is not MATCHED or len(np.unique(own[own >= 0])) < side.relation.size:
                    side.filters.append(sieve._replace(passed=own))
        if not joins or not widest:
            return 0 if len(sides) == 1 and not joins else None
        single = [number for number, own in enumerate(widest) if not repeats(own)]
        for number, side in enumerate(sides):
            side.is_lookup = bool(single) and number not in single
        return single[0] if single else 0 if knows_all else None

    def _expanded(self) -> Iterator[Node]:
        for output in self._node["select_list"]:
            if output["class"] != "STAR":
                yield output
                continue
            table = output.get("relation_name", "").lower()
            without = {name.lower() for name in output.get("exclude_list", ())}
            replaced = {
                each["key"].lower(): each["value"] for each in output.get("replace_list", ())
            }
            for side in self._sides:
                for label in side.labels if table in ("", side.alias.lower()) else ():
                    if label not in without and (table or label not in side.merged):
                        yield replaced.get(label) or reference(side.alias, label)

    def _resolved(self, tree: Any) -> Any:
        """With the expression in place of each name that stands for an earlier column."""
        if isinstance(tree, list):
            return [self._resolved(each) for each in tree]
        if not isinstance(tree, dict) or tree.get("class") == "SUBQUERY":
            return tree
        if tree.get("class") == "COLUMN_REF" and not places_of(self._sides, tree):
            for output in self._node["select_list"]:
                if [output.get("alias")] == tree["column_names"] and output is not tree:
                    return self._resolved(output)
        return {key: self._resolved(value) for key, value in tree.items()}

    def _read_members(self, result: Relation, inner: list[Node], is_distinct: bool) -> list[Any]:
        members = result.fetched(f"rowid, unnest({identifier(result.labels[-1])}, max_depth := 2)")
        members = members.sort_values(list(members.columns[: 1 + len(self._sides)]))
        if is_distinct:
            members = members.drop_duplicates(members.columns[0])
        codes, *fields = (values for _, values in members.reset_index(drop=True).items())
        self._codes = positions_in(codes)
        self._member_values = dict(zip(map(id, inner), fields[len(self._sides) :], strict=True))
        return [positions_in(values) for values in fields[: len(self._sides)]]

    def _table(self, positions: list[Any], is_distinct: bool) -> Table:
        node, cuts = self._node, list[Filter]()
        if clause := node.get("having") or node.get("qualify"):
            test = wording.as_test(meaning_among(self._sides, self._resolved(clause)))
            cuts.append(Filter(test.words, test.opposite))
        if any(kind.startswith("LIMIT") for kind in modifiers(node)):
            among = f"among the first {self._size:,}"
            cuts.append(Filter(f"it is {among}", f"it is not {among}"))
        for side in self._sides:
            side.filters += [_IN_THE_RESULT] if self._is_grouped else cuts
            side.filters += [NOT_A_REPEAT] * is_distinct
        self._scope = Scope(self._sides, positions, self._lead)
        self._rows = self._scope.rows
        if self._is_grouped:
            keys = [each for each in self._outputs if is_key(each)]
            words = [meaning_among(self._sides, key).words for key in keys]
            self._groups = Groups(
                self._size, lambda: self._codes, words, lambda group: self._labels(keys, group)
            )
            self._rows = total("size", self._rows, Term(self._rows), self._groups)
        table = Table(self._rows, [self._named(output) for output in self._outputs])
        if self._is_grouped and cuts:
            return table.taken(self._size, np.arange(self._size), cuts)
        return table

    def _labels(self, keys: list[Node], group: int) -> list[Any]:
        """A row that ROLLUP adds has blanks for keys that its rows do not share."""
        labels = [self._values[id(key)].iloc[group] for key in keys]
        while len(self._node.get("group_sets", ())) > 1 and labels and pd.isna(labels[-1]):
            labels.pop()
        return labels

    def _named(self, output: Node) -> Cells:
        cells = self._result(output).cells
        is_plain = (output.get("child") or output)["class"] == "COLUMN_REF"
        if is_plain or not output.get("alias"):
            return cells
        return Named(cells, Meaning(output["alias"].replace("_", " ")), keeps_formula=True)

    def _result(self, node: Node) -> Term:
        """A part of the result's own row."""
        values = self._values.get(id(node))
        if node["class"] == "COLUMN_REF":
            term = self._scope.column(node)
            if not self._is_grouped:
                return term
            key = total("first", self._rows, term, self._groups)
            return Term(Later(term.cells.meaning._replace(each=None), lambda: key))
        if is_total(node):
            return Term(self._total(node), values)
        if node["class"] == "WINDOW":
            return Term(self._window(node), values)
        if node["class"] == "SUBQUERY":
            with suppress(duckdb.Error, Untraceable, AssertionError):
                inner = self._traced(node["subquery"]["node"])
                if node["subquery_type"] == "SCALAR" and inner.size == 1:
                    return Term(repeated(inner.table.columns[0].cell(0), self._size), values)
            return Term(Cells())
        if self._is_grouped and is_key(node):
            return Term(Cells(meaning_among(self._sides, node)))
        return Term(self._computed(node, values, self._result, self._rows), values)

    def _member(self, node: Node) -> Term:
        """A part of a row that goes into a total."""
        values = self._member_values.get(id(node))
        if node["class"] == "COLUMN_REF":
            term = self._scope.column(node)
            return term if values is None else Term(term.cells, values)
        if node["class"] == "SUBQUERY":
            return Term(Cells(), values)
        return Term(self._computed(node, values, self._member, self._scope.rows), values)

    def _computed(
        self, node: Node, values: Any, term: Callable[[Node], Term], rows: Cells
    ) -> Cells:
        parts, choices = list(atoms(node)), list(expressions.branches(node))
        for choice in choices:
            origins = {frozenset(map(self._origin, atoms(each))) for each in choice}
            if len(origins - {frozenset()}) > 1:
                return Cells(meaning_among(self._sides, node))
        terms = [term(part) for part in parts]

        def spell(meanings: Sequence[Meaning]) -> Meaning:
            own = dict(zip(map(id, parts), meanings, strict=False))
            return expressions.meaning(
                node, lambda atom: own.get(id(atom)) or meaning_among(self._sides, atom)
            )

        chooses = any(map(expressions.is_test, nodes(node))) or any(
            each.actual is not None and each.actual.dtype.kind == "b" for each in terms
        )
        multiplies = not any(each.get("function_name") in ("+", "/") for each in nodes(node))
        multiplies &= any(each.get("function_name") == "*" for each in nodes(node))
        return Computed(values, terms or [Term(rows)], spell, chooses, multiplies)

    def _origin(self, atom: Node) -> object:
        """Equal for two values only if they are sure to have the same rows."""
        for number, place in places_of(self._sides, atom) if atom["class"] == "COLUMN_REF" else ():
            is_single = self._sides[number].relation.table.columns[place].meaning.each is None
            return number if is_single else (number, place)
        return id(atom)

    def _total(self, call: Node) -> Cells:
        function, options = TOTALS.get(call["function_name"].lower(), ("", {}))
        if call.get("distinct"):
            function = "nunique" if function == "count" else ""
        if not function:
            return Cells(meaning_among(self._sides, call))
        value, *tests = value_and_tests(call)
        term = self._member(value) if value else Term(self._scope.rows)
        if function in ("sum", "count") and (not value or constant(value) == "1"):
            function = "size"
        rows, codes = self._scope.rows, self._codes
        if tests := [test for test in tests if test]:
            masks = [self._member_values[id(t)].to_numpy(bool, na_value=False) for t in tests]
            kept = np.flatnonzero(np.all(masks, axis=0))
            test = wording.all_of([wording.as_test(meaning_among(self._sides, t)) for t in tests])
            filters = [Filter(test.words, test.opposite)]
            rows, [cells] = Table(rows, [term.cells]).taken(len(codes), kept, filters)
            term = Term(cells, None if term.actual is None else term.actual.take(kept))
            codes = codes[kept]
        return total(function, rows, term, self._groups._replace(codes=lambda: codes), options)

    def _window(self, call: Node) -> Cells:
        """A total over a whole partition, as under a share."""
        if not is_whole_window(call):
            return Cells(meaning_among(self._sides, call))
        function, options = TOTALS[call["function_name"].lower()]
        keys = call.get("partitions", [])
        labels = pd.DataFrame({n: self._values_of(key) for n, key in enumerate(keys)})
        codes = np.zeros(self._size, np.int64)
        if keys:
            codes = labels.groupby(list(labels), dropna=False).ngroup().to_numpy()
        groups = Groups(
            int(codes.max(initial=0)) + 1,
            lambda: codes,
            [meaning_among(self._sides, key).words for key in keys],
            lambda group: list(labels.iloc[int(np.argmax(codes == group))]) if keys else [],
        )
        term = Term(self._rows)
        for value in arguments(call):
            term = Term(self._result(value).cells, self._values_of(value))
        whole = total(function if arguments(call) else "size", self._rows, term, groups, options)
        return Taken(whole, groups.size, codes, is_lookup=True)

    def _values_of(self, node: Node) -> Any:
        return self._values[id(node)] if id(node) in self._values else self._result(node).actual
