"""Attributes on Windows: the access list, flags such as hidden and encrypted, and named streams.

The Mark-of-the-Web is a stream, as are the tags that a Mac puts on a shared drive. `ReplaceFileW`
would carry all these over, but it takes several steps, and a crash between them leaves no file.
"""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

from desktop_agent.folder.attributes.kinds import ACCESS_LIST, LARGEST, AccessListLost, Attributes
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.windows import handles

assert sys.platform == "win32"

_FLAGS = "flags"
_KEPT_FLAGS = (
    stat.FILE_ATTRIBUTE_HIDDEN
    | stat.FILE_ATTRIBUTE_ENCRYPTED
    | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
)
_DACL = 0x4
# In a security descriptor's control word, and in an entry's flags.
_KEEP_INHERITING, _INHERITING, _PROTECTED, _INHERITED = 0x100, 0x400, 0x1000, 0x10
# An access list has at most 64 KB.
_DESCRIPTOR_BYTES = 1 << 17

_security = ctypes.WinDLL("advapi32", use_last_error=True)


class _Stream(ctypes.Structure):
    _fields_ = (("size", ctypes.c_int64), ("name", ctypes.c_wchar * 296))


def read(directory: Directory, name: str) -> Attributes:
    path = directory.at(name)
    found = {_FLAGS: (os.lstat(path).st_file_attributes & _KEPT_FLAGS).to_bytes(4)}
    if descriptor := _descriptor(path):
        found[ACCESS_LIST] = descriptor
    for stream in _streams(path):
        with open(handles.open_to_read(path + stream), "rb") as source:
            found[stream] = source.read()
    return found


def write(directory: Directory, name: str, attributes: Attributes) -> None:
    path = directory.at(name)
    for key, value in attributes.items():
        if key.startswith(":"):
            with suppress(OSError), open(handles.create(path + key, 0), "wb") as stream:
                stream.write(value)
    if flags := _flags(attributes):
        handles.kernel.SetFileAttributesW(path, os.lstat(path).st_file_attributes | flags)
    wanted = attributes.get(ACCESS_LIST)
    # A shared drive may let nobody set a list. One that was only inherited is inherited again.
    if wanted and wanted != _descriptor(path) and not _set(path, wanted) and is_its_own(wanted):
        raise AccessListLost


def create(directory: Directory, name: str, mode: int, attributes: Attributes) -> int:
    """Make an empty file that can then be given these attributes. Encryption cannot wait."""
    return handles.create(directory.at(name), _flags(attributes) & stat.FILE_ATTRIBUTE_ENCRYPTED)


def is_its_own(descriptor: bytes) -> bool:
    """Whether an access list is more than what the file inherits from its folder."""
    control, start = struct.unpack_from("<2xH12xI", descriptor)
    count, place = struct.unpack_from("<4xH", descriptor, start)[0] if start else 0, start + 8
    for _ in range(count):
        flags, size = struct.unpack_from("<xBH", descriptor, place)
        if not flags & _INHERITED:
            return True
        place += size
    return bool(control & _PROTECTED)


def _flags(attributes: Attributes) -> int:
    return int.from_bytes(attributes.get(_FLAGS, b""))


def _descriptor(path: str) -> bytes:
    """Empty on a drive that has no access lists."""
    buffer, size = ctypes.create_string_buffer(_DESCRIPTOR_BYTES), ctypes.c_uint32()
    if not _security.GetFileSecurityW(path, _DACL, buffer, len(buffer), ctypes.byref(size)):
        return b""
    return buffer.raw[: _security.GetSecurityDescriptorLength(buffer)]


def _set(path: str, descriptor: bytes) -> bool:
    buffer = ctypes.create_string_buffer(descriptor)
    (control,) = struct.unpack_from("<H", descriptor, 2)
    if control & _INHERITING:
        # Or later changes to the folder's list would no longer reach the file.
        struct.pack_into("<H", buffer, 2, control | _KEEP_INHERITING)
    return bool(_security.SetFileSecurityW(path, _DACL, buffer))


def _streams(path: str) -> Iterator[str]:
    stream = _Stream()
    handles.kernel.FindFirstStreamW.restype = ctypes.c_ssize_t
    search = handles.kernel.FindFirstStreamW(path, 0, ctypes.byref(stream), 0)
    more = search != -1
    try:
        while more:
            if stream.name != "::$DATA" and stream.size <= LARGEST:
                yield stream.name
            more = handles.kernel.FindNextStreamW(ctypes.c_void_p(search), ctypes.byref(stream))
    finally:
        if search != -1:
            handles.kernel.FindClose(ctypes.c_void_p(search))
