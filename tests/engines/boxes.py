"""A sandbox on a folder, with short ways to run steps in it."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from desktop_agent.cancel import Cancel
from desktop_agent.engines.contract import FOLDER, Mount
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.settings import SandboxLimits


class Box:
    def __init__(self, engine, folder, *others, writable=True, **limits):
        self.folder = folder
        self.live = []
        if writable and engine.owner:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, *engine.owner, follow_symlinks=False)
        mounts = [Mount(folder, FOLDER, writable), *others]
        self.sandbox = Sandbox(engine, mounts, SandboxLimits(**limits))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.sandbox.close()

    def run(self, code, language="python", timeout=60):
        self.live.clear()
        return self.sandbox.run(language, code, timeout, Cancel(), self.live.append)

    def ok(self, code, language="python"):
        output = self.run(code, language)
        assert output.status == "ok", output
        return output

    def stop_once_it_prints(self, code, language="python"):
        cancel = Cancel()
        return self.sandbox.run(
            language, code, 60, cancel, lambda text: threading.Thread(target=cancel.set).start()
        )


def processes_with(text):
    """The host's view of the processes whose command holds `text`."""
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if text.encode() in command.read_bytes():
                found.append(int(command.parent.name))
    return found


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()
