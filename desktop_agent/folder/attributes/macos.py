"""Linux's four calls for extended attributes, which Python lacks on macOS.

As on Linux, the access list counts as one of them.
"""

import ctypes
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_uint32, c_void_p

from desktop_agent.folder.attributes.kinds import ACCESS_LIST

_EXTENDED = 0x100
_VALUE = (c_int, c_char_p, c_char_p, c_size_t, c_uint32, c_int)
# What each gives, and then what it takes.
_SIGNATURES = {
    "flistxattr": (c_ssize_t, c_int, c_char_p, c_size_t, c_int),
    "fgetxattr": (c_ssize_t, *_VALUE),
    "fsetxattr": (c_int, *_VALUE),
    "fremovexattr": (c_int, c_int, c_char_p, c_int),
    "acl_get_fd_np": (c_void_p, c_int, c_int),
    "acl_set_fd_np": (c_int, c_int, c_void_p, c_int),
    "acl_init": (c_void_p, c_int),
    "acl_size": (c_ssize_t, c_void_p),
    "acl_copy_ext": (c_ssize_t, c_char_p, c_void_p, c_ssize_t),
    "acl_copy_int": (c_void_p, c_char_p),
    "acl_free": (c_int, c_void_p),
}
_system = ctypes.CDLL(None, use_errno=True)


def listxattr(fd: int) -> list[str]:
    names = _filled(lambda buffer, size: _call("flistxattr", fd, buffer, size, 0))
    keys = [os.fsdecode(name) for name in names.split(b"\0") if name]
    # It fails where there is none.
    with suppress(OSError), _freed(_call("acl_get_fd_np", fd, _EXTENDED)):
        keys.append(ACCESS_LIST)
    return keys


def getxattr(fd: int, key: str) -> bytes:
    if key != ACCESS_LIST:
        name = os.fsencode(key)
        return _filled(lambda buffer, size: _call("fgetxattr", fd, name, buffer, size, 0, 0))
    with _freed(_call("acl_get_fd_np", fd, _EXTENDED)) as entries:
        buffer = ctypes.create_string_buffer(_call("acl_size", entries))
        _call("acl_copy_ext", buffer, entries, len(buffer))
        return buffer.raw


def setxattr(fd: int, key: str, value: bytes) -> None:
    if key == ACCESS_LIST:
        _set_access_list(fd, _call("acl_copy_int", value))
    else:
        _call("fsetxattr", fd, os.fsencode(key), value, len(value), 0, 0)


def removexattr(fd: int, key: str) -> None:
    if key == ACCESS_LIST:
        _set_access_list(fd, _call("acl_init", 0))
    else:
        _call("fremovexattr", fd, os.fsencode(key), 0)


def _set_access_list(fd: int, entries: int) -> None:
    with _freed(entries):
        _call("acl_set_fd_np", fd, entries, _EXTENDED)


@contextmanager
def _freed(entries: int) -> Iterator[int]:
    try:
        yield entries
    finally:
        _call("acl_free", entries)


def _filled(fill: Callable[[object, int], int]) -> bytes:
    """What a call puts in a buffer. Given none, it says how large one must be."""
    buffer = ctypes.create_string_buffer(fill(None, 0) + 1)
    size = fill(buffer, len(buffer))
    return buffer.raw[:size]


def _call(name: str, *arguments: object) -> int:
    function = getattr(_system, name)
    function.restype, *function.argtypes = _SIGNATURES[name]
    result: int | None = function(*arguments)
    if result is None or result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
