from desktop_agent.engines.contract import FOLDER, Mount
from desktop_agent_sandbox.protocol.tables import Read
from tests.engines.boxes import Box


def test_reads_and_warnings_come_out_of_a_real_sandbox(prepared, tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "t.csv").write_text("a\n1\nx\n")
    (folder / "very large.csv").touch()
    (tmp_path / "outside.csv").write_text("a\n1\n")
    in_place = Mount(tmp_path / "outside.csv", f"{FOLDER}/very large.csv", False)

    with Box(prepared, folder, in_place) as box:
        assert box.ok("wc -l t.csv", "bash").reads == (Read("t.csv"),)
        assert box.ok("cp t.csv copy.csv", "bash").reads == ()
        query = "import duckdb\nduckdb.sql(\"from read_text('very large.csv')\").fetchall()"
        assert box.ok(query).reads == (Read("very large.csv"),)

        output = box.ok("import pandas as pd\npd.to_numeric(pd.read_csv('t.csv').a, 'coerce')")
        assert [(read.path, read.rows) for read in output.reads] == [("t.csv", 2)]
        assert "turned 1 value into a blank" in output.warnings[0]
        assert "watch" not in box.run("pd.read_csv('missing.csv')").error.traceback
