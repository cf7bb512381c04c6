"""The time of a file's last change on Windows, where Python gives its creation time instead.

A program can put a file's modification time back after an edit. The change time shows the edit.
"""

import os
import sys
from contextlib import suppress

_FILE_BASIC_INFO = 0
# Windows counts in steps of 100 ns, from 1601.
_STEPS_UNTIL_1970 = 116_444_736_000_000_000


def with_change_time(status: os.stat_result, path: str) -> os.stat_result:
    """The status with the change time as its `st_ctime_ns`, or 0 if the drive keeps none."""
    changed = 0
    with suppress(OSError):
        changed = _change_time(path)
    named = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
    for by_position in ("mode", "ino", "dev", "nlink", "uid", "gid", "size"):
        del named[f"st_{by_position}"]
    return os.stat_result(tuple(status), named | {"st_ctime_ns": changed})


if sys.platform == "win32":
    import ctypes

    from desktop_agent.folder.windows import handles

    def _change_time(path: str) -> int:
        # Creation, access, write and change times, then the attributes.
        info = (ctypes.c_int64 * 5)()
        with handles.opened(path, handles.READ_ATTRIBUTES) as file:
            size = ctypes.sizeof(info)
            handles.kernel.GetFileInformationByHandleEx(file, _FILE_BASIC_INFO, info, size)
        return max(int(info[3]) - _STEPS_UNTIL_1970, 0) * 100

else:

    def _change_time(path: str) -> int:
        return os.lstat(path).st_ctime_ns
