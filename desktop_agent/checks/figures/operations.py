"""What Python's operators and library calls make of values that are data, or were typed."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from desktop_agent.checks.figures.flow import NOTHING, Flow, Value, joined, made_from, with_totals

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_FOLDED: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (sum, min, max, abs, float, int)
}
KEEPS = re.compile(
    r"append|extend|insert|add(?:_(?:paragraph|run|heading|row))?|update|setdefault|assign|concat"
    r"|DataFrame|Series|array|dict|list|tuple|zip|merge|join|map|get|replace|write.*|dumps?|cell"
    r"|Markdown|HTML|tabulate|render|substitute"
)
_TOTALS = re.compile(r"f?sum|nansum|cumsum|mean|average|agg|aggregate|pivot_table|describe")
_RESULT = re.compile(
    r"(?i)^(?!.*(?:min|max|limit|thresh|cap|cut))"
    r".*(?:total|revenue|sales|profit|budget|target|cost|balance|last_|prev|prior)"
)
_BLANK = re.compile(r"\{[^{}]*\}|%[-+0#]*\d*(?:\.\d+)?[sdfgeir]")


def text_of(flow: Flow, values: Iterable[Value]) -> Value:
    parts = list(values)
    pieces: list[str | Value] = []
    for part in parts:
        pieces += part.pieces or [part.constant if isinstance(part.constant, str) else part]
    whole = joined(parts)
    flow.worded |= whole.literals
    texts = [piece for piece in pieces if isinstance(piece, str)]
    if len(pieces) > 200 or sum(map(len, texts)) > 100_000:
        return whole
    known = "".join(texts) if len(texts) == len(pieces) else None
    return whole._replace(pieces=tuple(pieces), constant=known)


def _filled(flow: Flow, form: Value, values: Sequence[Value]) -> Value:
    """By `format` or `%`. Any blank may take any of the values."""
    texts, hole = _BLANK.split(str(form.constant)), joined(values)
    pieces = [piece for text in texts for piece in (hole, Value(constant=text))][1:]
    return text_of(flow, [*pieces, Value(literals=form.literals, constant="")])


def note_assumed(flow: Flow, sides: Sequence[tuple[str, Value]]) -> None:
    """The share of a made-up total changes with the data, and is made up all the same."""
    for name, side in sides if any(side.from_data for _, side in sides) else ():
        if _RESULT.search(name) and isinstance(side.constant, int | float) and side.constant > 1000:
            flow.assumed |= {each for each in side.literals if each.is_distinct}


def arithmetic(flow: Flow, left: Value, how: ast.operator, right: Value) -> Value:
    both, one, other = joined([left, right]), left.constant, right.constant
    if isinstance(one, str) and isinstance(how, ast.Mod):
        return _filled(flow, left, [right])
    if any(isinstance(side.constant, str) or side.pieces for side in (left, right)):
        if isinstance(how, ast.Div):
            return Value(both.from_data)
        return text_of(flow, [left, right]) if isinstance(how, ast.Add) else bare(both)
    if isinstance(one, list) or isinstance(other, list):
        return both
    if both.from_data:
        for side in (left, right):
            flow.steers(() if side.from_data else side.literals, as_factor=True)
        return narrowed(with_totals(both) if isinstance(how, ast.Add) else both)
    if isinstance(one, int | float) and isinstance(other, int | float):
        with suppress(ArithmeticError, KeyError):
            return _result(both, _OPERATORS[type(how)](float(one), float(other)))
    return both


def calculated(flow: Flow, name: str, owner: Value, given: list[Value], on_variable: bool) -> Value:
    first, everything = given[0] if given else NOTHING, joined([owner, *given])
    if name == "format" and isinstance(owner.constant, str):
        return _filled(flow, owner, given)
    if name in ("str", "format", "repr"):
        return text_of(flow, [first])
    if name == "round":
        return owner if on_variable or owner.literals or owner.from_data else first
    if name == "len":
        return bare(first)
    if name in ("strip", "lstrip", "rstrip", "dedent", "Decimal"):
        return first if name in ("dedent", "Decimal") else owner
    if everything.from_data:
        if KEEPS.fullmatch(name):
            return everything
        options = joined(each for each in given if not each.from_data)
        flow.steers(options.literals)
        if name in ("isin", "between", "eq", "query", "cut", "drop"):
            flow.settings |= options.literals
        passes = name in ("max", "min", "where", "fillna")
        value = joined(each for each in [owner, *given] if each.from_data or passes)
        return narrowed(with_totals(value) if _TOTALS.fullmatch(name) else value)
    if name in _FOLDED and len(given) == 1 and first.constant is not None:
        with suppress(TypeError, ValueError, ArithmeticError):
            return _result(everything, _FOLDED[name](first.constant))
    return with_totals(everything) if _TOTALS.fullmatch(name) else everything


def bare(value: Value) -> Value:
    return Value(value.from_data)


def narrowed(value: Value) -> Value:
    """In a part or a summary of data, a common number is more likely the data's own."""
    if not value.from_data:
        return value
    return value._replace(literals=frozenset(each for each in value.literals if each.is_distinct))


def _result(source: Value, number: object) -> Value:
    if not isinstance(number, int | float):
        return source
    return Value(literals=made_from(source, [number]), constant=number)


def collection(items: list[Value]) -> Value:
    constants = [item.constant for item in items]
    rows = [each for each in constants if isinstance(each, list)]
    lists: list[Sequence[object]] = [constants, *zip(*rows, strict=False)]
    numbers = (tuple(each for each in one if isinstance(each, int | float)) for one in lists)
    series = Value(series=frozenset(each for each in numbers if len(each) > 1))
    return joined([*items, series])._replace(constant=constants)
