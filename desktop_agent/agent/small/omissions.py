"""What a request names, and a small model's query leaves out."""

import re
from collections.abc import Iterator, Sequence
from math import isclose

from desktop_agent.agent.facts import named_cells
from desktop_agent.agent.small.joins import links, routes
from desktop_agent.agent.small.measures import QUANTITY, amount, asked_measures, factors, numbers
from desktop_agent.agent.small.tables import NUMBERS, SOURCE, Table, mention, mentions
from desktop_agent.checks.cells import is_identifier
from desktop_agent.checks.evidence import Doubt
from desktop_agent.checks.inputs.names import months_named
from desktop_agent_sandbox.protocol.tables import Grid

IGNORED_ADVICE = "The request names a value, and the query must have a condition on it."
PERIOD_ADVICE = "The request names a month, and the query must have a condition on the date."
ONE_DAY_ADVICE = "For a whole month, use year() and month() of the date."
MONTHLY_ADVICE = "Group by strftime() of the date, with '%Y-%m'."
YEAR_ADVICE = "The request names a year, and the query must have a condition on year() of the date."
ALL_COLUMNS = re.compile(r"SELECT\s+(\w+\.)?\*")
PERCENT = r"(?:%|\b(?:per ?cent|prozent|po?u?rcent|procent))"
RATE = r"percent|pct|(?<![a-z])(?:vat|discount|margin)"
WHO = re.compile(r"(?i)\W*(?:who|which|wer|welch\w+|welke|qui|qui[eé]n|chi|quem)\b")
MONEY = re.compile(r"(?i)\b(?:money|revenue|turnover|takings|umsatz|ingresos|omzet|fatturato)\b")
A_PERIOD = re.compile(r"(?i)year|quarter|month|week|day|hour\b")
YES_OR_NO = frozenset(("y", "n", "yes", "no", "true", "false", "0", "1", "ja", "nein"))


def omissions(
    request: str, used: Sequence[Table], tables: Sequence[Table], query: str, answer: Grid | None
) -> Iterator[Doubt]:
    """`answer` is the result, if the request is a question."""
    near = _within_reach(used, tables)
    yield from _ignored(request, near, query)
    yield from _ignored_period(request, used, query)
    yield from _ignored_numbers(request, tables, query)
    if query.upper().startswith("UPDATE"):
        yield from _ignored_percent(request, query)
    else:
        yield from _ignored_columns(request, near, tables, query)
        if answer or not ALL_COLUMNS.match(query):
            yield from _ignored_measure(request, tables, query)
    if answer:
        yield from _no_share(request, query)
        yield from _nobody_named(request, answer)
        yield from _ignored_money(request, used, near, query)


def _no_share(request: str, query: str) -> Iterator[Doubt]:
    is_share = re.search(rf"(?i)/|\bavg\(|{RATE}", _unnamed(query))
    if re.search(rf"(?i)(?<!\d )(?<!\d){PERCENT}", request) and not is_share:
        yield Doubt("You asked for a percentage, and the query gives none.", "Divide by the whole.")


def _ignored_percent(request: str, query: str) -> Iterator[Doubt]:
    """An edit by 10% adds no 10, unless the column holds percentages itself."""
    used = {float(each) for each in re.findall(r"\d*\.?\d+", query)}
    is_scaled = re.search(rf"(?i)[*/]|{RATE}|= *[\d.']", re.split(r"(?i)\bwhere\b", query)[0])
    for found in re.finditer(rf"(?i)(\d+(?:[.,]\d+)?) ?{PERCENT}", request):
        given = float(found[1].replace(",", "."))
        forms = (given, 100 + given, 100 - given)
        if not (
            is_scaled and any(isclose(n, f) or isclose(n * 100, f) for n in used for f in forms)
        ):
            more, less = (f"{form / 100:g}" for form in forms[1:])
            told = f"You named {found[0]}, and the query changes the values by something else."
            yield Doubt(told, f"For more, multiply by {more}. For less, multiply by {less}.")


def _unnamed(query: str) -> str:
    """Without the names of its results, which say what the model meant and not what it did."""
    return re.sub(r"(?i)\bas\s+\w+", "", query)


def _used(query: str) -> set[str]:
    return set(re.findall(r"\w+", _unnamed(query).lower()))


def _ignored_measure(request: str, tables: Sequence[Table], query: str) -> Iterator[Doubt]:
    measures = asked_measures(request, tables)
    if measures and _used(query).isdisjoint(name for _, _, name in measures):
        word, table, name = measures[0]
        told = f"You asked about {word}, and the query does not use {name}."
        yield Doubt(told, f"Use {name}, from {table.name}.")


def _ignored_columns(
    request: str, near: Sequence[Table], tables: Sequence[Table], query: str
) -> Iterator[Doubt]:
    """A column to group by, or one that says yes or no."""
    used = _used(query)
    keys = {name for link in links(tables) for name in (link.column, link.other_column)}
    for table in near:
        for name, held in table.contents.items():
            if name in used | keys or not (word := mention(request, name)):
                continue
            is_flag = held.values and YES_OR_NO.issuperset(map(str.lower, held.values))
            is_group = re.search(rf"(?i)\b(?:by|per|each|which) {re.escape(word)}\b", request)
            is_label = table.columns[name].type == "text" and not any(name in each for each in used)
            if is_flag or (is_group and is_label):
                yield Doubt(f"You named {word}, and the query ignores it.", f"Use {name}.")


def _ignored_money(
    request: str, used: Sequence[Table], near: Sequence[Table], query: str
) -> Iterator[Doubt]:
    """The model counts rows or units."""
    amounts = {name for table in near for name in numbers(table) if not QUANTITY.search(name)}
    found = MONEY.search(request)
    if found and amounts and not amounts & _used(query):
        worth = " * ".join(factors(used[0], near)) or amount(used[0]) or min(amounts)
        told = f"You asked about {found[0]}, and the query only counts."
        yield Doubt(told, f"Use sum({worth}), with FILTER for a part of it.")


def _nobody_named(request: str, answer: Grid) -> Iterator[Doubt]:
    amounts = [
        column.type in NUMBERS and not (is_identifier(column.name) or A_PERIOD.match(column.name))
        for column in answer.columns
    ]
    # A room or a flat is named by its number.
    is_named = mentions(" ".join(request.split()[:3]), answer.columns[0].name)
    if WHO.match(request) and amounts == [True] and not is_named:
        yield Doubt("You asked who or which, and the query names none.", "Select the name too.")


def _ignored_numbers(request: str, tables: Sequence[Table], query: str) -> Iterator[Doubt]:
    """A limit such as "over 250". A number one higher or lower can say the same."""
    used = {float(each) for each in re.findall(r"\d+(?:\.\d+)?", query)}
    names = " ".join(name for table in tables for name in (table.name, *table.columns))
    for found in re.finditer(r"(?<![\w.,:/-])\d{2,3}(?![\w%:/-]|[.,]\d| %)", request):
        if found[0] not in names and not any(abs(float(found[0]) - n) <= 1 for n in used):
            yield Doubt(f"You named {found[0]}, and the query ignores it.", IGNORED_ADVICE)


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
    dates = {name for table in used for name in table.dates}
    # The month may be the name of a file, of a column or of a value.
    is_a_name = months_named(" ".join([query, *(table.name for table in used)]).title())
    heeded = {*dates, SOURCE} & set(re.findall(r"\w+", query.lower()))
    if dates and months_named(re.sub(r"\S+\.\w{3,4}\b", "", request)) and not (heeded or is_a_name):
        yield Doubt("You named a month, and the query takes every date.", PERIOD_ADVICE)
    is_monthly = re.search(r"(?i)\b(?:which|what|each|per|by) month\b", request)
    by_day = re.search(rf"(?i)group by\s+(?:\w+\.)?(?:{'|'.join(dates)})\b", query)
    if dates and is_monthly and by_day and not re.search(r"(?i)month|%m", _unnamed(query)):
        yield Doubt("You asked about months, and the query takes each day.", MONTHLY_ADVICE)
    has_no_day = not re.search(r"(?i)(?<!\d)\d\d?(?!\d)|first|last|christmas|new year", request)
    one_day = rf"(?i)\b(?:{'|'.join(dates)}) *= *(?:date )?'\d{{4}}-\d\d-\d\d'"
    if dates and has_no_day and re.search(one_day, query):
        advice = ONE_DAY_ADVICE if months_named(request) else "Put no condition on the date."
        yield Doubt("The query takes one day, which you did not name.", advice)
    year = re.search(r"\b(?:19|20)\d\d\b", re.sub(r"\S+\.\w{3,4}\b", "", request))
    if year and not (heeded or year[0] in query):
        held = [table.contents.get(name) for table in used for name in dates & set(table.columns)]
        is_of_it = all(each and each.low[:4] == each.high[:4] == year[0] for each in held)
        # A server's table grows into other years.
        if not is_of_it or (dates and any(table.server for table in used)):
            yield Doubt("You named a year, and the query takes every date.", YEAR_ADVICE)
