"""What an expression of a query is made of, and the words for it."""

from collections.abc import Callable, Iterator
from typing import Any

from desktop_agent_sandbox.lineage import wording
from desktop_agent_sandbox.lineage.wording import Meaning
from desktop_agent_sandbox.protocol.text import some_of
from desktop_agent_sandbox.watch.syntax import Node, arguments, nodes

# By DuckDB's name: the function in `totals`, and its options.
TOTALS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in ("sum", "count", "min", "max", "median", "mean")},
    **dict.fromkeys(("fsum", "kahan_sum", "count_if", "countif"), ("sum", {})),
    **dict.fromkeys(("stddev", "stddev_samp"), ("std", {})),
    **dict.fromkeys(("variance", "var_samp"), ("var", {})),
    **dict.fromkeys(("first", "any_value"), ("first", {})),
    "count_star": ("size", {}),
    "avg": ("mean", {}),
    "stddev_pop": ("std", {"ddof": 0}),
    "var_pop": ("var", {"ddof": 0}),
}
_OTHER_AGGREGATES = (
    *("string_agg", "group_concat", "list", "array_agg", "arg_", "argm", "max_by", "min_by"),
    *("last", "mode", "corr", "covar_", "regr_", "quantile", "bool_", "approx_", "product"),
    *("histogram", "skewness", "kurtosis", "mad"),
)
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv"}
_COMPARISONS = {
    "COMPARE_EQUAL": "eq",
    "COMPARE_NOTEQUAL": "ne",
    "COMPARE_BETWEEN": "between",
    "COMPARE_GREATERTHAN": "gt",
    "COMPARE_GREATERTHANOREQUALTO": "ge",
    "COMPARE_LESSTHAN": "lt",
    "COMPARE_LESSTHANOREQUALTO": "le",
    "OPERATOR_IS_NULL": "isna",
    "OPERATOR_IS_NOT_NULL": "notna",
    "COMPARE_NOT_DISTINCT_FROM": "eq",
    "COMPARE_DISTINCT_FROM": "ne",
}
_SAME_THING = ("round", "nullif", "ifnull", "trim", "lower", "upper", "replace")
_CHOICES = ("if", "ifnull", "greatest", "least")


def is_total(node: Node) -> bool:
    if node.get("class") != "FUNCTION":
        return False
    name = node["function_name"].lower()
    is_scalar = name.startswith(("list_", "last_"))
    return name in TOTALS or (name.startswith(_OTHER_AGGREGATES) and not is_scalar)


def has_totals(tree: Any) -> bool:
    return any(map(is_total, nodes(tree)))


def atoms(tree: Any) -> Iterator[Node]:
    """The columns, totals, windows and subqueries that give it its value. A test gives none."""
    if isinstance(tree, list):
        for each in tree:
            yield from atoms(each)
    elif isinstance(tree, dict):
        if tree.get("class") in ("COLUMN_REF", "WINDOW", "SUBQUERY") or is_total(tree):
            yield tree
        elif not is_test(tree):
            yield from atoms([value for key, value in tree.items() if key != "when_expr"])


def is_test(node: Node) -> bool:
    kinds = ("COMPARE_", "CONJUNCTION_", "OPERATOR_IS_", "OPERATOR_NOT")
    return str(node.get("type", "")).startswith(kinds)


def branches(tree: Node) -> Iterator[list[Node]]:
    """For each choice in it, the expressions of which one is chosen."""
    for node in nodes(tree):
        if node.get("class") == "CASE":
            yield [*(check["then_expr"] for check in node["case_checks"]), node["else_expr"]]
        elif node.get("type") == "OPERATOR_COALESCE":
            yield node["children"]
        elif node.get("function_name") in _CHOICES:
            yield arguments(node)


def constant(node: Node) -> str | None:
    """Empty for NULL, and None for what is no constant."""
    return str(node.get("literal", {}).get("text", "")) if node["class"] == "CONSTANT" else None


def meaning(node: Node, of_atom: Callable[[Node], Meaning]) -> Meaning:
    def own(child: Node) -> Meaning:
        return meaning(child, of_atom)

    kind = node["type"]
    if (text := constant(node)) is not None:
        return Meaning(wording.short(text) or "blank")
    if node["class"] in ("COLUMN_REF", "WINDOW", "SUBQUERY") or is_total(node):
        return of_atom(node)
    if kind in _COMPARISONS:
        keys = ("left", "right", "input", "lower", "upper")
        sides = node.get("children") or [node[key] for key in keys if key in node]
        return wording.comparison(_COMPARISONS[kind], *(own(side).words for side in sides))
    match kind:
        case "OPERATOR_CAST":
            return own(node["child"])
        case "OPERATOR_COALESCE":
            return own(node["children"][0])
        case "OPERATOR_NOT":
            return wording.negated(wording.as_test(own(node["children"][0])))
        case "CONJUNCTION_AND" | "CONJUNCTION_OR":
            join = wording.all_of if kind == "CONJUNCTION_AND" else wording.any_of
            return join([wording.as_test(own(child)) for child in node["children"]])
        case "COMPARE_IN" | "COMPARE_NOT_IN":
            subject, *others = (own(child).words for child in node["children"])
            test = wording.comparison("isin", subject, some_of(others, 4))
            return test if kind == "COMPARE_IN" else wording.negated(test)
        case "CASE_EXPR":
            result = own(node["else_expr"])
            for check in reversed(node["case_checks"]):
                test = wording.as_test(own(check["when_expr"]))
                result = wording.choice(test, own(check["then_expr"]).words, result.words)
            return result
        case "FUNCTION":
            return _function(node["function_name"].lower(), [own(e) for e in arguments(node)])
    return Meaning()


def _function(name: str, given: list[Meaning]) -> Meaning:
    if name in _OPERATORS and len(given) == 2:
        return wording.formula(_OPERATORS[name], *given)
    if name == "-":
        return Meaning(f"−{given[0].tight}")
    if name in _SAME_THING:
        return given[0]
    if name.lstrip("!") in ("~~", "~~*"):
        test = wording.comparison("match", given[0].words, given[1].words)
        return wording.negated(test) if name[0] == "!" else test
    if name in ("date_part", "date_trunc", "datepart") and len(given) == 2:
        return Meaning(f"the {given[0].words.lower()} of {given[1].words}")
    if name == "strftime":
        return Meaning(f"the period of {next(e.words for e in given if '%' not in e.words)}")
    part = (
        {"abs": "size", "dayname": "weekday"}.get(name, name).removesuffix("name").replace("_", " ")
    )
    if not given:
        return Meaning(part)
    return Meaning(wording.short(f"the {part} of {wording.listed(e.tight for e in given)}"))
