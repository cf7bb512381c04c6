"""Makes every Python in the sandbox behave on Windows as it does elsewhere."""

import builtins
import io
import ntpath
import os
import sys
from contextlib import suppress
from typing import Any

from desktop_agent_sandbox.protocol.layout import TEMPORARY

_open, _mkdir = open, os.mkdir


def adapt() -> None:
    # Windows points these at the container's own folder, where the disk limit does not look.
    os.environ.update(TEMP=TEMPORARY, TMP=TEMPORARY)
    # A script must write the same bytes everywhere, and `csv` would end its rows with \r\r\n.
    vars(os)["linesep"] = "\n"
    vars(builtins)["open"] = vars(io)["open"] = _open_with_unix_lines
    vars(os)["mkdir"] = _mkdir_inheriting
    if sys.platform == "win32":
        _do_without_final_paths()
    try:
        os.close(os.open(os.devnull, os.O_RDWR))
    except PermissionError:
        # Some computers close NUL to containers, and only an administrator can open it.
        vars(os)["devnull"] = os.path.join(TEMPORARY, f".null-{os.getpid()}")
        with suppress(OSError):
            _open(os.devnull, "w").close()


def _open_with_unix_lines(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
    __tracebackhide__ = True
    if not {"r", "b"} & set(mode):
        # After the mode come the buffering, the encoding, the errors and the newline.
        if len(args) < 4 and options.get("newline") is None:
            options["newline"] = "\n"
        elif len(args) >= 4 and args[3] is None:
            args = (*args[:3], "\n", *args[4:])
    return _open(file, mode, *args, **options)


def _mkdir_inheriting(path: Any, mode: int = 0o777, **options: Any) -> None:
    """With mode 0o700, as `mkdtemp` gives, the container could not enter its own folder."""
    _mkdir(path, **options)


def _do_without_final_paths() -> None:
    """A container may not ask for a drive's letter, which a strict `realpath` insists on."""
    ask = vars(ntpath)["_getfinalpathname"]

    def final_path(path: Any) -> Any:
        try:
            return ask(path)
        except PermissionError:
            os.stat(path)
            return ntpath.abspath(path)

    vars(ntpath)["_getfinalpathname"] = final_path
