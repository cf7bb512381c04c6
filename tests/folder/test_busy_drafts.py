"""Windows renames no folder while another program, such as a virus scanner, is in it."""

import subprocess
import sys

from desktop_agent.storage import put_in_place


def test_new_libraries_are_put_in_place_once_another_program_has_left_them(tmp_path):
    (draft := tmp_path / "draft").mkdir()
    (draft / "library.py").write_text("whole")
    looking = "import time; file = open('library.py'); print(flush=True); time.sleep(1)"

    with subprocess.Popen([sys.executable, "-c", looking], cwd=draft, stdout=subprocess.PIPE) as it:
        it.stdout.readline()
        put_in_place(draft, tmp_path / "packages")

    assert (tmp_path / "packages" / "library.py").read_text() == "whole"
