import pytest

from desktop_agent.tools.code import LANGUAGES, usable_in
from desktop_agent.tools.tool import Toolbox
from desktop_agent_sandbox.protocol.steps import Environment
from desktop_agent_sandbox.protocol.tables import Read


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("const fs = require('fs');\nfs.existsSync('.');", "true"),
        ("import path, {\n  join as j } from 'node:path'\nawait j('a', path.sep, 'b')", "a/b"),
        (
            "import * as os from 'os'; x = require('os');\n[os.EOL, x.EOL] // Both",
            "[ '\\n', '\\n' ]",
        ),
        ("async function main() { return { a: 1 } }\nmain()", "{ a: 1 }"),
        ("const rows = [];\nfor (const n of [1, 2]) rows.push(n)", ""),
        ("f();\nsetTimeout(f, 1);\nfunction f() {}", ""),
        ("require.main === module", "true"),
    ],
)
def test_javascript_in_any_style_gives_its_last_expression(box, code, value):
    assert box.ok(code, "javascript").value == value


@pytest.mark.parametrize(
    ("code", "kind", "line"),
    [
        ("import {\n  join } from 'path';\nnull.x;\n1", "TypeError", 3),
        ("import fs from 'fs';\nconst = 2;", "SyntaxError", 2),
        ("\nsetTimeout(() => JSON.parse('{'), 1)", "SyntaxError", 2),
        ("\n\nrequire('left-pad')", "Error", 3),
        ("process.exit(3)", "ExitStatus", None),
    ],
)
def test_a_javascript_error_names_its_line(box, code, kind, line):
    error = box.run(code, "javascript").error
    assert (error.type, error.line) == (kind, line)
    assert len(error.traceback.splitlines()) <= 2


def test_the_languages_share_files_and_results(box):
    (box.folder / "lint.json").write_text('[{"rule": "a"}, {"rule": "b"}, {"rule": "a"}]')
    (box.folder / "quote.mjs").write_text("export default (text) => `'${text}'`")
    output = box.ok(
        """import quote from './quote.mjs';
const rows = require('./lint.json').map(({ rule }) => `INSERT INTO found VALUES (${quote(rule)});`);
require('fs').writeFileSync('lint.sql', 'CREATE TABLE found (rule);' + rows.join(''));
console.log(rows.length, 'rows');""",
        "javascript",
    )
    assert (output.stdout, output.value) == ("3 rows\n", "")
    assert Read("lint.json") in output.reads
    box.ok("import sqlite3; sqlite3.connect('lint.db').executescript(open('lint.sql').read())")
    output = box.ok(
        "CREATE VIEW top AS SELECT rule, count(*) n FROM found GROUP BY 1; FROM top", "sql"
    )
    assert [(table.rows, table.columns) for table in output.displays] == [(2, 2)]
    assert "rule" in output.value
    assert [(read.path, read.rows) for read in output.reads] == [("lint.db", 3)]
    both = "import duckdb; sql_result.n.max(), duckdb.sql('SELECT max(n) FROM top').fetchall()"
    assert box.ok(both).value == "(2, [(2,)])"


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("javascript", "console.log('go'); for (;;);"),
        ("sql", "CREATE TABLE mark AS SELECT 1; SELECT sum(hash(range)) FROM range(1e15::BIGINT)"),
    ],
)
def test_stop_keeps_the_variables(box, language, code):
    box.ok("kept = 1")
    assert box.stop_once_it_prints(code, language).status == "stopped"
    assert box.ok("kept").value == "1"
    assert box.ok("SELECT 1", "sql").displays


def test_javascript_is_offered_only_with_node():
    toolbox = Toolbox(LANGUAGES)
    assert usable_in(Environment("Linux", "3", {}, node="18.0"), toolbox).for_fence("js")
    without = usable_in(Environment("Linux", "3", {}), toolbox)
    assert [tool.name for tool in without.tools] == ["python", "bash", "sql"]
    assert "no Node.js" in without.why_not("javascript")
