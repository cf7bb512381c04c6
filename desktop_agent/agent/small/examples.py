"""Example queries, on the folder's own main table, since a model copies the names of any other."""

from collections.abc import Iterator, Sequence

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small.joins import label_of, links
from desktop_agent.agent.small.tables import NUMBERS, Table
from desktop_agent.checks.cells import is_identifier


def examples(tables: Sequence[Table]) -> str:
    """They hold names and no values, so that they serve in structure mode too."""
    if not (measured := [table for table in tables if _amount(table)]):
        return ""
    main = max(measured, key=lambda table: table.rows or 0)
    shown = (f"-- {asked}\nSELECT {query};" for asked, query in _queries(main, tables))
    dated = (
        f'"How many were there in June?" depends on: the date. Column: {d}\n' for d in _days(main)
    )
    needs = prompt("small_needs", dated=next(dated, ""), amount=_amount(main))
    return "\n".join(["Examples:", *shown, "", needs])


def _days(table: Table) -> list[str]:
    return [name for name, column in table.columns.items() if column.type == "date"]


def _amount(table: Table) -> str:
    """The column that is likeliest to hold money: the last with decimals."""
    numbers = [
        name
        for name, column in table.columns.items()
        if column.type in NUMBERS and not is_identifier(name)
    ]
    return max(reversed(numbers), key=lambda n: table.columns[n].type == "number", default="")


def _queries(table: Table, tables: Sequence[Table]) -> Iterator[tuple[str, str]]:
    amount, source = _amount(table), f"FROM {table.name}"
    total = f"sum({amount}) AS total"
    named = [link for link in links(tables) if link.table is table and label_of(link.other)]
    texts = [n for n, c in table.columns.items() if c.type == "text" and not is_identifier(n)]
    for day in _days(table)[:1]:
        june = f"WHERE year({day}) = 2019 AND month({day}) = 6"
        yield "What was it in June? (June 2019)", f"{total} {source} {june}"
        weekday = f"dayname({day}) AS weekday, count(*) AS number {source}"
        third = f"WHERE quarter({day}) = 3 GROUP BY weekday"
        yield "How many in the third quarter, by weekday?", f"{weekday} {third}"
        month = f"strftime({day}, '%Y-%m') AS month"
        yield "Month by month", f"{month}, {total} {source} GROUP BY month ORDER BY month"
    for label in [*(label_of(link.other) for link in named), *texts[::-1]][:1]:
        top = f"GROUP BY {label} ORDER BY total DESC LIMIT 1"
        yield f"Which {label} had the most?", f"{label}, {total} {source} {top}"
    share = f"100 * count_if({amount} > 50) / count(*) AS percent"
    yield "What share is over 50?", f"{share} {source}"
    for _, column, other, key in named[:1]:
        unused = f"WHERE {key} NOT IN (SELECT {column} {source})"
        yield f"Which {other.name} have none?", f"{label_of(other)} FROM {other.name} {unused}"
    yield "Merge all of its files", f"* {source}"
