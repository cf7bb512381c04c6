"""OFX and QFX, in the old form that leaves its tags open and in the newer one, which is XML."""

import html
import re
from collections import Counter
from decimal import Decimal
from typing import Any

import lxml.html

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import NoTableError, damaged, listed
from desktop_agent_sandbox.tables.formats.bank.statements import Payment, Statement

COLUMNS = ("Date", "Amount", "Currency", "Name", "Description", "Type", "Reference", "Account")

_OUT = {"DEBIT", "FEE", "SRVCHG", "CHECK", "DIRECTDEBIT", "REPEATPMT", "POS", "ATM", "CASH"}
_IN = {"CREDIT", "DEP", "DIRECTDEP"}
# The last mark is the decimal one, unless it comes several times.
_AMOUNT = re.compile(r"([-+]?)(\d*|\d{1,3}(?:([.,])\d{3})+)(?:(?!\3)[.,](\d*))?")


def read_ofx(text: str) -> list[Statement]:
    if not re.search(r"(?i)</OFX>", text):
        raise damaged("OFX file", "its end is missing")
    text = re.sub(r"(?s)<!\[CDATA\[(.*?)]]>", lambda found: html.escape(found[1]), text)
    # Some banks leave even a payment open.
    text = re.sub(r"(?i)<STMTTRN>", "</STMTTRN><STMTTRN>", text)
    # Like a browser, this parser ends the open tags where the one around them ends.
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml.html.document_fromstring(text.encode(), parser)
    names = {_text(each, "uniqueid"): _text(each, "secname") for each in root.iter("secinfo")}
    statements = [_statement(each, names) for each in root.iter("stmtrs", "ccstmtrs", "invstmtrs")]
    if not statements:
        faults = [each for each in root.iter("status") if _text(each, "severity") == "ERROR"]
        said = list(filter(None, (_text(each, "message") for each in faults)))
        why = f" The bank says {listed(said, 1, 100)}." * bool(said)
        raise NoTableError(f"This OFX file holds no statement.{why} Download it again.")
    if sum(len(s.payments) + s.pending for s in statements) < text.upper().count("<TRNAMT>"):
        raise damaged("OFX file", "some payments stand outside its statements")
    return statements


def _text(element: Any, *paths: str) -> str:
    """That of the first of these tags that has any."""
    found = (element.findtext(f".//{path}", "").strip() for path in paths)
    return next(filter(None, found), "")


def _amount(text: str) -> Decimal:
    found = _AMOUNT.fullmatch(re.sub(r"[\s$€£]", "", text))
    if not found or not (found[2] or found[4]):
        raise damaged("OFX file", f"{listed([text])} is no amount")
    return Decimal(f"{found[1]}{re.sub('[.,]', '', found[2]) or 0}.{found[4] or 0}")


def _day(text: str) -> str:
    return re.sub(r"(\d{4})-?(\d\d)-?(\d\d).*", r"\1-\2-\3", text)


def _statement(element: Any, securities: dict[str, str]) -> Statement:
    currency = _text(element, "curdef")
    payments = [
        _payment(each, currency) if each.tag == "stmttrn" else _trade(each, currency, securities)
        for each in element.iter("stmttrn", "invtran")
    ]
    closing = _text(element, "ledgerbal//balamt")
    return Statement(
        _text(element, "acctid"),
        payments,
        closing=_amount(closing) if closing else None,
        closing_day=_day(_text(element, "ledgerbal//dtasof")),
        currency=currency,
        pending=len(element.findall(".//stmttrnp")),
        notes=_signed(payments) + _repeats(payments),
    )


def _payment(element: Any, currency: str) -> Payment:
    details = {
        "Name": _text(element, "extdname", "name"),
        "Description": _text(element, "memo"),
        "Type": _text(element, "trntype").upper(),
        "Reference": _text(element, "fitid"),
        "Check number": _text(element, "checknum"),
    }
    # An amount beside <ORIGCURRENCY> has been converted already. One beside <CURRENCY> has not.
    own = _text(element, "currency//cursym") or currency
    day = _day(_text(element, "dtposted", "dtuser"))
    return Payment(day, _amount(_text(element, "trnamt")), own, details)


def _trade(head: Any, currency: str, securities: dict[str, str]) -> Payment:
    """A broker's entry, of which `head` is the part that every kind has."""
    trade = head.getparent()
    kind = trade.getparent().tag if trade.tag in ("invbuy", "invsell") else trade.tag
    security = _text(trade, "uniqueid")
    figures = {"Units": _text(trade, "units"), "Unit price": _text(trade, "unitprice")}
    details = {
        "Name": securities.get(security) or security,
        "Description": _text(trade, "memo"),
        "Type": kind.upper(),
        "Reference": _text(trade, "fitid"),
        **{name: str(_amount(text)) for name, text in figures.items() if text},
    }
    own = _text(trade, "currency//cursym") or currency
    total = _amount(_text(trade, "total") or "0")
    return Payment(_day(_text(trade, "dttrade")), total, own, details)


def _signed(payments: list[Payment]) -> list[Note]:
    """Mends the signs of a bank that writes none, or that gives a card's from its own side."""
    out = [p for p in payments if p.details["Type"] in _OUT and p.amount]
    # One refund may be typed as what it refunds, but not every payment.
    if not any(p.details["Type"] == "DEBIT" for p in out) or any(p.amount < 0 for p in out):
        return []
    negative = [p for p in payments if p.amount < 0]
    mirrored = any(p.details["Type"] in _IN for p in negative)
    if negative and not mirrored:
        text = "Debits are positive in this file, so money in and out may be the wrong way round"
        return [Note("ambiguous", text, warns=True, columns=("Amount",))]
    for payment in payments if mirrored else out:
        payment.amount = -payment.amount
    notes = [Note("conversion", "The file gives debits as positive, so the signs were turned")]
    kinds = sorted({p.details["Type"] for p in payments} - _OUT - _IN - {"INT", "DIV"})
    if kinds and not mirrored:
        text = f"The file has no signs, and {listed(kinds)} could be money in or out"
        notes.append(Note("ambiguous", text, warns=True, columns=("Amount",)))
    return notes


def _repeats(payments: list[Payment]) -> list[Note]:
    known = (p for p in payments if p.details["Reference"].strip("0"))
    counts = Counter((p.day, p.amount, *p.details.values()) for p in known)
    if not (repeats := counts.total() - len(counts)):
        return []
    text = f"The file lists {counted(repeats, 'payment')} again under the same reference"
    return [Note("ambiguous", text, warns=True, settled_by=("Reference",))]
