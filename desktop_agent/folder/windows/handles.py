"""Opening a file on Windows, in the ways that Python does not offer."""

import ctypes
import msvcrt
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

assert sys.platform == "win32"

READ_ATTRIBUTES, DELETE = 0x80, 0x10000
_READ, _WRITE = 0x80000000, 0x40000000
_SHARE_ALL = 0x7
_CREATE_NEW, _OPEN_EXISTING = 1, 3
# Open folders too, follow no link, and fetch nothing from the cloud.
_AS_IT_IS = 0x02000000 | 0x00200000 | 0x00100000

kernel = ctypes.WinDLL("kernel32", use_last_error=True)
kernel.CreateFileW.restype = ctypes.c_ssize_t


@contextmanager
def opened(path: str, access: int) -> Iterator[ctypes.c_void_p]:
    handle = ctypes.c_void_p(_open(path, access, _OPEN_EXISTING, _AS_IT_IS))
    try:
        yield handle
    finally:
        kernel.CloseHandle(handle)


def open_to_read(path: str) -> int:
    """Python's own way is refused while Excel has a file in OneDrive open, and blocks its Save."""
    return msvcrt.open_osfhandle(_open(path, _READ, _OPEN_EXISTING, 0), os.O_NOINHERIT)


def create(path: str, flags: int) -> int:
    return msvcrt.open_osfhandle(_open(path, _WRITE, _CREATE_NEW, flags), os.O_NOINHERIT)


def _open(path: str, access: int, how: int, flags: int) -> int:
    handle: int = kernel.CreateFileW(path, access, _SHARE_ALL, None, how, flags, None)
    if handle == -1:
        raise ctypes.WinError(ctypes.get_last_error())
    return handle
