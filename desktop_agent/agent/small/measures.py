"""What a table's numbers stand for, as far as the names of its columns tell."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from desktop_agent.agent.small.joins import links
from desktop_agent.agent.small.tables import NUMBERS, Table
from desktop_agent.checks.cells import is_identifier

QUANTITY = re.compile(r"(?<![a-z])(qty|quantity|units|menge|anzahl|cantidad|quantite)(?![a-z])")
PRICE = re.compile(r"price|preis|prix|precio|prezzo|prijs")
TOTAL = re.compile(r"(?<![a-z])(amount|total|revenue|turnover|umsatz|betrag|importe|montant)")
FOR_ONE = re.compile(r"(?<![a-z])(unit|per|each|price|rate)(?![a-z])")
# With their short forms.
UNITS = {"hours": "hrs", "minutes": "mins", "kilometres": "km", "miles": "mi", "litres": "ltr"}
# Units that can be asked for, each with signs that a column holds that kind of thing.
DIMENSIONS = {
    r"hours|minutes|days|weeks": r"hour|hr|min|sec|day|week|night|time|dur|length|stay|age",
    r"tonnes|tons|kilos|kilograms|kg": r"ton|kg|kilo|gram|lb|weight|wt|load|mass|(?<![a-z])t$",
    r"kilometres|kilometers|km|miles": r"km|kilom|mi|dist|odo|met",
    r"litres|liters|gallons": r"lit|ltr|gal|vol|ml|fuel|(?<![a-z])l$",
}
ASKED_FOR = re.compile(r"(?i)(?:\A|\b(?:many|most|total|of(?: all)?(?: the)?) )(?=(\w+))")


def is_total(name: str) -> bool:
    return bool(TOTAL.search(name)) and not FOR_ONE.search(name)


def numbers(table: Table) -> list[str]:
    return [n for n, c in table.columns.items() if c.type in NUMBERS and not is_identifier(n)]


def factors(table: Table, tables: Sequence[Table]) -> tuple[str, ...]:
    """The quantity and the price of one, where no column may hold what a row is worth."""
    own = numbers(table)
    counts = [name for name in own if QUANTITY.search(name)]
    others = [link.other for link in links(tables) if link.table is table]
    prices = [name for each in (table, *others) for name in numbers(each) if PRICE.search(name)]
    # Of a cost price and a list price, either may be meant.
    prices = [name for name in prices if name in own] or prices
    is_plain = len(counts) == len(prices) == 1 and not any(map(is_total, own))
    decimals = {name for name in own if table.columns[name].type == "number"}
    return (*counts, *prices) if is_plain and decimals <= {*counts, *prices} else ()


def amount(table: Table) -> str:
    """The column that is likeliest to hold money: the last with decimals."""
    found = reversed(numbers(table))
    return max(found, key=lambda name: table.columns[name].type == "number", default="")


def asked_measures(request: str, tables: Sequence[Table]) -> list[tuple[str, Table, str]]:
    """The columns of numbers that it asks for, as in "How many hours", each after its word."""
    said = [found[1].lower() for found in ASKED_FOR.finditer(request)]
    things = {word for table in tables for word in table.name.split("_")}
    return [
        (word, table, name)
        for word in said
        for table in tables
        for name in numbers(table)
        if word not in things and _holds(name, word)
    ]


def _holds(name: str, word: str) -> bool:
    if QUANTITY.fullmatch(word):
        return bool(QUANTITY.search(name))
    return word in UNITS and not {word, UNITS[word]}.isdisjoint(name.split("_"))


def unrecorded_units(request: str, tables: Sequence[Table], query: str) -> Iterator[str]:
    """Asked for tonnes where no column has a weight, a model adds up another and calls it that."""
    known = {name for table in tables for name in numbers(table)}
    summed = known.intersection(
        re.findall(r"(?:sum|avg)\(\s*(?:\w+\.)?(\w+)\s*[)/]", query.lower())
    )
    for word, name in product((found[1] for found in ASKED_FOR.finditer(request)), sorted(summed)):
        for units, signs in DIMENSIONS.items():
            is_vague = QUANTITY.search(name) or re.search(signs, name)
            if re.fullmatch(units, word.lower()) and not is_vague:
                yield f"You asked for {word}, but the figure comes from the column {name}."
