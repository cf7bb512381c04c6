"""Titles, headers, totals and neighbouring tables are told from the data."""

import datetime

import pytest

from desktop_agent_sandbox.tables import read_table


def rows(frame):
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).values.tolist()]


def test_a_title_and_a_merged_two_row_header(workbook):
    sheet = [
        ["Report"],
        [],
        ["Site", "Visits"],
        [None, "Jan", "Feb"],
        ["East", 4, 6],
        ["West", 5, 7],
    ]
    frame = read_table(workbook(S=sheet, merges=["A3:A4", "B3:C3"]))
    assert rows(frame) == [["Site", "Visits Jan", "Visits Feb"], ["East", 4, 6], ["West", 5, 7]]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Site,Visits,\n,Jan,Feb", ["Site", "Visits Jan", "Visits Feb"]),
        (",Visits,\nSite,Jan,Feb", ["Site", "Visits Jan", "Visits Feb"]),
        ("Site,Visits,Visits\nSite,Jan,Feb", ["Site", "Visits Jan", "Visits Feb"]),
        (",Visits,\nSite,2024,2025", ["Site", "Visits 2024", "Visits 2025"]),
        ("Site,Mass,Length\n,(kg),(m)", ["Site", "Mass (kg)", "Length (m)"]),
        ("Site,Mass (kg),Count\n-,kg,-", ["Site", "Mass (kg)", "Count"]),
        ("Site,2024,2025", ["Site", "2024", "2025"]),
        ("Site,2025-01-31,2025-02-28", ["Site", "2025-01-31", "2025-02-28"]),
        ("Site,n,n", ["Site", "n", "n.1"]),
        ("Printed:,2025-01-05\nBy:,Ann\nSite,a,b", ["Site", "a", "b"]),
        ("Report,Visits\nYear,2025\n\nSite,a,b", ["Site", "a", "b"]),
        ("# made by, a tool\n# version 2\nSite,a,b", ["Site", "a", "b"]),
        ("a,b", ["Unnamed: 0", "a", "b"]),
    ],
)
def test_headers(read, header, names):
    assert rows(read(f"{header}\nEast,4,6\nWest,5,7\n")) == [names, ["East", 4, 6], ["West", 5, 7]]


def test_a_year_over_names_is_a_header_though_the_amounts_are_near_it(workbook):
    sheet = [["Region", 2025], [None, "Loans", "Fees"], ["N", 1200, 30], ["S", 2100, 45]]
    frame = read_table(workbook(S=sheet, merges=["A1:A2", "B1:C1"]))
    assert list(frame.columns) == ["Region", "2025 Loans", "2025 Fees"]


def test_no_header_is_noted_and_can_be_overridden(read, notes):
    text = "East,4\nWest,5\n"
    assert rows(read(text)) == [["column_1", "column_2"], ["East", 4], ["West", 5]]
    assert "header=0" in notes()
    assert rows(read(text, header=0)) == [["East", "4"], ["West", 5]]
    assert len(read("a,b\nc,d\n", header=None)) == 2
    assert rows(read("x,y\n\na,b\nc,d\n", skiprows=2)) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    "body",
    [
        "Bob,unknown,Rome\nAnn,30,Oslo\nCy,41,Bern\nDi,52,Riga",
        "Bob,,\nAnn,30,Oslo\nCy,41,Bern\nDi,,",
        "Bob,20,Rome\nAnn,30,Oslo\nCy,41,Bern\n\nDi,,",
        "Bob,20,Rome\n\nAnn,,Oslo\nCy,41,Bern\nDi,52,Riga",
        "Bob,20,Rome\nAnn,30,Oslo\nCy,41,Bern\n\nDi,52,",
    ],
)
def test_odd_records_are_still_data(read, body):
    assert read(f"name,age,city\n{body}\n")["name"].tolist() == ["Bob", "Ann", "Cy", "Di"]


def test_a_header_alone_is_a_table_of_no_rows(read):
    assert rows(read("a,b,c\n")) == [["a", "b", "c"]]


def test_notes_scattered_above_and_below(workbook, reads):
    day = datetime.date(2020, 1, 5)
    sheet = [
        ["Staff"],
        ["draft", None, None, None, None, "internal"],
        ["see", "also", "the", None, "other", "list"],
        ["or", "ask", None, None, None, "us"],
        ["Name", "Job", "Age", "Driver", "From", "To"],
        *[[f"Person {n}", "clerk", 30 + n, True, day, day] for n in range(10)],
        ["Some"],
        [None, "more remarks"],
        [None, None, "down", "here"],
        [None, None, None, None, None, "too"],
    ]
    frame = read_table(workbook(S=sheet, merges=["B4:E4"]))
    assert (list(frame.columns), len(frame)) == (sheet[4], 10)
    assert sum(note.rows_left_out for note in reads[-1].notes) == 8


def test_settings_above_readings(read):
    settings = "TITLE,Run\nTYPE,Infrared\nXUNITS,cm\nYUNITS,T\nPOINTS,30\nXYDATA\n"
    assert read(settings + "".join(f"{n}.5,{n}\n" for n in range(30))).shape == (30, 2)


def test_footnotes_spacing_and_repeated_headers_are_left_out_with_a_note(read, notes):
    text = "a,,b\nx,,1\n\ny,,2\na,,b\nz,,4\nSource: our books\n"
    assert rows(read(text)) == [["a", "b"], ["x", 1], ["y", 2], ["z", 4]]
    for words in ("1 repeated header", "Source: our books", "1 empty row and 1 empty column"):
        assert words in notes()
    assert len(read(text, keep_rows=True)) == 5


@pytest.mark.parametrize(
    ("body", "left_out"),
    [
        ("N,a,10\nN,b,20\nS,c,5\nTotal,,35", 1),
        ("N,a,10\nN,b,20\nS,c,5\n,Gesamt:,35", 1),
        ("N,a,10\nN,b,20\nS,c,5\n,,35", 1),
        ("Total,,35\nN,a,10\nN,b,20\nS,c,5", 1),
        ("N,a,10\nN,b,20\nN Total,,30\nS,c,5\nS Total,,5\nGrand Total,,35", 3),
        ("N,a,10\nN,b,20\nN,Subtotal,30\nS,c,5\nS,Subtotal,5\n\n合計,,35", 3),
        ("N,a,10\nN,b,20\nS,c,5\nTotal,,35\nAverage,,11.67", 2),
        ("N,a,10\nN,b,20\nS,c,5\n\nTotal:,,35\nSource: books", 1),
    ],
)
def test_totals_are_left_out(read, reads, body, left_out):
    text = f"region,item,amount\n{body}\n"
    assert read(text)["amount"].tolist() == [10, 20, 5]
    assert [n.rows_left_out for n in reads[-1].notes if n.kind == "totals"] == [left_out]
    assert len(read(text, keep_totals=True)) == 3 + left_out


@pytest.mark.parametrize(
    "text",
    [
        "customer,amount\nAcme,10\nBolt,20\nTotal Energies,30\n",
        "customer,city,amount\nAcme,Rome,10\nBolt,Oslo,20\nTotal Energies,,45\n",
        "customer,date,amount\nAcme,2025-01-01,10\nTotal,2025-01-02,25\nBolt,2025-01-03,20\n",
        "customer,amount\nAcme,10\nBolt,20\nCore,30\n",
        "rating,count\nGood,10\nPoor,20\nAverage,15\n",
    ],
)
def test_data_is_not_taken_for_a_total(read, text):
    assert len(read(text)) == 3


def test_a_total_that_does_not_add_up_is_kept_with_a_warning(read, notes):
    assert len(read("name,amount\na,10\nb,20\nTotal,99\n")) == 3
    assert notes().startswith("ambiguous: 1 row that may be a total")


def test_a_category_called_total_is_kept_with_a_warning(read, notes):
    text = "land,sex,n\nA,Total,9\nA,M,4\nA,F,5\nB,Total,12\nB,M,6\nB,F,6\n"
    assert len(read(text)) == 6
    assert "2 rows that may be a total" in notes()


def test_a_header_of_numbers_is_a_noted_guess(read, notes):
    assert read("0,1,2\n0.5,0.6,0.7\n").shape == (1, 3)
    assert "header=None" in notes()
    assert read("1,2,3,4,5\n5,4,3,2,1\n").shape == (2, 5)


def test_tables_one_above_another(read, notes):
    text = "Sales\nregion,units\nN,1\nS,2\n\nStaff\nname,age,pay\nAnn,30,5\nBob,40,6\n"
    assert rows(read(text)) == [["region", "units"], ["N", 1], ["S", 2]]
    assert 'not "Table 2"' in notes()
    assert read(text, sheet="Table 2")["age"].tolist() == [30, 40]


def test_tables_side_by_side(workbook, notes):
    sheet = [["a", "n", None, "b", "m"], ["x", 1, None, "p", 7], ["y", 2, None, "q", 8]]
    path = workbook(S=[*sheet, ["z", 3], ["w", 4]])
    assert read_table(path).shape == (4, 2)
    assert 'not "S (table 2)"' in notes()
    assert rows(read_table(path, "S (table 2)")) == [["b", "m"], ["p", 7], ["q", 8]]


def test_a_merged_label_covers_its_rows_and_a_merged_amount_counts_once(workbook):
    sheet = [["region", "item", "fee"], ["N", "a", 5], [None, "b", None], ["S", "c", 2]]
    frame = read_table(workbook(S=sheet, merges=["A2:A3", "C2:C3"]))
    assert (frame["region"].tolist(), frame["fee"].sum()) == (["N", "N", "S"], 7)
