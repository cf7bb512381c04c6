"""Noticing what SQL loses to blanks: values that a cast blanks, and rows with a blank key."""

from collections.abc import Iterator

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.watch import syntax
from desktop_agent_sandbox.watch.amounts import is_amount
from desktop_agent_sandbox.watch.conversions import blanked
from desktop_agent_sandbox.watch.probes import Probes
from desktop_agent_sandbox.watch.sums import dropped
from desktop_agent_sandbox.watch.syntax import Node


def casts(query: Node, where: list[Node], ctes: list[Node], probes: Probes) -> Iterator[Finding]:
    every = list(syntax.nodes([query["select_list"], query.get("group_expressions"), where]))
    # Tried in turn with others, or only tested: either way the code expects it to fail.
    expected = [
        part
        for node in every
        if node.get("type") == "OPERATOR_IS_NULL"
        or (node.get("type") == "OPERATOR_COALESCE" and len(syntax.columns_in(node)) > 1)
        for part in syntax.nodes(node["children"])
    ]
    for node in every:
        is_date = node.get("function_name") == "try_strptime"
        if (node.get("try_cast") or is_date) and node not in expected:
            value = syntax.arguments(node)[0] if is_date else node["child"]
            kind = "DATE" if is_date else node.get("type_expr", {}).get("type_name", "")
            others = [each for each in where if node not in syntax.nodes(each)]
            probe = syntax.selecting([value, node], query["from_table"], others, ctes)
            count, some = probes.blanked(*probes.texts(probe))
            named = (n["column_names"][-1] for n in syntax.nodes(value) if "column_names" in n)
            target = "dates" if kind.upper().startswith(("DATE", "TIME")) else "numbers"
            yield blanked(next(named, None), target, count, some)


def dropped_keys(
    query: Node, where: list[Node], ctes: list[Node], probes: Probes
) -> Iterator[Finding]:
    """Totals by a key, with a filter that drops the few rows which have none."""
    shown = [each for each in query["select_list"] if each["type"] == "COLUMN_REF"]
    summed = (syntax.arguments(call)[0] for call in syntax.calls(query["select_list"], "sum"))
    amounts = [a for a in summed if a["type"] == "COLUMN_REF" and is_amount(a["column_names"][-1])]
    for test in (each for each in where if amounts and each["type"] == "OPERATOR_IS_NOT_NULL"):
        if (key := test["children"][0])["type"] == "COLUMN_REF" and syntax.names_in(
            key
        ) <= syntax.names_in(shown):
            others = [each for each in where if each is not test]
            [text] = probes.texts(
                syntax.selecting([key, amounts[0]], query["from_table"], others, ctes)
            )
            [(rows, of, part, whole)] = probes.rows(
                "SELECT count_if(k IS NULL), count(*), (sum(v) FILTER (k IS NULL))::DOUBLE, "
                f"sum(v)::DOUBLE FROM ({text}) AS _(k, v)"
            )
            if part and 2 * rows <= of:
                yield dropped(
                    key["column_names"][-1:],
                    rows,
                    of,
                    (amounts[0]["column_names"][-1], part, whole),
                )
