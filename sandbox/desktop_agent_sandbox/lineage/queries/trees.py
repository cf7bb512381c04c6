"""Picking out and building the parts of a SELECT that tracing adds to it."""

from collections.abc import Iterator, Sequence

from desktop_agent_sandbox.lineage.queries import expressions
from desktop_agent_sandbox.lineage.queries.expressions import TOTALS, atoms, constant
from desktop_agent_sandbox.watch.syntax import Node, arguments, column, nodes


def parts_needed(outputs: Sequence[Node]) -> Iterator[Node]:
    """Those whose values are needed, to check the working of the outputs."""
    for atom in atoms(list(outputs)):
        if atom["class"] != "COLUMN_REF":
            yield atom
        if atom["class"] == "WINDOW" and is_whole_window(atom):
            inner = [*arguments(atom), *atom.get("partitions", ())]
            yield from inner
            yield from parts_needed(inner)


def is_whole_window(call: Node) -> bool:
    is_plain = not any(call.get(key) for key in ("orders", "filter_expr", "distinct"))
    is_whole = call["start"] == "UNBOUNDED_PRECEDING" and call["end"] == "CURRENT_ROW_RANGE"
    return is_plain and is_whole and call["function_name"].lower() in TOTALS


def value_and_tests(call: Node) -> list[Node | None]:
    """A total's value, and then its conditions. `CASE WHEN test THEN value END` is one too."""
    value, when = next(iter(arguments(call)), None), None
    if value and value["class"] == "CASE" and len(value["case_checks"]) == 1:
        nothing = ("", "0", "0.0") if call["function_name"].lower() == "sum" else ("",)
        if constant(value["else_expr"]) in nothing:
            [check] = value["case_checks"]
            value, when = check["then_expr"], check["when_expr"]
    return [value, when, call.get("filter")]


def is_key(output: Node) -> bool:
    kinds = {each.get("class") for each in nodes(output)}
    is_own = not kinds & {"WINDOW", "SUBQUERY"} and not expressions.has_totals(output)
    return is_own and "COLUMN_REF" in kinds


def without_distinct(node: Node) -> list[Node]:
    every = node.get("modifiers", [])
    return [e for e in every if e["type"] != "DISTINCT_MODIFIER" or e.get("distinct_on_targets")]


def reference(table: str, name: str) -> Node:
    return column(name) | {"column_names": [table, name]}


def call_of(name: str, *given: Node, named: bool = False) -> Node:
    own = [
        {"name": f"_{n}", "expression": each | {"alias": f"_{n}"}}
        if named
        else {"expression": each}
        for n, each in enumerate(given)
    ]
    return {
        "class": "FUNCTION",
        "type": "FUNCTION",
        "function_name": name,
        "arguments": own,
        "order_bys": {"type": "ORDER_MODIFIER"},
        "qualified_name": {"path": [name]},
        "is_legacy_function_call": False,
    }
