"""What the engines of Windows and macOS promise, apart from isolation."""

import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.contract import Mount
from desktop_agent.tools.code import LANGUAGES, usable_in
from desktop_agent.tools.tool import Toolbox
from desktop_agent_sandbox.protocol.jobs import CompareFiles, PreviewFile
from tests.engines.boxes import Box, eventually
from tests.engines.test_contract import suffers
from tests.marks import WINDOWS, needs_unix, wine_lacks
from tests.sites import Index

# A child that leaves its parent and its session, and cannot be asked to end.
STRAY = """
import subprocess, sys
loop = "import signal, time; signal.signal(2, signal.SIG_IGN); print(flush=True); time.sleep(600)"
start = "import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)"
command = [sys.executable, "-S", "-c", start, sys.executable, "-S", "-c", loop, "{}"]
parent = subprocess.Popen(command, stdout=subprocess.PIPE)
parent.stdout.readline(), parent.wait()
print("started")
"""
APP = """
import sys
from pathlib import Path
from desktop_agent.cancel import Cancel
from tests.engines.boxes import Box
from tests.engines.native.launchers import unconfined
from tests.engines.prepare import ready_engine

box = Box(unconfined() if sys.platform == "linux" else ready_engine("auto"), Path(sys.argv[1]))
box.sandbox.run("python", sys.stdin.read(), 600, Cancel(), lambda text: print(text, flush=True))
"""


def running(mark):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            found += [process] * (mark in process.cmdline())
    return found


def test_variables_last_from_step_to_step(box):
    box.ok("total = 6 * 7")
    assert box.ok("total").value == "42"


def test_no_variable_of_the_host_gets_in(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-4821")
    with Box(engine, tmp_path) as box:
        printed = box.ok("import os; print(dict(os.environ))").stdout
    assert "PATH" in printed
    assert "dummy-key" not in printed


def test_lines_end_as_they_do_on_linux(box):
    code = """
import csv, pathlib, subprocess, sys
print("one")
subprocess.run([sys.executable, "-S", "-c", "print('two')"])
pd.DataFrame({"a": [1]}).to_csv("frame.csv", index=False)
pathlib.Path("text.txt").write_text("é\\n")
with open("rows.csv", "w") as file:
    csv.writer(file).writerow("ab")
"""
    assert box.ok(code).stdout == "one\ntwo\n"
    written = [(box.folder / name).read_bytes() for name in ("frame.csv", "text.txt", "rows.csv")]
    assert written == [b"a\n1\n", "é\n".encode(), b"a,b\r\n"]


def test_sql_charts_workbooks_and_temporary_folders_work(box):
    assert "12" in box.ok("SELECT sum(total) FROM 'año 1.csv'", "sql").value
    drawn = box.ok("import os; os.mkdir('out'); plt.bar(['销量'], [5]); plt.savefig('out/a.png')")
    assert ([chart.paths for chart in drawn.displays], drawn.stderr) == ([("out/a.png",)], "")
    code = "import openpyxl; b = openpyxl.Workbook(); b.active['A1'] = '=6*7'; b.save('out/b.xlsx')"
    [save] = box.ok(code).saves
    assert (save.path, save.uncalculated, "42" in save.results) == ("out/b.xlsx", 0, True)
    box.ok("import pathlib, tempfile; pathlib.Path(tempfile.mkdtemp(), 'a').write_text('1')")


@wine_lacks("time zones for pyarrow, which asks the system's ICU")
def test_named_time_zones_work(box):
    code = """
import pyarrow as pa, pyarrow.compute as pc
pc.hour(pa.array([0], pa.timestamp("s", "Asia/Tokyo")))[0].as_py()
"""
    assert box.ok(code).value == "9"


def test_bash_is_offered_only_where_it_runs(box):
    offered = usable_in(box.sandbox.start(Cancel()), Toolbox(LANGUAGES))
    assert (offered.for_fence("bash") is None, "bash" in offered.withheld) == (WINDOWS, WINDOWS)
    assert box.run("echo fine", "bash").status == ("error" if WINDOWS else "ok")


def test_a_flood_of_output_keeps_its_start_and_end(box):
    output = box.ok("print('\\n'.join(map(str, range(1, 500_001)))); print('END')")
    assert output.stdout.startswith("1\n2\n")
    assert output.stdout.endswith("\n500000\nEND\n")
    assert len(output.stdout) < 101_000


@pytest.mark.parametrize("code", ["while True: pass", "import time; time.sleep(600)"])
def test_a_step_past_its_time_limit_is_ended(box, code):
    output = suffers(box, f"print('begun')\n{code}", "timeout", variables="kept", timeout=0.5)
    assert output.stdout == "begun\n"


def test_a_query_past_its_time_limit_is_ended(box):
    box.ok("SELECT 1", "sql")
    code = "SELECT sum(hash(range)) FROM range(1000000000000)"
    suffers(box, code, "timeout", variables="either", language="sql", timeout=0.5)


def test_a_step_cannot_fill_the_disk(box):
    code = "import time\nfor n in range(400):\n    open(f'/tmp/junk{n}', 'wb').write(bytes(10**6))"
    assert (
        "40 MB" in suffers(box, f"{code}; time.sleep(0.002)", "disk_full", variables="kept").notice
    )
    box.ok("import glob, os; [os.remove(file) for file in glob.glob('/tmp/junk*')]")


def test_a_gentle_stop_keeps_variables_and_still_ends_strays(box):
    mark = uuid.uuid4().hex
    box.ok("kept = 42")
    output = box.stop_once_it_prints(STRAY.format(mark) + "while True: pass")
    assert (output.status, running(mark)) == ("stopped", [])
    assert box.ok("kept").value == "42"


def test_stop_ends_code_that_ignores_it(box):
    mark = uuid.uuid4().hex
    deaf = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
    output = box.stop_once_it_prints(deaf + STRAY.format(mark) + "while True: pass")
    assert (output.status, running(mark)) == ("stopped", [])
    assert "are lost" in output.notice
    assert box.ok("6 * 7").value == "42"


@wine_lacks("way to tell that a process is suspended")
def test_nothing_runs_between_steps(box):
    mark = uuid.uuid4().hex
    box.ok(STRAY.format(mark))
    [stray] = running(mark)
    assert eventually(lambda: stray.status() == psutil.STATUS_STOPPED)


def test_a_crash_keeps_what_was_printed(box):
    code = "print('last words'); import os; os._exit(3)"
    assert suffers(box, code, "crashed", variables="lost").stdout == "last words\n"


def test_a_step_past_the_memory_limit_is_ended(box):
    code = "held = [b'x' * 20_000_000 for _ in range(60)]; import time; time.sleep(60)"
    assert "900 MB" in suffers(box, code, "out_of_memory", variables="either").notice


def test_code_that_wants_the_network_is_noticed(box):
    # The event that a look-up raises first, so that nothing is asked where no wall stands.
    look_up = "import sys; sys.audit('socket.getaddrinfo', {!r}, 80, 0, 0, 0)"
    assert box.ok(look_up.format("prices.invalid")).missed_network
    assert not box.ok(look_up.format("localhost")).missed_network


def test_a_package_arrives_while_the_code_waits(engine, tmp_path, monkeypatch):
    def grant(requirements, additions):
        additions.add({requirements[0]: "1.0"}, no_progress, Cancel())
        return "Installed."

    name = f"tiny{uuid.uuid4().hex}"
    (folder := tmp_path / "folder").mkdir()
    with Index(monkeypatch, tmp_path / "shelf") as index, Box(engine, folder) as box:
        index.publish(name, {f"{name}.py": "MARK = 42"})
        code = f"import {name}; {name}.MARK"
        assert box.sandbox.run("python", code, 60, Cancel(), print, grant).value == "42"


@needs_unix("links that any user may make")
def test_code_cannot_make_the_supervisor_write_for_it(box, tmp_path):
    # In hexadecimal, since a path under /tmp would be taken for the sandbox's own.
    code = f"""
import json, os, time
from desktop_agent_sandbox.installs import requests
for ticket in (bytes.fromhex("{bytes(tmp_path / "made").hex()}").decode(), "plain"):
    os.symlink(bytes.fromhex("{bytes(tmp_path / "linked").hex()}"), requests.WISHES / "link")
    os.replace(requests.WISHES / "link", requests.WISHES / "plain.draft")
    wish = {{"type": "Wanted", "ticket": ticket, "requirements": ["x"]}}
    (requests.WISHES / "a.new").write_text(json.dumps(wish))
    (requests.WISHES / "a.new").rename(requests.WISHES / "a.wanted")
    while (requests.WISHES / "a.wanted").exists(): time.sleep(0.01)
while not (requests.ANSWERS / "plain.granted").exists(): time.sleep(0.01)
"""
    box.ok(code)
    assert list(tmp_path.iterdir()) == []


def test_a_viewing_sandbox_reads_the_folder_and_the_kept_versions(engine, tmp_path):
    folder, kept = tmp_path / "Sales", tmp_path / "kept"
    for place, total in ((folder, 7), (kept, 9)):
        place.mkdir()
        (place / "pay.csv").write_text(f"name,total\nAna,{total}\n")
    with Box(engine, folder, Mount(kept, "/changes", False), writable=False) as box:
        job = CompareFiles("/folder/pay.csv", "/changes/pay.csv")
        assert box.sandbox.ask(job, 60, Cancel()).kind == "table"
        assert not box.sandbox.ask(job, 60, Cancel()).same
        (folder / "pay.csv").write_text("name,total\nAna,9\n\n")
        assert box.sandbox.ask(job, 60, Cancel()).same
        assert not box.sandbox.ask(PreviewFile("pay.csv", 5), 60, Cancel()).error


def test_killing_the_app_in_a_busy_step_leaves_nothing(engine, tmp_path):
    mark = uuid.uuid4().hex
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", APP, tmp_path]
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], **pipes) as app:
        try:
            app.stdin.write(STRAY.format(mark) + "sum(range(10**13))")
            app.stdin.close()
            assert app.stdout.readline().strip() == "started"
            started = [*psutil.Process(app.pid).children(recursive=True), *running(mark)]
            assert running(mark)
        finally:
            app.kill()
    assert eventually(lambda: not any(map(is_alive, started)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
