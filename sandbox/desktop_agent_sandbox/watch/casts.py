"""Noticing the casts in SQL that turn values into blanks."""

from collections.abc import Iterator

from desktop_agent_sandbox.protocol.steps import Finding
from desktop_agent_sandbox.watch import syntax
from desktop_agent_sandbox.watch.conversions import blanked
from desktop_agent_sandbox.watch.probes import Probes
from desktop_agent_sandbox.watch.syntax import Node


def findings(query: Node, where: list[Node], ctes: list[Node], probes: Probes) -> Iterator[Finding]:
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
