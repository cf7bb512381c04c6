"""What every engine promises. The tests of one engine share a sandbox, as a task's steps do."""

import os
import shutil
import socket
import uuid
from pathlib import Path

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.engines.contract import Mount
from tests.engines.boxes import Box, processes_with

SECRET = "dummy-key-4821"


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    path = tmp_path_factory.mktemp("outside")
    (path / "private.txt").write_text("private")
    (path / "large.csv").write_text("total\n7\n")
    return path


@pytest.fixture(scope="module")
def box(engine, tmp_path_factory, outside):
    folder = tmp_path_factory.mktemp("home") / "Büro 資料, Q1: (new)"
    folder.mkdir()
    (folder / "año 1.csv").write_text("total\n7\n")
    (folder / "large, 2025.csv").touch()
    (folder / "link.txt").symlink_to(outside / "private.txt")
    large = Mount(outside / "large.csv", "/folder/large, 2025.csv", writable=False)
    with Box(engine, folder, large, memory_mb=600, processes=48, disk_mb=40) as box:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENAI_API_KEY", SECRET)
            patch.setenv("ftp_proxy", SECRET)
            box.sandbox.start(Cancel())
        yield box


def suffers(box, code, status, *, variables, language="python", timeout=60):
    """The step fails so, its notice is true about the variables, and the next step works."""
    box.ok("kept = 42")
    output = box.run(code, language, timeout)
    assert output.status == status, output
    survived = box.ok("globals().get('kept')")
    assert survived.notice == ""
    assert ("are kept" if survived.value == "42" else "are lost") in output.notice.split(". ")[1]
    assert variables in ("either", "kept" if survived.value else "lost")
    return output


def test_no_variable_of_the_host_gets_in(box):
    output = box.ok("env; cat /proc/[0-9]*/environ; true", "bash")
    assert "PATH=" in output.stdout
    assert SECRET not in output.stdout


def test_variables_last_from_step_to_step(box):
    box.ok("total = 6 * 7")
    assert box.ok("total").value == "42"


def test_there_is_no_network(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        output = box.run(f"import socket; socket.create_connection({listener.getsockname()}, 2)")
    assert output.error.type == "ConnectionRefusedError"
    assert box.ok("[name for _, name in socket.if_nameindex()]").value == "['lo']"


def test_nothing_outside_the_folder_can_be_seen(box, outside):
    paths = [outside / "private.txt", "link.txt", "../private.txt", __file__]
    paths += Path.home().glob("*")
    seen = box.ok(f"import os; [p for p in {list(map(str, paths))} if os.path.exists(p)]")
    assert seen.value == "[]"


def test_the_system_and_read_only_files_cannot_be_changed(box, outside):
    for path in ("/usr/x", "/x", "/opt/app/x", "/opt/packages/x", "large, 2025.csv"):
        assert box.run(f"open('{path}', 'w')").error.type in ("OSError", "PermissionError")
    assert box.ok("cat large*.csv", "bash").stdout == "total\n7\n"


def test_code_is_not_root_and_has_no_capabilities(box):
    output = box.ok("id -u; grep -E 'CapEff|CapPrm|NoNewPrivs' /proc/self/status", "bash")
    user, *rest = output.stdout.split()
    assert user != "0"
    assert rest == ["CapPrm:", "0" * 16, "CapEff:", "0" * 16, "NoNewPrivs:", "1"]


def test_odd_names_work_and_new_files_belong_to_the_person(box, engine):
    box.ok("import os, shutil; os.mkdir('out'); shutil.copy('año 1.csv', 'out/résumé.csv')")
    made = box.folder / "out" / "résumé.csv"
    assert made.read_text() == "total\n7\n"
    owner = engine.owner or (os.getuid(), os.getgid())
    assert {(path.stat().st_uid, path.stat().st_gid) for path in (made, made.parent)} == {owner}
    made.write_text("edited")
    shutil.rmtree(made.parent)


def test_cjk_labels_and_the_minus_sign_are_drawn(box):
    output = box.ok("plt.bar(['销量', 'りんご', '서울'], [5, -3, 2]); plt.title('销量')")
    assert output.stderr == ""
    assert [chart.title for chart in output.displays] == ["销量"]
    # The control: a character that no font here has does warn.
    assert "missing from" in box.ok("plt.bar(['\\U00013000'], [1])").stderr


def test_installing_a_package_fails_at_once(box):
    assert (
        box.run("pip install polars || python -m pip install polars", "bash", 20).status == "error"
    )


def test_a_flood_of_output_keeps_its_start_and_end(box):
    output = box.ok("seq 500000; echo END; head -c 30000000 /dev/zero >&2", "bash")
    assert output.stdout.startswith("1\n2\n")
    assert output.stdout.endswith("\n500000\nEND\n")
    kept = output.stdout.count("\n") - 1
    assert f"{500_001 - kept:,} lines" in output.stdout
    assert max(len(output.stdout), len(output.stderr)) < 101_000
    assert max(map(len, box.live)) <= 4_000


def test_a_step_past_its_time_limit_is_ended(box):
    output = suffers(
        box, "print('begun')\nwhile True: pass", "timeout", variables="kept", timeout=0.5
    )
    assert "time limit of 0.5 s" in output.notice
    assert output.stdout == "begun\n"


def test_a_step_past_the_memory_limit_is_ended(box):
    code = "held = [b'x' * 20_000_000 for _ in range(100)]; import time; time.sleep(5)"
    assert "600 MB" in suffers(box, code, "out_of_memory", variables="lost").notice


def test_child_processes_count_towards_the_memory_limit(box):
    child = "python -c \"import time; held = b'x' * 300_000_000; time.sleep(5)\""
    code = f"set -e; for n in 1 2 3; do {child} & done; for n in 1 2 3; do wait -n; done"
    suffers(box, code, "out_of_memory", variables="either", language="bash")


def test_processes_are_limited(box):
    code = """
import subprocess
children = []
try:
    for _ in range(100):
        children.append(subprocess.Popen(["sleep", "30"]))
finally:
    print(len(children))
    for child in children:
        child.kill(), child.wait()
"""
    output = box.run(code)
    assert output.error.type == "BlockingIOError"
    assert 10 < int(output.stdout) < 48
    assert "48 processes" in output.notice
    assert box.ok("echo fine", "bash").stdout == "fine\n"


def test_a_crash_keeps_what_was_printed(box):
    code = "print('last words'); import ctypes; ctypes.string_at(0)"
    assert suffers(box, code, "crashed", variables="lost").stdout == "last words\n"


@pytest.mark.parametrize(
    "code",
    [
        "open('junk', 'wb').write(bytes(60_000_000))",
        "import time\nfor n in range(400):\n"
        "    open(f'junk{n}', 'wb').write(bytes(10**6)); time.sleep(0.002)",
        "for n in range(100): open(f'/tmp/junk{n}', 'wb').write(bytes(10**6))",
    ],
    ids=["one file", "many files", "temporary files"],
)
def test_a_step_cannot_fill_the_disk(box, code):
    assert "40 MB" in suffers(box, code, "disk_full", variables="kept").notice
    assert sum(file.stat().st_size for file in box.folder.glob("junk*")) < 300_000_000
    box.ok("rm -f junk* /tmp/junk*; echo 1 > small.csv", "bash")


def test_stop_ends_code_and_children_that_ignore_signals(box):
    mark = uuid.uuid4().hex
    code = f"""
import signal, subprocess
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
subprocess.Popen(["bash", "-c", "while true; do sleep 0.1; done # {mark}"], start_new_session=True)
print("looping")
while True: pass
"""
    output = box.stop_once_it_prints(code)
    assert (output.status, processes_with(mark)) == ("stopped", [])
    assert "are lost" in output.notice
    assert box.ok("6 * 7").value == "42"


def test_a_gentle_stop_keeps_variables_and_still_ends_children(box):
    mark = uuid.uuid4().hex
    box.ok("kept = 42")
    loop = f"trap '' INT TERM; echo looping; while true; do sleep 0.1; done # {mark}"
    output = box.stop_once_it_prints(f'setsid bash -c "{loop}" & wait', "bash")
    assert (output.status, processes_with(mark)) == ("stopped", [])
    assert box.ok("kept").value == "42"


def test_a_viewing_sandbox_reads_private_files_and_writes_nothing(engine, tmp_path):
    private = tmp_path / "private"
    private.mkdir(mode=0o700)
    (private / "pay.csv").write_text("total\n7\n")
    (private / "pay.csv").chmod(0o600)
    if engine.owner:
        os.chown(private / "pay.csv", 4821, 4821)
    changes = Mount(private / "pay.csv", "/changes/one/pay.csv", writable=False)
    with Box(engine, private, changes, writable=False) as box:
        output = box.ok("id -u; test -r pay.csv && cat pay.csv /changes/one/pay.csv", "bash")
        assert box.run("touch new.csv || touch pay.csv", "bash").status == "error"
    assert output.stdout.split()[1:] == ["total", "7"] * 2
    assert output.stdout.split()[0] != "0"


def test_a_real_folder_is_written_as_its_owner(engine, tmp_path):
    box = Box(engine, tmp_path)
    os.chown(tmp_path, os.getuid(), os.getgid())
    with box:
        box.ok("echo 1 > new.csv; sleep 0.1", "bash")
    assert (tmp_path / "new.csv").stat().st_uid == os.getuid()
