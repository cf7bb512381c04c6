"""The time of a file's last change on Windows, where Python gives its creation time instead.

A program can put a file's modification time back after an edit. The change time shows the edit.
"""

import os
import sys
from contextlib import suppress
from functools import cache

_READ_ATTRIBUTES = 0x80
_SHARE_ALL = 0x7
_OPEN_EXISTING = 3
# Open folders too, follow no link, and fetch nothing from the cloud.
_AS_IT_IS = 0x02000000 | 0x00200000 | 0x00100000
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

    @cache
    def _kernel() -> ctypes.WinDLL:
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateFileW.restype = ctypes.c_ssize_t
        return kernel

    def _change_time(path: str) -> int:
        kernel = _kernel()
        # Creation, access, write and change times, then the attributes.
        info = (ctypes.c_int64 * 5)()
        opened = kernel.CreateFileW(
            path, _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _AS_IT_IS, None
        )
        if opened != -1:
            handle = ctypes.c_void_p(opened)
            kernel.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, info, ctypes.sizeof(info))
            kernel.CloseHandle(handle)
        return max(int(info[3]) - _STEPS_UNTIL_1970, 0) * 100

else:

    def _change_time(path: str) -> int:
        return os.lstat(path).st_ctime_ns
