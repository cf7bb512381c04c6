"""A statement that prints its deposits, withdrawals and fees as tables of their own."""

import re
from dataclasses import replace
from itertools import pairwise

from desktop_agent_sandbox.tables.formats.pdf.columns import Column
from desktop_agent_sandbox.tables.formats.pdf.finding import Printed
from desktop_agent_sandbox.tables.formats.pdf.lines import is_day
from desktop_agent_sandbox.tables.formats.pdf.rows import Row
from desktop_agent_sandbox.tables.layout.totals import is_total_label
from desktop_agent_sandbox.tables.values.numerals import parse_numeral

_IN = re.compile(
    r"(?i)\b(?:deposits?|credits|additions|(?:paid|money|payments|transfers) in|gutschriften"
    r"|einzahlungen|dépôts|crédits|depósitos|abonos)\b"
)
_OUT = re.compile(
    r"(?i)\b(?:withdrawals?|debits|subtractions|che(?:ck|que)s|fees|charges|purchases"
    r"|electronic payments|(?:paid|money|payments|transfers) out|belastungen|lastschriften"
    r"|auszahlungen|retraits|débits|retiros|cargos)\b"
)
# Such a list repeats payments that stand elsewhere, or has some that are still to be made.
_ASIDE = re.compile(r"(?i)balance|saldo|solde|summary|pending|scheduled|outstanding|images?\b")
_CENTS = re.compile(r"\d[.,]\d\d(?!\d)")


def lists_payments(table: Printed) -> bool:
    named = [table.title, *(table.names[index] for index in _amounts(table)[:1])]
    dated = any(column.dated for column in table.columns)
    return dated and len(named) > 1 and not any(map(_ASIDE.search, named))


def with_sections_joined(tables: list[Printed]) -> list[Printed]:
    """With one table for all the payments, if each list's title says which way its money went."""
    lists = list(filter(lists_payments, tables))
    sections = [section for table in lists for section in _parted(table)]
    if not all(map(_is_section, sections)):
        return tables
    ins = [table for table in sections if _IN.search(table.title)]
    if not 0 < len(ins) < len(sections):
        return tables
    # A card's statement has signs of its own: what is paid in lessens the debt.
    negated = [] if any(map(_is_negative, ins)) else [t for t in sections if t not in ins]
    whole = _joined(sections, [table for table in negated if not _is_negative(table)])
    return [whole if t is lists[0] else t for t in tables if t not in lists[1:]]


def _parted(table: Printed) -> list[Printed]:
    """A table for each heading, if the titles stand among the rows under one header."""
    starts = [n for n, row in enumerate(table.rows) if row.cells[0] and not any(row.cells[1:])]
    if starts[:1] != [0]:
        return [table]
    return [
        replace(table, title=table.rows[start].cells[0], rows=table.rows[start + 1 : end])
        for start, end in pairwise([*starts, len(table.rows)])
    ]


def _amounts(table: Printed) -> list[int]:
    return [
        index
        for index, column in enumerate(table.columns)
        if column.numeric and any(_CENTS.search(row.cells[index]) for row in table.rows)
    ]


def _is_section(table: Printed) -> bool:
    amounts = _amounts(table)
    numerals = (parse_numeral(row.cells[index]) for row in table.rows for index in amounts)
    sided = any(numeral and numeral.side for numeral in numerals)
    one_way = bool(_IN.search(table.title)) != bool(_OUT.search(table.title))
    return one_way and all(table.names) and len(amounts) == 1 and not sided


def _is_negative(table: Printed) -> bool:
    [amount] = _amounts(table)
    numerals = filter(None, (parse_numeral(row.cells[amount]) for row in table.rows))
    return sum(1 if numeral.value(".") < 0 else -1 for numeral in numerals) > 0


def _keys(table: Printed) -> list[str]:
    """What each column goes by among the sections, which name the same things variously."""
    keys = [name.upper() for name in table.names]
    wordy = [index for index, column in enumerate(table.columns) if column.texts > column.figures]
    if wordy := [index for index in wordy if not table.columns[index].dated]:
        keys[max(wordy, key=lambda index: table.columns[index].width)] = "details"
    keys[next(index for index, column in enumerate(table.columns) if column.dated)] = "date"
    keys[_amounts(table)[0]] = "amount"
    return [key + " " * keys[:index].count(key) for index, key in enumerate(keys)]


def _joined(sections: list[Printed], negated: list[Printed]) -> Printed:
    columns: dict[str, Column] = {}
    for table in sections:
        for key, column in zip(_keys(table), table.columns, strict=True):
            if key in columns:
                columns[key].count(column)
            columns.setdefault(key, column)
    order = sorted(columns, key=lambda key: (key != "date", key == "amount"))
    rows = []
    for table in sections:
        keys = _keys(table)
        for row in table.rows:
            cells = dict(zip(keys, row.cells, strict=True))
            sure = dict(zip(keys, row.confidence, strict=True))
            if table in negated:
                cells["amount"] = _opposite(cells["amount"])
            is_total = not is_day(cells["date"]) and any(map(is_total_label, row.cells))
            if is_total and not cells["date"]:
                cells["date"], cells[keys[0]] = cells[keys[0]], ""
            texts = [*(cells.get(key, "") for key in order), "" if is_total else table.title]
            rows.append(Row(row.page, texts, [*(sure.get(key, 1.0) for key in order), 1.0]))
    return replace(
        sections[0],
        columns=[*map(columns.__getitem__, order), Column(0, 0, 0, 0, texts=1, name="Section")],
        rows=rows,
        title="",
        marked=any(table.marked for table in sections),
        strays=list(dict.fromkeys(stray for table in sections for stray in table.strays)),
        negated=[table.title for table in negated],
    )


def _opposite(cell: str) -> str:
    numeral = parse_numeral(cell)
    if not numeral or not numeral.value("."):
        return cell
    return re.sub(r"[-−–()]", "", cell) if numeral.value(".") < 0 else f"-{cell.lstrip('+')}"
