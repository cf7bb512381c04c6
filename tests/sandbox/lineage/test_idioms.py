"""The ways in which models write a sum, a count or a mean, each with the rows that count."""

import re

import pytest

FILES = {
    "a.csv": """Order,Date,Region,SKU,Qty,Amount
1,2025-01-03,North,x,1,10.5
2,2025-01-09,South,y,2,21.25
3,2025-02-11,North,y,3,33.0
4,2025-02-12,East,z,4,
""",
    "b.csv": """Order,Date,Region,SKU,Qty,Amount
5,2025-02-20,North,x,5,47.5
6,2025-03-01,South,x,6,58.0
6,2025-03-01,South,x,6,58.0
""",
    "prices.csv": "SKU,Group,Price\nx,Tea,2.5\ny,Cups,4.0\nw,Lids,9.0\n",
}
START = """
df = pd.concat([pd.read_csv(f, parse_dates=["Date"]) for f in ("a.csv", "b.csv")])
sales, prices = read_table(["a.csv", "b.csv"]), read_table("prices.csv")
"""
NORTH, SOUTH, FILLED = "a2 a4 b2", "a3 b3 b4", "a2 a3 a4 b2 b3 b4"
EVERY = f"{FILLED} a5"
PLOTLY = "import plotly.express as px, plotly.graph_objects as go; "
SALES = "read_csv(['a.csv', 'b.csv'])"
PYTHON = [
    ("df.Amount.sum()", 228.25, FILLED),
    ("df[df.Region == 'North'].Amount.sum()", 91, NORTH),
    ("print(f\"North: {df.loc[df['Region'].eq('North'), 'Amount'].sum():,.2f}\")", 91, NORTH),
    ("r = 'North'; print('Sum', round(df.query('Region == @r')['Amount'].sum(), 2))", 91, NORTH),
    ("print('%.2f' % df[df.Region.str.startswith('N')].Amount.sum())", 91, NORTH),
    ("print('{}'.format(float(np.sum(df.Amount.values[df.Region.values == 'North']))))", 91, NORTH),
    ("len(df[df.Qty > 4])", 3, "b2 b3 b4"),
    ("df[df.Qty.between(2, 3)].shape[0]", 2, "a3 a4"),
    ("int((df.Region == 'South').sum())", 3, SOUTH),
    ("df.Amount.isna().sum()", 1, "a5"),
    ("df.Amount.count()", 6, FILLED),
    ("len(np.where(df.Qty > 4)[0])", 3, "b2 b3 b4"),
    ("len([q for q in df.Qty if q > 4])", 3, "b2 b3 b4"),
    ("len(df.drop_duplicates())", 6, "a2 a3 a4 a5 b2 b3"),
    ("df.dropna(inplace=True); len(df)", 6, FILLED),
    ("df.sort_values('Amount', ignore_index=True).head(2).Amount.sum()", 31.75, "a2 a3"),
    ("df.nlargest(2, 'Qty').Amount.sum()", 116, "b3 b4"),
    ("df.Amount.min()", 10.5, "a2"),
    ("df[df.Date.dt.month == 1].Amount.mean()", 15.875, "a2 a3"),
    ("df.groupby('Region').Amount.sum()", 91, NORTH),
    ("df.groupby('Region')['Amount'].sum().max()", 137.25, SOUTH),
    ("df.groupby('Region', as_index=False).agg(t=('Amount', 'sum'), n=('Qty', 'size'))", 91, NORTH),
    ("df.groupby('Region').agg({'Amount': ['sum', 'mean']}).round(2)", 45.75, SOUTH),
    ("df.groupby(['Region', 'SKU']).Amount.sum().unstack(fill_value=0)", 116, "b3 b4"),
    ("df.groupby('Region').Amount.agg(lambda s: s[s > 20].sum())", 80.5, "a4 b2"),
    ("df.groupby('Region').apply(lambda g: (g.Qty * g.Amount).sum())", 347, NORTH),
    ("df.groupby(df.Date.dt.to_period('M')).Amount.sum().reset_index()", 80.5, "a4 b2"),
    ("df.set_index('Date').resample('ME').Amount.sum()", 80.5, "a4 b2"),
    ("df[::-1].groupby(pd.Grouper(key='Date', freq='MS')).Amount.sum()", 80.5, "a4 b2"),
    ("for r, g in df.groupby('Region'): print(r, g.Amount.sum())", 91, NORTH),
    ("for r, v in df.groupby('Region').Amount.sum().items(): print(f'{r}: {v}')", 91, NORTH),
    (
        "t = df.groupby('Region').sum(numeric_only=True)\n"
        "for _, r in t.iterrows(): print(r['Amount'])",
        91,
        NORTH,
    ),
    ("for r in df.groupby('Region')[['Amount']].sum().itertuples(): print(r.Amount)", 91, NORTH),
    ("print(df.groupby('Region').Amount.sum().to_dict())", 91, NORTH),
    ("print(df.groupby('Region').Amount.sum().sort_values().to_string())", 91, NORTH),
    ("from collections import Counter; Counter(df.SKU).most_common(1)", 4, "a2 b2 b3 b4"),
    ("df.groupby(df.Date.dt.month).Qty.sum().pct_change()[2]", 3, "a2 a3 a4 a5 b2"),
    (
        "import duckdb; duckdb.register('t', df[:2]); duckdb.sql('SELECT sum(Qty) FROM t').df()",
        3,
        "a2 a3",
    ),
    ("df.SKU.value_counts()", 4, "a2 b2 b3 b4"),
    ("df.groupby('Region').SKU.value_counts()['South']", 2, "b3 b4"),
    ("df.SKU.value_counts(normalize=True).round(2)", 0.57, EVERY),
    ("df.pivot_table('Amount', 'Region', 'SKU', aggfunc='sum', margins=True)", 116, "b3 b4"),
    ("df.pivot_table('Amount', 'Region', 'SKU', aggfunc='sum', margins=True)", 54.25, "a3 a4"),
    ("pd.crosstab(sales.Region, sales.SKU).loc['South', 'x']", 2, "b3 b4"),
    ("df.melt('Region', ['Qty', 'Amount']).groupby(['Region', 'variable']).value.sum()", 91, NORTH),
    ("df[['Qty', 'Amount']].describe()", 27 / 7, EVERY),
    ("df.merge(prices, on='SKU').groupby('Group').Amount.sum()", 54.25, "a3 a4"),
    ("m = prices.merge(df); len(m[m.Group == 'Cups'])", 2, "a3 a4"),
    ("m = df.merge(prices, how='left'); (m.Price * m.Qty).sum()", 65, FILLED),
    ("(df.Qty * df.SKU.map(prices.set_index('SKU').Price)).sum()", 65, FILLED),
    ("df.join(prices.set_index('SKU'), on='SKU').query('Group == \"Cups\"').Qty.sum()", 5, "a3 a4"),
    ("df['Net'] = df.Amount * 0.5; df[df.Region == 'North'].Net.sum()", 45.5, NORTH),
    ("df.assign(N=lambda d: d.Qty + 1).query('Region == \"North\"').N.sum()", 12, NORTH),
    ("np.where(df.Region == 'North', df.Amount, 0).sum()", 91, NORTH),
    ("(df.Amount * (df.Region == 'North')).sum()", 91, NORTH),
    ("df.Amount.where(df.Region == 'North').sum()", 91, NORTH),
    ("df.apply(lambda r: r['Amount'] if r['Region'] == 'North' else 0, axis=1).sum()", 91, NORTH),
    ("sales.loc[sales.Region != 'North', 'Amount'] = 0; sales.Amount.sum()", 91, NORTH),
    ("df.Amount.fillna(0).sum()", 228.25, FILLED),
    (
        "df['Amount'] = df.Amount.fillna(df.Amount.mean()); df[df.Qty < 3].Amount.sum()",
        31.75,
        "a2 a3",
    ),
    ("df.columns = df.columns.str.lower(); df[df.region == 'North'].amount.sum()", 91, NORTH),
    ("t = 0\nfor _, r in df.iterrows():\n  if r.Region == 'North': t += r.Amount\nt", 91, NORTH),
    ("sum(pd.read_csv(f).Amount.sum() for f in ['a.csv', 'b.csv'])", 228.25, FILLED),
    ("t = df.groupby('Region').Amount.sum(); t['South'] - t['North']", 46.25, FILLED),
    ("t = df.groupby('Region')[['Amount']].sum(); t.loc['All'] = t.sum(); t", 228.25, FILLED),
    ("pd.DataFrame([{'r': r, 't': g.Amount.sum()} for r, g in df.groupby('Region')])", 91, NORTH),
    ("pd.DataFrame({'t': df.groupby('Region').Amount.sum()}).T", 91, NORTH),
    ("df[df.Region == 'South'].SKU.nunique()", 2, SOUTH),
    (
        "import duckdb; duckdb.sql(\"SELECT sum(Amount) FROM df WHERE Region = 'North'\").df()",
        91,
        NORTH,
    ),
    (
        "import duckdb; duckdb.execute(\"SELECT sum(Amount) FROM 'a.csv'\").fetchone()[0]",
        64.75,
        "a2 a3 a4",
    ),
]
SQL = [
    (
        "CREATE VIEW df AS FROM sales ORDER BY Qty DESC; SELECT count(*) FROM df WHERE Qty = 1",
        1,
        "a2",
    ),
    (f"SELECT sum(Amount) FROM {SALES}", 228.25, FILLED),
    ("SELECT Region, round(sum(Amount), 2) t FROM df GROUP BY ALL ORDER BY t DESC", 91, NORTH),
    ("SELECT count(*) FROM sales WHERE Qty > 4", 3, "b2 b3 b4"),
    ("SELECT sum(Amount) FILTER (WHERE Region = 'North') FROM sales", 91, NORTH),
    ("SELECT sum(CASE WHEN Region = 'North' THEN Amount ELSE 0 END) FROM sales", 91, NORTH),
    ("SELECT count(CASE WHEN Region = 'South' THEN 1 END) FROM sales", 3, SOUTH),
    ("SELECT sum(Amount * (Region = 'North')::INT) FROM sales", 91, NORTH),
    ("SELECT count_if(Region = 'South') FROM sales", 3, SOUTH),
    ("SELECT count(DISTINCT SKU) FROM sales WHERE Region = 'South'", 2, SOUTH),
    ("SELECT count(*) FROM (SELECT DISTINCT * FROM df)", 6, "a2 a3 a4 a5 b2 b3"),
    ("SELECT month(Date), avg(Amount) FROM sales GROUP BY 1", 40.25, "a4 b2"),
    ("SELECT Region, sum(Amount) FROM sales GROUP BY ROLLUP (Region)", 228.25, FILLED),
    (
        "SELECT \"Group\", sum(Amount) FROM 'prices.csv' JOIN sales USING (SKU) GROUP BY 1",
        54.25,
        "a3 a4",
    ),
    ("SELECT count(*) FROM prices p, sales s WHERE p.SKU = s.SKU AND Price > 3", 2, "a3 a4"),
    ("SELECT sum(p.Price * s.Qty) FROM sales s LEFT JOIN prices p ON p.SKU = s.SKU", 65, FILLED),
    ("SELECT count(*) FROM sales WHERE SKU NOT IN (SELECT SKU FROM prices)", 1, "a5"),
    ("SELECT sum(Qty) FROM sales ANTI JOIN prices USING (SKU)", 4, "a5"),
    (
        'WITH s AS (SELECT "Amount" AS amount, "Date"::DATE AS day, filename AS source '
        "FROM read_table('?.csv')) SELECT sum(amount) FROM s WHERE day < '2025-02-01'",
        31.75,
        "a2 a3",
    ),
    (
        "WITH t AS (SELECT Region, sum(Amount) s FROM df GROUP BY 1) SELECT max(s) FROM t",
        137.25,
        SOUTH,
    ),
    ("SELECT Region, sum(Amount) s FROM df GROUP BY 1 HAVING s > 100 LIMIT 1", 137.25, SOUTH),
    (
        "SELECT Region, sum(Amount) s FROM df GROUP BY 1 "
        "QUALIFY rank() OVER (ORDER BY sum(Amount) DESC) = 1",
        137.25,
        SOUTH,
    ),
    ("SELECT sum(Qty) FROM (FROM 'a.csv' UNION ALL FROM 'b.csv') WHERE SKU = 'y'", 5, "a3 a4"),
    ("CREATE VIEW v AS FROM sales WHERE Region = 'North'; SELECT sum(Amount) FROM v", 91, NORTH),
    ("CREATE TABLE t AS FROM sales WHERE Region = 'North'; SELECT sum(Amount) FROM t", 91, NORTH),
    ("SELECT (SELECT sum(Qty) FROM 'b.csv') - (SELECT sum(Qty) FROM 'a.csv')", 7, EVERY),
    ("SELECT SKU, round(100 * sum(Qty) / sum(sum(Qty)) OVER ()) FROM df GROUP BY 1", 67, EVERY),
]
UNKNOWN = [
    "df[df.Qty > 9].Amount.sum() / df.Amount.sum()",
    "df.Amount.cumsum().iloc[2]",
    "df.Amount.rolling(2).sum().iloc[1]",
    "df.Amount.rank().iloc[0]",
    "len(df.sample(3))",
    "df.Qty.sum() + sum(int(line.split(',')[4]) for line in open('b.csv').readlines()[1:])",
    "prices.SKU.map(lambda sku: df[df.SKU == sku].Amount.sum()).sum()",
    "prices.SKU.map(df.groupby('SKU').Amount.sum().to_dict()).sum()",
    "values = df.Qty.to_numpy().copy()[::-1].copy(); values.sort(); len(values[values > 4])",
    "sales.update(pd.DataFrame({'Qty': [70]})); sales.Qty.sum()",
    "-- \nSELECT max(total) FROM (SELECT sum(Qty) OVER (ORDER BY Date) AS total FROM sales)",
    "-- \nCREATE TABLE t AS FROM sales; UPDATE t SET Region = 'x'; SELECT count(*) FROM t",
]


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def lines(short):
    return sorted(re.sub(r"(\d)", r":\1", each) for each in short.split())


def only(numbers, value):
    [found] = [each for each in numbers if each.value == pytest.approx(value)]
    assert found.lineage, found.reason
    return found


@pytest.mark.parametrize(("code", "value", "rows"), PYTHON)
def test_a_number_from_python_has_just_the_rows_that_count(shown, code, value, rows):
    assert only(shown(START, code), value).places() == lines(rows)


@pytest.mark.parametrize(("query", "value", "rows"), SQL)
def test_a_number_from_sql_has_just_the_rows_that_count(shown, query, value, rows):
    assert only(shown(START, f"--\n{query}"), value).places() == lines(rows)


@pytest.mark.parametrize("code", UNKNOWN)
def test_what_cannot_be_followed_gets_a_reason_and_no_rows(shown, code):
    [number] = shown(START, code)
    assert not number.lineage
    assert number.reason


@pytest.mark.parametrize(
    ("code", "sentence"),
    [
        (
            "df[df.Region == 'North'].Qty.sum()",
            "Sum of Qty, over 3 of 7 rows where Region is North, from 2 files",
        ),
        (
            "--\nSELECT avg(Qty) FROM 'a.csv' WHERE Region <> 'North' AND Qty > 1",
            "Mean of Qty, over 2 of 4 rows where Region is not North and Qty is over 1, from a.csv",
        ),
        (
            "len(sales[~(sales.Qty < 6)])",
            "Count of 2 of 7 rows where Qty is not under 6, from b.csv",
        ),
        (
            "t = df.groupby('Region').Qty.sum(); t['South'] / t.sum()",
            "(Sum of Qty where Region is South) ÷ sum of Qty",
        ),
        (
            "df['Net'] = df.Qty * 2; df.Net.sum()",
            "Sum of Net (Qty × 2), over all 7 rows, from 2 files",
        ),
    ],
)
def test_the_sentence_says_how_the_number_was_made(shown, code, sentence):
    assert shown(START, code)[0].lineage.sentence == sentence


def test_a_price_list_is_shown_apart_from_the_rows_that_count(shown):
    [number] = shown(START, "m = df.merge(prices); (m.Qty * m.Price).sum()")
    assert number.places() == lines(FILLED)
    assert number.places(lookup=True) == ["prices:2", "prices:3"]


def test_a_row_that_a_join_repeats_is_listed_each_time_it_counts(shown):
    [number] = shown(START, "df.merge(prices).query('Group == \"Cups\"').Price.sum()")
    assert number.places() == ["prices:3", "prices:3"]
    assert number.lineage.parts[0].total == ("Total", 8)


@pytest.mark.parametrize(
    "code",
    [
        "df.groupby('Region').Amount.sum().plot.bar()",
        "import matplotlib.pyplot as plt; t = df.groupby('Region').Amount.sum().reset_index()\n"
        "plt.bar(t['Region'], t['Amount'])",
        "import seaborn as s; s.barplot(sales, x='Region', y='Amount', estimator=sum, n_boot=1)",
        "import altair; altair.Chart(sales).mark_bar().encode(x='Region:N', y='sum(Amount):Q')",
        f"{PLOTLY}px.bar(df, 'Region', 'Amount')",
        f"{PLOTLY}px.bar(df.groupby('Region').Amount.sum(), orientation='h')",
        f"{PLOTLY}t = df.groupby(['Region', 'SKU']).Amount.sum().reset_index()\n"
        "px.bar(t, 'Region', 'Amount')",
        f"{PLOTLY}t = df.groupby('Region')[['Qty', 'Amount']].sum(); px.bar(t, t.index, t.columns)",
        f"{PLOTLY}px.bar(x=['all'] * 7, y=df.Amount, color=df.Region)",
        f"{PLOTLY}px.bar(df, x='Region', y=['Qty', 'Amount'], color_discrete_sequence=['red'])",
        f"{PLOTLY}px.bar(df.assign(All='all'), x='All', y='Amount', color='Region')",
        f"{PLOTLY}px.histogram(df, y='Region', x='Amount')",
        f"{PLOTLY}px.funnel(df, y='Region', x='Amount')",
        f"{PLOTLY}go.Pie(labels=df.Region, values=df.Amount)",
        f"{PLOTLY}go.Figure().add_bar(x=df.Region.tolist(), y=df.Amount.tolist())",
    ],
)
def test_a_charts_bar_has_its_rows(shown, code):
    bar = only(shown(START, code, showings=["chart"]), 91)
    assert bar.places() == lines(NORTH)
    assert "North" in bar.label


def test_a_plotly_chart_offers_no_number_that_it_does_not_draw(shown):
    step = f"{PLOTLY}px.bar(df[df.Region == 'North'], x='Region', y='Qty')"
    assert [each.value for each in shown(START, step, showings=["chart"])] == [9]


def test_the_rows_have_a_column_for_sheets_only_if_one_of_those_shown_has_a_sheet(shown):
    def names(step):
        [number] = shown(START, step)
        return [column.name for column in number.lineage.parts[0].rows.grid.columns[:2]]

    shown(START, "df.to_excel('c.xlsx', index=False)")
    for step in ("df.Qty.sum()", "sales.Qty.sum()", "--\nSELECT sum(Qty) FROM 'a.csv'"):
        assert names(step) == ["File", "Line"]
    # Five rows are shown.
    assert names("pd.concat([df, read_table('c.xlsx')]).Qty.sum()") == ["File", "Line"]
    assert names("pd.concat([df[:2], read_table('c.xlsx')]).Qty.sum()") == ["File", "Sheet"]


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ('n,note\r\n1,"two\r\nlines"\r\n\r\n2,x\r\n4,y', "", [2, 5, 6]),
        ("Title\n\nn;note\n1;a\n2;b\n4;c\nTotal;\n", ", sep=';', skiprows=2, nrows=3", [4, 5, 6]),
        ("1,a\n2,b\n4,c\n\n", ", names=['n', 'note']", [1, 2, 3]),
        ("\nTitle\nn\n1\n9\n2\n4\n", ", header=1, skiprows=[4]", [4, 6, 7]),
    ],
)
def test_pandas_own_reader_gives_the_lines_that_an_editor_shows(
    shown, tmp_path, text, arguments, expected
):
    (tmp_path / "t.csv").write_bytes(text.encode())
    [number] = shown(f"pd.read_csv('t.csv'{arguments}).n.sum()")
    assert number.places() == [f"t:{line}" for line in expected]


@pytest.mark.parametrize(
    "reading",
    [
        "read_table('t.xlsx', 'Q')",
        "pd.read_excel('t.xlsx', 'Q', header=3)",
        "pd.read_excel('t.xlsx', 'Q', skiprows=3, names=['Item', 'n'])",
        "pd.read_excel('t.xlsx', sheet_name=None, skiprows=3)['Q']",
        "pd.ExcelFile('t.xlsx').parse(1, skiprows=1, header=2)",
    ],
)
def test_a_workbooks_rows_have_their_sheet_and_excels_numbers(shown, tmp_path, reading):
    from openpyxl import Workbook

    book = Workbook()
    sheet = book.create_sheet("Q")
    for row in ([], ["Sales"], [], ["Item", "n"], ["a", 1], ["b", 2], [], ["c", 4]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    [number] = shown(f"t = {reading}; t[t.Item != 'b'].n.sum()")
    assert number.places() == ["t:5", "t:8"]
    assert [each.sheet for each in number.lineage.sheets] == ["Q"]


def test_rows_of_a_database_and_of_parquet_go_by_their_numbers(shown):
    saves = (
        "import sqlite3; sales.to_parquet('p.parquet')\n"
        "with sqlite3.connect('shop.db') as shop: sales.to_sql('orders', shop, index=False)"
    )
    shown(START, saves)
    for table, name in (("'p.parquet'", "p"), ("shop.orders", "shop")):
        [number] = shown(f"--\nSELECT sum(Qty) FROM {table} WHERE SKU = 'y'")
        assert number.places() == [f"{name}:2", f"{name}:3"]
