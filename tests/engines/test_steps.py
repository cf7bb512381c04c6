"""What a step gives back. The kernel is the same in every engine, so these run in Docker."""

import threading
import time

import pytest

from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.jobs import CompareFiles, InspectFiles
from desktop_agent_sandbox.protocol.steps import Variable
from tests.engines.boxes import Box


def test_the_environment_names_what_is_installed(kernel):
    environment = kernel.sandbox.start(Cancel())
    assert kernel.ok("pd.__version__").value == repr(environment.packages["pandas"])
    assert {"duckdb", "openpyxl", "scikit-learn"} <= environment.packages.keys()
    assert "six" not in environment.packages


def test_output_value_and_variables_come_apart(kernel):
    code = (
        "import os, sys\nrows = [1, 2]; grid = np.zeros((3, 2))\nprint('a'); os.system('echo b')\n"
    )
    output = kernel.ok(code + "print('c', file=sys.stderr)\nnp.float64(1.5), 2")
    assert (output.stdout, output.stderr, output.value) == ("a\nb\n", "c\n", "(1.5, 2)")
    assert output.variables == (Variable("rows", "list", (2,)), Variable("grid", "ndarray", (3, 2)))


def test_a_warning_is_shown_unless_it_is_about_a_later_version(kernel):
    code = "import warnings; warnings.warn('soon', DeprecationWarning)\n"
    assert kernel.ok(code + "pd.DataFrame({'a': [1]}).dropna(inplace=True)").stderr == ""
    assert "odd" in kernel.ok("warnings.warn('odd')").stderr


def test_output_arrives_while_the_step_runs(kernel):
    code = "import os, time\nprint('ready')\nwhile not os.path.exists('go'): time.sleep(0.01)"
    go = kernel.folder / "go"
    assert kernel.sandbox.run("python", code, 20, Cancel(), go.write_text).status == "ok"
    assert go.read_text() == "ready\n"


def test_any_text_survives_and_a_stray_byte_is_replaced(kernel):
    output = kernel.ok("import os; print('Łódź ✓ 雪'); os.write(1, b'\\xff');")
    assert output.stdout == "Łódź ✓ 雪\n\ufffd" == "".join(kernel.live)
    assert kernel.run("raise ValueError(os.fsdecode(b'a\\xff'))").error.message == "a\ufffd"


def test_asking_for_input_fails_at_once(kernel):
    output = kernel.run("print('ready')\nmonth = input('Which month?')", timeout=2)
    assert (output.status, output.stdout, output.error.line) == ("error", "ready\n", 2)
    assert "input() is unavailable" in output.error.traceback
    assert kernel.run("read -r month", "bash", timeout=2).status == "error"
    assert kernel.ok("import sys; sys.stdin.read()").value == "''"


def test_a_traceback_is_short_and_shows_the_steps_own_lines(kernel):
    kernel.ok("def column(frame):\n    return frame['Amount']")
    error = kernel.run("\n\nframe = pd.DataFrame({'amount': [1]})\ncolumn(frame)").error
    assert (error.type, error.message, error.line) == ("KeyError", "'Amount'", 4)
    lines = error.traceback.splitlines()
    assert lines[:2] == [
        "Line 4: column(frame)",
        "An earlier step, line 2, in column: return frame['Amount']",
    ]
    assert len(lines) == 4


@pytest.mark.parametrize(
    ("code", "kind", "line"),
    [
        ("x = 1\nif x\n    pass", "SyntaxError", 2),
        ("x = 1\n  y = 2", "IndentationError", 2),
        ("x = 1\nreturn x", "SyntaxError", 2),
        ("def down(): down()\ndown()", "RecursionError", 1),
        ("import sys\nsys.exit('no such file')", "SystemExit", 2),
        ("raise KeyboardInterrupt", "KeyboardInterrupt", 1),
        ("raise ValueError('x' * 10**6)", "ValueError", 1),
        ("%nonsense", "UsageError", 1),
        ("class Odd(Exception):\n    def __str__(self): 1 / 0\nraise Odd", "Odd", 3),
    ],
)
def test_every_kind_of_error_is_a_result(kernel, code, kind, line):
    output = kernel.run(code)
    assert (output.status, output.error.type, output.error.line) == ("error", kind, line)
    assert (output.stdout, output.stderr, output.notice) == ("", "", "")
    assert len(output.error.traceback) < 3_000


@pytest.mark.parametrize(
    "code",
    [
        "",
        "exit()",
        "%matplotlib inline",
        "!true",
        "    indented = 1\n    also = 2",
        "import asyncio\nawait asyncio.sleep(0)",
        "import io, sys; sys.stdout = io.StringIO()",
        "import sys; sys.stdout.close()",
        "import os; child = os.fork(); _ = child and os.waitpid(child, 0)",
        "import os; os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone')",
        "import multiprocessing as mp\ndef double(n): return 2 * n\n"
        "with mp.Pool(2) as pool: assert pool.map(double, [1]) == [2]",
        "text = '" + "long " * 200_000 + "'",
    ],
    ids=lambda code: code[-25:],
)
def test_odd_code_leaves_the_kernel_working(kernel, code):
    kernel.ok("kept = 42")
    assert kernel.ok(code).stderr == ""
    assert kernel.ok("import os; print(kept, os.getcwd())").stdout == "42 /folder\n"


def test_a_notebooks_habits_work_on_the_same_variables(kernel):
    assert kernel.ok("n = 2; display(n, 'a'); n + 1").value == "2\n\n'a'\n\n3"
    output = kernel.ok("from IPython.display import Markdown, display\ndisplay(Markdown('# Hi'))")
    assert output.value == "# Hi"
    assert kernel.ok("said = !echo $n\nsaid[0]").value == "'2'"
    assert kernel.ok("%%time\nm = n * 2\nm").value == "4"
    assert kernel.ok("m").value == "4"


def test_a_failed_shell_step_gives_its_exit_status(kernel):
    output = kernel.run("echo one; echo two >&2; exit 3", "bash")
    assert (output.status, output.stdout, output.stderr) == ("error", "one\n", "two\n")
    assert "exit status 3" in output.error.message


def test_what_a_step_leaves_running_cannot_touch_the_folder_between_steps(kernel):
    kernel.ok("while true; do echo 1 >> ticks; sleep 0.01; done & sleep 0.1", "bash")
    ticks = kernel.folder / "ticks"
    size = ticks.stat().st_size
    time.sleep(0.2)
    assert ticks.stat().st_size == size
    kernel.run("sleep 9", "bash", timeout=0.1)


def test_stop_does_not_leave_a_steps_threads_running(kernel):
    code = "import threading, time\nthreading.Thread(target=time.sleep, args=[60]).start()\n"
    code += "print(1); time.sleep(60)"
    output = kernel.stop_once_it_prints(code)
    assert output.status == "stopped"
    assert "are lost" in output.notice


def test_the_persons_files_cannot_shadow_libraries_but_can_be_imported(docker_engine, tmp_path):
    for name in ("pandas", "random", "IPython", "seaborn", "numexpr", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "rates.py").write_text("VAT = 21")
    before = set(tmp_path.iterdir())
    with Box(docker_engine, tmp_path) as box:
        assert box.ok("import random, rates; pd.Series([rates.VAT]).sum()").value == "21"
    assert set(tmp_path.iterdir()) == before


def test_duckdb_spills_to_disk_outside_the_folder(docker_engine, tmp_path):
    query = "select count(*) from (select md5(range::text) from range(5_000_000) group by 1)"
    with Box(docker_engine, tmp_path, memory_mb=450) as box:
        assert box.ok(f"import duckdb; duckdb.sql('{query}').fetchall()").value == "[(5000000,)]"
        setting = "duckdb.connect().sql(\"select current_setting('temp_directory')\").fetchall()"
        assert box.ok(setting).value.startswith("[('/var/tmp/")
    assert list(tmp_path.iterdir()) == []


def test_reads_are_reported_and_tables_need_no_import(kernel):
    kernel.ok("write_table(pd.DataFrame({'total': [3, 4]}), 'totals.xlsx')")
    output = kernel.ok("read_table('totals.xlsx').total.sum()")
    assert output.value == "7"
    assert [(read.path, read.rows) for read in output.reads] == [("totals.xlsx", 2)]


def test_jobs_run_in_the_folder_and_their_replies_are_checked(kernel):
    kernel.ok("printf 'a\\n1\\n' > one.csv; printf 'a\\n2\\n' > two.csv", "bash")
    kernel.ok("import os; os.chdir('/tmp')")
    ask = kernel.sandbox.ask
    [file] = ask(InspectFiles(["one.csv"]), 60, Cancel())
    assert file.tables[0].rows == 1
    assert len(ask(CompareFiles("one.csv", "two.csv"), 60, Cancel()).cells) == 1
    kernel.ok("import desktop_agent_sandbox.review as r; kept = r.compare_files")
    kernel.ok("r.compare_files = lambda before, after: 7")
    with pytest.raises(Problem, match="cannot read"):
        ask(CompareFiles("one.csv", "two.csv"), 60, Cancel())
    kernel.ok("r.compare_files = kept")
    kernel.ok("os.chdir('/folder')")


def test_a_step_is_told_when_a_job_cost_it_its_variables(kernel):
    kernel.ok(
        "import os, desktop_agent_sandbox.tables.jobs as j; j.inspect_files = lambda _: os._exit(1)"
    )
    with pytest.raises(Problem, match="crashed"):
        kernel.sandbox.ask(InspectFiles([]), 60, Cancel())
    assert "restarted before this step" in kernel.ok("1").notice
    assert kernel.ok("1").notice == ""


def test_closing_ends_a_running_step_for_good(docker_engine, tmp_path):
    sandbox = Box(docker_engine, tmp_path).sandbox
    closer = threading.Thread(target=sandbox.close)
    output = sandbox.run("bash", "echo; sleep 60", 60, Cancel(), lambda text: closer.start())
    closer.join()
    assert output.status == "stopped"
    with pytest.raises(Cancelled):
        sandbox.start(Cancel())
