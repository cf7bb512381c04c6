"""Exported notebooks and scripts run without the app, and do what the task did."""

import re
import shlex
import shutil
import tomllib
from datetime import datetime
from pathlib import Path

import nbformat
import openpyxl
import pytest

from desktop_agent.events import RunEnded, RunStarted, StepResult
from desktop_agent.export.program import runnable
from desktop_agent.export.record import Done, Record, Run
from desktop_agent.export.script import script
from desktop_agent.settings import ModelChoice
from desktop_agent_sandbox.protocol.steps import StepError
from desktop_agent_sandbox.protocol.tables import Note, Read
from desktop_agent_sandbox.workbook.features import count_features
from tests.happened import events, results
from tests.scripted import answer, code

FAILS_PART_WAY = """
import glob
frames = []
for name in sorted(glob.glob('/folder/sales*')):
    frames.append(read_table(name))
    if len(frames) == 2:
        frames[0]['Sales']
open('never.txt', 'w')
"""
SUMS = """
sales = pd.concat(frames)
totals = sales.groupby('Région', as_index=False)['Revenue'].sum()
write_table(totals, 'totals.xlsx')
totals  # by region
"""
CHARTS = "%matplotlib inline\ntotals.plot.bar(x='Région')\nplt.savefig('totals.png')\nplt.show()"
PACK = Path(__file__).parents[1] / "checks/workbooks/Management pack.xlsx"


def metadata_of(text):
    # The pattern that PEP 723 itself gives.
    (block,) = re.finditer(r"(?m)^# /// script$\s(?P<content>(^#(| .*)$\s)+)^# ///$", text)
    return tomllib.loads(re.sub(r"(?m)^# ?", "", block["content"]))


def test_notebook_and_script_repeat_the_task_without_the_app(
    ask, task, folder, cli, run_alone, tmp_path
):
    lines = "Sales report\n\nRégion;Revenue\nNord;1.200,50\nSüd;800,25\nTotal;2.000,75\n"
    (folder / "sales 1.csv").write_text(lines, "cp1252")
    book = openpyxl.Workbook()
    for row in (["Région", "Revenue"], ["Nord", 100], ["Süd", 50]):
        book.active.append(row)
    book.save(folder / "sales 2.xlsx")
    copies = [shutil.copytree(folder, tmp_path / kind) for kind in ("py", "ipynb")]
    first = ask(
        code(FAILS_PART_WAY, "Read\nimport nothing"),
        code("this is not Python"),
        code(SUMS),
        code(CHARTS),
        answer("Done."),
    )
    last = ask(
        code('echo "it\'s $((6 * 7))" | tee shell.txt', language="bash"),
        code("no-such-program", language="bash"),
        code("create table t as select sum(Revenue) r from totals; from nowhere", language="sql"),
        code("select r + count(*) as both from t, 'sales 1.csv' group by r", language="sql"),
        code("console.log('node', require('fs').existsSync('shell.txt'))", language="javascript"),
        code("print('as a set', read_table('/folder/sales*').Revenue.sum())"),
        code("names = !ls *.csv\nprint('listed', names[0])"),
        code("print('leaving')\nexit(0)\nprint('never')"),
        code("f'grand total {np.sum(totals.Revenue)} of {names}'"),
        answer("It is 2150.75."),
        request='Go on """\n/// script',
        apply="all",
    )
    assert [result.status for result in results(task)].count("error") == 4

    program = copies[0] / "task.py"
    program.write_text(cli("export", last.run, "--format", "py").stdout)
    pins = metadata_of(program.read_text())["dependencies"]
    assert f"pandas=={events(task, RunEnded)[0].environment.packages['pandas']}" in pins
    assert not [pin for pin in pins if pin.startswith(("scipy", "pdfplumber", "xlrd"))]

    file = copies[1] / "task.ipynb"
    assert cli("export", last.run, "--format", "ipynb", "--output", file).returncode == 0
    notebook = nbformat.read(file, as_version=4)
    nbformat.validate(notebook)
    assert shlex.join(pins) in notebook.cells[0].source
    assert "It also needs bash and Node.js" in notebook.cells[0].source
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
    assert sum("image/png" in data for data in shown) == 1
    assert any("1,300.50" in data.get("text/html", "") for data in shown)

    for export in (program, file):
        printed = run_alone(export, pins)
        for expected in (
            "1300.5",
            "set 2150.75",
            "it's 42",
            "listed sales 1.csv",
            "leaving",
            "total 2150.75",
        ):
            assert expected in printed
        assert "2152.75" in printed
        assert "node true" in printed
        assert "never" not in printed
        assert set(export.parent.iterdir()) - {export} == {
            export.parent / made.name for made in folder.iterdir()
        }
        rows = openpyxl.load_workbook(export.parent / "totals.xlsx").active.values
        assert list(rows)[1:] == [("Nord", 1300.5), ("Süd", 850.25)]

    assert "grand total" not in cli("export", first.run, "--format", "py").stdout


def test_an_export_keeps_text_as_text_formulas_live_and_workbooks_whole(
    ask, folder, cli, run_alone, tmp_path
):
    shutil.copy(PACK, folder / "pack.xlsx")
    (folder / "in.csv").write_text("Note,Qty\n=1+1,2\n")
    copies = {kind: shutil.copytree(folder, tmp_path / kind) for kind in ("py", "ipynb")}
    last = ask(
        code("df = pd.read_csv('in.csv')\ndf['Twice'] = [f'=B{r + 2}*2' for r in df.index]"),
        code("df.to_excel('out.xlsx', index=False)"),
        code(
            "import openpyxl\nbook = openpyxl.load_workbook('pack.xlsx')\n"
            "book['Actuals'].insert_rows(2)\nbook.save('pack.xlsx')"
        ),
        answer("Saved."),
    )
    pins = metadata_of(cli("export", last.run, "--format", "py").stdout)["dependencies"]
    for kind, copy in copies.items():
        cli("export", last.run, "--format", kind, "--output", copy / f"task.{kind}")
        run_alone(copy / f"task.{kind}", pins)
        row = openpyxl.load_workbook(copy / "out.xlsx").active[2]
        assert [cell.data_type for cell in row] == ["s", "n", "f"]
        assert count_features(copy / "pack.xlsx") == count_features(PACK)
        assert "$B$17" in openpyxl.load_workbook(copy / "pack.xlsx")["Summary"]["B4"].value


def test_a_wrong_export_says_what_to_do(ask, cli, tmp_path):
    run = ask(answer("Nothing to do.")).run

    assert "There is no run 'nope'" in cli("export", "nope", "--format", "py").stderr
    assert cli("export", run, "--format", "docx").returncode == 2
    failed = cli("export", run, "--format", "html", "--output", tmp_path / "gone" / "a.html")
    assert failed.returncode == 1
    assert "Check that its folder exists" in failed.stderr


def step(source, status="ok", **result):
    return Done(1, "Step", "python", source, StepResult(status, 0.0, **result))


@pytest.mark.parametrize(
    ("done", "needed", "needless"),
    [
        (step("print(6 * 7)"), set(), {"pandas", "msgspec"}),
        (
            step("import os, docx as d\nfrom sklearn.svm import SVC"),
            {"python-docx", "scikit-learn"},
            {"os"},
        ),
        (step("pd.read_excel('a.xls')", reads=(Read("a.xls"),)), {"pandas", "xlrd"}, {"msgspec"}),
        (step("read_table('a.csv')", reads=(Read("a.csv"),)), {"msgspec"}, {"python-calamine"}),
        (
            step(
                "read_table('a.xls')",
                reads=(Read("a.xls", notes=(Note("format", "Named .xls, but read as HTML"),)),),
            ),
            {"lxml"},
            {"matplotlib"},
        ),
        (step("1 / 0\nimport duckdb", "error", error=StepError("E", "", 1)), set(), {"duckdb"}),
    ],
)
def test_only_the_libraries_that_are_needed_are_declared(done, needed, needless):
    start, end = RunStarted("Go", "/data", ModelChoice()), RunEnded("completed")
    run = Run("1", datetime.now(), start, "", "", [done], [], None, [], end)
    text = script(Record("Task", [run], None, None))

    declared = {pin.partition("==")[0] for pin in metadata_of(text)["dependencies"]}
    assert needed <= declared
    assert not needless & declared


@pytest.mark.parametrize(
    ("source", "status", "traceback", "left"),
    [
        ("a = 1\nb = 1 / 0\nc = 3", "error", "Line 2: b = 1 / 0", {"a"}),
        ("def f():\n    1 / 0\na = '''\n'''\nf()\nc = 3", "error", "Line 5: f()", {"a", "f"}),
        ("a = 1; b = [\n1 / 0]", "error", "Line 2: 1 / 0]", set()),
        ("a = 1\nwhile True:\n    b = 2", "timeout", "Line 2: while True:", {"a"}),
        ("import os\nos.abort()", "crashed", "", set()),
    ],
)
def test_a_failed_step_runs_only_as_far_as_it_got(source, status, traceback, left):
    error = StepError("Error", "two\nlines", None, traceback)
    names = {}
    exec(runnable(step(source, status, error=error), display_last=True), names)
    assert names.keys() - {"__builtins__"} == left
