"""A small model's conditions, made to fit what the columns hold."""

import re
from collections.abc import Sequence

from sqlglot import exp

from desktop_agent.agent.small.tables import Table
from desktop_agent_sandbox.protocol.tables import Contents

DAY = re.compile(r"\d{4}-\d\d-\d\d")


def mend(tree: exp.Expr, tables: Sequence[Table]) -> None:
    for condition in list(tree.find_all(exp.Predicate)):
        column = condition.this
        if isinstance(column, exp.Column) and not isinstance(condition.parent, exp.Update):
            name = column.name.lower()
            read = {table.name.lower() for table in tree.find_all(exp.Table)}
            owners = [table for table in tables if name in table.columns]
            if owners := [table for table in owners if table.name in read] or owners:
                _take_whole_days(condition, owners[0], name)
                _pass_over_blanks(condition, tables)
                _spell(condition, name, owners, tables)


def _take_whole_days(condition: exp.Expr, table: Table, name: str) -> None:
    """A day alone means its first moment, so "up to the 14th" would leave that day out."""
    is_ending = isinstance(condition, exp.Between | exp.LTE | exp.GT | exp.EQ)
    end = condition.args.get("high") or condition.args.get("expression")
    has_times = name in table.dates and not table.holds_days(name)
    if is_ending and has_times and end and DAY.fullmatch(end.name):
        condition.set("this", exp.cast(condition.this, "date"))


def _pass_over_blanks(condition: exp.Expr, tables: Sequence[Table]) -> None:
    """With one blank among its values, `NOT IN` finds nothing."""
    inner = query.this if (query := condition.args.get("query")) else None
    if isinstance(inner, exp.Select) and isinstance(condition.parent, exp.Not):
        column, read = inner.selects[0], {each.name.lower() for each in inner.find_all(exp.Table)}
        held = (table.contents.get(column.name.lower()) for table in tables if table.name in read)
        if isinstance(column, exp.Column) and not all(each and not each.blanks for each in held):
            inner.where(exp.not_(column.is_(exp.null())), copy=False)


def _spell(condition: exp.Expr, name: str, owners: list[Table], tables: Sequence[Table]) -> None:
    """A text as its column spells it, and compared with the column that has it."""
    texts = condition.expressions or [condition.expression]
    is_pattern = isinstance(condition, exp.Like | exp.ILike)
    is_comparison = is_pattern or isinstance(condition, exp.EQ | exp.NEQ | exp.In)
    if not is_comparison or not all(text and text.is_string for text in texts):
        return
    if is_pattern:
        is_text = owners[0].columns[name].type == "text"
        column = condition.this if is_text else exp.cast(condition.this, "text")
        condition = condition.replace(exp.ILike(**condition.args | {"this": column}))
    held = [table.contents[name] for table in owners if name in table.contents]
    wanted = [text.name.strip("%" * is_pattern) for text in texts]
    spelt = [_spellings(text, held) or [text] for text in wanted]
    if not is_pattern and spelt != [[text] for text in wanted]:
        _compare(condition, condition.this, [text for each in spelt for text in each])
    elif len(wanted) == 1 and (home := _home(wanted[0], is_pattern, held, tables)):
        _compare(condition, exp.column(home[0]), home[1])


def _spellings(text: str, held: Sequence[Contents]) -> list[str]:
    return sorted({v for each in held for v in each.values if v.casefold() == text.casefold()})


def _home(
    text: str, is_pattern: bool, held: Sequence[Contents], tables: Sequence[Table]
) -> tuple[str, list[str]] | None:
    """The one other column that has a text which is nowhere in `held`, with its spellings."""
    own = {value for each in held for value in each.values}
    is_known = held and all(each.is_complete and not each.low for each in held)
    if not is_known or any(text.casefold() in value.casefold() for value in own):
        return None
    wanted = rf"(?i)\b{re.escape(text)}" if is_pattern else rf"(?i)\A{re.escape(text)}\Z"
    homes = [
        (name, contents, spelt)
        for table in tables
        for name, contents in table.contents.items()
        if (spelt := [value for value in contents.values if re.search(wanted, value)])
    ]
    # Columns that share values, such as origin and destination, differ in meaning.
    if len(homes) != 1 or not homes[0][1].is_complete or own.intersection(homes[0][1].values):
        return None
    return homes[0][0], homes[0][2]


def _compare(condition: exp.Expr, column: exp.Expr, texts: Sequence[str]) -> None:
    same = column.eq(texts[0]) if len(texts) == 1 else column.isin(*texts)
    is_negated = isinstance(condition, exp.NEQ) or condition.args.get("negate")
    condition.replace(exp.not_(same) if is_negated else same)
