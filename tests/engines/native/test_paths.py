"""With nothing mounted, code still knows the folder as /folder, and its reads are still seen."""

import pytest

from tests.marks import needs_unix


@pytest.fixture(scope="module")
def box(box):
    box.ok("""
import os, sqlite3
os.mkdir("parts")
frame = pd.DataFrame({"n": [1, 2]})
for name in ("a.parquet", "parts/1.parquet", "parts/2.parquet"):
    frame.to_parquet(name)
frame.to_csv("b.csv", index=False), frame.to_csv("out.csv")
with sqlite3.connect("c.db") as database:
    frame.to_sql("t", database)
import duckdb, glob, pathlib, subprocess, sys, pyarrow.csv, pyarrow.parquet
""")
    return box


@pytest.mark.parametrize(
    "code",
    [
        "pd.read_csv('/folder/año 1.csv').total.sum()",
        "read_table(pathlib.Path('/folder') / 'año 1.csv').total.sum()",
        "name = 'año 1'; pd.read_csv(f'/folder/{name}.csv').total.sum()",
        "pd.read_csv(glob.glob('/folder/año*')[0]).total.sum()",
        "duckdb.sql(\"SELECT sum(total) FROM '/folder/año 1.csv'\").fetchall()[0][0]",
        "name = 'año 1'; duckdb.sql(f\"FROM '/folder/{name}.csv'\").df().total.sum()",
        "os.chdir('/tmp'); x = read_table('/folder/año 1.csv'); os.chdir('/folder'); x.total.sum()",
    ],
)
def test_a_script_that_names_the_folder_works(box, code):
    output = box.ok(code)
    assert (output.value, [read.path for read in output.reads]) == ("12", ["año 1.csv"])


def test_a_query_that_names_the_folder_works(box):
    assert "12" in box.ok("SELECT sum(total) FROM '/folder/año 1.csv'", "sql").value


@needs_unix("bash")
def test_a_command_that_names_the_folder_works(box):
    output = box.ok("cd /folder; ls a.parquet; tail -1 /folder/b.csv > /tmp/x; cat /tmp/x", "bash")
    assert (output.stdout, [read.path for read in output.reads]) == ("a.parquet\n2\n", ["b.csv"])


@pytest.mark.parametrize(
    "code",
    [
        "len(pages[pages.url == '/folder/help'])",
        "pages.url.isin(['/folder/help']).sum()",
        "pages.url.str.startswith('/folder').sum()",
        "len(duckdb.sql(\"FROM pages WHERE url = '/folder/help'\"))",
        "len(duckdb.sql(\"FROM pages WHERE url LIKE '/folder/%'\"))",
        "part = 'a'; int(len(f'{part}/folder/x') == len(part + '/folder/x') == 10)",
        "int(len('/folders') == 8)",
    ],
)
def test_a_text_that_only_looks_like_the_folder_stays(box, code):
    box.ok("pages = pd.DataFrame({'url': ['/' + 'folder/help', '/about']})")
    assert box.ok(code).value == "1"


def test_the_model_is_told_no_real_path(box):
    output = box.run("print(os.getcwd(), [os.path.abspath('b.csv')]); open('/folder/none.csv')")
    assert output.stdout.replace('"', "'") == "/folder ['/folder/b.csv']\n"
    assert output.error.message.replace('"', "'").endswith(": '/folder/none.csv'")


@pytest.mark.parametrize(
    ("code", "read"),
    [
        ("duckdb.sql(\"FROM 'a.parquet'\").df()", ["a.parquet"]),
        ("duckdb.execute('FROM read_parquet(?)', ['a.parquet']).df()", ["a.parquet"]),
        ("duckdb.read_parquet('parts/*.parquet').df()", ["parts/1.parquet", "parts/2.parquet"]),
        ("duckdb.connect().sql(\"FROM read_csv('b.csv', sep=',')\").df()", ["b.csv"]),
        ("pyarrow.csv.read_csv('b.csv')", ["b.csv"]),
        ("pyarrow.parquet.read_table(source='a.parquet')", ["a.parquet"]),
        ("pd.read_sql('SELECT * FROM t', sqlite3.connect('c.db'))", ["c.db"]),
        ("open('b.csv').read()", ["b.csv"]),
        ("subprocess.run([sys.executable, '-S', '-c', 'open(\"b.csv\").read()'])", ["b.csv"]),
        ("import shutil; shutil.copy('b.csv', 'copy.csv'); os.path.exists('a.parquet')", []),
        ("duckdb.sql(\"COPY (SELECT 'b.csv' AS name) TO 'out.csv'\")", []),
    ],
)
def test_the_receipt_knows_what_native_code_read(box, code, read):
    assert sorted(each.path for each in box.ok(code).reads) == read
