"""Example queries, on the folder's own main table, since a model copies the names of any other."""

from collections.abc import Iterator, Sequence

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small.joins import links
from desktop_agent.agent.small.keys import label_of
from desktop_agent.agent.small.measures import amount, factors
from desktop_agent.agent.small.tables import Table
from desktop_agent.checks.cells import is_identifier


def examples(tables: Sequence[Table]) -> str:
    """They hold names and no values, so that they serve in structure mode too."""
    if not (main := main_table(tables)):
        return ""
    shown = (f"-- {asked}\nSELECT {query};" for asked, query in _queries(main, tables))
    dated = (
        f'"How many were there in June?" depends on: the date. Column: {d}\n' for d in main.dates
    )
    needs = prompt("small_needs", dated=next(dated, ""), amount=amount(main))
    return "\n".join(["Examples:", *shown, "", needs])


def main_table(tables: Sequence[Table]) -> Table | None:
    return max(filter(amount, tables), key=lambda table: table.rows or 0, default=None)


def _queries(table: Table, tables: Sequence[Table]) -> Iterator[tuple[str, str]]:
    worth, source = " * ".join(factors(table, tables)) or amount(table), f"FROM {table.name}"
    total = f"sum({worth}) AS total"
    named = [link for link in links(tables) if link.table is table and label_of(link.other)]
    texts = [n for n, c in table.columns.items() if c.type == "text" and not is_identifier(n)]
    for day in table.dates[:1]:
        june = f"WHERE year({day}) = 2019 AND month({day}) = 6"
        yield "What was it in June? (June 2019)", f"{total} {source} {june}"
        weekday = f"dayname({day}) AS weekday, count(*) AS number {source}"
        third = f"WHERE quarter({day}) = 3 GROUP BY weekday"
        yield "How many in the third quarter (Q3), by weekday?", f"{weekday} {third}"
        weekend = f"WHERE dayname({day}) IN ('Saturday', 'Sunday')"
        yield "How many at weekends?", f"count(*) AS number {source} {weekend}"
        month = f"strftime({day}, '%Y-%m') AS month"
        yield "Month by month", f"{month}, {total} {source} GROUP BY month ORDER BY month"
        both = (f"sum({worth}) FILTER (month({day}) = {number})" for number in (6, 5))
        yield "How much more in June than in May?", f"{' - '.join(both)} AS difference {source}"
    for label in [*(label_of(link.other) for link in named), *texts[::-1]][:1]:
        top = f"GROUP BY {label} ORDER BY total DESC LIMIT 1"
        yield f"Which {label} had the most?", f"{label}, {total} {source} {top}"
    share = f"100 * count_if({worth} > 50) / count(*) AS percent"
    yield f"What share of the {table.name} are over 50?", f"{share} {source}"
    share = f"100 * sum({worth}) FILTER ({worth} > 50) / sum({worth}) AS percent"
    yield "What share of the total amount came from those?", f"{share} {source}"
    for _, column, other, key in named[:1]:
        unused = f"WHERE {key} NOT IN (SELECT {column} {source})"
        yield f"Which {other.name} have none?", f"{label_of(other)} FROM {other.name} {unused}"
    yield "Merge all of its files", f"* {source}"
    yield "Save the ones over 50", f"* {source} WHERE {worth} > 50"
