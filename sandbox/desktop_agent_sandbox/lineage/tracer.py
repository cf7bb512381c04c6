"""What the rewritten code calls. It does what the code asks, and then applies the rule for that."""

import operator
import threading
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import sources
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Call,
    Rule,
    Table,
    forget,
    is_number,
    labels_of,
    literals,
    note,
    noted,
    notes,
    snapshot,
    table_of,
    unknown,
    with_table,
)
from desktop_agent_sandbox.lineage.outputs import Text, text_of
from desktop_agent_sandbox.lineage.queries import results
from desktop_agent_sandbox.lineage.rules import (
    changing,
    combining,
    computing,
    crossing,
    grouping,
    looping,
    reducing,
    selecting,
    showing,
)
from desktop_agent_sandbox.lineage.rules.grouping import Grouping

_BOTH = (selecting, computing, reducing, crossing, combining, looping, showing)
_METHODS = {name: rule for m in (*_BOTH, grouping, changing) for name, rule in m.METHODS.items()}
_READERS = ("read_csv", "read_table", "read_excel", "parse", "read_parquet", "read_feather")
_FUNCTIONS = {name: rule for module in _BOTH for name, rule in module.FUNCTIONS.items()} | {
    f"pandas.{name}": sources.pandas_read for name in _READERS
}
_LOOPS = (zip, enumerate, list, tuple, sorted)
_GATHERS = ("sum", "concat", "join", "DataFrame")
_CHART_LIBRARIES = ("matplotlib", "seaborn", "plotly", "altair")
_ACCESSORS = {"loc": "loc", "at": "loc", "iloc": "iloc", "iat": "iloc"}
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class Accessor(NamedTuple):
    """What is known of `table.loc`, `table.dt` and the like."""

    owner: Any
    kind: str


class Begun(NamedTuple):
    function: Any
    args: tuple[Any, ...]
    options: dict[str, Any]
    # The table as it was, if the call changes it in place.
    before: Any = None


def _safely(result: Any, rule: Callable[..., Any], *args: Any) -> Any:
    """Rules fail on what they do not understand, which leaves the result without a lineage."""
    try:
        return rule(*args)
    except Exception:
        return result


class Tracer(threading.local):
    _latest: Begun

    def begin(self, function: Any, /, *args: Any, **options: Any) -> Begun:
        before = None
        if args and isinstance(function, type | type(sorted)) and function in _LOOPS:
            args = tuple(map(self.each, args))
        elif args and isinstance(args[0], Iterator) and _name(function) in _GATHERS:
            args = (list(args[0]), *args[1:])
        if options.get("inplace") and table_of(owner := getattr(function, "__self__", None)):
            before = snapshot(owner)
        self._latest = Begun(function, args, options, before)
        return self._latest

    def function(self) -> Any:
        return self._latest.function

    def arguments(self) -> tuple[Any, ...]:
        return self._latest.args

    def options(self) -> dict[str, Any]:
        return self._latest.options

    @staticmethod
    def end(begun: Begun, result: Any) -> Any:
        return _safely(result, _called, begun, result)

    @staticmethod
    def on(value: Any) -> Any:
        return _Watched(value) if id(value) in notes else value

    @staticmethod
    def operate(name: str, *operands: Any) -> Any:
        return _operated(name, operands, getattr(operator, name)(*operands))

    @staticmethod
    def update(name: str, old: Any, other: Any) -> Any:
        """As `+=` does."""
        before = snapshot(old) if table_of(old) else old
        result = getattr(operator, f"i{name.rstrip('_')}")(old, other)
        if before is not old:
            forget(old)
        return _operated(name, (before, other), result)

    @staticmethod
    def each(values: Any) -> Any:
        if isinstance(fact := noted(values), Grouping):
            return grouping.pieces(fact, values)
        return looping.numbers(values) if fact else values

    @staticmethod
    def formatted(value: Any, conversion: int, form: str) -> Any:
        text = format(_CONVERSIONS[conversion](value) if conversion > 0 else value, form)
        return text_of(text, [value])

    @staticmethod
    def joined(*pieces: str) -> Any:
        return text_of("".join(pieces), pieces)


def _name(function: Any) -> str:
    return str(getattr(function, "__name__", ""))


def _operated(name: str, operands: tuple[Any, ...], result: Any) -> Any:
    if isinstance(result, str):
        return text_of(result, operands)
    if id(operands[0]) in notes or id(operands[-1]) in notes:
        return _safely(result, computing.operation, Call(name, operands, {}, result))
    if type(result) is float and all(is_number(each) and each in literals for each in operands):
        literals.add(result)
    return result


def _called(begun: Begun, result: Any) -> Any:
    function, args, options, before = begun
    name, owner = _name(function), getattr(function, "__self__", None)
    if before is not None:
        forget(owner)
        options = {key: value for key, value in options.items() if key != "inplace"}
        _METHODS[name](Call(name, (before, *args), options, owner))
        return result
    method = Call(name, (owner, *args), options, result)
    fact = noted(owner) or noted(function)
    if isinstance(fact, Accessor):
        method = method._replace(args=(fact.owner, *args))
        if fact.kind != "plot":
            return computing.derived(method)
        showing.drawn(method._replace(name=name or options.get("kind", "line")), "pandas")
        return result
    if rule := _method_rule(owner, fact, name):
        return rule(method)
    is_bound = owner is not None and not isinstance(owner, ModuleType)
    if isinstance(function, np.ufunc):
        package = "numpy"
    else:
        package = str(function.__module__ or type(owner).__module__).partition(".")[0]
    if package in _CHART_LIBRARIES:
        showing.drawn(method if is_bound else Call(name, args, options, result), package)
        return result
    if package.lstrip("_") == "duckdb":
        return results.from_duckdb(method)
    call = Call(name, args, options, result)
    if isinstance(function, np.ufunc):
        require(isinstance(result, TABLES) or len(args) == 1)
        return computing.derived(call) if isinstance(result, TABLES) else computing.converted(call)
    if name == "len" and isinstance(fact := noted(args[0]), Grouping):
        return grouping.count_of_groups(fact, result)
    rule = _FUNCTIONS.get(f"{package}.{name}")
    return rule(call) if rule else result


def _method_rule(owner: Any, fact: Any, name: str) -> Rule | None:
    if isinstance(owner, str):
        return showing.as_text if isinstance(owner, Text) or name in ("format", "join") else None
    if isinstance(fact, Grouping):
        return grouping.GROUP_METHODS[name]
    if fact and is_number(owner):
        return computing.converted if name in ("round", "item", "astype") else None
    if fact and isinstance(owner, np.ndarray) and name in ("sort", "fill", "put", "partition"):
        forget(owner)
    return _METHODS.get(name) if fact and isinstance(owner, TABLES) else None


class _Watched:
    """Stands for a value that has a lineage, while one item or attribute is got or set."""

    def __init__(self, value: Any) -> None:
        object.__setattr__(self, "value", value)

    def __getattribute__(self, name: str) -> Any:
        result = getattr(owner := _inside(self), name)
        return _safely(result, _attribute, owner, name, result)

    def __getitem__(self, key: Any) -> Any:
        result = (owner := _inside(self))[key]
        return _safely(result, _item, owner, key, result)

    def __setitem__(self, key: Any, value: Any) -> None:
        target = _inside(self)
        owner, how = fact if isinstance(fact := noted(target), Accessor) else (target, "")
        before = changing.Before(owner) if hasattr(owner, "iloc") and table_of(owner) else None
        target[key] = value
        if not before or _safely(True, changing.was_set, owner, before, how, key, value):
            forget(owner)

    def __setattr__(self, name: str, value: Any) -> None:
        owner = _inside(self)
        table, labels = table_of(owner), labels_of(owner)
        if table and isinstance(owner, pd.DataFrame) and name in owner.columns:
            self[name] = value
            return
        setattr(owner, name, value)
        if table:
            with_table(owner, selecting.renamed(table, labels, labels_of(owner)))

    def __delitem__(self, key: Any) -> None:
        del _inside(self)[key]

    def __delattr__(self, name: str) -> None:
        delattr(_inside(self), name)


def _inside(watched: _Watched) -> Any:
    return object.__getattribute__(watched, "value")


def _item(owner: Any, key: Any, result: Any) -> Any:
    match noted(owner):
        case Grouping() as fact:
            return grouping.picked(fact, key, result)
        case Accessor(table, "str"):
            return computing.derived(Call("part", (table,), {}, result))
        case Accessor(table, how):
            return selecting.item(table, how, key, result)
    return selecting.item(owner, "", key, result)


def _attribute(owner: Any, name: str, result: Any) -> Any:
    fact = noted(owner)
    if isinstance(fact, Grouping):
        if name == "ngroups":
            return grouping.count_of_groups(fact, result)
        return grouping.picked(fact, name, result)
    if isinstance(fact, Accessor):
        is_part = isinstance(result, TABLES)
        return computing.derived(Call(name, (fact.owner,), {}, result)) if is_part else result
    if not (table := table_of(owner)):
        return result
    if name in (*_ACCESSORS, "str", "dt", "cat", "plot"):
        note(result, Accessor(owner, _ACCESSORS.get(name, name)))
    elif callable(result):
        pass
    elif name == "shape":
        return (reducing.length(owner, result[0]), *result[1:])
    elif name == "size" and owner.ndim == 1:
        return reducing.length(owner, result)
    elif name == "index":
        with_table(result, Table(table.rows, [unknown(result.name)]))
    elif name == "T" and owner.ndim == 2:
        combining.turned(Call("transpose", (owner,), {}, result))
    elif name in ("values", "array"):
        with_table(result, table)
    elif isinstance(owner, pd.DataFrame | pd.Series) and name in owner:
        return selecting.item(owner, "", name, result)
    return result
