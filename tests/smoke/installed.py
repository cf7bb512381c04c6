"""Tries an app that is already installed on this computer, in a home of its own.

python -m tests.smoke.installed PROGRAM [--sandbox] [--keychain]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.smoke import checks

WINDOW_SECONDS = 15


def keeps_its_window_open(app):
    with subprocess.Popen(app.command, stderr=subprocess.PIPE, text=True) as window:
        with suppress(subprocess.TimeoutExpired):
            raise AssertionError(f"It ended: {window.communicate(timeout=WINDOW_SECONDS)[1]}")
        window.kill()
        said = window.communicate()[1]
    assert "Traceback" not in said, said


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--sandbox", action="store_true", help="this computer has an engine")
    parser.add_argument("--keychain", action="store_true", help="it has an unlocked keychain")
    options = parser.parse_args()
    chosen = [*checks.WITHOUT_A_SANDBOX, checks.starts_the_model_server]
    chosen += [checks.sends_a_key_from_the_keychain] if options.keychain else []
    chosen += checks.IN_A_SANDBOX if options.sandbox else ()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        config = Path(home, "app")
        os.environ["DESKTOP_AGENT_HOME"] = str(config)
        app = checks.App([options.program.absolute()], Path(home), config, sys.executable)
        checks.run_all([*chosen, keeps_its_window_open], app)


if __name__ == "__main__":
    main()
