"""A script that holds a result is refused at that line. Rates, codes and lookups may stay."""

import pytest

from desktop_agent.problems import Problem
from tests.presets import sales
from tests.scripted import answer, code, fenced
from tests.scripts.rehearsal import rehearse

READ = """s = read_table("sales.csv")
print(s, s.Amount.sum(), s.groupby("Region").Amount.sum())
# %% Step: Report
"""
RECEIPTS = "for picture in glob('*.jpg'): show_picture(picture)\n# %% Step: Make the table\n"
TYPED = "t = pd.DataFrame([['Costa', 133.28], ['Shell', 75.77]], columns=['Shop', 'Amount'])"


@pytest.fixture
def ledger(folder):
    rows = "North,4010,1212.75\nSouth,4010,205.25\nSouth,4025,400\n"
    (folder / "sales.csv").write_text(f"Region,Account,Amount\n{rows}")
    (folder / "IMG_200.jpg").write_bytes(b"\xff\xd8\xff\0")
    return folder


@pytest.mark.parametrize(
    "line",
    [
        "print('Year to date: 1818')",
        "print('Total revenue: 48,250.00')",
        "print('North had £1,213')",
        "print('The total is about £1.8k')",
        "title('North leads sales')",
        "print(f'Best region: North with {s.Amount.max()}')",
        "print('South is the weakest region, with', s.Amount.min())",
        "print('Insgesamt 1.818,00 €')",
        "print('North has 66.7% of sales')",
        "print(s.Amount / 1818)",
        "title('Sales of 1,818 in all')",
        "pd.DataFrame({'Region': ['N', 'S'], 'Sum': [1212.75, 605.25]}).to_csv('out.csv')",
        "print(pd.DataFrame({'Region': ['N', 'S'], 'Sum': [700, 900]}))",
        "open('memo.txt', 'w').write('We sold 1,818.00 in all.')",
    ],
)
def test_a_typed_result_is_found(ledger, line):
    assert list(rehearse(ledger, READ + line)[0]) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "print('Top 3 of', len(s), 'rows, on form 1099:', s.nlargest(3, 'Amount'))",
        "VAT = 0.175; print(f'VAT at {VAT:.1%}:', s.Amount.sum() * VAT)",
        "print('With VAT at 17.5%:', s.Amount.sum() * 1.175)",
        "print('Orders above £1.2k, in £1,000:', s[s.Amount > 1200].Amount / 1000)",
        "print('95% of orders are under', s.Amount.quantile(0.95))",
        "print('Over 1,250:', (s.Amount > 1250).sum())",
        "print('Account 4010:', s[s.Account == 4010].Amount.sum())",
        "budget = {'North': 1325.5, 'South': 742}\nprint(budget, s.Amount - s.Region.map(budget))",
        "fee = {'North': 12.75, 'South': 9.35}\nprint(s.assign(Fee=s.Region.map(fee)))",
        "b = pd.DataFrame({'Region': ['North', 'South'], 'Aim': [1325.5, 742]}); print(s.merge(b))",
        "print(pd.cut(s.Amount, [0, 225, 1e9], labels=['To 225', 'More']).value_counts())",
        "print(pd.DataFrame([{'Over': t, 'N': (s.Amount > t).sum()} for t in (150, 225)]))",
        "s['Score'] = 0; s.loc[s.Amount > 300, 'Score'] = 50; print(s)",
        "print('Aim: 2,345.60. Short by', 2345.6 - s.Amount.sum())",
    ],
)
def test_a_number_that_is_no_result_may_stay(ledger, line):
    assert rehearse(ledger, READ + line, "Compare with our aim of 2,345.60")[0] == {}


@pytest.mark.parametrize(
    "use",
    [
        "t.to_csv('Expenses.csv'); print('Total', round(t.Amount.sum(), 2))",
        "print(t.merge(read_table('sales.csv'), on='Amount', how='left'))",
    ],
)
def test_a_table_typed_in_from_pictures_is_found(ledger, use):
    assert list(rehearse(ledger, f"{RECEIPTS}{TYPED}\n{use}")[0]) == [TYPED]


def test_a_copied_total_is_saved_only_once_it_is_worked_out(
    ask, save_script, service, model, folder
):
    sales.write_year(folder)
    read = f"{sales.READ}\nprint(sales.Revenue.sum())\n"
    report = code("print('Year to date: 1000.5')\nprint('South leads')", "Report")
    run = ask(code(read), report, answer("1,000.50"))

    model.say(fenced(f"{read}print('Year to date: 1000.5')"))
    with pytest.raises(Problem, match=r"“Report”, holds 1000\.5.*\n +print\('Year to date: 1000"):
        save_script(run)
    assert "says “South leads”" in model.everything_sent()

    model.say(fenced(f"{sales.READ}\nprint('Year to date:', sales.Revenue.sum())"))
    save_script(run)
    sales.write_month(folder, "2025-04", 100, 200)
    assert "Year to date: 1300.5" in service.presets.run("Pack").answer


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("print(s.Amount.sum() / 3, 'a month')", True),
        ("print('Over 3 months', s.Amount.sum())", True),
        ("print('Rows: 9', s.Amount.sum())", True),
        ("print(s.Amount.sum() / 9)", True),
        ("print(s.iloc[:9].Amount.sum())", True),
        ("print(s.head(9).Amount.sum())", True),
        ("print(s.Amount.sum() / len(s), s.head(9), s.Region.str[:9])", False),
        ("print('Last 3 months', s.tail(9).Amount.sum() / 3, (s.Date.dt.month + 2) / 3)", False),
    ],
)
def test_a_typed_count_of_rows_or_months_is_found(folder, line, is_refused):
    rows = [f"2025-0{month}-{day},North,{month}{day}.5" for month in "567" for day in (11, 18, 25)]
    (folder / "sales.csv").write_text("\n".join(["Date,Region,Amount", *rows]))

    assert list(rehearse(folder, READ + line)[0]) == [line] * is_refused


@pytest.mark.parametrize(
    "line",
    [
        "title('Top accounts in North'); print('North:', s.Amount[0], 'Best: Region')",
        "print('North leads' if s.Amount[0] > s.Amount[1] else 'South leads')",
        "print(f'Best region: {s.Region[s.Amount.idxmax()]}')",
    ],
)
def test_a_name_may_stay_where_it_is_no_verdict_or_the_data_chooses_it(ledger, line):
    assert rehearse(ledger, READ + line)[0] == {}
