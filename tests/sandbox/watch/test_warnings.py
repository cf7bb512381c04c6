"""From a run's steps to its warnings, with the real watch and the real check, but no sandbox."""

import re
from types import SimpleNamespace

import msgspec
import pytest

from desktop_agent.checks import rows
from desktop_agent.checks.evidence import Evidence, WorkStep
from desktop_agent.events import Figure, StepResult, StepStarted
from desktop_agent_sandbox.protocol.steps import Finding, Variable

FILES = {
    "orders.csv": "Cust,Amount\n" + "".join(f"C{n},100\n" for n in range(24)) + "X,90000\n",
    "cust.csv": "Cust,Region\n" + "".join(f"C{n},{'NS'[n % 2]}\n" for n in range(24)),
    "o2.csv": "Cust,Amount\nA,100\nB,200\nC,300\nD,400\n",
    "good.csv": "Cust,Region\nA,N\nB,N\nC,S\nD,S\nE,W\n",
    "dup_all.csv": "Cust,Region\n" + "A,N\nB,N\nC,S\nD,S\n" * 2,
    "dup_one.csv": "Cust,Region\nA,N\nA,N\nB,N\nC,S\nD,S\n",
    "moved.csv": "Cust,Region\nA,N\nA,S\nB,N\nC,S\nD,S\n",
    "lower.csv": "Cust,Region\na,N\nB,N\nC,S\nD,S\n",
    "rates.csv": "Cust,Rate\nA,1.5\nB,2\nC,3\n",
    "vip.csv": "Cust\nD\n",
    "bank.csv": "Cust,Paid\nA,100\nB,150\nC,300\nZ,5\n",
    "lines.csv": "Cust,Item,Qty\nA,x,1\nA,y,2\nB,x,3\nB,z,4\nC,x,5\nC,y,6\nD,x,7\nD,z,8\n",
    "g.csv": "Region,Amount\nN,100\n,900\nS,50\n",
    "days.csv": "Day,Amount\n2025-01-05,100\n,900\n2025-02-05,50\n",
    "people.csv": "Port,Survived,Age\n" + "S,1,30\nC,0,40\n" * 30 + ",1,50\n",
    "ren 1.csv": "Item,Amount\nA,9\nB,80\n",
    "ren 2.csv": "Item,amount\nC,700\n",
    "ren 3.csv": "Item,Amount (EUR)\nC,1000\n",
    "noted.csv": "Item,Amount,Note\nD,5,late\n",
    "bare.csv": "Item\nE\nF\n",
    "swapped.csv": "Qty,Amount\n1,10\n",
    "unswapped.csv": "Amount,Qty\n20,2\n",
    "ex 1.csv": "Date,Item,Amount\n2025-01-30,a,10\n2025-01-31,b,20\n2025-02-01,c,30\n",
    "ex 2.csv": "Date,Item,Amount\n2025-02-01,c,30\n2025-02-02,d,40\n",
    "m 1.csv": "Item,Amount\nRent,500\nFood,20\nFuel,7\n",
    "m 2.csv": "Item,Amount\nRent,500\nFood,35\nFuel,9\n",
    "z 1.csv": "Customer,Amount\n02134,1\n10001,2\n",
    "z 2.csv": "Customer,Amount\n10001,3\n94105,4\n",
    "raw.csv": 'Item,Amount\nA,5\nB,"1,200"\nC,n/a\nD,?\n',
    "gappy.csv": "Item,Region,Amount\na,N,100\nb,,900\nc,S,50\n",
    "with_total.csv": "Region,Amount\nNorth,100\nSouth,200\nTotal,300\n",
}
LOAD = """
import duckdb, glob
def t(name): return read_table(name + ".csv")
def every(pattern): return [read_table(path) for path in sorted(glob.glob(pattern))]
orders, cust, o2 = t("orders"), t("cust"), t("o2")
"""
INNER = "m = orders.merge(cust); print(m.Amount.sum())"
KEPT = "k = orders.merge(cust, how='left').fillna('None'); print(k.groupby('Region').Amount.sum())"


class Run:
    """A step is Python, unless it begins with a word in capitals."""

    def __init__(self, step):
        self._step, self._steps, self._runs = step, [], 0
        self(LOAD)

    def __call__(self, *codes, quotes=None, may_fail=False, answer=""):
        """The warnings of one more run. Its answer quotes the last step, unless told otherwise."""
        self._runs += 1
        for code in codes:
            language = "sql" if re.match(r"[A-Z]{4}", code) else "python"
            seen = self._step(code, language, may_fail)
            result = StepResult(
                "error" if seen.error else "ok",
                stdout=seen.stdout,
                variables=tuple(Variable(name, "object") for name in seen.variables),
                findings=msgspec.convert(seen.findings, tuple[Finding, ...]),
            )
            start = StepStarted(len(self._steps) + 1, "", language, code)
            self._steps.append(WorkStep(str(self._runs), start, result))
        quoted = self._steps[-1 if quotes is None else quotes - len(codes)]
        self.printed = quoted.result.stdout
        numbers = re.findall(r"\d[\d.]*\d", self.printed)
        figures = tuple(Figure(text, 0, 0, quoted.start.step, text) for text in numbers)
        run = SimpleNamespace(recorder=SimpleNamespace(run=str(self._runs)))
        evidence = Evidence(run, answer, self._steps, "", {}, list, figures)
        return [doubt.text for doubt in rows.doubts(evidence)]


@pytest.fixture
def run(step, tmp_path, monkeypatch):
    # That needs a real folder, and tests/checks/test_rows.py has one.
    monkeypatch.setattr(rows.inputs, "counted_twice", lambda _: set())
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return Run(step)


def joined(left, right, how="", select="sum(Amount)", rest=""):
    return f"SELECT {select} FROM '{left}.csv' a {how} JOIN '{right}.csv' b USING (Cust) {rest}"


LOST = "1 of 25 rows, worth 90,000 of 92,400 in “Amount”,"
TOTALS = "orders.groupby('Cust').Amount.sum()"
RATE = "(SELECT Rate FROM '{}.csv' r WHERE r.Cust = o2.Cust)"
FAULTS = [
    (INNER, f"{LOST} found no match in cust.csv, and is left out"),
    ("cust.merge(orders)", LOST),
    ("cust.merge(orders, how='left')", LOST),
    ("orders.join(cust.set_index('Cust'), on='Cust', how='inner')", LOST),
    ("orders.set_index('Cust').join(cust.set_index('Cust'), how='inner')", LOST),
    ("orders.merge(cust.drop_duplicates('Cust').dropna())", LOST),
    ("orders.groupby('Cust', as_index=False).Amount.sum().merge(cust)", LOST),
    ("pd.read_csv('orders.csv').merge(pd.read_csv('cust.csv'))", LOST),
    ("orders.merge(cust, how='left').groupby('Region').Amount.sum()", LOST),
    ("orders.merge(cust, how='left').dropna()", LOST),
    ("m = orders.merge(cust, how='left'); m[m.Region.notna()]", LOST),
    (joined("orders", "cust", "LEFT", rest="WHERE Region IS NOT NULL"), LOST),
    ("orders[orders.Cust.isin(cust.Cust)]", LOST),
    ("orders.loc[orders.Cust.isin(cust.Cust), 'Amount'].sum()", LOST),
    ("orders.groupby(orders.Cust.map(cust.set_index('Cust').Region)).Amount.sum()", LOST),
    ("m = o2.merge(t('rates'), how='left'); (m.Amount * m.Rate).sum()", "worth 400 of 1,000"),
    ("o2['EUR'] = o2.Amount * o2.Cust.map({'A': 2}); o2.EUR.sum()", "3 of 4 rows found no match"),
    ("o2.merge(t('lower'), how='left')", "as “A” and “a” do"),
    ("o2[o2.Cust.isin(['a ', 'B'])]", "capitals, spaces or zeros"),
    ("t('z 1').Customer.map({2134: 'x', 10001: 'y'})", "“02134” and “2134”"),
    ("t('g').merge(pd.DataFrame({'Region': ['N', 'S', None], 'Boss': list('abc')}))", "blank key"),
    ("read_table('ren *').Amount.sum()", "789 under “Amount”, 1,000 under “Amount (EUR)”"),
    ("read_table('ex *').Amount.sum()", "ex 2.csv repeats rows of ex 1.csv"),
    ("read_table(['noted.csv', 'bare.csv']).Amount.sum()", "no column “Amount” in bare.csv"),
    ("o2.merge(t('dup_all'))", "adds up to 2,000 instead of 1,000"),
    ("t('dup_all').merge(o2)", "adds up to 2,000 instead of 1,000"),
    ("o2.merge(t('dup_one'), how='left')", "1,100 instead of 1,000"),
    ("o2.merge(t('moved'))", "1,100 instead of 1,000"),
    ("m = o2.merge(t('dup_all')); m[m.Region == 'N'].Amount.sum()", "2,000 instead of"),
    ("o2.merge(t('lines')).Amount.sum()", "2,000 instead of 1,000"),
    ("t('lines').merge(o2).groupby('Item').agg(x=('Amount', 'sum'))", "2,000 instead of 1,000"),
    (
        "t('g').groupby('Region').Amount.sum()",
        "worth 900 of 1,050 in “Amount”, has a blank “Region”",
    ),
    ("t('g').groupby('Region').agg({'Amount': ['sum', 'max']})", "900 of 1,050"),
    ("t('g').groupby('Region').apply(lambda g: g.Amount.sum())", "900 of 1,050"),
    ("for _, g in t('g').groupby('Region'): pass", "900 of 1,050"),
    ("t('g').pivot_table(index='Region', values='Amount', aggfunc='sum')", "900 of 1,050"),
    ("g = t('g'); pd.crosstab(g.Region, g.Amount > 60)", "1 of 3 rows has a blank"),
    ("t('g').Region.value_counts()", "1 of 3 rows has a blank"),
    ("t('g').value_counts('Region')", "1 of 3 rows has a blank"),
    ("t('days').resample('ME', on='Day').Amount.sum()", "900 of 1,050"),
    ("t('days').groupby(pd.Grouper(key='Day', freq='ME')).sum()", "900 of 1,050"),
    ("pd.concat(every('ren *'))", "1,789 is split into 89 under “Amount”, 700 under “amount”"),
    ("pd.concat(x for x in every('ren *')).Amount.fillna(0).sum()", "columns differ"),
    ("pd.concat([t('ren 1'), t('bare')]).Amount.sum()", "no column “Amount” in bare.csv"),
    ("pd.concat(every('ex *'))", "1 of 5 rows, worth 30 of 130 in “Amount”, is counted twice"),
    ("pd.concat([x.assign(file=n) for n, x in enumerate(every('ex *'))])", "counted twice"),
    ("pd.concat([t('o2'), t('o2')])", "o2.csv is stacked twice"),
    (
        "pd.to_numeric(pd.read_csv('raw.csv').Amount, errors='coerce')",
        "1 value into a blank (“1,200”)",
    ),
    ("o2.Cust.apply(pd.to_numeric, errors='coerce')", "turned 4 values into blanks"),
    ("pd.to_datetime(['2025-01-02', '13/01/2025'], errors='coerce')", "dates turned 1 value"),
    ("orders.query('Cust in @cust.Cust')", LOST),
    (f"cust['Sales'] = cust.Cust.map({TOTALS})", LOST),
    (f"c = cust.set_index('Cust'); c['Sales'] = {TOTALS}", LOST),
    (f"{TOTALS}.reindex(cust.set_index('Cust').index, fill_value=0)", LOST),
    (f"pd.concat([{TOTALS}, cust.set_index('Cust')], axis=1, join='inner')", LOST),
    ("(o2.set_index('Cust').Amount * t('rates').set_index('Cust').Rate).sum()", "400 of 1,000"),
    ("m = o2.merge(t('rates'), how='left').fillna(0); m.Amount * m.Rate", "400 of 1,000"),
    ("t('gappy').dropna().Amount.sum()", "worth 900 of 1,050 in “Amount”, has a blank “Region”"),
    ("t('gappy').dropna(subset='Region').groupby('Region').Amount.sum()", "900 of 1,050"),
    ("pd.read_csv('with_total.csv').Amount.sum()", "is itself the total of “Amount”, 300"),
    ("o2.pivot_table('Amount', 'Cust', aggfunc='sum', margins=True).Amount.sum()", "“All”"),
    ("pd.read_csv('orders.csv', nrows=10).Amount.sum()", "Only the first 10 rows of orders.csv"),
    (
        "pd.concat(x.reindex(columns=['Item', 'Amount']) for x in every('ren *')).Amount.sum()",
        "no column “Amount” in ren 3.csv",
    ),
    ("pd.Series([10.25, 200.5, 31, 241.75], name='Net').sum()", "last row is itself the total"),
    ("SELECT Region, sum(Amount) FROM 'g.csv' WHERE Region NOTNULL GROUP BY 1", "900 of 1,050"),
    ("FROM orders SEMI JOIN cust USING (Cust)", LOST),
    ("FROM orders o WHERE EXISTS (SELECT 1 FROM cust c WHERE c.Cust = o.Cust)", LOST),
    (joined("o2", "rates", "LEFT", "sum(Amount * coalesce(Rate, 0))"), "worth 400 of 1,000"),
    (f"SELECT sum(Amount * {RATE.format('rates')}) FROM o2", "worth 400 of 1,000"),
    (joined("orders", "cust"), f"{LOST} found no match in cust.csv"),
    ("SELECT sum(Amount) FROM orders o, cust c WHERE c.Cust = o.Cust AND Amount > 0", LOST),
    ("WITH c AS (SELECT * FROM cust) SELECT sum(Amount) FROM (FROM orders) o NATURAL JOIN c", LOST),
    ("CREATE VIEW v AS FROM orders JOIN cust USING (Cust); SELECT sum(Amount) FROM v", LOST),
    ("CREATE TEMP TABLE c AS FROM 'cust.csv'; FROM c JOIN orders o ON o.Cust = c.Cust", LOST),
    ("COPY (FROM orders JOIN cust USING (Cust)) TO 'out.csv'", LOST),
    ("SELECT sum(Amount) FROM orders WHERE Cust IN (SELECT Cust FROM cust)", LOST),
    ("FROM orders JOIN orders AS b USING (Cust) JOIN cust USING (Cust)", "found no match"),
    (joined("o2", "dup_one"), "1,100 instead of 1,000"),
    (
        joined("o2", "dup_one", rest="GROUP BY Region QUALIFY rank() OVER (ORDER BY Region) = 1"),
        "1,100 instead of 1,000",
    ),
    (joined("o2", "dup_all", "LEFT", "Region, sum(Amount)", "GROUP BY 1"), "2,000 instead of"),
    (joined("o2", "lines"), "2,000 instead of 1,000"),
    (joined("o2", "lower", "LEFT"), "“A” and “a”"),
    (joined("o2", "rates", "LEFT", "sum(Amount * Rate)"), "worth 400 of 1,000"),
    (f"duckdb.sql({joined('orders', 'cust')!r}).df()", LOST),
    (f"duckdb.connect().execute({joined('o2', 'dup_one')!r}).fetchall()", "1,100 instead of"),
    ("duckdb.execute('FROM orders JOIN cust USING (Cust) WHERE Amount > ?', [1]).df()", LOST),
    ("SELECT sum(Amount) FROM 'ren *.csv'", "1,789 is split into 789"),
    ("FROM 'ren 1.csv' UNION ALL BY NAME FROM 'ren 3.csv'", "columns differ"),
    ("FROM 'swapped.csv' UNION ALL FROM 'unswapped.csv'", "different places"),
    ("SELECT sum(Amount) FROM read_csv(['ex 1.csv', 'ex 2.csv'])", "worth 30 of 130"),
    ("SELECT *, 1 AS n FROM 'ex 1.csv' UNION ALL SELECT *, 2 FROM 'ex 2.csv'", "counted twice"),
    ("SELECT sum(TRY_CAST(Amount AS INT)) FROM read_csv('raw.csv', all_varchar = true)", "“1,200”"),
]
SOUND = [
    "read_table('m *').Amount.sum(); read_table(['ren 1.csv', 'ren 2.csv']).Amount.sum()",
    "o2.merge(t('good')); t('good').merge(o2); t('good').merge(o2, how='left').Amount.sum()",
    KEPT,
    "orders.merge(cust, how='left').groupby('Region', dropna=False).Amount.sum()",
    "orders.merge(cust, how='left').Amount.sum()",
    "m = orders.merge(cust, how='left'); m[m.Region == 'N']; m[m.Region.isna()]",
    "orders.merge(cust, how='left_anti'); orders[~orders.Cust.isin(cust.Cust)]",
    "orders.merge(cust, how='outer', indicator=True).groupby('_merge').Amount.sum()",
    "b = t('bank'); o2.merge(b); o2[~o2.Cust.isin(b.Cust)]; b[~b.Cust.isin(o2.Cust)]",
    "o2.merge(t('bank')[:3], how='left').Paid.sum()",
    "orders.merge(cust[cust.Region == 'N']); orders.merge(cust.query('Region == \"S\"'))",
    "o2.merge(o2.groupby('Cust').Amount.sum().nlargest(2).rename('Top').reset_index())",
    "o2.merge(t('vip')); o2[o2.Cust.isin(t('vip').Cust)]; o2[o2.Cust.isin(['A', 'B', 'C'])]",
    "o2.merge(t('lines')).groupby('Item').Qty.sum(); o2.merge(t('good'), how='cross')",
    "o2.merge(t('lines')).drop_duplicates('Cust').Amount.sum()",
    "t('lines').merge(t('lines'), on='Cust').groupby(['Item_x', 'Item_y']).size()",
    "o2.merge(t('dup_all')).drop_duplicates().Amount.sum()",
    "o2.merge(t('dup_all').drop_duplicates()).Amount.sum()",
    "orders.groupby(orders.Cust.map({'X': 'big'}).fillna('small')).Amount.sum()",
    "p = t('people'); p.groupby('Port').Survived.sum(); p.Port.value_counts()",
    "g = t('g'); g.groupby('Region').Amount.transform('sum'); g.groupby('Region').Amount.mean()",
    "pd.concat(every('m *')); pd.concat([t('ren 1'), t('noted')]).Amount.sum()",
    "pd.concat([x.set_axis(['Item', 'Amount'], axis=1) for x in every('ren *')])",
    "a = pd.concat(every('ren *')); a.Amount.fillna(a.amount).fillna(a['Amount (EUR)']).sum()",
    "pd.concat(every('ex *')).drop_duplicates()",
    "a = pd.concat(every('ex *')); a[~a.duplicated()]",
    "pd.concat([o2, pd.DataFrame({'Label': ['Total']})]); pd.concat([o2.head(3), o2.tail(3)])",
    "r = pd.read_csv('raw.csv'); pd.to_numeric(r.Amount.str.replace(',', ''), errors='coerce')",
    "r = pd.read_csv('raw.csv'); r[pd.to_numeric(r.Amount, errors='coerce').isna()]",
    f"top = cust[:20]; top.Cust.map({TOTALS}); {TOTALS}.reindex(top.set_index('Cust').index)",
    f"{TOTALS}.reindex(['C1', 'C2']); orders.Cust.map({TOTALS}); {TOTALS} / {TOTALS}[:5]",
    "g = t('good').set_index('Cust'); g['Sales'] = o2.groupby('Cust').Amount.sum(); g.Sales.sum()",
    "m = o2.merge(t('rates'), how='left').fillna(1); (m.Amount * m.Rate).sum()",
    "orders.query('Cust not in @cust.Cust'); orders.query('Cust in [\"X\"]')",
    "g = t('gappy'); g.dropna().Amount.mean(); g.dropna(subset='Region').Amount.sum()",
    "w = pd.read_csv('with_total.csv'); w[:-1].Amount.sum(); w.groupby('Region').Amount.sum()",
    "pd.read_csv('orders.csv', nrows=5).head(); pd.read_csv('o2.csv', nrows=10).Amount.sum()",
    "FROM orders o WHERE EXISTS (FROM cust c WHERE c.Cust = o.Cust AND Region = 'N')",
    "pd.Series([100, 200, 300, 600]).sum(); pd.Series([0, 241.75, 0, 241.75]).sum()",
    "SELECT Cust, sum(Amount) FROM o2 WHERE Cust IS NOT NULL GROUP BY 1",
    "FROM orders o WHERE NOT EXISTS (FROM cust c WHERE c.Cust = o.Cust)",
    f"SELECT sum(Amount * {RATE.format('rates')}) FROM o2 WHERE Amount < 400",
    "SELECT Amount - coalesce(Paid, 0) FROM o2 LEFT JOIN (FROM 'bank.csv' LIMIT 3) USING (Cust)",
    joined("o2", "good"),
    joined("orders", "cust", "LEFT", "Region, sum(Amount)", "GROUP BY 1"),
    joined("orders", "cust", "LEFT", "*", "WHERE b.Region IS NULL"),
    joined("orders", "cust", "ANTI"),
    joined("orders", "cust", "FULL"),
    joined("orders", "cust", rest="WHERE Region = 'N'"),
    joined("orders", "cust", rest="WHERE Amount < 500"),
    joined("o2", "lines", select="sum(Qty)"),
    joined("o2", "dup_all", select="DISTINCT *"),
    "WITH n AS (FROM cust WHERE Region = 'N') SELECT sum(Amount) FROM orders JOIN n USING (Cust)",
    "CREATE TABLE n AS FROM cust LIMIT 20; SELECT sum(Amount) FROM orders JOIN n USING (Cust)",
    "n = cust[:20]; duckdb.register('few', n); duckdb.sql('FROM orders JOIN few USING (Cust)')",
    "SELECT Region, sum(Amount) FROM 'g.csv' GROUP BY 1",
    "SELECT sum(Amount) FROM 'm *.csv'",
    "SELECT sum(Amount) FROM (SELECT DISTINCT * FROM 'ex *.csv')",
    "FROM 'ex 1.csv' UNION FROM 'ex 2.csv'",
    "FROM 'ren 1.csv' UNION ALL FROM 'ren 3.csv'",
    """SELECT sum(coalesce(Amount, "Amount (EUR)")) FROM 'ren *.csv'""",
]


@pytest.mark.parametrize(("code", "words"), FAULTS)
def test_a_fault_gets_one_warning_with_its_size(run, code, words):
    [warning] = run(code)
    assert words in warning


@pytest.mark.parametrize("code", SOUND)
def test_sound_work_gets_no_warning(run, code):
    assert run(code) == []


@pytest.mark.parametrize(
    ("fault", "mend"),
    [
        (INNER, KEPT),
        (INNER, joined("orders", "cust", "LEFT", "Region, sum(Amount)", "GROUP BY 1")),
        (joined("orders", "cust"), KEPT),
        ("m = o2.merge(t('dup_all'))", "m = m.drop_duplicates(); print(m.Amount.sum())"),
        (
            "g = t('g'); print(g.groupby('Region').sum())",
            "print(g.groupby('Region', dropna=False).sum())",
        ),
        (
            "g = t('g'); print(g.groupby('Region').sum())",
            "print(g.fillna('?').groupby('Region').sum())",
        ),
        ("a = pd.concat(every('ex *'))", "print(a.drop_duplicates().Amount.sum())"),
        ("a = pd.concat(every('ren *'))", "print(a.iloc[:, 1:].sum().sum())"),
        ("CREATE TABLE a AS FROM 'ex *.csv'", "SELECT sum(Amount) FROM (SELECT DISTINCT * FROM a)"),
        ("print(t('g').Region.value_counts())", "print(t('g').Amount.sum())"),
    ],
)
def test_a_mended_fault_leaves_no_warning(run, fault, mend):
    assert run(fault, mend) == []


@pytest.mark.parametrize(
    "later",
    [
        "print(orders[~orders.Cust.isin(cust.Cust)])",
        "print(orders.merge(cust, how='left').tail(1))",
        "print(o2.merge(t('good')).Amount.sum() + 1400)",
    ],
)
def test_a_look_or_other_work_mends_nothing(run, later):
    [warning] = run(INNER, later, quotes=0)
    assert LOST in warning


def test_a_loss_that_a_step_measured_and_the_answer_gives_needs_no_warning(run):
    told = "1 order, worth 90000, has no customer."
    assert run(INNER, answer=told)
    measured = f"{INNER}; print(orders.Amount.sum() - m.Amount.sum())"
    assert run(measured, answer="The largest order is 90000.")
    assert run(measured, answer=told) == []


def test_a_fault_stays_with_the_follow_ups_that_build_on_it(run):
    assert run(INNER)
    assert run("print(orders.Amount.max())") == []
    assert run("north = m[m.Region == 'N']", "print(north.Amount.sum())")
    assert run("SELECT sum(Amount) FROM north")
    assert run("m = orders; print(m.Amount.sum())") == []


def test_a_failed_step_counts_only_if_its_result_is_used(run):
    assert run(f"{INNER}\n1 / 0", "print(orders.Amount.sum())", may_fail=True) == []
    assert run("print(m.Amount.sum())")


def test_a_loop_gives_few_warnings(run):
    assert len(run("for n in range(1, 40): orders.assign(Amount=n).merge(cust)")) == 7


@pytest.mark.parametrize(
    "rows_of",
    [
        "duckdb.sql(\"FROM 'with_total.csv'\")",
        "duckdb.query(query=\"FROM read_csv('with_total.csv', header = true, delim = ',')\")",
        "duckdb.execute(\"FROM read_csv_auto('with_*.csv')\")",
        "duckdb.read_csv('with_total.csv', header=True)",
        "duckdb.connect().read_csv(pathlib.Path('with_total.csv'))",
        "duckdb.connect().cursor().execute('FROM read_csv(?) WHERE 1 = ?', ['with_total.csv', 1])",
        "duckdb.connect().sql(\"CREATE VIEW v AS FROM 'with_total.csv'; FROM v\")",
        "duckdb.connect('own.duckdb').sql(\"CREATE TABLE v AS FROM 'with_total.csv'; FROM v\")",
    ],
)
def test_a_file_gives_the_same_table_by_every_route(run, step, rows_of):
    seen = step(f"print({rows_of}.df().Amount.sum())")
    assert seen.stdout == "300\n"
    assert ("with_total.csv", None, 2) in seen.reads


def test_read_table_and_both_kinds_of_sql_agree_on_every_cell(run, tmp_path):
    untidy = "Sales\n\nCode;Day;Amount\n007;13.01.2025;1.200,50\n012;02.02.2025;\nTotal;;1.200,50\n"
    (tmp_path / "untidy.csv").write_text(untidy)
    show = "print({}.to_csv(index=False), end='')".format
    for steps in (
        [show("t('untidy')")],
        ["FROM 'untidy.csv'", show("sql_result")],
        [show("""duckdb.sql("FROM 'untidy.csv'").df()""")],
    ):
        assert run(*steps) == []
        assert run.printed == "Code,Day,Amount\n007,2025-01-13,1200.5\n012,2025-02-02,\n"


def test_a_code_is_one_code_in_stacked_files(run):
    assert run("print(pd.concat(every('z *')).groupby('Customer').Amount.sum().to_dict())") == []
    assert run.printed == "{'02134': 1, '10001': 5, '94105': 4}\n"


def test_the_libraries_behave_as_they_do_unwatched(run):
    code = """
import pickle, warnings
assert pickle.loads(pickle.dumps(pd.to_numeric)) is pd.to_numeric
assert o2.attrs == {} and b"watch" not in pickle.dumps(o2)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    pd.to_datetime(pd.Series(["13/01/2025"]))
assert caught[0].filename == "<string>", caught[0].filename
def total(local):
    return duckdb.connect().execute("SELECT sum(Amount) FROM local").fetchone()[0]
own = duckdb.connect()
own.begin()
own.execute("CREATE TABLE kept AS FROM o2 JOIN (SELECT ? AS Cust) USING (Cust)", ["A"])
own.commit()
print(total(o2), own.sql("SELECT Amount FROM kept").fetchall())
"""
    assert run(code) == []
    assert run.printed == "1000 [(100,)]\n"


@pytest.mark.parametrize(
    "stream", ["rows.to_reader()", "Scanner.from_batches(rows.to_reader())"], ids=["read", "scan"]
)
def test_a_stream_is_left_for_the_query_to_read(run, stream):
    code = f"""
import pyarrow
from pyarrow.dataset import Scanner
rows = pyarrow.Table.from_pandas(o2)
once = {stream}
print(duckdb.sql("SELECT sum(Amount) FROM once JOIN 'good.csv' USING (Cust)").fetchall()[0][0])
"""
    assert run(code) == []
    assert run.printed == "1000\n"
