"""A small model's SQL, made DuckDB's where that is certain, and its errors put in one line."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from desktop_agent.agent.facts import literal
from desktop_agent.agent.small.tables import Table, named_in
from desktop_agent.checks.cells import plain
from desktop_agent.checks.evidence import Doubt
from desktop_agent.checks.slips import comparisons
from desktop_agent.events import StepResult

MESSAGE_LENGTH = 160
TEXT_OR_COMMENT = re.compile(r"('(?:[^']|'')*')|--[^\n]*")
# Other databases' words for the same thing.
SPELLINGS = {
    r"`": '"',
    r"(?i)\bjulianday\(\s*'now'\s*\)": "julian(current_date)",
    r"(?i)\bjulianday\(\s*('[^']*')\s*\)": r"julian(DATE \1)",
    r"(?i)\bjulianday\(": "julian(",
    r"(?i)\bdate_format\(": "strftime(",
    r"(?i)\b(?:curdate\(\)|getdate\(\)|date\('now'\))": "current_date",
    r"(?i)\bdatediff\(\s*([\w.]+)\s*,\s*([\w.]+)\s*\)": r"date_diff('day', \2, \1)",
    r"(?i)\bdatediff\(\s*(day|month|year)\s*,": r"date_diff('\1',",
}
CURES = {
    r"GROUP BY clause": "Put it in GROUP BY, or inside sum().",
    r"cannot be nested|cannot contain aggregates": "Use a subquery, or HAVING.",
    r"Ambiguous reference": "Put its table in front.",
    r"(?i)date|timestamp|interval": "Use the functions year and month, or DATE 'YYYY-MM-DD'.",
}
NO_COLUMN = re.compile(
    r'(?:Referenced column|column named|update column|Column) "?(\w+)"?(?! must)\b'
)


def mend(reply: str, tables: Sequence[Table]) -> str:
    """The reply's first statement."""
    query = TEXT_OR_COMMENT.sub(lambda found: found[1] or "", reply)
    query = re.split(r";(?=(?:[^']*'[^']*')*[^']*$)", query)[0].strip()
    for theirs, ours in SPELLINGS.items():
        query = re.sub(theirs, ours, query)
    used = named_in(f"FROM {query[len('UPDATE') :]}" if query[:1] in "uU" else query, tables)
    for table in used:
        for name in (name for name, column in table.columns.items() if column.type == "date"):
            query = re.sub(rf"(?i)\b({name})(?=\s+like\b)", r"\1::TEXT", query)
    for name, text in list(comparisons(query, is_sql=True)):
        held = [each for t in used for each in t.contents.values() if plain(each.column) == name]
        meant = {v for each in held for v in each.values if v.casefold() == text.casefold()}
        if meant and meant != {text}:
            query = _respelt(query, name, text, sorted(meant))
    return query


def _respelt(query: str, name: str, text: str, spellings: list[str]) -> str:
    """With a value as the column has it, in capitals or not."""
    listed, written = ", ".join(map(literal, spellings)), re.escape(literal(text))
    if len(spellings) == 1:
        return query.replace(literal(text), listed)
    return re.sub(rf"(?i)\b({name}_?)\s*=\s*{written}", lambda m: f"{m[1]} IN ({listed})", query)


def explain(result: StepResult, query: str, tables: Sequence[Table]) -> tuple[Doubt, str]:
    """Why a query failed, and the column that it made up, if it did."""
    if not result.error:
        return Doubt(result.notice or "The query gave no table.", "Write a simpler query."), ""
    message = result.error.message.partition("\n")[0][:MESSAGE_LENGTH].rstrip(".!")
    missing = None if "GROUP BY" in message else NO_COLUMN.search(message)
    # An error may quote the data, and only what the model wrote itself can be told in any mode.
    if not missing or missing[1].lower() not in query.lower():
        cure = next((cure for sign, cure in CURES.items() if re.search(sign, message)), "")
        return Doubt(f"{message}.", cure or "Write the query another way."), ""
    name = missing[1].lower()
    if owners := [table.name for table in tables if name in table.columns]:
        return Doubt(f"{message}.", f"{name} is in {' and '.join(owners)}. JOIN that table."), ""
    known = [column for table in tables for column in table.columns]
    near = get_close_matches(name, known, 1, 0.7)
    near = near or [column for column in known if column in name or name in column]
    advice = f"Did you mean {near[0]}?" if near else "Use only the columns of the tables."
    return Doubt(f"There is no column {name}.", advice), "" if near else name
