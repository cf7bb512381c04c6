"""What shows that a small model's query is wrong, though it ran."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from desktop_agent.agent.small.dialect import parsed
from desktop_agent.agent.small.measures import FOR_ONE, PRICE, QUANTITY, factors, is_total
from desktop_agent.agent.small.omissions import omissions
from desktop_agent.agent.small.tables import NUMBERS, Table, mentions, named_in
from desktop_agent.checks import rows, slips
from desktop_agent.checks.cells import is_identifier
from desktop_agent.checks.evidence import Doubt
from desktop_agent.events import StepResult
from desktop_agent_sandbox.protocol.tables import Grid

EMPTY_ADVICE = "Check each condition against the tables. If all are right, keep them."
FINDS_NOTHING = (EMPTY_ADVICE, slips.NO_ROW_ADVICE)
# Between units, and halves and doubles.
CONVERSIONS = frozenset((1, 2, 7, 12, 24, 52, 60, 100, 365, 365.25, 1000, 3600, 86_400, 1e6))
UNSUMMED_ADVICE = "Use sum()."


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
    yield from omissions(request, used, tables, query, grid if is_question else None)
    yield from _unsummed(query, grid) if is_question else ()
    yield from _said_twice(query)
    yield from _largest_for_most(request, query)
    yield from _outer_columns(tables, query)
    yield from _made_up(request, query)
    yield from _multiplied_again(request, query)
    yield from _unit_prices(request, used, tables, query)
    yield from _numbered_days(query)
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


def _said_twice(query: str) -> Iterator[Doubt]:
    """As in `sum(net) AS march, sum(net) AS april`."""
    results = tree.selects if isinstance(tree := parsed(query), exp.Select) else []
    sums = [each.unalias() for each in results if each.find(exp.AggFunc)]
    if len(set(sums)) < len(sums):
        yield Doubt("The query gives one figure under two names.", "Give each its own FILTER.")


def _largest_for_most(request: str, query: str) -> Iterator[Doubt]:
    tree = parsed(query)
    is_largest = (
        tree and tree.find(exp.Group) and tree.find(exp.Max) and not tree.find(exp.Sum, exp.Count)
    )
    if is_largest and re.search(r"(?i)\bmost\b(?! (?:expensive|recent|\w+ly|\w+ble))", request):
        yield Doubt("You asked for the most, and the query takes single rows.", UNSUMMED_ADVICE)


def _outer_columns(tables: Sequence[Table], query: str) -> Iterator[Doubt]:
    """In `a IN (SELECT a FROM t)`, an `a` that t lacks is the outer one, and so always fits."""
    for among in tree.find_all(exp.In) if (tree := parsed(query)) else ():
        inner = among.args["query"].this if among.args.get("query") else None
        if isinstance(inner, exp.Select) and isinstance(column := inner.selects[0], exp.Column):
            read = named_in(inner.sql("duckdb"), tables)
            if read and not any(column.name.lower() in table.columns for table in read):
                told = f"The query looks for {column.name} in {read[0].name}, which has none."
                yield Doubt(told, "Use only the columns of the tables.")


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
        totals = [name for name in names if is_total(name)]
        for count, total in zip(counts, totals, strict=False):
            if count != total and not (mentions(request, count) and mentions(request, total)):
                told = f"The query multiplies {total} by {count}, though it seems to be a total."
                yield Doubt(told, f"Use {total} alone.")
                return


def _unit_prices(
    request: str, used: Sequence[Table], tables: Sequence[Table], query: str
) -> Iterator[Doubt]:
    for count, price in filter(None, (factors(table, tables) for table in used)):
        found = re.search(rf"(?i)\b(sum|avg)\(\s*(?:\w+\.)?{price}\s*\)", query)
        if found and not (PRICE.search(request.lower()) or FOR_ONE.search(request.lower())):
            told = f"The query takes {price}, which is for one unit, and leaves out {count}."
            yield Doubt(told, f"Use {found[1]}({count} * {price}).")


def _numbered_days(query: str) -> Iterator[Doubt]:
    """Each database numbers them its own way, and the model mixes them up."""
    for day in tree.find_all(exp.DayOfWeek) if (tree := parsed(query)) else ():
        condition = day.find_ancestor(exp.Predicate)
        if condition and {each.name for each in condition.find_all(exp.Literal)} != {"0", "6"}:
            told = "The query picks days of the week by number, and may take the wrong ones."
            yield Doubt(told, "Compare dayname() with names such as 'Monday'.")
