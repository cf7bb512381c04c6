import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest

TABLE = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]})
READ_TABLE = "from desktop_agent_sandbox.tables import read_table\n"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "año").mkdir()
    for name in ("t.csv", "año/1.csv", "año/2.csv"):
        TABLE.to_csv(tmp_path / name, index=False)
    TABLE.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        TABLE.to_excel(workbook, sheet_name="Jan", index=False)
        TABLE[:2].to_excel(workbook, sheet_name="Feb", index=False)
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        TABLE.to_sql("t", database)


@pytest.mark.parametrize(
    ("code", "reads"),
    [
        (READ_TABLE + "read_table('t.csv')", [("t.csv", None, 3)]),
        ("pd.read_csv(pathlib.Path('año/1.csv'))", [("año/1.csv", None, 3)]),
        ("os.chdir('año'); pd.read_csv(open('../t.csv'))", [("t.csv", None, 3)]),
        ("pd.read_csv('t.csv'); pd.read_csv('t.csv', nrows=1)", [("t.csv", None, 3)]),
        ("list(pd.read_csv('t.csv', chunksize=2))", [("t.csv", None, 3)]),
        ("next(pd.read_csv('t.csv', chunksize=2))", [("t.csv", None, 2)]),
        ("pd.read_parquet(path='t.parquet')", [("t.parquet", None, 3)]),
        ("pd.read_excel('t.xlsx')", [("t.xlsx", "Jan", 3)]),
        ("pd.ExcelFile('t.xlsx').parse(1)", [("t.xlsx", "Feb", 2)]),
        ("pd.read_excel('t.xlsx', None)", [("t.xlsx", "Feb", 2), ("t.xlsx", "Jan", 3)]),
    ],
)
def test_table_readers_count_rows_once(step, code, reads):
    assert step(code).reads == reads


def test_read_table_counts_a_workbook_once(step):
    assert [rows for _, _, rows in step(READ_TABLE + "read_table('t.xlsx')").reads] == [3]


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        ("open('t.csv').read()", ["t.csv"]),
        ("pathlib.Path('t.csv').read_text()", ["t.csv"]),
        ("import openpyxl; openpyxl.load_workbook('t.xlsx')", ["t.xlsx"]),
        ("import python_calamine as c; c.load_workbook('t.xlsx')", ["t.xlsx"]),
        ("import sqlite3; sqlite3.connect('t.db').execute('select * from t')", ["t.db"]),
        ("import pyarrow.csv; pyarrow.csv.read_csv('t.csv')", ["t.csv"]),
        ("import duckdb; duckdb.sql(\"from read_text('t.csv')\").fetchall()", ["t.csv"]),
        ("import duckdb; duckdb.sql(\"from read_text('año/*')\").df()", ["año/1.csv", "año/2.csv"]),
        ("subprocess.run('wc -l t.csv > /dev/null', shell=True)", ["t.csv"]),
        ("shutil.copy('t.csv', 'u.csv'); open('t.csv').read()", ["t.csv"]),
    ],
)
def test_any_other_read_counts_without_rows(step, code, paths):
    assert step(code).reads == [(path, None, None) for path in paths]


@pytest.mark.parametrize(
    "code",
    [
        "open('t.csv', 'w').write('x'); open('t.csv', 'a').write('y')",
        "pd.DataFrame({'a': [1]}).to_excel('t.xlsx')",
        "import sqlite3; sqlite3.connect('new.db').execute('create table t (a)')",
        "os.stat('t.csv'); list(os.walk('.')); subprocess.run('ls -lR > /dev/null', shell=True)",
        "shutil.copy2('t.csv', 'u.csv'); shutil.move('t.xlsx', 'año'); shutil.copytree('año', 'x')",
        "subprocess.run('mkdir old; cp -r t.csv año old; mv t.db old', shell=True)",
        "shutil.make_archive('all', 'zip', 'año')",
        "open('mine.py', 'w').close(); import sys; sys.path.append(os.getcwd()); import mine",
        "open(pd.__file__).read()",
        "try: open('missing.csv')\nexcept OSError: pass",
        "try: pd.read_csv('t.csv', usecols=['z'])\nexcept ValueError: pass",
    ],
)
def test_writing_listing_copying_importing_and_failing_are_no_reads(step, code):
    assert step(code).reads == []


def test_a_step_is_not_credited_with_reads_made_before_it(step, tmp_path):
    step("open('t.csv').read()")
    (tmp_path / "t.csv").read_text()
    assert step("pass").reads == []


def test_folders_that_are_added_or_renamed_later_are_watched(step, tmp_path):
    step("os.rename('año', 'year')")
    (tmp_path / "new/deep").mkdir(parents=True)
    (tmp_path / "new/deep/x.csv").write_text("a\n")
    seen = step("subprocess.run('cat year/1.csv new/deep/x.csv > /dev/null', shell=True)")
    assert [path for path, _, _ in seen.reads] == ["new/deep/x.csv", "year/1.csv"]


def test_duckdb_still_finds_the_steps_own_tables(step):
    code = "import duckdb; t = pd.read_csv('t.csv'); assert len(duckdb.sql('from t').df()) == 3"
    assert step(code).reads == [("t.csv", None, 3)]


def test_watching_imports_no_heavy_library(tmp_path):
    code = (
        "import pathlib, sys\nfrom desktop_agent_sandbox.watch import watching\n"
        "with watching(pathlib.Path.cwd()): pass\n"
        "assert not {'pandas', 'numpy', 'duckdb'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_duckdb_can_be_the_first_library_to_be_imported(tmp_path):
    code = (
        "import pathlib\nfrom desktop_agent_sandbox.watch import watching\n"
        "with watching(pathlib.Path.cwd()) as seen:\n"
        "    import duckdb; duckdb.sql(\"from 't.csv'\")\n"
        "assert seen.reads[0].rows == 3"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_a_set_is_read_file_by_file_and_a_file_that_is_only_asked_is_not_read(step, tmp_path):
    (tmp_path / "day 1.csv").write_text("Date,n\n04/08/2025,1\n")
    (tmp_path / "day 2.csv").write_text("Date,n\n17/08/2025,1\n18/08/2025,1\n")
    seen = step("print(read_table('day 1.csv').Date[0].month)")
    assert (seen.stdout, seen.reads) == ("8\n", [("day 1.csv", None, 1)])
    assert step("read_table('day *')").reads == [("day 1.csv", None, 1), ("day 2.csv", None, 2)]


@pytest.mark.parametrize(
    ("language", "code", "mark"),
    [
        ("sql", "COPY (FROM 'notes.csv') TO 'out.csv' (HEADER, DELIMITER ';')", ";"),
        ("python", "import duckdb; duckdb.sql(\"copy (from 'notes.csv') to 'out.csv'\")", ","),
        ("python", "import duckdb; duckdb.sql(\"from 'notes.csv'\").write_csv('out.csv')", ","),
    ],
)
def test_sql_saves_text_as_text_and_that_is_no_read(step, tmp_path, language, code, mark):
    rows = 'Note|n\n{0}=1+1|-5\n"{0}=HYPERLINK(""x"")"|2\n"a\n=2+2"|3\n@ann|4\n'
    (tmp_path / "notes.csv").write_text(rows.format("").replace("|", ","))

    seen = step(code, language)

    assert (tmp_path / "out.csv").read_text() == rows.format("'").replace("|", mark)
    assert [path for path, *_ in seen.reads] == ["notes.csv"]
