"""What shows that a small model's query is wrong, though it ran."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from desktop_agent.agent.facts import named_cells
from desktop_agent.agent.small.dialect import parsed
from desktop_agent.agent.small.joins import links, routes
from desktop_agent.agent.small.tables import NUMBERS, SOURCE, Table, mentions, named_in
from desktop_agent.checks import rows, slips
from desktop_agent.checks.cells import is_identifier
from desktop_agent.checks.evidence import Doubt
from desktop_agent.checks.inputs.names import months_named
from desktop_agent.events import StepResult
from desktop_agent_sandbox.protocol.tables import Grid

EMPTY_ADVICE = "Check each condition against the tables. If all are right, keep them."
PERIOD_ADVICE = "The request names a month, and the query must have a condition on the date."
ONE_DAY_ADVICE = "For a whole month, use year() and month() of the date."
YEAR_ADVICE = "The request names a year, and the query must have a condition on year() of the date."
FINDS_NOTHING = (EMPTY_ADVICE, slips.NO_ROW_ADVICE)
# Between units, and halves and doubles.
CONVERSIONS = frozenset((1, 2, 7, 12, 24, 52, 60, 100, 365, 365.25, 1000, 3600, 86_400, 1e6))
QUANTITY = re.compile(r"(?<![a-z])(qty|quantity|units|menge|anzahl|cantidad|quantite)(?![a-z])")
TOTAL = re.compile(r"(?<![a-z])(amount|total|revenue|turnover|umsatz|betrag|importe|montant)")
FOR_ONE = re.compile(r"(?<![a-z])(unit|per|each|price|rate)(?![a-z])")
UNSUMMED_ADVICE = "Use sum()."
IGNORED_ADVICE = "The request names a value, and the query must have a condition on it."


def faults(
    request: str,
    tables: Sequence[Table],
    query: str,
    result: StepResult,
    grid: Grid,
    is_question: bool = True,
) -> Iterator[Doubt]:
    changed = re.match(r'(?i)update\s+"?(\w+)', query)
    used = named_in(f"FROM {changed[1]} {query}" if changed else query, tables)
    columns = [contents for table in used for contents in table.contents.values()]
    yield from slips.filters(query, columns, is_sql=True)
    yield from slips.identifiers(query, (name for t in used for name in t.columns), request)
    for finding in result.findings:
        if finding.text and finding.kind == "multiplied":
            yield Doubt(finding.text, rows.ADVICE[finding.kind])
    yield from _ignored(request, _within_reach(used, tables), query)
    yield from _ignored_period(request, used, query)
    yield from _unsummed(query, grid) if is_question else ()
    yield from _made_up(request, query)
    yield from _multiplied_again(request, query)
    cells = [cell for column in grid.cells for cell in column]
    if all(cell is None for cell in cells) or re.search(r": 0 rows$", result.stdout.strip()):
        yield Doubt("No row fits the query, so the data may not answer this.", EMPTY_ADVICE)
    elif cells == [0]:
        yield Doubt("The result is zero, which may mean that no row fits the query.", EMPTY_ADVICE)
    elif any(cell in ("inf", "-inf") for cell in cells) or (grid.rows == 1 and None in cells):
        yield Doubt("A part of the result is blank or not a number.", EMPTY_ADVICE)


def _unsummed(query: str, grid: Grid) -> Iterator[Doubt]:
    """Rows of amounts that do not say whose they are."""
    tree, kinds = parsed(query), {column.type for column in grid.columns}
    is_meant = not tree or tree.find(exp.AggFunc, exp.Limit, exp.Distinct, exp.Star, exp.Update)
    amounts = [c for c in grid.columns if c.type in NUMBERS and not is_identifier(c.name)]
    is_named = "text" in kinds or any(is_identifier(column.name) for column in grid.columns)
    if grid.rows > 1 and amounts and not (is_meant or is_named):
        yield Doubt("The query lists amounts, and does not add them up.", UNSUMMED_ADVICE)


def _made_up(request: str, query: str) -> Iterator[Doubt]:
    """Asked for what no column holds, a model invents a formula for it."""
    if re.search(r"\d", request) or not (tree := parsed(query)):
        return
    for number in (each for each in tree.find_all(exp.Literal) if each.is_number):
        if isinstance(number.parent, exp.Div | exp.Mul) and float(number.name) not in CONVERSIONS:
            told = f"The query works with the number {number.name}, which you did not give."
            yield Doubt(told, "Use no number of your own.")


def _multiplied_again(request: str, query: str) -> Iterator[Doubt]:
    """A line's total has its quantity in it already."""
    for product in tree.find_all(exp.Mul) if (tree := parsed(query)) else ():
        names = [column.name.lower() for column in product.find_all(exp.Column)]
        counts = [name for name in names if QUANTITY.search(name)]
        totals = [name for name in names if TOTAL.search(name) and not FOR_ONE.search(name)]
        for count, total in zip(counts, totals, strict=False):
            if count != total and not (mentions(request, count) and mentions(request, total)):
                told = f"The query multiplies {total} by {count}, though it seems to be a total."
                yield Doubt(told, f"Use {total} alone.")
                return


def _within_reach(used: Sequence[Table], tables: Sequence[Table]) -> list[Table]:
    """These tables, and those that they refer to. A word in any other is there by chance."""
    known = links(tables)
    reached = [route[-1].other for table in used for route in routes(table, known)]
    names = {table.name for table in (*used, *reached)}
    return [table for table in tables if table.name in names]


def _ignored(request: str, tables: Sequence[Table], query: str) -> Iterator[Doubt]:
    """A query heeds a value if it has it, or any condition on its column."""
    named = {table.name: table for table in tables}
    places: dict[str, list[str]] = {}
    for name, match in named_cells(request, {table.name: table.holdings for table in tables}):
        if match.is_whole and match.column != SOURCE:
            places.setdefault(match.value, []).append(named[name].name_of(match.column))
    code = query.casefold()
    # A column that is only shown, with no grouping by it, limits nothing.
    limits = re.split(r"\b(?:from|case|filter|set)\b", code, maxsplit=1)[-1]
    for value, columns in places.items():
        if value.casefold() not in code and not set(columns) & set(re.findall(r"\w+", limits)):
            text = f"You named {value!r}, a value of {columns[0]}, and the query ignores it."
            yield Doubt(text, IGNORED_ADVICE)


def _ignored_period(request: str, used: Sequence[Table], query: str) -> Iterator[Doubt]:
    dates = {name for t in used for name, column in t.columns.items() if column.type == "date"}
    # The month may be the name of a file, of a column or of a value.
    is_a_name = months_named(" ".join([query, *(table.name for table in used)]).title())
    heeded = {*dates, SOURCE} & set(re.findall(r"\w+", query.lower()))
    if dates and months_named(re.sub(r"\S+\.\w{3,4}\b", "", request)) and not (heeded or is_a_name):
        yield Doubt("You named a month, and the query takes every date.", PERIOD_ADVICE)
    has_no_day = months_named(request) and not re.search(r"(?<!\d)\d\d?(?!\d)", request)
    one_day = rf"(?i)\b(?:{'|'.join(dates)}) *= *(?:date )?'\d{{4}}-\d\d-\d\d'"
    if dates and has_no_day and re.search(one_day, query):
        yield Doubt("You named a month, and the query takes one day of it.", ONE_DAY_ADVICE)
    year = re.search(r"\b(?:19|20)\d\d\b", re.sub(r"\S+\.\w{3,4}\b", "", request))
    if year and not (heeded or year[0] in query):
        held = [table.contents.get(name) for table in used for name in dates & set(table.columns)]
        is_of_it = all(each and each.low[:4] == each.high[:4] == year[0] for each in held)
        # A server's table grows into other years.
        if not is_of_it or (dates and any(table.server for table in used)):
            yield Doubt("You named a year, and the query takes every date.", YEAR_ADVICE)
