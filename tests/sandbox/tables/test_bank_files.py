"""A bank's download is one table of payments, with money in positive, proved by its balances."""

import io
import random
from zipfile import ZipFile

import pandas as pd
import pytest

from desktop_agent_sandbox.protocol.tables import SURE_NAMES
from desktop_agent_sandbox.tables import TableError, read_table

SGML = "OFXHEADER:100\r\nDATA:OFXSGML\r\nVERSION:102\r\n\r\n"
XML = '<?xml version="1.0"?>\n<?OFX OFXHEADER="200" VERSION="220"?>\n'


def ofx(*payments, closed=False, currency="GBP", more=""):
    def tag(name, text):
        return f"<{name}>{text}" + (f"</{name}>" if closed else "\n\t")

    rows = "".join(
        "<STMTTRN>"
        + tag("TRNTYPE", kind)
        + tag("DTPOSTED", "20250331233000.000[-5:EST]")
        + tag("TRNAMT", amount)
        + tag("FITID", f"00{number}")
        + tag("NAME", "Marks &amp; Co")
        + tag("MEMO", "")
        + "</STMTTRN>"
        for number, (kind, amount) in enumerate(payments, 1)
    )
    return (
        f"{XML if closed else SGML}<OFX><STMTRS>{tag('CURDEF', currency)}"
        f"<BANKACCTFROM>{tag('ACCTID', '12345678')}</BANKACCTFROM>"
        f"<BANKTRANLIST>{rows}</BANKTRANLIST>"
        f"<LEDGERBAL>{tag('BALAMT', '682.00')}{tag('DTASOF', '20250401')}</LEDGERBAL>"
        f"</STMTRS>{more}</OFX>"
    )


def sided(amount):
    side = "CRDT" if amount >= 0 else "DBIT"
    return f'<Amt Ccy="EUR">{abs(amount):.2f}</Amt><CdtDbtInd>{side}</CdtDbtInd>'


def entry(amount, *items, more="<Sts>BOOK</Sts>"):
    details = "".join(f"<TxDtls>{item}</TxDtls>" for item in items)
    day = "<BookgDt><DtTm>2025-03-31T23:30:00-05:00</DtTm></BookgDt>"
    return f"<Ntry>{sided(amount)}{more}{day}<NtryDtls>{details}</NtryDtls></Ntry>"


def camt(opening, closing, *entries, day="2025-03-31", version="02"):
    balances = "".join(
        f"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>{sided(amount)}"
        f"<Dt><Dt>{day}</Dt></Dt></Bal>"
        for code, amount in (("OPBD", opening), ("CLBD", closing), ("CLAV", 1))
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.{version}"><BkToCstmrStmt>'
        f"<Stmt><Acct><Id><IBAN>DE00123</IBAN></Id></Acct>{balances}{''.join(entries)}</Stmt>"
        "</BkToCstmrStmt></Document>"
    )


MT940 = """{1:F01BANKDEFFAXXX0000000000}{2:O940}{4:
:20:STARTUMS
:25:10020030/0012345
:28C:1/1
:60F:C241230EUR1000,00
:61:2501021231D12,40NMSCNONREF
:86:005?00Lastschrift?20EREF+A-17?21SVWZ+Miete f?22ür Januar?31DE00999?32Müller GmbH
:61:250102RC100,NTRFA-REFERENCE-LONGER-THAN-THE-STANDARD//B2
:86:/TRTP/SEPA/IBAN/NL00111/NAME/De Wi
nkel/REMI/Factuur 12
:61:250103RD5,5
:61:250103C1200,00NTRFNONREF
:86:Salary
:62F:C250103EUR2093,10
-}
"""


@pytest.fixture
def warnings(reads):
    return lambda: [note.text for note in reads[-1].notes if note.warns]


@pytest.mark.parametrize("closed", [False, True], ids=["SGML", "XML"])
def test_ofx_gives_payments_on_the_banks_own_day(save, notes, warnings, closed):
    text = ofx(("DEBIT", "-12.40"), ("CREDIT", "+1,200.50"), ("DEBIT", "-1,250"), closed=closed)

    table = read_table(save(text, "bank.qfx"))

    assert table["Amount"].tolist() == [-12.4, 1200.5, -1.25]
    assert set(table["Date"]) == {pd.Timestamp("2025-03-31")}
    assert table.loc[0, ["Name", "Reference", "Account"]].tolist() == [
        *("Marks & Co", "001", "12345678")
    ]
    assert "682.00" in notes()
    assert not warnings()


@pytest.mark.parametrize("credit", ["30.00", "-30.00"], ids=["no signs", "a card's own side"])
def test_money_in_is_positive_whatever_the_bank_writes(save, warnings, credit):
    table = read_table(save(ofx(("DEBIT", "12.40"), ("CREDIT", credit)), "card.ofx"))

    assert table["Amount"].tolist() == [-12.4, 30]
    assert not warnings()


def test_accounts_in_two_currencies_are_a_warning(save, warnings):
    other = ofx(("DEBIT", "-5"), currency="EUR").partition("<OFX>")[2].removesuffix("</OFX>")

    table = read_table(save(ofx(("DEBIT", "-7"), more=other), "bank.ofx"))

    assert table["Currency"].tolist() == ["GBP", "EUR"]
    assert "cannot be added up" in warnings()[0]


def test_a_brokers_trades_are_rows_too(save):
    text = (
        f"{SGML}<OFX><INVSTMTRS><CURDEF>USD<INVTRANLIST><BUYSTOCK><INVBUY><INVTRAN><FITID>1"
        "<DTTRADE>20250303</INVTRAN><SECID><UNIQUEID>9</SECID><UNITS>4<UNITPRICE>2.5<TOTAL>-10"
        "</INVBUY></BUYSTOCK><INVBANKTRAN><STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20250304<TRNAMT>50"
        "</STMTTRN></INVBANKTRAN></INVTRANLIST></INVSTMTRS>"
        "<SECINFO><SECID><UNIQUEID>9</SECID><SECNAME>A fund</SECINFO></OFX>"
    )

    table = read_table(save(text, "broker.qfx"))

    assert table["Amount"].tolist() == [-10, 50]
    assert table.loc[0, ["Type", "Name", "Units"]].tolist() == ["BUYSTOCK", "A fund", 4]


@pytest.mark.parametrize("version", ["02", "08"])
def test_camt_splits_batches_and_keeps_reversals_and_leaves_out_what_is_pending(
    save, notes, warnings, version
):
    def party(role, name):
        named = f"<Nm>{name}</Nm>" if version == "02" else f"<Pty><Nm>{name}</Nm></Pty>"
        return f"<RltdPties><{role}>{named}</{role}></RltdPties>"

    def share(amount, currency="EUR"):
        return f'<AmtDtls><TxAmt><Amt Ccy="{currency}">{amount}</Amt></TxAmt></AmtDtls>'

    pending = "<Sts>PDNG</Sts>" if version == "02" else "<Sts><Cd>PDNG</Cd></Sts>"
    text = camt(
        *(-50, 20),
        entry(-30, share(10) + party("Cdtr", "Água"), share(20) + party("Cdtr", "Gas")),
        entry(20, party("Cdtr", "Gas"), more="<RvslInd>true</RvslInd>"),
        entry(90, share(100, "USD") + party("Dbtr", "Client")),
        entry(-10, share(4), share(5)),
        entry(-999, more=pending),
        version=version,
    )

    table = read_table(save(text, "statement.xml"))

    assert table["Amount"].tolist() == [-10, -20, 20, 90, -10]
    assert table["Name"].tolist()[:4] == ["Água", "Gas", "Gas", "Client"]
    assert table["Balance"].tolist() == [-60, -80, -60, 30, 20]
    assert set(table["Date"]) == {pd.Timestamp("2025-03-31")}
    assert "1 payment that the bank has not booked yet left out" in notes()
    assert not warnings()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_mt940_gives_reversals_their_sign_and_finds_names(save, warnings, encoding):
    table = read_table(save(MT940.replace("\n", "\r\n").encode(encoding), "umsatz.txt"))

    assert table["Amount"].tolist() == [-12.4, -100, 5.5, 1200]
    assert table.loc[0, "Date"] == pd.Timestamp("2024-12-31")
    assert table["Name"].tolist()[:2] == ["Müller GmbH", "De Winkel"]
    assert table["Description"].tolist()[:2] == ["Miete für Januar", "Factuur 12"]
    assert not warnings()


@pytest.mark.parametrize(
    "text", [camt(0, 25, entry(10)), MT940.replace("2093,10", "2108,10")], ids=["CAMT", "MT940"]
)
def test_payments_that_miss_the_closing_balance_are_a_warning(save, warnings, text):
    read_table(save(text, "statement.txt"))

    assert "15.00 away from the closing balance" in warnings()[0]


@pytest.mark.parametrize(("days", "doubts"), [((1, 2, 3), 0), ((1, 3), 1), ((1, 2, 2), 1)])
def test_a_zip_of_days_is_one_table_that_shows_a_missing_or_repeated_day(
    save, warnings, days, doubts
):
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for number, day in enumerate(days):
            text = camt(day * 10, day * 10 + 10, entry(10), day=f"2025-03-0{day}")
            archive.writestr(f"{number}.xml", text)

    assert len(read_table(save(packed.getvalue(), "march.zip"))) == len(days)
    assert len(warnings()) == doubts


@pytest.mark.parametrize("text", [ofx(("DEBIT", "-1")), camt(0, 1, entry(1)), MT940])
def test_the_columns_keep_their_names_in_structure_mode(save, monkeypatch, text):
    path = save(text, "statement.txt")
    names = list(read_table(path).columns)
    monkeypatch.setenv(SURE_NAMES, "1")

    assert list(read_table(path).columns) == names


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (ofx(*[("DEBIT", "-1")] * 9), "a.ofx"),
        (camt(0, 9, *[entry(1)] * 9), "a.xml"),
        (MT940, "a.sta"),
    ],
    ids=["OFX", "CAMT", "MT940"],
)
def test_a_download_that_was_cut_off_is_refused(save, text, name):
    for end in random.Random(1).sample(range(len(text) // 2, len(text) - 40), 15):
        with pytest.raises(TableError, match="damaged or cut off"):
            read_table(save(text[:end], name))
