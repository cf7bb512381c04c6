"""Nothing outlives the app."""

import os
import shutil
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from desktop_agent.cancel import Cancel
from tests.engines.boxes import Box, eventually, processes_with

APP = """
import sys
from pathlib import Path
from desktop_agent.cancel import Cancel
from desktop_agent.engines.choose import find_engine
from desktop_agent.settings import Places
from tests.engines.boxes import Box

box = Box(find_engine(sys.argv[1], Places.find()), Path(sys.argv[2]))
box.sandbox.run("python", sys.stdin.read(), 600, Cancel(), lambda text: print(text, flush=True))
"""
# The sum never lets go of the interpreter, so no thread or signal handler in it can run.
BUSY = """
import re, subprocess
subprocess.Popen(["bash", "-c", "trap '' TERM HUP; while true; do sleep 1; done # {}"],
                 start_new_session=True)
print(re.search("desktop-agent-[0-9a-f]{{12}}", open("/proc/self/mountinfo").read())[0])
sum(range(10**13))
"""


def is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for found in lists for child in found.read_text().split()]
    return children + [lower for child in children for lower in descendants(child)]


def has_container(engine, name):
    program = shutil.which(engine.name.lower())
    return (
        program and not subprocess.run([program, "inspect", name], capture_output=True).returncode
    )


def test_killing_the_app_in_a_busy_step_leaves_nothing(engine, tmp_path):
    mark = uuid.uuid4().hex
    command = [sys.executable, "-c", APP, engine.name.lower(), tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as app:
        try:
            app.stdin.write(BUSY.format(mark))
            app.stdin.close()
            name = app.stdout.readline().strip()
            started = [*descendants(app.pid), *processes_with(mark)]
            assert processes_with(mark)
            assert (engine.cache / "running" / name).is_dir()
        finally:
            app.kill()
    assert eventually(lambda: not any(map(is_alive, started)))
    assert eventually(lambda: not has_container(engine, name))

    # The next sandbox clears the dead app's spill folder, and spares that of a live one.
    with Box(engine, tmp_path) as first, Box(engine, tmp_path) as second:
        first.ok("echo 1 > /var/tmp/spilled", "bash")
        second.sandbox.start(Cancel())
        assert first.ok("cat /var/tmp/spilled", "bash").stdout == "1\n"
    assert not os.path.exists(engine.cache / "running" / name)
