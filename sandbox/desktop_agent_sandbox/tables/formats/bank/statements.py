"""Statements as one table of payments, proved by their opening and closing balances."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import accumulate, groupby, pairwise

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.layout.tidy import tidy_tables
from desktop_agent_sandbox.tables.options import Options, Wanted
from desktop_agent_sandbox.tables.sheet import Table, sheet_of_columns

# The other columns stay text: an account's number is no amount.
_TYPES: dict[str, Wanted] = {
    **dict.fromkeys(("Date", "Value date"), "date"),
    **dict.fromkeys(("Amount", "Balance", "Units", "Unit price"), "number"),
}


@dataclass
class Payment:
    # In ISO form, as are all days here. It is the bank's own day, whatever its time zone.
    day: str
    amount: Decimal
    currency: str
    # By the names of its format's own columns.
    details: dict[str, str]


@dataclass
class Statement:
    account: str
    payments: list[Payment]
    opening: Decimal | None = None
    closing: Decimal | None = None
    closing_day: str = ""
    currency: str = ""
    # How many payments it lists that the bank has not booked yet.
    pending: int = 0
    notes: list[Note] = field(default_factory=list)

    @property
    def gap(self) -> Decimal | None:
        """What the payments leave unexplained. None if the file lacks one of the balances."""
        if self.opening is None or self.closing is None:
            return None
        return self.closing - self.opening - sum(payment.amount for payment in self.payments)

    def __str__(self) -> str:
        return f"{listed([self.account])}{f' on {self.closing_day}' * bool(self.closing_day)}"


def statement_table(
    statements: list[Statement], columns: tuple[str, ...], options: Options
) -> Table:
    rows = [row for statement in statements for row in _rows(statement)]
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row if row[name])]))
    sheet = sheet_of_columns([row.get(name, "") for row in rows] for name in names)
    sheet.names, sheet.notes = names, list(dict.fromkeys(_notes(statements)))
    own: dict[str | None, Wanted] = {name: _TYPES.get(name, "text") for name in names}
    types = options.types if None in options.types else {**own, **options.types}
    return tidy_tables(sheet, replace(options, types=types, decimal=".", dayfirst=None))[0]


def _rows(statement: Statement) -> Iterator[dict[str, str | float]]:
    start = statement.opening if statement.gap == 0 else None
    moved = accumulate(payment.amount for payment in statement.payments)
    for payment, so_far in zip(statement.payments, moved, strict=True):
        yield {
            **{name: " ".join(text.split()) for name, text in payment.details.items()},
            "Date": payment.day,
            "Amount": float(payment.amount),
            "Currency": payment.currency,
            "Balance": "" if start is None else float(start + so_far),
            "Account": statement.account,
        }


def _notes(statements: list[Statement]) -> Iterator[Note]:
    yield Note("format", "A bank's statement: money in is positive, and money out negative")
    for statement in statements:
        yield from statement.notes
    if pending := sum(statement.pending for statement in statements):
        text = f"{counted(pending, 'payment')} that the bank has not booked yet left out"
        yield Note("layout", text, pending)
    currencies = {p.currency for statement in statements for p in statement.payments} - {""}
    if len(currencies) > 1:
        text = f"The amounts are in {listed(sorted(currencies), 6)}, so they cannot be added up"
        yield Note("ambiguous", text, warns=True, columns=("Amount",), settled_by=("Currency",))
    in_order = sorted(statements, key=lambda each: (each.account, each.currency, each.closing_day))
    accounts = [list(run) for _, run in groupby(in_order, lambda s: (s.account, s.currency))]
    if len(accounts) > 1:
        yield Note("layout", f'It holds {len(accounts)} accounts, which "Account" tells apart')
    for run in accounts:
        yield from _proof(run)


def _proof(statements: list[Statement]) -> Iterator[Note]:
    """Of one account's statements, in the order of their days."""
    first, last = statements[0], statements[-1]
    doubts = [
        f"The payments are {abs(gap):,.2f} away from the closing balance of {each}, "
        "so the file may lack some"
        for each in statements
        if (gap := each.gap)
    ]
    # Two statements of one day may come in either order.
    ends = {(each.closing_day, each.closing) for each in statements}
    doubts += [
        f"The balance of {one} is {one.closing:,.2f}, but the next statement opens with "
        f"{following.opening:,.2f}, so a statement may be missing or there twice"
        for one, following in pairwise(statements)
        if one.closing is not None and following.opening not in (None, one.closing)
        if one.closing_day != following.closing_day
        or one == following
        or not {(one.closing_day, one.opening), (one.closing_day, following.opening)} & ends
    ]
    if doubts:
        more = f" ({counted(len(doubts) - 1, 'more such place')})" * (len(doubts) > 1)
        yield Note("ambiguous", doubts[0] + more, warns=True)
    elif all(each.gap == 0 for each in statements):
        text = f"The payments lead from the opening balance, {first.opening:,.2f}, to the closing"
        yield Note("format", f"{text} balance of {last}, {last.closing:,.2f}")
    elif last.closing is not None:
        text = f"The balance of {last} is {last.closing:,.2f}"
        yield Note("format", f"{text}. With no opening balance, it cannot prove the rows")
