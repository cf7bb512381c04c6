"""Which names and which examples of a table may reach a model."""

import json

import msgspec
import pandas as pd
import pytest

from desktop_agent_sandbox.protocol.tables import SURE_NAMES
from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.tables.jobs import profile_files, survey_files
from desktop_agent_sandbox.tables.privacy.secrets import samples


@pytest.fixture
def private(monkeypatch):
    """The names that a model is told, which are those that its code then meets, and the rows."""
    monkeypatch.setenv(SURE_NAMES, "1")

    def private(path):
        (info,) = profile_files([str(path)], 600)
        told = [column.name for column in info.with_sure_names().tables[0].columns]
        frame = read_table(path)
        assert list(frame.columns) == told
        return ",".join(told).replace("column_", "#"), len(frame)

    return private


def lines(text):
    return text.replace("|", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("Alice Smith,Finance,HIV positive|Bob Jones,Sales,none|Cy Wu,Sales,none", "#1,#2,#3", 3),
        ("Oksana,Leeds,asthma|Tariq,York,gout|Ines,Bath,flu", "#1,#2,#3", 3),
        ("Oksana,Sales,Manager|Tariq,IT,Engineer|Ines,Legal,Clerk", "#1,#2,#3", 3),
        ("Oksana,Payroll,Supervisor|Tariq,Warehouse,Operator", "#1,#2,#3", 2),
        ("Oksana Vrba,Customer Service,Account Manager|Tariq Aziz,Legal,Clerk", "#1,#2,#3", 2),
        ("shop,me,MADEUP-pw-2|club,you,MADEUP-pw-3", "#1,#2,#3", 2),
        ("Payroll,Oksana Vrba|Legal,Tariq Aziz", "#1,#2", 2),
        ("Sales,Oksana,Leeds|Legal,Tariq,York", "#1,#2,#3", 2),
        ("Oksana Vrba|Tariq Aziz|Ines Roth", "#1", 3),
        ("Oksana,unknown|Tariq,51|Ines,47", "#1,#2", 3),
        ("Oksana Vrba,Leeds,on leave|Tariq Aziz,York,51|Ines Roth,Bath,47", "#1,#2,#3", 3),
        ("Bill Price,Reading,stroke|Tariq Aziz,York,gout|Ines Roth,Bath,flu", "#1,#2,#3", 3),
        ("o@vrba.cz,Oksana|t@aziz.eg,Tariq", "#1,#2", 2),
        ("Employee,Oksana Vrba|Reason,Redundancy|Salary,64000|Severance,21333", "#1,#2", 4),
        ("Department,Sales|Employee,Oksana Vrba|Salary,64000", "#1,#2", 3),
        ("Patient,Oksana Vrba|Diagnosis,gout|Town,Leeds", "#1,#2", 3),
        ("Name,Oksana,Tariq|Age,31,45|Town,Leeds,York", "#1,#2,#3", 3),
        (
            "Patient: Erin Titlename,DOB 1980-02-03,MRN 445566|Test,Result,Unit"
            "|Glucose,5.4,mmol|Hb,13.1,g",
            "Test,Result,Unit",
            2,
        ),
        ("Dismissal of Oksana Vrba|item,amount|Notice,100|Leave,50", "item,amount", 2),
        ("Month,Oksana Vrba,Tariq Aziz,Bill Price|Jan,1,2,3|Feb,3,4,9", "Month,#2,#3,#4", 2),
        ("Product,Globex,Initech,Total|Tea,1,2,3|Rum,3,4,7", "Product,#2,#3,Total", 2),
        ("Product,Globex|Tea,1|Rum,3", "Product,#2", 2),
        ("Date,Item,Amount,oksana,tariq|2025-01-02,Tea,3,1,2", "Date,Item,Amount,#4,#5", 1),
        ("week,year,hours_oksana,hours_tariq|1,2025,3,4|2,2025,5,6", "week,year,#3,#4", 2),
        ("Item,Cust 17,Cust 23,C0042|Tea,1,2,3|Rum,4,5,6", "Item,#2,#3,#4", 2),
        ("Day,Oksana,Tariq|Mon,early,late|Tue,late,early", "Day,#2,#3", 2),
    ],
)
def test_what_could_be_data_is_numbered_and_no_row_is_lost(private, save, text, names, rows):
    assert private(save(lines(text))) == (names, rows)


@pytest.mark.parametrize(
    "text",
    [
        "Name,Town,Diagnosis|Oksana,Leeds,asthma|Tariq,York,gout",
        "site,user,password|bank,me,x|shop,me,y",
        "Order ID,orderDate,unit_price,Qty (kg),Sales|1,2025-01-02,3.5,2,7|2,2025-01-03,4,1,4",
        "Rechnungsnummer,Kunde,Betrag,Währung|R1,Globex,3,EUR|R2,Initech,4,EUR",
        "Prénom,Ville,Montant|Oksana,Lyon,3|Tariq,Nice,4",
        "Клиент,Сумма|Оксана,3|Тарик,4",
        "客户名称,金额|甲,3|乙,4",
        "Region,Jan,Feb,Q1 2025|North,1,2,3|South,4,5,9",
        "Country,2023,2024|Peru,1.5,2|Chad,4,5",
        "Item,Amount|Revenue,100|Cost,40|Tax,7",
        "Setting,Value|Currency,EUR|Year,2025|Owner,Oksana",
        "First Name,Last Name,Job Title,Hobby|Oksana,Vrba,Clerk,golf|Tariq,Aziz,Chef,chess",
        "x,y|1.5,2|3,4",
        "Email|o@vrba.cz|t@aziz.eg",
    ],
)
def test_an_ordinary_header_goes_by_name(private, save, text):
    assert private(save(lines(text))) == (text.split("|")[0], text.count("|"))


@pytest.mark.parametrize(
    ("document", "names"),
    [
        ({"Oksana Vrba": 64000, "Tariq": 51000}, "#1,#2"),
        ({"Oksana": [1, 2], "Tariq": [3, 4]}, "#1,#2"),
        ([{"id": 1, "team": "a", "year": 2025, "hours": {"oksana": 3}}], "id,team,year,#4"),
        ({"Oksana": {"age": 31}, "Tariq": {"age": 45}}, "key,age"),
        ([{"id": 1, "address": {"city": "Leeds"}}], "id,address.city"),
    ],
)
def test_a_json_key_is_named_only_if_it_names_a_field(private, save, document, names):
    assert private(save(json.dumps(document), "table.json"))[0] == names


def test_numbered_columns_take_types_and_can_have_their_names_back(private, tmp_path):
    pd.DataFrame({"Month": ["Jan"], "Oksana": [1]}).to_parquet(file := tmp_path / "t.parquet")
    assert private(file) == ("Month,#2", 1)
    frame = read_table(file, dtype={"column_2": "text"})
    assert frame.rename(columns=frame.attrs["real_names"])["Oksana"][0] == "1"


def test_other_code_still_gets_the_names_in_the_file(read):
    assert list(read("Month,Oksana\nJan,1\n").columns) == ["Month", "Oksana"]


def shown(path):
    """The first table's examples, and those of its names that are no secret."""
    (table, *_) = profile_files([str(path)], 600)[0].tables
    (whole, *_) = survey_files([str(path)], 600)[0].tables
    held = [(each.values, each.low, each.high) for each in whole.contents]
    names = [column.name for column in table.columns if column.name not in table.secret_names]
    return msgspec.json.encode([names, held, [each.examples for each in table.columns]]).decode()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "opensesame") for name in ("Password", "db_pwd", "Kennwort", "Mot de passe")),
        *((name, "opensesame") for name in ("Contraseña", "apiKey", "access_token", "пароль")),
        *((name, "48213") for name in ("PIN", "Account No.", "Kontonummer", "Tax ID", "SSN")),
        *((name, "48213") for name in ("Passport", "Téléphone", "NI number", "N° de compte")),
        *((name, "1980-02-03") for name in ("DOB", "Date of birth", "Geburtsdatum")),
        *((name, "12345678") for name in ("Bank Acc", "Beneficiary A/C", "Routing", "Govt ID")),
        *((name, "opensesame") for name in ("userpass", "Passwrd", "Memorable word")),
        ("Account", "10000137"),
        ("Payee account", "1234-5678-90"),
        ("Licence", "MORGA753116SM9IJ"),
        ("Link", "https://hooks.example/services/Madeup123madeup456madeup"),
        ("Notes", "vpn pw hunter2"),
        ("Contact", "o@vrba.cz"),
        ("Contact", "+44 20 7946 0958"),
        ("Contact", "020 7946 0958"),
        ("Ref", "DE89 3704 0044 0532 0130 00"),
        ("Ref", "GB82WEST12345698765432"),
        ("Ref", "4111111111111111"),
        ("Ref", "078-05-1120"),
        ("Ref", "QQ123456C"),
        ("Ref", "sk-madeup1234567890"),
        ("Ref", "Tr0ub4dor&3"),
        ("Notes", "password: opensesame"),
        ("Notes", "Phone is 5550123"),
        ("Description", "CARD 4111111111111111 refund"),
        ("Description", "Refund 4111111111111111"),
        ("Description", "TFR TO 20-45-77 43218765"),
        ("Description", "Acc no 41424344 rent"),
        ("Account", "37040044/0532013000"),
        ("Key", "ABCD-1234-EFGH-5678"),
        ("Login details", "opensesame"),
        ("Emergency contact", "7700900123"),
        ("Address", "12 Elm Road"),
    ],
)
def test_a_secret_column_has_no_examples_and_its_neighbour_has(save, name, value):
    told = shown(save(f"Town,{name}\nLeeds,{value}\nYork,{value}\n"))
    assert (value[:10] in told, name in told, "Leeds" in told) == (False, True, True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Account", "Rent"),
        ("Account", "4010"),
        ("Payee", "Tesco"),
        ("Link", "https://shop.example/p/12"),
        ("Passenger", "Oksana"),
        ("Shipping", "Express"),
        ("Tax", "19.25"),
        ("Order date", "1999-02-03"),
        ("Invoice", "INV-2025-0042"),
        ("Barcode", "4006381333931"),
        ("Channel", "Email"),
        ("Revenue", "12345678"),
        ("Birth rate", "11.5"),
        ("Pass rate", "0.75"),
        ("Mobile sales", "120"),
        ("Account", "400-12345-W"),
        ("Account", "2022-04"),
        ("Model", "iPhone-13-Pro"),
        ("SKU", "sk-10002000"),
        ("Notes", "Phone is broken"),
    ],
)
def test_an_ordinary_column_keeps_its_examples(save, name, value):
    assert value in shown(save(f"Town,{name}\nLeeds,{value}\nYork,{value}\n"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "setting,value|town,Leeds|password,opensesame"),
        ("t.csv", "setting,value|town,Leeds|Stripe key,opensesame42"),
        ("Passwords 2025.csv", "site,value|Leeds,opensesame|York,letmein"),
        ("t.csv", "password,opensesame|town,Leeds|user,me"),
        ("t.csv", "shop,Leeds,Opensesame-pw-1|club,York,Letmein-pw-2"),
        ("t.csv", "bank,Leeds,opensesame1|shop,York,letmein22"),
        ("t.csv", "Oksana,Leeds,opensesame@vrba.cz|Tariq,York,t@aziz.eg"),
        ("t.csv", "Town,Passport opensesame 445566|Leeds,1"),
        ("t.json", '{"town": "Leeds", "db": {"password": "opensesame"}}'),
        ("t.json", '[{"name": "token", "value": "opensesame"}, {"name": "a", "value": "Leeds"}]'),
        ("t.json", '[{"town": "Leeds", "logins": [{"pw": "opensesame"}]}]'),
        ("t.json", '{"town": "Leeds", "opensesame@vrba.cz": 1}'),
    ],
)
def test_a_secret_is_kept_back_in_a_list_of_settings_and_in_a_first_row(save, name, text):
    told = shown(save(lines(text), name))
    assert ("opensesame" in told.lower(), "Leeds" in told) == (False, True)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("400-12345-W,2022/04/22,1.5|400-12346-W,2022/04/23,2.5", ["400-12345-W", "2022-04-22"]),
        ("Channel,Amount|Email,120000|Phone,130000|Web,5", ["120000", "130000"]),
        ("Line,Jan|Rent,1200|Telephone,130.5|Credit card fees,14000", ["130.5", "14000"]),
    ],
)
def test_ordinary_codes_dates_and_amounts_are_shown(save, text, values):
    told = shown(save(lines(text)))
    assert [value for value in values if value not in told] == []


@pytest.mark.parametrize(("value", "is_shown"), [("qWhTzLmPaXvRbNcKeUdY", False), ("North", True)])
def test_a_key_with_no_digit_is_kept_back_under_or_beside_its_label(value, is_shown):
    under = samples(["Service", "Stripe key"], [["Shop", value]], "")[1]
    beside = samples(["Setting", "Value"], [["Stripe key", value], ["Region", "East"]], "")[1]
    assert (value in under.values, value in beside.values) == (is_shown, is_shown)
