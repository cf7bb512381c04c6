"""Reading the tree that DuckDB's own parser makes of a query."""

from collections.abc import Iterator
from typing import Any

from desktop_agent_sandbox.sql.statements import Statement

Node = dict[str, Any]
_QUERY_WORDS = ("select", "with", "from")


def query_in(statement: Statement) -> str:
    """The query of a statement that may also be a CREATE, an INSERT or a COPY."""
    words, tokens = statement.words, statement.tokens
    if words[:2] == ["copy", "("]:
        end = max(at for at in range(len(words)) if words[at : at + 2] == [")", "to"])
        return statement.text[tokens[1].end : tokens[end].start]
    if words[0] not in ("create", "insert"):
        return statement.text if words[0] in (*_QUERY_WORDS, "(") else ""
    at = next((at for at, word in enumerate(words) if word in _QUERY_WORDS), 0)
    return statement.text[tokens[at - (words[at - 1] == "(")].start :] if at else ""


def nodes(tree: Any, into_queries: bool = False) -> Iterator[Node]:
    """Each part of `tree`, and of the queries nested in it if that is asked for."""
    if isinstance(tree, dict):
        yield tree
        children = (v for k, v in tree.items() if into_queries or k not in ("subquery", "cte_map"))
    else:
        children = (each for each in (tree if isinstance(tree, list) else ()))
    for child in children:
        if isinstance(child, dict | list):
            yield from nodes(child, into_queries)


def columns_in(tree: Any) -> list[list[str]]:
    """Each column that it names, in lower case, after its table's name if that is given."""
    found = (node for node in nodes(tree) if node.get("type") == "COLUMN_REF")
    return [[part.lower() for part in node["column_names"]] for node in found]


def names_in(tree: Any) -> set[str]:
    return {names[-1] for names in columns_in(tree)}


def calls(tree: Any, *functions: str) -> list[Node]:
    return [node for node in nodes(tree) if node.get("function_name") in functions]


def arguments(call: Node) -> list[Node]:
    return [each["expression"] for each in call.get("arguments", ())]


def conditions(tree: Node | None) -> list[Node]:
    """The parts between the ANDs."""
    if tree and tree["type"] == "CONJUNCTION_AND":
        return [part for child in tree["children"] for part in conditions(child)]
    return [tree] if tree else []


def aliases(table: Node) -> set[str]:
    """The names by which a query can call the tables in this part of its FROM."""
    if table["type"] == "JOIN" and not table.get("alias"):
        return aliases(table["left"]) | aliases(table["right"])
    return {(table.get("alias") or table.get("table_name") or "").lower()}


def modifiers(query: Node) -> set[str]:
    return {modifier["type"] for modifier in query.get("modifiers") or ()}


def selecting(
    expressions: list[Node], table: Node | None, where: list[Node], ctes: list[Node]
) -> Node:
    """A query made of parts of another. With no expressions, it selects all the columns."""
    both = {"class": "CONJUNCTION", "type": "CONJUNCTION_AND", "children": where}
    query = {
        "type": "SELECT_NODE",
        "cte_map": {"map": ctes},
        "select_list": expressions or [{"class": "STAR", "type": "STAR", "columns": False}],
        "from_table": table,
        "aggregate_handling": "STANDARD_HANDLING",
    }
    return query | ({"where_clause": both if len(where) > 1 else where[0]} if where else {})


def as_join(table: Node, subquery: Node, kind: str) -> Node:
    """The join that a subquery amounts to, if its conditions refer to the table outside it."""
    inner = subquery["subquery"]["node"]
    sides = {"left": table, "right": inner["from_table"], "condition": inner["where_clause"]}
    return sides | {"type": "JOIN", "join_type": kind, "ref_type": "REGULAR"}


def operands(tree: Any) -> list[Node]:
    return [each for call in calls(tree, "*", "/", "+", "-") for each in arguments(call)]


def zero_if_blank(expression: Node) -> set[str]:
    """The column in `coalesce(column, 0)`."""
    parts = expression["children"] if expression["type"] == "OPERATOR_COALESCE" else [{}]
    return names_in(parts) if parts[-1].get("literal", {}).get("text") in ("0", "0.0") else set()


def column(name: str) -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": [name]}
