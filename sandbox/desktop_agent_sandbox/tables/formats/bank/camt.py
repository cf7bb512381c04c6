"""ISO 20022's statements (camt.053), and its reports and advices (052, 054), in any version."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from lxml import etree

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, damaged, listed
from desktop_agent_sandbox.tables.formats.bank.statements import Payment, Statement

COLUMNS = (
    *("Date", "Value date", "Amount", "Currency", "Name", "Other account", "Description"),
    *("Type", "Reference", "Bank reference", "Balance", "Account"),
)

_SPLIT = Note("layout", "Payments that the bank booked as one sum each have a row")
_WHOLE = Note("layout", "A sum of several payments is one row, as their amounts do not give it")
# Where a payment's share of a sum may stand, in the account's own currency.
_SHARES = [f"{path}[@Ccy=$own]" for path in ("Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/*/Amt")]
_NO_REFERENCE = ("NOTPROVIDED", "NONREF")


def read_camt(text: str) -> list[Statement]:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True)
    try:
        root = etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise damaged("CAMT file", error.msg) from None
    # Each version has a namespace of its own.
    for element in root.iter(etree.Element):
        element.tag = element.tag.rpartition("}")[2]
    if statements := [_statement(each) for each in root.iter("Stmt", "Rpt", "Ntfctn")]:
        return statements
    raise NoTableError("This CAMT file holds no statement. Download it again.")


def _text(element: Any, *paths: str) -> str:
    """What stands at the first of these paths that has anything."""
    found = ([(each.text or "").strip() for each in element.iterfind(path)] for path in paths)
    texts = (" ".join(filter(None, each)) for each in found)
    return next((text for text in texts if text and text not in _NO_REFERENCE), "")


def _signed(amount: str, side: str) -> Decimal:
    """A reversal too is marked with the way that its own money went."""
    if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)", amount) or side not in ("CRDT", "DBIT"):
        raise damaged("CAMT file", f"{listed([f'{amount} {side}'])} is no amount with its side")
    return Decimal(amount) if side == "CRDT" else -Decimal(amount)


def _amount(element: Any) -> Decimal:
    return _signed(_text(element, "Amt"), _text(element, "CdtDbtInd"))


def _statement(element: Any) -> Statement:
    balances: dict[str, list[Any]] = {}
    for balance in element.iterfind("Bal"):
        balances.setdefault(_text(balance, "Tp/CdOrPrtry/Cd", "Tp/Cd"), []).append(balance)
    # A statement in several pages has interim balances between them.
    interim = balances.get("ITBD", [])
    opening = balances.get("OPBD") or balances.get("PRCD") or []
    closing = balances.get("CLBD", [])
    if len(opening + interim + closing) > 1:
        opening, closing = opening or interim, closing or interim
    statement = Statement(
        _text(element, "Acct/Id/IBAN", "Acct/Id/Othr/Id", "Acct/Id/PrtryAcct/Id"),
        [],
        _amount(opening[0]) if opening else None,
        _amount(closing[-1]) if closing else None,
        _text(closing[-1], "Dt/*")[:10] if closing else "",
        "".join(element.xpath("(Acct/Ccy/text() | Bal/Amt/@Ccy)[1]")),
    )
    for entry in element.iterfind("Ntry"):
        if _text(entry, "Sts/Cd", "Sts") in ("PDNG", "INFO", "FUTR"):
            statement.pending += 1
        else:
            statement.payments += _payments(entry, statement.notes)
    return statement


def _payments(entry: Any, notes: list[Note]) -> Iterator[Payment]:
    booked, side = _amount(entry), _text(entry, "CdtDbtInd")
    currency = entry.find("Amt").get("Ccy", "")
    items = entry.xpath("NtryDtls/TxDtls | TxDtls")
    shares = [(items[0] if len(items) == 1 else etree.Element("TxDtls"), booked)]
    if len(items) > 1:
        found = [[e for p in _SHARES for e in item.xpath(p, own=currency)] for item in items]
        amounts = [
            _signed((own[0].text or "").strip(), _text(item, "CdtDbtInd") or side)
            for item, own in zip(items, found, strict=True)
            if own
        ]
        adds_up = len(amounts) == len(items) and sum(amounts) == booked
        shares = list(zip(items, amounts, strict=True)) if adds_up else shares
        notes.append(_SPLIT if adds_up else _WHOLE)
    day = _text(entry, "BookgDt/*", "ValDt/*")[:10]
    for item, amount in shares:
        yield Payment(day, amount, currency, _details(entry, item, amount))


def _details(entry: Any, item: Any, amount: Decimal) -> dict[str, str]:
    is_reversal = _text(entry, "RvslInd") in ("true", "1")
    # A payment that is sent back keeps the parties that it had.
    goes_back = is_reversal or item.find("RtrInf") is not None
    party = "RltdPties/" + ("Dbtr" if (amount > 0) != goes_back else "Cdtr")
    code = "/".join(entry.xpath("BkTxCd/Domn//*[not(*)]/text()")) or _text(entry, "BkTxCd/Prtry/Cd")
    return {
        "Value date": _text(entry, "ValDt/*")[:10],
        "Name": _text(item, f"{party}/Nm", f"{party}/Pty/Nm"),
        "Other account": _text(item, f"{party}Acct/Id/IBAN", f"{party}Acct/Id/Othr/Id"),
        "Description": _text(item, "RmtInf/Ustrd", "RmtInf/Strd/AddtlRmtInf", "AddtlTxInf")
        or _text(entry, "AddtlNtryInf"),
        "Type": "Reversal " * is_reversal + code,
        "Reference": _text(item, "RmtInf/Strd/CdtrRefInf/Ref", "Refs/EndToEndId"),
        "Bank reference": _text(item, "Refs/AcctSvcrRef") or _text(entry, "AcctSvcrRef", "NtryRef"),
    }
