"""A small model's SQL, made DuckDB's where that is certain, and its errors put in one line."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import sqlglot
from sqlglot import exp

from desktop_agent.agent.small import conditions, joins, keys
from desktop_agent.agent.small.tables import Table
from desktop_agent.checks.evidence import Doubt
from desktop_agent.connections.failures import SERVER_SAID
from desktop_agent.events import StepResult

MESSAGE_LENGTH = 160
TEXT_OR_COMMENT = re.compile(r"('(?:[^']|'')*')|--[^\n]*")
# The app saves the rows itself, so INTO ends a statement too.
END = re.compile(r"(?i)(?:;|\binto\b)(?=(?:[^']*'[^']*')*[^']*$)")
# Other databases' words for the same thing.
SPELLINGS = {
    r"`": '"',
    r"(?i)\bjulianday\(\s*'now'\s*\)": "julian(current_date)",
    r"(?i)\bjulianday\(\s*('[^']*')\s*\)": r"julian(DATE \1)",
    r"(?i)\bjulianday\(": "julian(",
    r"(?i)\s+from\s+dual\b": "",
    r"(?i)\bcount_distinct\(": "count(DISTINCT ",
    r"(?i)\bdate_format\(": "strftime(",
    r"(?i)\b(?:curdate\(\)|getdate\(\)|date\('now'\))": "current_date",
    r"(?i)\bdatediff\(\s*([\w.]+)\s*,\s*([\w.]+)\s*\)": r"date_diff('day', \2, \1)",
    r"(?i)\bdatediff\(\s*(day|month|year)\s*,": r"date_diff('\1',",
    r"(?i)\bextract\(\s*(dayname|monthname)\s+from\s+": r"\1(",
    r"(?i)\bextract\(\s*(?:dow|weekday|dayofweek)\s+from\s+|\bweekday\(": "dayofweek(",
}
SECONDS = {"seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600}
CURES = {
    r"GROUP BY clause": "Put it in GROUP BY, or inside sum().",
    r"cannot be nested|cannot contain aggregates": "Use a subquery, or HAVING.",
    r"Referenced table": "Use no column of that table.",
    r"Ambiguous reference": "Put its table in front.",
    r"(?i)date|timestamp|interval": "Use the functions year and month, or DATE 'YYYY-MM-DD'.",
}
NO_COLUMN = re.compile(
    r'(?:Referenced column|column named|update column|Column) "?(\w+)"?(?! must)\b'
)
SERVER_HAS_NO_COLUMN = re.compile(
    r"""(?i).*?(?:(?:unknown|invalid) (?:column(?: name)?|identifier)"""
    r"""|column(?=\s\S+ (?:does|can) ?not))"""
    r""" \W?(?:\w+\.)?(\w+).*"""
)


def statement(reply: str) -> str:
    """The reply's first, in DuckDB's words."""
    query = TEXT_OR_COMMENT.sub(lambda found: found[1] or "", reply)
    query = END.split(query)[0].strip()
    for theirs, ours in SPELLINGS.items():
        query = re.sub(theirs, ours, query)
    return query


def mend(query: str, tables: Sequence[Table], question: str = "") -> str:
    """The answer to a `question` shows names in place of keys."""
    if not (tree := parsed(query)):
        return query
    written = tree.copy()
    keys.use_keys(tree, tables)
    conditions.mend(tree, tables)
    for day in list(tree.find_all(exp.DayOfWeek, exp.DayOfWeekIso)):
        # Nobody can tell which day a 1 stands for.
        if isinstance(day.parent, exp.Select | exp.Alias | exp.Group | exp.Ordered):
            day.replace(exp.Anonymous(this="dayname", expressions=[day.this]))
    for count in list(tree.find_all(exp.Count)):
        # As it stands, it counts the rows that fail the condition too.
        if isinstance(count.this, exp.Predicate):
            count.replace(exp.CountIf(this=count.this))
    if question:
        _convert_times(tree)
        _add_difference(tree)
        keys.show_names(tree, tables, question)
    joins.supply(tree, tables)
    if question:
        _keep_ties(tree, tables)
    return query if tree == written else tree.sql("duckdb", pretty=True)


def parsed(query: str) -> exp.Expr | None:
    """None where DuckDB will have to say what is wrong."""
    try:
        return sqlglot.parse_one(query, "duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None


def _convert_times(tree: exp.Expr) -> None:
    """A result that is named for one unit of time, and is a column in another."""
    for result in [each for each in tree.find_all(exp.Alias) if not each.find(exp.Div, exp.Mul)]:
        wanted = _seconds(result.alias)
        for column in list(result.find_all(exp.Column)):
            own = _seconds(column.name)
            # A condition keeps the column's own unit.
            is_amount = column.find_ancestor(exp.Alias, exp.Predicate) is result
            if wanted and own and wanted != own and is_amount:
                column.replace(
                    column / (wanted // own) if wanted > own else column * (own // wanted)
                )


def _seconds(name: str) -> int:
    return next((SECONDS[word] for word in re.split(r"[ _]", name.lower()) if word in SECONDS), 0)


def _add_difference(tree: exp.Expr) -> None:
    """Asked how far two sums are apart, the model gives the two."""
    if isinstance(tree, exp.Select) and len(tree.selects) == 2:
        one, other = (each.unalias() for each in tree.selects)
        if isinstance(one, exp.Filter) and isinstance(other, exp.Filter) and one.this == other.this:
            tree.select((one - other).as_("difference"), copy=False)


def _keep_ties(tree: exp.Expr, tables: Sequence[Table]) -> None:
    """`LIMIT 1` would name one of two that are level, as if it were ahead."""
    limit, order = tree.args.get("limit"), tree.args.get("order")
    if not (isinstance(tree, exp.Select) and limit and order and limit.expression.name == "1"):
        return
    if any(map(tree.args.get, ("offset", "qualify", "distinct"))) or any(t.server for t in tables):
        return
    results = {str(at): each.unalias() for at, each in enumerate(tree.selects, 1)}
    results |= {each.alias.lower(): each.unalias() for each in tree.selects if each.alias}
    ranked = order.copy()
    for key in ranked.expressions:
        # In a window, a result's name can stand for the column that it was made from.
        key.set("this", results.get(key.this.sql().lower(), key.this).copy())
    sorted_by = [key.this for key in ranked.expressions]
    has_label = any(not (each in sorted_by or each.find(exp.AggFunc)) for each in results.values())
    if has_label and not ranked.find(exp.Window, exp.Rand):
        limit.pop()
        order.pop()
        tree.qualify(exp.Window(this=exp.Rank(), order=ranked, over="OVER").eq(1), copy=False)


def explain(result: StepResult, query: str, tables: Sequence[Table]) -> tuple[Doubt, str]:
    """Why a query failed, and the column that it made up, if it did."""
    if not result.error:
        return Doubt(result.notice or "The query gave no table.", "Write a simpler query."), ""
    said = result.error.message.rpartition(SERVER_SAID)[2]
    said = SERVER_HAS_NO_COLUMN.sub(r'Referenced column "\1" not found', said)
    message = said.partition("\n")[0][:MESSAGE_LENGTH].rstrip(".!")
    missing = None if "GROUP BY" in message else NO_COLUMN.search(message)
    # An error may quote the data, and only what the model wrote itself can be told in any mode.
    if not missing or missing[1].lower() not in query.lower():
        cure = next((cure for sign, cure in CURES.items() if re.search(sign, message)), "")
        return Doubt(f"{message}.", cure or "Write the query another way."), ""
    name = missing[1].lower()
    if owners := [table.name for table in tables if name in table.columns]:
        where = " or ".join(owners)
        return Doubt(f"{name} is not in that table.", f"{name} is in {where}."), ""
    known = [column for table in tables for column in table.columns]
    near = get_close_matches(name, known, 1, 0.7)
    near = near or [column for column in known if _shares_a_word(name, column)]
    advice = f"Use {near[0]}." if near else "Use only the columns of the tables."
    is_own = name in re.findall(r"\bas (\w+)", query.lower()) or name == "total"
    return Doubt(f"There is no column {name}.", advice), "" if near or is_own else name


def _shares_a_word(one: str, other: str) -> bool:
    """As net does with net_total. The letters of "age" in "page" are there by chance."""
    few, many = sorted((set(one.split("_")), set(other.split("_"))), key=len)
    return few <= many
