"""Which of a table's columns are worth adding up, and how to say what was lost of them."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from desktop_agent_sandbox.protocol.text import counted, figure, some_of

# Below this share, a loss in a table with no money in it is the usual want of a few values.
NOTABLE_SHARE = 0.05

_MONEY = re.compile(
    r"amount|revenue|sales|turnover|spend|spent|payment|profit|salar|wage|expense|income|balance"
    r"|cost|total|betrag|umsatz|summe|kosten|montant|importe|monto|ventas|bedrag|omzet|[$€£¥]|金额"
    r"|\b(amt|value|valor|sum|net|gross|paid|pay|due|fees?|tax|vat|debit|credit|usd|eur|gbp|chf)\b"
)
_QUANTITY = re.compile(r"quantity|menge|cantidad|\b(qty|units|hours|sold)\b")
_RATE = re.compile(r"price|preis|precio|prix|percent|%|\b(rate|unit|per|pct|ratio|avg|limit|fx)\b")
_FACTOR = re.compile(r"price|preis|precio|prix|cost|kurs|currency|\b(rate|fx)\b")
_OPTIONAL = re.compile(r"discount|commission|bonus|rebate|overtime|duty|\b(tax|vat|fee)\b")
_LABEL = re.compile(
    r"\b(id|no|nr|num|number|code|key|ref|zip|postcode|phone|sku|index|unnamed"
    r"|year|quarter|month|week|day|date|age|rank|lat|lon|latitude|longitude)$|^(id|unnamed)\b"
)


@lru_cache(maxsize=4096)
def words_of(name: object) -> str:
    """As "order id", for OrderID or order_id."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", str(name)).lower().strip()


def weight(name: object) -> int:
    """By its name: 3 for money, 2 for a quantity, 1 for another measure, 0 for a label or rate."""
    words = words_of(name)
    if _LABEL.search(words) or _RATE.search(words):
        return 0
    return 3 if _MONEY.search(words) else 2 if _QUANTITY.search(words) else 1


def is_amount(name: object) -> bool:
    return weight(name) > 1


def is_factor(name: object) -> bool:
    """Whether it turns a quantity or a currency into money, so that it cannot be nothing."""
    words = words_of(name)
    return bool(_FACTOR.search(words)) and not _OPTIONAL.search(words)


def measures(numeric: Iterable[Any]) -> list[Any]:
    """Of these numeric columns, those that can be added up, with money first."""
    return sorted(filter(weight, numeric), key=weight, reverse=True)


def numeric_columns(table: Any) -> list[Any]:
    return [name for name, kind in table.dtypes.items() if kind.kind in "iuf"]


def lowered(names: Iterable[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(name).lower() for name in names if name is not None))


def quoted(names: Iterable[object], most: int = 3) -> str:
    return some_of([f"“{str(name)[:60]}”" for name in names], most)


def file_names(paths: Iterable[str]) -> str:
    return some_of([os.path.basename(path) for path in paths], 3)


def size(rows: int, of: int, worth: tuple[object, float, float] | None = None) -> str:
    """As "1 of 25 rows, worth 90,000 of 92,400 in “Amount”,"."""
    share = f"{rows:,} of {counted(of, 'row')}"
    if worth is None:
        return share
    name, part, total = worth
    return f"{share}, worth {figure(part)} of {figure(total)} in {quoted([name])},"


def matters(rows: int, of: int, worth: tuple[object, float, float] | None) -> bool:
    """Any money does, and otherwise a notable share of the rows or of their value."""
    if worth and worth[1]:
        name, part, total = worth
        if is_amount(name) or abs(part) >= NOTABLE_SHARE * abs(total):
            return True
    return rows > 0 and rows >= NOTABLE_SHARE * of
