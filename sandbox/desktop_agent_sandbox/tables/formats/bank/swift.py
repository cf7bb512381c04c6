"""SWIFT's statements (MT940), and its reports on the day so far (MT942)."""

import io
import logging
import re
from typing import Any

import mt940
from mt940.tags import StatementGLS, Tag

from desktop_agent_sandbox.tables.errors import damaged, listed
from desktop_agent_sandbox.tables.formats.bank.statements import Payment, Statement

_ENVELOPE = re.compile(r"(?m)^-?\}.*|^\{1:.*\{4:|[\x01\x03]|^@@$")
# Banks of the Netherlands and others give the details as /NAME/Corner shop/REMI/Invoice 12/.
_KEYS = "ADDR|BENM|BIC|CNTP|CSID|EREF|IBAN|ID|ISDT|MARF|NAME|ORDP|PREF|PURP|REMI|RTRN|TRTP|ULT[CD]"
_KEYED = re.compile(rf"/({_KEYS})/(.*?)(?=/(?:{_KEYS})/|$)")


class _Statement(StatementGLS):
    """Many banks pass the standard's length for a reference. The id keeps two entries apart.

    The library finds the steps for a tag by its class's name.
    """

    def __call__(self, transactions: Any, value: dict[str, Any]) -> dict[str, object]:
        return super().__call__(transactions, value | {"id": value["id"] or " "})


def read_mt940(text: str) -> list[Statement]:
    # It would log each line that it cannot read, with its patterns.
    logging.getLogger("mt940").setLevel(logging.CRITICAL)
    text = _ENVELOPE.sub("", text.replace("@@:", "\n:").replace("\r\n", "\n").replace("\r", "\n"))
    # Some banks give every day's balances under one heading.
    blocks = re.split(r"(?m)^(?=:20:|:60[FM]:)", text)
    tags: dict[int | str, Tag] = {61: _Statement()}
    statements, account = [], ""
    for block in blocks:
        try:
            read = mt940.parse(io.StringIO(block), tags=tags, options=mt940.Options.all())
        except (RuntimeError, ValueError, ArithmeticError) as error:
            cause = f"{listed([error.args[2]])} is no valid line" if error.args[2:] else error
            raise damaged("MT940 file", cause) from None
        account = read.data.get("account_identification") or account
        opening, closing = _balance(read, "opening"), _balance(read, "closing")
        if opening and not closing:
            raise damaged("MT940 file", "a statement has no closing balance")
        if opening or len(read):
            statements.append(
                Statement(
                    account.strip(),
                    [_payment(each.data) for each in read],
                    opening and opening.amount.amount,
                    closing and closing.amount.amount,
                    closing.date.isoformat() if closing else "",
                    read.currency or "",
                )
            )
    return statements


def _balance(read: mt940.models.Transactions, end: str) -> Any:
    found = (read.data.get(f"{kind}{end}_balance") for kind in ("final_", "intermediate_", ""))
    return next(filter(None, found), None)


def _payment(entry: dict[str, Any]) -> Payment:
    def text(*names: str) -> str:
        return next(filter(None, map(entry.get, names)), "")

    said = text("transaction_details")
    keyed = {key: value.strip("/ ") for key, value in _KEYED.findall(said.replace("\n", ""))}
    account, _, name = (keyed.get("CNTP", "") + "//").split("/")[:3]
    purpose = text("purpose") + text("additional_purpose")
    remittance = re.sub("^(USTD|STRD/CUR)/+", "", keyed.get("REMI", ""))
    reference = keyed.get("EREF") or text("end_to_end_reference", "customer_reference")
    details = {
        "Value date": entry["date"].isoformat(),
        "Name": text("applicant_name") or keyed.get("NAME", name),
        "Other account": text("applicant_iban") or keyed.get("IBAN", account),
        "Description": purpose or remittance or said or text("extra_details", "non_swift_text"),
        "Type": "Reversal " * entry["status"].upper().startswith("R") + text("posting_text", "id"),
        "Reference": re.sub("^(NONREF|NOTPROVIDED)$", "", reference.strip()),
        "Bank reference": text("bank_reference"),
    }
    day = entry.get("entry_date", entry["date"]).isoformat()
    return Payment(day, entry["amount"].amount, entry["amount"].currency or "", details)
