"""Working out each cell from the cells beside it: arithmetic, tests, conversions and choices."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.lineage import wording
from desktop_agent_sandbox.lineage.cells import (
    Cells,
    Named,
    Taken,
    either,
)
from desktop_agent_sandbox.lineage.found import require
from desktop_agent_sandbox.lineage.known import (
    TABLES,
    Call,
    Rule,
    Table,
    cell_of,
    column_values,
    is_number,
    labels_of,
    noted,
    table_of,
    table_or_blank,
    traced,
    unknown,
    with_cell,
    with_table,
)
from desktop_agent_sandbox.lineage.rules import selecting
from desktop_agent_sandbox.lineage.rules.aligning import Aligned, worked_out
from desktop_agent_sandbox.lineage.rules.constants import is_constant, names_in
from desktop_agent_sandbox.lineage.totals import Added
from desktop_agent_sandbox.lineage.wording import Meaning, spelt

_OTHER_NAMES = {
    "div": "truediv",
    "divide": "truediv",
    "true_divide": "truediv",
    "multiply": "mul",
    "subtract": "sub",
    "isnull": "isna",
    "isnan": "isna",
    "notnull": "notna",
    "fullmatch": "match",
    "logical_and": "and_",
    "logical_or": "or_",
    "logical_not": "invert",
}
_PARTS = {
    "abs": "size",
    "absolute": "size",
    "to_period": "period",
    "strftime": "period",
    "day_name": "weekday",
}


def operation(call: Call) -> Any:
    """An operator, or a method or function that stands for one."""
    name = _OTHER_NAMES.get(call.name, call.name)
    operands, result = list(call.args[:2]), call.result
    if name in ("invert", "and_", "or_"):
        join = {"and_": wording.all_of, "or_": wording.any_of}.get(name)
        return worked_out(
            result,
            operands,
            lambda m: join([*map(wording.as_test, m)]) if join else _negated(m[0]),
        )
    along_rows = call.options.get("axis") in (0, "index")
    if name in wording.COMPARISONS:
        return comparison(call._replace(name=name))
    if name == "neg":
        return worked_out(result, operands, lambda m: Meaning(f"−{m[0].tight}"))
    if name == "add" and is_number(result):
        terms = [(cell_of(each), each) for each in operands if cell_of(each) or each != 0]
        if all(cell for cell, _ in terms):
            return with_cell(result, Added([(c, value) for c, value in terms if c]).cell(0))
    divisor = operands[1]
    if name == "truediv" and isinstance(divisor, int) and not cell_of(divisor):
        # Such as the length of a list of months.
        return worked_out(
            result, operands[:1], lambda m: wording.formula(name, m[0], Meaning(spelt(divisor)))
        )
    return worked_out(
        result,
        operands,
        lambda m: wording.formula(name, m[0], m[1]),
        along_rows,
        multiplies=name == "mul",
    )


def _negated(meaning: Meaning) -> Meaning:
    return wording.negated(wording.as_test(meaning))


def comparison(call: Call) -> Any:
    name, subject = _OTHER_NAMES.get(call.name, call.name), call.args[0]
    if name in ("eq", "ne", "gt", "ge", "lt", "le"):
        return worked_out(
            call.result,
            call.args[:2],
            lambda m: wording.comparison(name, m[0].words, m[1].words),
        )
    if name == "duplicated" and subject.ndim == 2:
        rows = table_or_blank(subject).rows
        return with_table(call.result, Table(rows, [Cells(wording.comparison(name, "it"))]))
    others = [spelt(each) for each in call.args[1 : 3 if name == "between" else 2]]
    return worked_out(
        call.result, [subject], lambda m: wording.comparison(name, m[0].words, *others)
    )


def converted(call: Call) -> Any:
    """Still the same thing to a reader, though rounded or of another type."""
    if not noted(call.args[0]):
        return call.result
    return worked_out(call.result, call.args[:1], lambda m: m[0])


def derived(call: Call) -> Any:
    """A part of a date or a text, or a function of a number."""
    name = _OTHER_NAMES.get(call.name, call.name)
    if name in wording.COMPARISONS:
        return comparison(call)
    if name in ("invert", "and_", "or_", *wording.SIGNS):
        return operation(call)
    if name in ("strip", "lstrip", "rstrip", "lower", "upper", "title", "replace", "normalize"):
        return converted(call)
    part = _PARTS.get(name, name).removesuffix("_name").replace("_", " ")
    given = [each for each in call.args[1:] if isinstance(each, TABLES) or cell_of(each)]
    if np.ndim(call.result) == 2 and call.args[0].ndim == 1:
        return worked_out(call.result, call.args[:1], lambda m: m[0], along_rows=True)
    return worked_out(
        call.result,
        [call.args[0], *given],
        lambda m: Meaning(f"the {part} of {m[0].tight}"),
        chooses=True,
    )


def chosen(call: Call) -> Any:
    """Each cell is that of one operand or of another, and only that one's rows count."""
    name, result = call.name, call.result
    if name == "numpy.where":
        test, first, *others = call.args
    elif name in ("where", "mask"):
        first, test, others = call.args[0], call.args[1], [call.argument(2, "other", np.nan)]
    else:
        given = (v for k, v in call.options.items() if k in ("value", "lower", "upper", "other"))
        first, test, others = call.args[0], None, [*call.args[1:], *given]
    aligned = Aligned(result, [first, test, *others])

    def branch(operands: list[Any], column: int) -> Cells:
        term = aligned.term(operands[0], column)
        if term and len(operands) == 1 and isinstance(operands[0], TABLES):
            return term.cells
        return aligned.computed(column, operands, lambda m: m[0], chooses=True)

    def column(number: int) -> Cells:
        one, other = branch([first], number), branch(others, number) if others else Cells()
        if test is None:
            own = aligned.term(first, number)
            assert own
            after = column_values(result, number).array
            kept = pd.Series(own.actual.array == after).to_numpy(bool, na_value=False)
            return Named(either(kept, one, other), one.meaning)
        own = aligned.term(test, number)
        assert own
        holds, meaning = own.actual.to_numpy(bool, na_value=False), own.cells.meaning
        meaning = _negated(meaning) if name == "mask" else wording.as_test(meaning)
        words = wording.choice(meaning, one.meaning.words, other.meaning.words)
        return Named(either(holds != (name == "mask"), one, other), words)

    return aligned.build(column)


def _numpy_where(call: Call) -> Any:
    if len(call.args) == 1:
        return selecting.FUNCTIONS["numpy.nonzero"](call)
    return chosen(call._replace(name="numpy.where"))


def applied(call: Call) -> Any:
    """`map` and `apply`, with a function or a lookup."""
    owner, how, result = call.args[0], call.argument(1, "func"), call.result
    if isinstance(how, pd.Series) and (table := table_of(how)):
        at = how.index.get_indexer(owner)
        looked_up = Taken(table.columns[0], len(how), at, is_lookup=True)
        return with_table(result, Table(table_or_blank(owner).rows, [looked_up]))
    if not is_constant([how, *call.options.get("args", ())]):
        return only_rows(call)
    if owner.ndim == 1 or call.name == "map":
        return worked_out(result, [owner], lambda m: m[0], along_rows=True, chooses=True)
    if call.options.get("axis", 0) in (0, "index"):
        require(how in (pd.to_numeric, pd.to_datetime))
        return converted(call)
    named = names_in(how.__code__)
    used = [label for label in owner.columns if label in named] or list(owner.columns)
    operands = [selecting.item(owner, "", label, owner[label]) for label in used]
    words = Meaning(f"a value worked out from {wording.listed(map(str, used))}")
    return worked_out(result, operands, lambda m: words, along_rows=True, chooses=True)


def across(call: Call) -> Any:
    """A sum or the like of each row's own cells."""
    owner = call.args[0]
    frame = owner.select_dtypes(["number", "bool"]) if call.options.get("numeric_only") else owner
    operands = [selecting.item(owner, "", label, owner[label]) for label in frame.columns]
    if call.name in ("any", "all"):
        join = wording.any_of if call.name == "any" else wording.all_of
        return worked_out(call.result, operands, lambda m: join([*map(wording.as_test, m)]))
    name = call.name
    require(name in ("sum", "mean"))
    return worked_out(
        call.result,
        operands,
        lambda m: Meaning(wording.of(name, wording.listed(e.words for e in m))),
    )


def _against_earlier(call: Call) -> Any:
    """`shift`, and the change from the row that it would give."""
    owner, result = call.args[0], call.result
    require(set(call.options) <= {"periods", "fill_method"})
    periods = call.argument(1, "periods", 1)
    at = pd.Series(np.arange(len(owner))).shift(periods, fill_value=-1).to_numpy()
    table = Table(traced(owner).rows, traced(owner).taken(len(owner), at).columns)
    if call.name == "shift":
        return with_table(result, table)
    is_share = call.name == "pct_change"

    def spell(meanings: Sequence[Meaning]) -> Meaning:
        change = wording.formula("truediv" if is_share else "sub", meanings[0], meanings[1])
        return wording.formula("sub", change, Meaning("1")) if is_share else change

    return worked_out(result, [owner, with_table(owner.shift(periods), table)], spell)


def only_rows(call: Call) -> Any:
    """Each row stays, but its new value rests on others. It can still be tested and counted."""
    owner, result = call.args[0], call.result
    require(len(owner) == len(result))
    table, name = table_or_blank(owner), {"zscore": "z-score"}.get(call.name, call.name)
    columns = [unknown(label) for label in labels_of(result)]
    if call.name not in ("map", "apply"):
        with suppress(ValueError):
            pairs = zip(table.columns, columns, strict=True)
            columns = [Cells(Meaning(f"the {name} of {old.meaning.words}")) for old, _ in pairs]
    return with_table(result, Table(table.rows, columns))


_OPERATORS = ("add", "sub", "mul", "div", "truediv", "divide", "multiply", "subtract", "pow")
_TESTS = ("isna", "isnull", "notna", "notnull", "isin", "between", "duplicated")
_CONVERSIONS = ("astype", "round", "infer_objects", "convert_dtypes")
_RUNNING = ("cumsum", "cummax", "cummin", "rank")
METHODS: dict[str, Rule] = {
    **dict.fromkeys(_OPERATORS, operation),
    **dict.fromkeys((*_TESTS, "eq", "ne", "gt", "ge", "lt", "le"), comparison),
    **dict.fromkeys((*_CONVERSIONS, "replace"), converted),
    **dict.fromkeys(("where", "mask", "fillna", "clip", "combine_first"), chosen),
    # What these fill in comes from other rows, and has no lineage.
    **dict.fromkeys(
        ("ffill", "bfill", "interpolate"), lambda c: chosen(c._replace(args=c.args[:1]))
    ),
    "abs": derived,
    **dict.fromkeys(("map", "apply"), applied),
    **dict.fromkeys(("shift", "diff", "pct_change"), _against_earlier),
    **dict.fromkeys(_RUNNING, only_rows),
}
FUNCTIONS: dict[str, Rule] = {
    **{f"builtins.{name}": converted for name in ("round", "float", "int")},
    **{f"pandas.to_{name}": converted for name in ("numeric", "datetime", "timedelta")},
    **{f"numpy.{name}": converted for name in ("round", "around", "float64", "nan_to_num")},
    **{f"pandas.{name}": comparison for name in ("isna", "notna")},
    **dict.fromkeys(("pandas.cut", "pandas.qcut", "scipy.zscore"), only_rows),
    "numpy.where": _numpy_where,
    "builtins.abs": derived,
}
