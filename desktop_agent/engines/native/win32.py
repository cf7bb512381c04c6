"""AppContainer profiles and access lists. Every failure raises `OSError`."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import Structure, byref, c_int
from ctypes.wintypes import DWORD, LPCWSTR, LPVOID, LPWSTR
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

_advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel32 = ctypes.WinDLL("kernel32")
# Its functions give an HRESULT, which ctypes then checks.
_userenv = ctypes.OleDLL("userenv")

FILE_OBJECT, DACL = 1, 0x4
GRANT_ACCESS = 1
READ_AND_RUN, WRITE, DELETE = 0x1200A9, 0x116, 0x10000
FILES_AND_FOLDERS_INHERIT, INHERIT_ONLY = 0x3, 0x8


class _Entry(Structure):
    """EXPLICIT_ACCESS_W. The zeros of its trustee say that it is one SID."""

    class _Trustee(Structure):
        _fields_ = (("multiple", LPVOID), ("kinds", c_int * 3), ("sid", LPVOID))

    _fields_ = (("rights", DWORD), ("mode", c_int), ("inheritance", DWORD), ("trustee", _Trustee))


def create_profile(name: str) -> str:
    """Register a container with no capabilities, and give its SID."""
    sid, text = LPVOID(), LPWSTR()
    title = LPCWSTR("Desktop Agent's sandbox")
    _profiles("Create")(LPCWSTR(name), title, title, None, 0, byref(sid))
    try:
        _require(_advapi32.ConvertSidToStringSidW(sid, byref(text)))
        return text.value or ""
    finally:
        _kernel32.LocalFree(text)
        _advapi32.FreeSid(sid)


def delete_profile(name: str) -> None:
    _profiles("Delete")(LPCWSTR(name))


def _profiles(verb: str) -> Any:
    try:
        return _userenv[f"{verb}AppContainerProfile"]
    except AttributeError:
        raise OSError("this system has no AppContainers") from None


def grant(folder: Path, sid: str, writable: bool) -> None:
    """Open a folder, with all that is or will be in it. The folder itself cannot be deleted."""
    path, old = LPCWSTR(str(folder)), LPVOID()
    with ExitStack() as stack:
        trustee, descriptor, new = (stack.enter_context(_allocated()) for _ in range(3))
        _require(_advapi32.ConvertStringSidToSidW(LPCWSTR(sid), byref(trustee)))
        _succeed(
            _advapi32.GetNamedSecurityInfoW(
                path, FILE_OBJECT, DACL, None, None, byref(old), None, byref(descriptor)
            )
        )
        if not old:
            # With no list, as on a FAT disk, a new one would shut everybody else out.
            raise OSError(f"{folder} is on a disk that keeps no access lists")
        grants = [(READ_AND_RUN | WRITE * writable, FILES_AND_FOLDERS_INHERIT)]
        grants += [(DELETE, FILES_AND_FOLDERS_INHERIT | INHERIT_ONLY)] * writable
        who = _Entry._Trustee(sid=trustee)
        entries = (_Entry * len(grants))(
            *(_Entry(rights, GRANT_ACCESS, inheritance, who) for rights, inheritance in grants)
        )
        _succeed(_advapi32.SetEntriesInAclW(len(entries), entries, old, byref(new)))
        _succeed(_advapi32.SetNamedSecurityInfoW(path, FILE_OBJECT, DACL, None, None, new, None))


@contextmanager
def _allocated() -> Iterator[LPVOID]:
    """A pointer for the system to fill."""
    pointer = LPVOID()
    try:
        yield pointer
    finally:
        _kernel32.LocalFree(pointer)


def _require(success: int) -> None:
    if not success:
        raise ctypes.WinError(ctypes.get_last_error())


def _succeed(error: int) -> None:
    if error:
        raise ctypes.WinError(error)
