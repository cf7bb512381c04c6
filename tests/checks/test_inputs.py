"""Each input counts once, none is overlooked, and sound runs hear nothing of it."""

import os
import shutil
from fnmatch import fnmatch
from zipfile import ZipFile

import openpyxl
import pytest

from desktop_agent.agent.privacy import FolderView
from desktop_agent.agent.small.tables import tables_in
from desktop_agent.events import Answered, StepFinished
from desktop_agent.folder import Selection, list_folder
from desktop_agent.history.receipt_text import receipt_details, receipt_line
from desktop_agent_sandbox.protocol.tables import Column, FileInfo, TableInfo
from tests.scripted import answer, code

HEADER = ["Date", "Region", "Amount"]
LOAD = "import glob\ndf = pd.concat([read_table(f) for f in sorted(glob.glob({!r}))])\n"
TOTAL = "print(df.Amount.sum())"
SUM_ALL = LOAD.format("*.*") + TOTAL
SUM_SALES = LOAD.format("sales 2025-??.csv") + TOTAL
MERGE = LOAD.format("*.csv") + "df.to_csv('merged.csv', index=False)\n" + TOTAL
COPY = "sales 2025-03 (1).csv"


def rows(month):
    return [
        [f"2025-{month:02}-14", "North", 100 + month],
        [f"2025-{month:02}-20", "South", 200 + month],
    ]


def save(file, table, header=HEADER):
    file.parent.mkdir(exist_ok=True)
    if file.suffix == ".xlsx":
        workbook(file, {"Data": table}, header)
    else:
        file.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *table]))


def workbook(file, sheets, header=HEADER):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in [header, *table]:
            sheet.append(row)
    book.save(file)


@pytest.fixture
def months(folder):
    for month in (1, 2, 3):
        save(folder / f"sales 2025-{month:02}.csv", rows(month))
    return folder


@pytest.fixture
def warnings(ask, model):
    """The warnings of a run with these steps, whose model stands by its answer."""

    def warnings(*steps, says="Done.", **options):
        replies = [code(step) if isinstance(step, str) else step for step in steps]
        run = ask(*replies, answer(says), answer(says), **options)
        model.replies.clear()
        assert run.outcome == "completed", run.reason
        return run.warnings

    return warnings


def test_a_file_under_two_names_counts_twice_unless_the_code_or_the_job_deals_with_it(
    months, warnings
):
    shutil.copy(months / "sales 2025-03.csv", months / COPY)
    told = [
        f"{COPY} holds the same data as sales 2025-03.csv, and both were read, so 2 rows "
        "(Amount 306) count twice."
    ]
    tagged = LOAD.format("*.csv").replace("read_table(f)", "read_table(f).assign(file=f)")
    peek = f"print(read_table({COPY!r}).head())"
    each = "each = pd.Series({f: read_table(f).Amount.sum() for f in glob.glob('*.csv')})"
    each += "\nprint(each)"
    for steps in (
        [SUM_ALL],
        ["import glob; print(read_table(glob.glob('*.csv')).Amount.mean())"],
        [LOAD.format("*.csv"), peek, TOTAL],
        [tagged + "df = df.drop_duplicates()\n" + TOTAL],
        ["t = 0\nfor f in glob.glob('*.csv'): t += pd.read_csv(f).Amount.sum()\nprint(t)"],
        [code("SELECT sum(Amount) FROM '*.csv'", language="sql")],
        [f"{each}\nprint(each.sum())"],
    ):
        assert warnings(*steps) == told, steps
    assert warnings(SUM_ALL, request="Compare the regions") == told

    for steps in (
        [SUM_ALL, SUM_SALES],
        [SUM_ALL, "df = df.drop_duplicates()\n" + TOTAL],
        [tagged, f"print(df[df.file != {COPY!r}].Amount.sum())"],
        [SUM_SALES, peek],
        [each],
        ["for f in glob.glob('*.csv'): print(read_table(f).head())", SUM_SALES],
        [
            "files = glob.glob('*.csv'); df = pd.concat(map(read_table, files))",
            "df = pd.concat(read_table(f) for f in files if len(f) < 18)\n" + TOTAL,
        ],
    ):
        assert warnings(*steps) == [], steps
    assert warnings(SUM_ALL, request="Find duplicate rows in these files") == []


def test_the_same_table_as_a_workbook_is_a_double_but_the_same_amounts_are_not(months, warnings):
    save(months / "export.xlsx", rows(3)[::-1])
    assert "holds the same data as" in warnings(SUM_ALL)[0]
    save(months / "export.xlsx", [[day.replace("-03-", "-04-"), *rest] for day, *rest in rows(3)])
    assert warnings(SUM_ALL) == []


def test_an_earlier_output_is_pointed_out_and_never_counts_with_its_sources(
    months, warnings, service, model, ask
):
    assert warnings(MERGE + "; print(len(read_table('merged.csv')))") == []
    sources = "sales 2025-01.csv, sales 2025-02.csv, sales 2025-03.csv"
    assert warnings(SUM_ALL) == [
        f"merged.csv was made earlier from {sources}, and was read together with them, so 6 rows "
        "(Amount 912) count twice."
    ]
    for sound in (
        "print(read_table('merged.csv').Amount.sum())",
        SUM_SALES + "\nprint(read_table('merged.csv').Amount.sum())",
    ):
        assert warnings(sound) == []

    second, asked = service.new_task(months), len(model.requests)
    mended = MERGE.replace("*.csv", "sales*.csv")
    run = ask(code(MERGE), answer("1,824"), code(mended), answer("912"), task=second)
    assert f"Made by an earlier task: merged.csv (from {sources})" in str(model.requests[asked])
    assert (run.answer, run.warnings) == ("912", [])

    merged = months / "merged.csv"
    merged.write_bytes(merged.read_bytes().replace(b"\n", b"\r\n"))
    assert "merged.csv was made earlier" in warnings(SUM_ALL, task=service.new_task(months))[0]

    save(months / "sales 2025-04.csv", rows(4))
    append = (
        "df = pd.concat([read_table('merged.csv'), read_table('sales 2025-0{}.csv')])\n" + TOTAL
    )
    assert warnings(append.format(4), task=second) == []
    assert "merged.csv was made earlier" in warnings(append.format(3), task=second)[0]


def test_outputs_may_be_read_back_by_a_wildcard(months, warnings):
    split = """
import os
os.mkdir('out')
for region, part in read_table('sales 2025-01.csv').groupby('Region'):
    part.to_csv(f'out/{region}.csv', index=False)
"""
    assert warnings(split + LOAD.format("out/*.csv") + TOTAL) == []


def test_a_total_that_is_added_up_file_by_file_is_checked_too(months, warnings):
    add = """
import glob
print(sum(t.Amount.sum() for t in map(read_table, glob.glob('*')) if 'Amount' in t))
"""
    assert warnings(add, says="912") == []
    last = f"for f in sorted(glob.glob('*')): df = read_table(f)\n{TOTAL}"
    assert "sales 2025-03.csv alone" in warnings(last, says="They total 306.")[0]
    assert warnings(last, says="March made 306.") == []
    save(months / "sales 2025-04.csv", rows(4), ["Date", "Region", "Net"])
    assert warnings(add, says="912") == [
        "The total of “Amount” leaves out sales 2025-04.csv, which has 308 under “Net”."
    ]
    save(months / "sales 2025-04.csv", rows(4) + rows(5))
    save(months / "sales 2025-06.csv", rows(5) + rows(6))
    assert warnings(add, says="2,152") == [
        "2 rows are counted twice: sales 2025-06.csv repeats rows of sales 2025-04.csv."
    ]


def test_editing_a_copy_of_a_workbook_counts_nothing_twice(folder, warnings):
    save(folder / "pack.xlsx", rows(1))
    edit = """
import openpyxl, shutil
book = openpyxl.load_workbook(shutil.copy('pack.xlsx', 'new.xlsx'))
book.active['E1'] = pd.read_excel('pack.xlsx').Amount.sum()
book.save('new.xlsx')
"""
    assert warnings(edit) == []


def test_structure_mode_points_out_an_output_without_naming_it(months, warnings, service, model):
    warnings(MERGE.replace("merged", "Ada"))
    model.requests.clear()
    assert warnings(SUM_ALL, task=service.new_task(months), privacy="structure")
    assert "a file not named here (from sales 2025-01.csv" in model.everything_sent()
    assert "Ada" not in model.everything_sent()


@pytest.mark.parametrize(
    ("request_", "stacks"),
    [
        ("What is the total Amount?", [["feb.csv", "jan.csv"]]),
        ("Merge the files into total.csv", [["feb.csv", "jan.csv"], ["total.csv"]]),
    ],
)
def test_a_small_model_is_never_given_an_output_with_its_sources(folder, places, request_, stacks):
    table, profiles = TableInfo(None, 2, (Column("Amount", "number"),)), {}
    for path in ("jan.csv", "feb.csv", "total.csv"):
        (folder / path).write_text("Amount\n1\n2\n")
        profiles[path] = FileInfo(path, tables=(table,))
    listing = list_folder(folder, places, Selection(), False)
    view = FolderView(listing, profiles, made={"total.csv": ("jan.csv", "feb.csv")})
    tables = tables_in(view, request_)
    assert [sorted(source.path for source in each.sources) for each in tables] == stacks
    assert not fnmatch("total.csv", tables[0].pattern)


def test_a_sibling_that_the_pattern_missed_is_named(months, warnings):
    for name in ("Sales 2025-04.csv", "sales 2025-04.xlsx", "sales_apr_2025.CSV"):
        save(months / name, rows(4))
        assert warnings(SUM_SALES, request="What are total sales?") == [
            f"{name}, with 2 rows, was not read, though it has the same columns as the 3 files "
            "that were."
        ]
        (months / name).unlink()


def test_a_file_is_no_sibling_if_it_is_set_apart_or_of_another_kind(months, warnings):
    for name in ("sales 2024-12.xlsx", "Budget 2025-04.csv", "sales 2025-03 old.csv"):
        save(months / name, rows(12))
    save(months / "archive" / "sales 2025-05.csv", rows(5))
    save(months / "Sales 2025-06.csv", [["Ada", 3]], ["Seller", "Visits"])
    assert warnings(SUM_SALES) == []

    save(months / "Sales 2025-04.csv", rows(4))
    assert warnings(SUM_SALES, says="January was worst, and March best.") != []
    assert warnings(SUM_SALES, says="From January to March only.") == []
    assert warnings(SUM_SALES, says="Sales 2025-04.csv is left out.") == []
    assert warnings("print(read_table('sales 2025-03.csv').Amount.sum())") == []
    assert warnings(SUM_SALES, SUM_SALES.replace("sales", "[sS]ales").replace("??", "0[1-4]")) == []
    assert warnings(SUM_SALES, request="Total sales for Q1") == []
    assert warnings(SUM_SALES, request="Once more") == []
    assert warnings(SUM_SALES, request="Now January to April") != []
    assert warnings(SUM_SALES, request="Now all months except April") == []


def test_a_pattern_that_misses_most_of_the_year_is_caught_unless_that_kind_was_asked_for(
    months, warnings
):
    for month in range(4, 9):
        save(months / f"sales 2025-{month:02}.xlsx", rows(month))
    assert "with 10 rows, were not read" in warnings(SUM_SALES)[0]
    assert warnings(SUM_SALES, request="Add up all the CSV files") == []


def test_a_branch_whose_export_is_a_workbook_is_a_sibling(folder, warnings):
    for number, name in enumerate(["North 2026-11.csv", "East 2026-11.csv", "West 2026-11.xlsx"]):
        save(folder / name, rows(number + 1))
    steps = LOAD.format("*.csv") + TOTAL
    assert warnings(steps, request="Total for November")[0].startswith("West 2026-11.xlsx")
    assert warnings(steps, request="Total for North and East") == []


def test_a_sheet_that_was_not_read_is_on_the_receipt_and_warned_of_if_it_was_meant(
    folder, warnings, task
):
    workbook(folder / "sales.xlsx", {"Jan": rows(1), "Feb": rows(2)})
    first = "print(read_table('sales.xlsx').Amount.sum())"
    for step in (first, first.replace("read_table", "pd.read_excel")):
        assert warnings(step) == [
            "sales.xlsx (sheet Feb), with 2 rows, was not read, though it has the same columns "
            "as the sheet Jan."
        ]
    assert warnings(first, request="What did we sell in January?") == []
    last = [logged.event for logged in task.log if isinstance(logged.event, Answered)][-1]
    assert receipt_line(last) == "Read 1 of 1 data file, 2 rows · 1 sheet not read"
    assert "Sheets not read: sales.xlsx (Feb)" in receipt_details(last)
    opened = "import openpyxl; print(openpyxl.load_workbook('sales.xlsx')['Feb'].title)"
    assert warnings(opened, request="What is the other one called?") == []
    last = [logged.event for logged in task.log if isinstance(logged.event, Answered)][-1]
    assert "not read" not in receipt_line(last)
    assert warnings("print(len(pd.read_excel('sales.xlsx', None)))", request="All sheets") == []


def test_a_file_in_a_zip_that_was_not_read_is_warned_of(folder, warnings):
    with ZipFile(folder / "sales.zip", "w") as archive:
        for month in (1, 2):
            archive.writestr(f"2025-0{month}.csv", f"Town,Amount\nBath,{month}\nYork,5\n")

    assert "2025-02.csv" in warnings("print(read_table('sales.zip').Amount.sum())")[0]
    assert warnings("print(read_table('sales.zip', '*.csv').Amount.sum())") == []


def test_a_saved_script_is_checked_alike(months, ask, save_script, service):
    saved = save_script(ask(code(LOAD.format("sales*.csv") + TOTAL), answer("912")))
    shutil.copy(months / "sales 2025-03.csv", months / COPY)
    assert "holds the same data" in " ".join(service.presets.run(saved.name, months).warnings)


def test_an_input_that_is_edited_meanwhile_is_named_but_not_one_that_is_only_saved(
    months, warnings
):
    march = months / "sales 2025-03.csv"

    def after_the_step(act):
        return lambda update: isinstance(getattr(update, "event", None), StepFinished) and act()

    assert warnings(SUM_ALL, listen=after_the_step(lambda: os.utime(march))) == []
    (told,) = warnings(SUM_ALL, listen=after_the_step(lambda: save(march, rows(4))))
    assert told.startswith("sales 2025-03.csv changed in your folder while this ran.")
    assert "was not read again" in warnings(TOTAL)[0]
    assert warnings(SUM_ALL) == []
