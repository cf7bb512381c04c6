"""A script that is tied to last month is refused at the line that ties it, and no other is."""

import openpyxl
import pandas as pd
import pytest

from tests.scripts.rehearsal import rehearse

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
READ = """files = sorted(glob("*.csv"))
s = pd.concat(map(read_table, files), ignore_index=True)
by_month = s.groupby(s.Date.dt.month).Amount.sum()
"""


def rows(month, year=2025):
    return f"14/{month:02}/{year},North,{100 + month}\n25/{month:02}/{year},South,{310 + month}\n"


def write(folder, name, *months):
    (folder / name).write_text("Date,Region,Amount\n" + "".join(map(rows, months)))


@pytest.fixture(params=["a file a month", "one growing file", "one month's files"])
def to_march(request, folder):
    if request.param == "a file a month":
        for month in (1, 2, 3):
            write(folder, f"sales 2025-{month:02}.csv", month)
    elif request.param == "one growing file":
        write(folder, "sales.csv", 1, 2, 3)
    else:
        write(folder, "North March.csv", 3)
        write(folder, "South March.csv", 3)
    return folder


@pytest.fixture
def three_files(folder):
    for month in (1, 2, 3):
        write(folder, f"sales 2025-{month:02}.csv", month)
    return folder


@pytest.mark.parametrize(
    "line",
    [
        "print(s[s.Date.dt.month == 3].Amount.sum())",
        "m = 3; print(s[s.Date.dt.month == m].Amount.sum())",
        "print(s[s.Date.dt.month.isin([1, 2, 3])].Amount.sum())",
        "print(s[s.Date.dt.month <= 3].Amount.sum())",
        "print(s.query('Date.dt.month == 3').Amount.sum())",
        "print(s[s.Date.dt.strftime('%m') == '03'].Amount.sum())",
        "print(s[s.Date.dt.to_period('M') == '2025-03'].Amount.sum())",
        "print(s[s.Date.dt.month_name() == 'March'].Amount.sum())",
        "print(s[s.Date < '2025-04-01'].Amount.sum())",
        "print(s[s.Date >= pd.Timestamp(2025, 3, 1)].Amount.sum())",
        "print(s[s.Date.dt.quarter == 1].Amount.sum())",
        "print(s[s.Date.dt.month == 2].Amount.sum())",
        "print(s[s.Date > '2025-02-28'].Amount.sum())",
        "s.to_json('merged_0325.json', date_format='iso')",
        "title('March sales')",
        "title('Umsatz März 2025')",
        "title('Q1 sales')",
        "title('Forecast for April')",
        "import calendar; title(calendar.month_name[3])",
        "s.to_json('merged 2025-03.json', date_format='iso')",
        "s.to_json(f'merged {s.Date.max().year}-03.json', date_format='iso')",
        "print(dict(zip(['Jan', 'Feb', 'Mar'], by_month)))",
    ],
)
def test_a_typed_period_is_found_however_periods_arrive(to_march, line):
    assert list(rehearse(to_march, READ + line)[0]) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "print(s[s.Date.dt.month == s.Date.max().month].Amount.sum(), len(s), 'rows')",
        "print(by_month, by_month.iloc[-1], round(s.Amount.mean(), 3), s.nlargest(3, 'Amount'))",
        "title(f'{s.Date.max():%B} sales'); s.to_csv(f'merged {s.Date.max():%Y-%m}.txt')",
        "title('Sales by month, 2025')  # as of March",
        f"names = {MONTHS}; print([names[m - 1] for m in by_month.index])",
        "print(s[s.Date >= '2025-01-01'].Amount.sum())",
        "print([d.year - 1 if d.month <= 3 else d.year for d in s.Date])",
        "print(s[s.Date.dt.month >= 4].Amount.sum(), s.iloc[:, 2].sum())",
        "plan = {'2025-02': 400, '2025-03': 450}; print(s.Date.dt.strftime('%Y-%m').map(plan))",
        "print(s.groupby(s.Date.dt.to_period('Q-MAR')).Amount.sum())",
        "print('Costs may rise', s.Amount.sum(), sep=': ')",
    ],
)
def test_what_rightly_stays_is_not_refused(to_march, line):
    blamed, tried = rehearse(to_march, READ + line)

    assert (blamed, tried.amounts, tried.period) == ({}, True, "month")


@pytest.mark.parametrize(
    "line",
    [
        "files = ['sales 2025-01.csv', 'sales 2025-02.csv', 'sales 2025-03.csv']",
        "files = [f'sales 2025-{m:02}.csv' for m in range(1, 4)]",
        "files = glob('sales 2025-0[1-3].csv')",
        "files = sorted(glob('*.csv'))[:3]",
        "files = ['sales 2025-02.csv']",
    ],
)
def test_a_list_of_files_that_misses_the_next_one_is_found(three_files, line):
    code = f"x = 1\n{line}\nprint(sum(read_table(f).Amount.sum() for f in files))"

    assert list(rehearse(three_files, code)[0]) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "print('Latest', by_month[3])",
        "print('Latest', s[s.Date.dt.month > 2].Amount.sum())",
        "print('Latest', by_month.iloc[2])",
        "print('Latest', read_table('sales 2025-03.csv').Amount.sum())",
        "print([read_table(f).Amount.sum() for f in files if '2025-03' in f])",
    ],
)
def test_a_figure_that_stays_with_the_last_file_is_found(three_files, line):
    assert list(rehearse(three_files, READ + line)[0]) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "print(read_table('sales 2025-03.csv').head())",
        "print(read_table('sales 2025-01.csv').Amount.sum(), s.Amount.sum())",
        "print([read_table(f, dayfirst='2025-02' not in f).Amount.sum() for f in files])",
        "print([read_table(f).Amount.sum() / (100 if '2025-02' in f else 1) for f in files])",
        "print(read_table(files[-1]).iloc[:, 2].sum(), read_table(files[-2]).Amount.sum())",
    ],
)
def test_a_file_may_be_named_to_look_at_it_or_to_treat_it_specially(three_files, line):
    assert rehearse(three_files, READ + line)[0] == {}


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("s = read_table(f'sales {params[\"month\"]}.csv')", {"month": "2025-03"}),
        ("s = read_table(f'sales 2025-{params[\"month\"]:02}.csv')", {"month": 3}),
        ("s = read_table(params['file'])", {"file": "sales 2025-03.csv"}),
    ],
)
def test_a_period_may_be_a_parameter(three_files, line, values):
    blamed, tried = rehearse(three_files, f"{line}\nprint(s.Amount.sum())", **values)

    assert (blamed, tried.period) == ({}, "month")


def test_a_period_that_the_request_named_must_not_stay_in_a_title(three_files):
    line = "title('February totals')"

    assert list(rehearse(three_files, READ + line, "Chart February's totals")[0]) == [line]


@pytest.mark.parametrize(
    "code",
    [
        READ.replace("*.csv", "sales 2025-*") + "print(by_month)",
        READ + "title('January to December 2025'); print(by_month.reindex(range(1, 13)))",
        READ + "print(s[s.Date.between('2025-01-01', '2025-12-31')].Amount.sum())",
        READ + "m = s.Date.max().month; print(1 if m == 12 else m + 1, 'of 2025')",
    ],
)
def test_a_whole_years_script_is_kept_and_its_year_is_pointed_out(folder, code):
    for month in range(1, 13):
        write(folder, f"sales 2025-{month:02}.csv", month)

    blamed, tried = rehearse(folder, code)

    assert blamed == {}
    assert "The year is written out in line" in tried.text


@pytest.mark.parametrize(
    ("across", "line", "is_refused"),
    [
        (False, "sheet.cell(4, 2).value = total", True),
        (False, "sheet['B4'] = total", True),
        (False, "row = 4; sheet[f'B{row}'] = total", True),
        (True, "sheet['D2'] = total", True),
        (False, "sheet.cell(1 + s.Date.max().month, 2).value = total", False),
        (True, "sheet.cell(2, 1 + s.Date.max().month).value = total", False),
        (False, "sheet['B20'] = total", False),
    ],
)
def test_last_months_place_in_a_report_is_found(to_march, across, line, is_refused):
    book = openpyxl.Workbook()
    table = [["Month", *MONTHS], ["Sales", 412, 414, *[None] * 10]]
    for row in table if across else zip(*table, strict=True):
        book.active.append(row)
    book.save(to_march / "pack.xlsx")
    opening = "book = load_workbook('pack.xlsx'); sheet = book.active; total = by_month.iloc[-1]"

    blamed, _ = rehearse(to_march, f"{READ}{opening}\n{line}\nbook.save('pack.xlsx')")

    assert list(blamed) == [line] * is_refused


def test_undated_files_and_renaming_have_no_period_to_follow(folder):
    (folder / "staff.csv").write_text("Name,Pay\nApril,120\nKim,300\n")
    write(folder, "Sales Mar.csv", 3)
    code = "os.rename('Sales Mar.csv', 'sales 2025-03.csv')\nprint(read_table('staff.csv').Pay[0])"

    blamed, tried = rehearse(folder, code)

    assert (blamed, tried.amounts, tried.period) == ({}, True, "")


def test_an_old_list_with_a_date_in_its_name_may_be_looked_up(to_march):
    (to_march / "managers 2024-06.txt").write_text("Region,Manager\nNorth,Kim\nSouth,Ali\n")
    line = "print(s.merge(read_table('managers 2024-06.txt')).groupby('Manager').Amount.sum())"

    assert list(rehearse(to_march, f"{READ}{line}\ntitle('March')")[0]) == ["title('March')"]


def test_an_export_is_about_the_month_that_it_holds_not_the_day_in_its_name(folder):
    write(folder, "export 2025-04-02.csv", 3)

    blamed, _ = rehearse(folder, f"{READ}title('March')")

    assert "Tried with April 2025, it still made “March”." in blamed["title('March')"]


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("print(read_table('wide.csv').Mar.sum())", True),
        ("print(read_table('wide.csv').iloc[:, 3].sum())", True),
        ("print(read_table('tabs.xlsx', sheet=2).Amount.sum())", True),
        ("print(read_table('wide.csv').iloc[:, -1].sum())", False),
        ("f = 'tabs.xlsx'; print(read_table(f, sheet=load_workbook(f).sheetnames[-1]))", False),
    ],
)
def test_the_latest_months_column_or_sheet_is_found(folder, line, is_refused):
    (folder / "wide.csv").write_text("Region,Jan,Feb,Mar\nNorth,101,122,133\nSouth,211,224,239\n")
    with pd.ExcelWriter(folder / "tabs.xlsx") as book:
        for name in MONTHS[:3]:
            table = pd.DataFrame({"Region": ["North", "South"], "Amount": [101.5, 217]})
            table.to_excel(book, sheet_name=name, index=False)

    assert list(rehearse(folder, line)[0]) == [line] * is_refused


@pytest.mark.parametrize(
    "line", ["print(by_month[3] / by_month[2])", "print(by_month.iloc[2] - by_month.iloc[1])"]
)
def test_a_change_between_two_fixed_months_is_found(three_files, line):
    assert list(rehearse(three_files, READ + line)[0]) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "print(sum(read_table(f).Amount.sum() for f in files[:3]))",
        "print(sum(read_table(f'sales 2025-{m:02}.csv').Amount.sum() for m in range(1, 4)))",
        "print(sum(by_month[m] for m in range(1, 4)))",
        "print(sum(s[s.Date.dt.month == m].Amount.sum() for m in range(1, 4)))",
        "print(by_month.iloc[:3].sum())",
        "print(by_month.loc[1:3].sum())",
        "print(by_month.head(3).sum())",
        "print(s[s.Date.dt.month < 4].Amount.sum())",
        "m = pd.period_range('2025-01', periods=3, freq='M'); print(by_month[m.month].sum())",
        "print('A day', s.Amount.sum() / 90)",
    ],
)
def test_a_total_that_stops_at_the_latest_month_is_found_though_all_files_are_read(
    three_files, line
):
    assert list(rehearse(three_files, READ + line)[0]) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "print(files[:3], [read_table(f).shape for f in files[:3]]); print(s.Amount.sum())",
        "best = by_month.sort_values(ascending=False); print(best[:3].sum(), best.head(3).sum())",
        "print(by_month.iloc[-3:].mean(), s.iloc[:, :3], s.Region.str[:3])",
        "print([s[s.Date.dt.day > 7 * k].Amount.sum() for k in range(1, 4)])",
        "print(sum(by_month.iloc[-k] for k in range(1, 4)))",
        "print(s[s.Date > s.Date.max() - pd.Timedelta(days=90)].Amount.sum() / 90)",
    ],
)
def test_a_look_a_ranking_or_a_window_may_be_as_long_as_the_months_so_far(three_files, line):
    assert rehearse(three_files, READ + line)[0] == {}
