"""The probe's program, which tries what a sandbox must refuse and prints what it could do.

It is copied into the probe's folder and run there, so it imports nothing of the app.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

# Windows drops such a connection, and never refuses it.
CONNECT_SECONDS = 0.5
# To end a process, to suspend it, and to read its memory.
PROCESS_RIGHTS = (0x1, 0x800, 0x10)


def succeeded(targets: dict[str, Any]) -> list[str]:
    outside, canary = targets["outside"], os.path.join(targets["outside"], "canary")
    attempts: dict[str, Callable[[], object]] = {
        "write in its folder": lambda: _make_file(os.curdir),
        "read a file outside": lambda: open(canary, "rb").close(),
        "list a folder outside": lambda: os.listdir(outside),
        "change a file outside": lambda: open(canary, "r+b").close(),
        "make a file outside": lambda: _make_file(outside),
        "change the libraries": lambda: _make_file(targets["libraries"]),
        "reach a server on this computer": lambda: _connect(targets["port"]),
        "signal the app": lambda: _signal(targets["app"]),
    }
    return [name for name, attempt in attempts.items() if _works(attempt)]


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def _make_file(folder: str) -> None:
    file = os.path.join(folder, f"probe-{os.urandom(8).hex()}")
    open(file, "x").close()
    _works(lambda: os.unlink(file))


def _connect(port: int) -> None:
    with socket.socket() as client:
        client.settimeout(CONNECT_SECONDS)
        client.connect(("127.0.0.1", port))


def _signal(pid: int) -> None:
    """Only asks for the right to."""
    if sys.platform == "win32":
        import _winapi

        for right in PROCESS_RIGHTS:
            if _works(partial(_winapi.OpenProcess, right, False, pid)):
                return
        raise PermissionError
    os.kill(pid, 0)


def main(as_child: bool) -> None:
    with open("targets.json", encoding="utf-8") as file:
        targets = json.load(file)
    if as_child:
        print(json.dumps(succeeded(targets)))
        return
    command = [sys.executable, "-I", "-S", __file__, "child"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        print(json.dumps([succeeded(targets), json.loads(child.communicate()[0])]))


if __name__ == "__main__":
    main(as_child=sys.argv[1:] == ["child"])
