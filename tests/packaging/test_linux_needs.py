"""What `make run` installs, on a computer whose programs are all stand-ins."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "packaging" / "linux-needs"


@pytest.mark.parametrize("apt_status", [0, 100])
def test_bubblewrap_is_asked_for_beside_docker_and_the_window_opens_anyway(tmp_path, apt_status):
    programs = {
        "docker": "",
        "python": "",
        "uname": "echo Linux",
        "sudo": 'exec "$@"',
        "apt-get": f'echo "$@" >>asked; exit {apt_status}',
    }
    folder = tmp_path / ".venv" / "bin"
    folder.mkdir(parents=True)
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    command = [shutil.which("bash"), SCRIPT, "window"]
    assert subprocess.run(command, cwd=tmp_path, env={"PATH": folder}).returncode == 0
    assert (tmp_path / "asked").read_text().endswith(" bubblewrap slirp4netns\n")
