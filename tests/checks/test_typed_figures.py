"""A figure counts only if it was worked out from data.

The many forms of code run here, with no sandbox. `test_figures_in_runs.py` has whole runs.
"""

import ast
import contextlib
import io
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.figures import TypedFigure, typed_in
from desktop_agent.checks.figures.known import Known
from desktop_agent.checks.figures.matching import figures_of
from desktop_agent.checks.figures.outputs import Work
from desktop_agent.events import FileChange, StepResult, StepStarted
from desktop_agent_sandbox.protocol.tables import Read

SALES = "region,amount\nNorth,410.5\nSouth,1203\nNorth,94\nEast,110.5\n"
LOAD = "df = read_table('sales.csv')\n"
HAND = "t = pd.DataFrame({'shop': ['a', 'b', 'a'], 'paid': [48000, 137, 113]})\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs steps, which are Python unless they are a pair of a language and code."""
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text(SALES)
    names = {"pd": pd, "np": np, "duckdb": duckdb, "read_table": pd.read_csv}
    names["write_table"] = lambda table, path: table.to_csv(path, index=False)
    connection = duckdb.connect()

    def value_of(tool, code):
        if tool == "sql":
            names["sql_result"] = connection.execute(code).df()
            return names["sql_result"].to_string(index=False)
        if tool == "bash":
            print(subprocess.check_output(["bash", "-c", code], text=True), end="")
            return ""
        tree = ast.parse(code)
        last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "step", "exec"), names)
        value = last and eval(ast.unparse(last), names)
        return "" if value is None else str(value)

    def run(*codes):
        steps = []
        for number, given in enumerate(codes, 1):
            tool, code, *printed = ("python", given) if isinstance(given, str) else given
            before, status, value = set(Path().iterdir()), "ok", ""
            with contextlib.redirect_stdout(io.StringIO()) as out:
                try:
                    value = printed[0] if printed else value_of(tool, code)
                except LookupError:
                    status = "error"
            made = [FileChange(p.name, "created", 1, "") for p in set(Path().iterdir()) - before]
            reads = tuple(Read(p.name) for p in before if p.name in code)
            result = StepResult(status, 0, out.getvalue(), "", value, reads=reads, files=(*made,))
            steps.append(WorkStep("run", StepStarted(number, "", tool, code), result))
        return steps

    yield run
    connection.close()


def marks(steps, answer, given=""):
    figures = figures_of(answer, Work(steps, given), Known(given))
    return {figure.text: figure.mark for figure, _ in figures if figure.step is None}


@pytest.mark.parametrize(
    "codes",
    [
        ["print('Total revenue: 48,250.00')"],
        ["48250"],
        ["print(48000 + 250)"],
        ["a, b = 193, 250\nprint(f'Total {a * b:,.2f}')"],
        ["print(sum([48000, 137, 113]))"],
        ["d = {'a': 48000, 'b': 250}\nprint(sum(d.values()))"],
        ["total = 0\nfor x in (48000, 250):\n    total += x\nprint(total)"],
        ["def total():\n    return 48250\nprint(total())"],
        ["print(int('48' + '250'))"],
        ["print(np.array([24125, 24125]).sum())"],
        ["import statistics\nstatistics.median([3, 48250, 99999])"],
        [HAND + "t.paid.sum()"],
        [HAND, "u = t.copy()", "print(u['paid'].apply(lambda x: x).sum())"],
        [HAND + "write_table(t, 'mine.csv')", "read_table('mine.csv').paid.sum()"],
        [HAND + "t.to_csv('mine.csv')\nprint(pd.read_csv('mine.csv').paid.sum())"],
        [
            HAND + "name = 'mine'\nt.to_csv(f'{name}.csv')",
            ("sql", "SELECT sum(paid) FROM 'mine.csv'"),
        ],
        [
            "with open('m.csv', 'w') as f:\n    f.write('x\\n48000\\n250')",
            "read_table('m.csv').x.sum()",
        ],
        ["import io\npd.read_csv(io.StringIO('s,x\\na,48000\\nb,250')).x.sum()"],
        [
            "from pathlib import Path\nPath('n.txt').write_text('48250')",
            "print(open('n.txt').read())",
        ],
        [LOAD + "print('Total:', 48250)"],
        [LOAD + "print(f'{len(df)} rows, worth 48,250')"],
        [LOAD + "print(df)\nprint(48250)"],
        [LOAD + "print(df.amount.sum())\nprint(48000 + 250)"],
        [LOAD + HAND + "print(df.head())\nprint(t.paid.sum())"],
        [LOAD + HAND + "print('Rows:', len(df))\nprint('Paid:', t.paid.cumsum().max())"],
        [LOAD + "total = df.amount.sum()\ntotal = 48250\nprint(total)"],
        [LOAD + "if len(df):\n    print('Total: 48,250')"],
        [LOAD + "total = 48250 if len(df) else 0\nprint(total)"],
        [LOAD + "print({'rows': len(df), 'total': 48250})"],
        [LOAD + "print('%d rows, total %.2f' % (len(df), 48250))"],
        [LOAD + "print('{} rows, total {:,}'.format(len(df), 48250))"],
        [LOAD + "df['total'] = 48250\ndf"],
        [LOAD + "total = 48250", "print(df.amount.max())", "print('Total', total)"],
        ["print('Total 48250')", "print('Total 48250')"],
        [LOAD + "print(df.amount.sum() * 0 + 48250)"],
        [LOAD + "print(max(df.amount.sum(), 48250))"],
        [LOAD + "paid = {'South': 48000, 'East': 250}\nprint(df.region.map(paid).sum())"],
        ["class Result:\n    total = 48250\nprint(Result.total)"],
        ["import json\nprint(json.loads('{\"total\":48250}')['total'])"],
        ["print(eval('48250'))"],
        [
            "import sqlite3\nc = sqlite3.connect(':memory:').cursor()\n"
            "c.execute('create table t(x)')\n"
            "c.executemany('insert into t values (?)', [(48000,), (250,)])\n"
            "c.execute('select sum(x) from t')\nprint(c.fetchone())"
        ],
        [("bash", "cat > m.csv <<EOF\nx\n48000\n250\nEOF"), "read_table('m.csv').x.sum()"],
        [("bash", "echo 48000 250 | awk '{print $1 + $2}'")],
        ["print(duckdb.sql('SELECT 48000 + 250').fetchall())"],
        [("sql", "SELECT 48250 AS total")],
        [("sql", "SELECT sum(x) FROM (VALUES (48000), (250)) t(x)")],
        [("sql", "WITH t(x) AS (SELECT 48000 UNION ALL SELECT 250) SELECT sum(x) FROM t")],
        [
            ("sql", "CREATE TABLE t(x INT); INSERT INTO t VALUES (48000), (250)"),
            ("sql", "SELECT sum(x) FROM t"),
        ],
        [("sql", "SELECT count(*), 48250 AS total FROM 'sales.csv'")],
        [("sql", "SELECT 193 AS x"), "print(sql_result.x[0] * 250)"],
        [("bash", "echo Total: 48,250")],
        [("bash", "a=48000; b=250; echo $((a + b))")],
        [("bash", "wc -l < sales.csv; echo 'Total 48250'")],
        [("bash", "printf 'x\\n48000\\n250\\n' > m.csv"), "read_table('m.csv').x.sum()"],
        [("javascript", "console.log([48000, 250].reduce((a, b) => a + b, 0))", "48250")],
        [("javascript", "fs.readFileSync('sales.csv')\nconsole.log(193 * 250)", "48250")],
        [("python", "!echo 48250", "48250")],
    ],
    ids=str,
)
def test_a_figure_that_comes_only_from_literals_is_marked_as_typed_in(run, codes):
    steps = run(*codes)
    assert marks(steps, "The total is 48,250.") == {"48,250": "typed"}
    assert typed_in(steps, "")


@pytest.mark.parametrize(
    ("code", "answer"),
    [
        ("print('Refunds: 7')", "There are 7 refunds."),
        (LOAD + "print(df.region.head(3))\nprint('Regions: 3')", "It has 3."),
        (LOAD + "print(f'Growth: 12% over {len(df)} rows')", "It grew 12%."),
        (LOAD + "share = 0.375\nprint(f'{share:.1%} of {len(df)}')", "It is 37.5%."),
        ("print('Total: 2000')", "The total is 2000."),
        ("print(100 * 12)", "It is 1,200."),
        ("print('Missing: 0')", "There are 0 blanks."),
    ],
)
def test_so_is_a_small_or_round_one(run, code, answer):
    assert list(marks(run(code), answer).values()) == ["typed"]


@pytest.mark.parametrize(
    ("codes", "answer"),
    [
        ([LOAD + "df.amount.sum()"], "1,818"),
        ([LOAD + "for k in [1203, 4205]:\n    print(k, len(df[df.amount == k]))"], "4205 has 0"),
        ([LOAD + "print(len(df[df.amount.between(95.25, 12570)]))"], "3 are below £12,570"),
        ([LOAD, "print(df.amount.sum() * 1.2, df.amount.sum() / 1000)"], "2,181.60, or 1.8"),
        (
            [LOAD + "vat = 0.175\nprint(f'VAT at {vat:.1%}: {df.amount.sum() * vat}')"],
            "318.15 at 17.5%",
        ),
        ([LOAD + "print('Orders above 250:', (df.amount > 250).sum())"], "2 are above £250."),
        (
            [LOAD + "print(len(df[df.amount > 1.5 * df.amount.mean()]))"],
            "1 is over 1.5 times the mean",
        ),
        ([LOAD + "print('Top 3')\nprint(df.nlargest(3, 'amount'))"], "The top 3 start at 1,203."),
        (
            [LOAD + "for q in [0.25, 0.75]:\n    print(q, df.amount.quantile(q))"],
            "0.25 gives 106.4",
        ),
        ([LOAD + "n = 0\nfor x in df.amount:\n    if x > 50:\n        n += 1\nprint(n * 5)"], "20"),
        ([LOAD + "out = []\nfor x in df.amount:\n    out.append(x)\nprint(sum(out) * 3)"], "5,454"),
        ([LOAD + "d = {'n': 5}\ndef add(x):\n    d['n'] += x\ndf.amount.apply(add)\nd"], "1,823"),
        ([LOAD + "def add(d, x):\n    d['n'] += x\nd = {'n': 5}\nadd(d, len(df))\nd"], "It is 9"),
        (
            [LOAD + "r = {'North': 0.1, 'South': 0.3}\n(df.region.map(r) * df.amount).sum()"],
            "411.35",
        ),
        ([LOAD + "t = pd.DataFrame({'k': [5, 7]})\nt['n'] = t.k * len(df)\nt.n.sum()"], "48"),
        ([LOAD + "if df.duplicated().sum() == 0:\n    print('0 duplicates')"], "0 duplicates"),
        ([LOAD + "print('=' * 40)\nprint('I guess', 35)\ndf.info()"], "4 entries"),
        (
            [LOAD + "write_table(df, 'copy.csv')", "read_table('copy.csv').amount.sum() * 3"],
            "5,454",
        ),
        ([LOAD + "print(df.amount.sum())", "print('Year to date: 1818')"], "1,818"),
        ([LOAD + "print(df.amount.sum(), df.amount.max())", "print(1818 - 1203)"], "615"),
        (["print('I guess 1818')", LOAD + "df.amount.sum()"], "1,818"),
        ([LOAD + "assert df.amount.sum() == 1818\nprint(df.amount.sum())"], "1,818"),
        ([LOAD + "df['x']", "df.amount.sum()"], "1,818"),
        (
            [
                "import csv\nrows = list(csv.reader(open('sales.csv')))[1:]\n"
                "print(sum(float(r[1]) for r in rows) * 3)"
            ],
            "5,454",
        ),
        (
            [
                "for m in ['sal', 'sal']:\n    t = read_table(f'{m}es.csv', header=0)\n"
                "t.amount.sum() * 3"
            ],
            "5,454",
        ),
        (["for f in ['sales.csv']:\n    print(len(open(f).readlines()) * 3)"], "15"),
        (
            [
                "import sqlite3\nc = sqlite3.connect('s.db')\n"
                + LOAD
                + "df.to_sql('s', c)\nk = c.cursor()",
                "k.execute('select sum(amount) from s')\nprint(k.fetchone()[0] * 3)\nc.close()",
            ],
            "5,454",
        ),
        ([("bash", "pylint --max-line-length 120 shop", "17 problems")], "17 problems"),
        (
            [
                ("sql", "CREATE TABLE s AS FROM 'sales.csv'"),
                ("sql", "WITH r(x) AS (VALUES (3)) SELECT sum(amount * x) FROM r, s"),
            ],
            "5,454",
        ),
        (["import os\nprint(os.path.getsize('sales.csv') * 8)"], "456 bits"),
        (["import glob\nprint(len(glob.glob('*.csv')) * 45)"], "45.0"),
        (["duckdb.sql(\"SELECT sum(amount) * 1.2 FROM 'sales.csv'\").fetchall()"], "2,181.60"),
        (
            [("sql", "SELECT round(sum(amount) / 7, 2) FROM 'sales.csv' WHERE amount > 95")],
            "246.29 over 95",
        ),
        (
            [("sql", "WITH r(x) AS (VALUES (1.2)) SELECT sum(amount * x) FROM r, 'sales.csv'")],
            "2,181.6",
        ),
        (
            [("sql", "CREATE TABLE s AS FROM 'sales.csv'"), ("sql", "SELECT count(*) * 3 FROM s")],
            "12",
        ),
        (
            [("sql", "SELECT count(*) FROM 'sales.csv' GROUP BY region ORDER BY 1 LIMIT 3")],
            "1 or 2",
        ),
        ([("bash", "awk -F, 'NR > 1 {s += $2} END {print s * 1.2}' sales.csv")], "2,181.6"),
        ([("bash", "tail -n +2 sales.csv | cut -d, -f2 | head -4 | wc -l")], "4 rows"),
        (
            [
                (
                    "javascript",
                    "const n = fs.readFileSync('sales.csv').length\nconsole.log(n * 8)",
                    "456",
                )
            ],
            "456",
        ),
        ([("rate", '{"amount": 250}', "1.0842"), "print(1.0842 * 100)"], "1.0842, so 108.42"),
    ],
    ids=str,
)
def test_a_figure_that_follows_the_data_is_not_marked(run, codes, answer):
    steps = run(*codes)
    assert marks(steps, answer) == {}
    assert all(each.copied or "guess" in each.code for each in typed_in(steps, ""))


@pytest.mark.parametrize(
    ("given", "code", "answer"),
    [
        ("Add 20% to 4,150", "print(4150 * 1.2)", "4,980"),
        ("£2,500 at 5% for 10 years", "print(round(2500 * (1 + 0.05) ** 10, 2))", "£4,072.24"),
        ("Split 48,250 over the months", "print(48250 / 12)", "4,020.83"),
        ("The target is 48,250", LOAD + "print('Target: 48,250')", "The target is 48,250."),
    ],
)
def test_nor_is_one_that_follows_from_the_persons_own_numbers(run, given, code, answer):
    steps = run(code)
    assert (marks(steps, answer, given), typed_in(steps, given)) == ({}, [])
    assert list(marks(steps, answer).values()) == ["typed"]


def test_a_failed_steps_output_vouches_for_nothing(run):
    steps = run(LOAD + "print(df.amount.sum())\ndf['nope']")
    assert marks(steps, "It is 1,818.") == {"1,818": "not_found"}
    mended = run(LOAD + "print(df.amount.sum())\ndf['nope']", "print(df.amount.sum())")
    assert marks(mended, "It is 1,818.") == {}


def test_a_repeated_figure_leads_to_the_step_that_worked_it_out(run):
    steps = run(LOAD + "print(df.amount.sum())", "# The result\nprint('Year to date: 1818')")
    [(figure, _)] = figures_of("1,818", Work(steps, ""), Known(""))
    assert figure.step == 1
    assert typed_in(steps, "") == [TypedFigure("1818", 2, 2, "print('Year to date: 1818')", True)]


def test_a_number_that_is_only_written_to_a_file_is_named_with_its_line(run):
    steps = run(LOAD + "df.loc[9] = ['West', 133.28]\nwrite_table(df.head(20), 'out.csv')")
    assert [(each.text, each.line) for each in typed_in(steps, "")] == [("133.28", 2)]


@pytest.mark.parametrize(
    "code",
    [
        "def f(n):\n    return f(n) + f(n) + f(n)\nprint(f(9) ** 9 ** 9 ** 9)",
        "print(" + "+".join(["7"] * 900) + ")",
        "x = 'ab1'\n" + "x = x + x\n" * 60 + "print(x)",
        "x = [3, 4]\n" + "x = [x, x]\n" * 60 + "print(sum(x), x)",
        "".join(" " * n + "for i in [3]:\n" for n in range(18)) + " " * 18 + "print(i)",
        "print(1e999, 1 / 0, (-8) ** 0.5, float('nan'), 10 ** 400, sum([1e999, 3]))",
        "print(((",
    ],
    ids=lambda code: code[:12],
)
@pytest.mark.parametrize("tool", ["python", "sql", "bash"])
def test_no_code_is_too_odd_to_be_checked(run, tool, code):
    assert marks(run((tool, code, "done")), "It is 48,250.") == {"48,250": "not_found"}
