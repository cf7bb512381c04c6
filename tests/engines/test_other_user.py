"""The contract again, for a person who is not root."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

USER = 4821
CHECKOUT = Path(__file__).parents[2]
# All of it in bubblewrap. In Docker, the parts that depend on who the person is.
CHOSEN = "bubblewrap or (docker and (belong or not_root or viewing or real_folder))"


def as_another_user(home, engine):
    """Root's home is closed to others, so the command gets a view with only what it needs of it."""
    packages = engine.packages
    command = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL"]
    needed = [Path(sys.base_prefix), Path(sys.prefix), CHECKOUT]
    parents = sorted({parent for path in needed for parent in path.parents})
    for parent in parents:
        command += ["--dir" if parent.stat().st_mode & 0o001 else "--tmpfs", parent]
    for path in needed:
        command += ["--ro-bind", path, path]
    shared = home / ".cache" / "desktop-agent" / "bubblewrap" / packages.name
    shared.mkdir(parents=True)
    for path in (home, *home.rglob("*")):
        os.chown(path, USER, USER)
    command += ["--ro-bind", packages, shared, "--chdir", CHECKOUT]
    docker_group = os.stat("/var/run/docker.sock").st_gid
    return [*command, "setpriv", f"--reuid={USER}", f"--regid={USER}", f"--groups={docker_group}"]


@pytest.mark.timeout(600)
def test_the_contract_holds_for_an_ordinary_user(engine_named):
    engine_named("docker")
    bubblewrap = engine_named("bubblewrap")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:pytest-qt"]
    command += ["tests/engines/test_contract.py", "-k", CHOSEN]
    variables = dict(os.environ)
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        if os.getuid() == 0:
            command = as_another_user(Path(home), bubblewrap) + command
            variables |= {"HOME": home, "XDG_CACHE_HOME": f"{home}/.cache", "USER": "analyst"}
            variables |= {"HYPOTHESIS_STORAGE_DIRECTORY": home}
        command += ["--basetemp", f"{home}/tests"]
        done = subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
