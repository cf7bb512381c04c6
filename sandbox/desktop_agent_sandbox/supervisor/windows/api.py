"""The Win32 functions and records that the supervisor uses. Every failure raises `OSError`."""

import ctypes
import sys
from ctypes import POINTER, Structure, c_int, c_size_t, c_uint64
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID, LPWSTR, UINT, WORD
from typing import Any

assert sys.platform == "win32"

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)


class StartupInfo(Structure):
    """STARTUPINFOEXW."""

    _fields_ = (
        ("size", DWORD),
        *((name, LPWSTR) for name in ("reserved", "desktop", "title")),
        ("window", DWORD * 7),
        ("flags", DWORD),
        ("show", WORD),
        ("runtime_size", WORD),
        ("runtime", LPVOID),
        ("standard_handles", HANDLE * 3),
        ("attributes", LPVOID),
    )


class ProcessInformation(Structure):
    _fields_ = (("process", HANDLE), ("thread", HANDLE), ("pid", DWORD), ("thread_id", DWORD))


class SidAndAttributes(Structure):
    _fields_ = (("sid", LPVOID), ("attributes", DWORD))


class SecurityCapabilities(Structure):
    _fields_ = (
        ("container", LPVOID),
        ("capabilities", POINTER(SidAndAttributes)),
        ("count", DWORD),
        ("reserved", DWORD),
    )


class JobLimits(Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("times", c_uint64 * 2),
        ("flags", DWORD),
        ("working_set", c_size_t * 2),
        ("processes", DWORD),
        ("affinity", c_size_t),
        ("scheduling", DWORD * 2),
        ("io_counters", c_uint64 * 6),
        ("process_memory", c_size_t),
        ("job_memory", c_size_t),
        ("peaks", c_size_t * 2),
    )


class JobProcesses(Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (("assigned", DWORD), ("listed", DWORD), ("pids", c_size_t * 16384))


def _bind(library: Any, name: str, *arguments: Any, result: Any = BOOL, failure: int = 0) -> Any:
    def check(value: int | None, *_: object) -> int | None:
        if (value or 0) == failure:
            number = ctypes.get_last_error()
            raise ctypes.WinError(number, f"{name}: {ctypes.FormatError(number)}")
        return value

    function = library[name]
    function.argtypes, function.restype, function.errcheck = arguments, result, check
    return function


CreateJobObject = _bind(_kernel32, "CreateJobObjectW", LPVOID, LPCWSTR, result=HANDLE)
SetInformationJobObject = _bind(_kernel32, "SetInformationJobObject", HANDLE, c_int, LPVOID, DWORD)
QueryInformationJobObject = _bind(
    _kernel32, "QueryInformationJobObject", HANDLE, c_int, LPVOID, DWORD, LPVOID
)
AssignProcessToJobObject = _bind(_kernel32, "AssignProcessToJobObject", HANDLE, HANDLE)
TerminateJobObject = _bind(_kernel32, "TerminateJobObject", HANDLE, UINT)
CreateEvent = _bind(_kernel32, "CreateEventW", LPVOID, BOOL, BOOL, LPCWSTR, result=HANDLE)
SetEvent = _bind(_kernel32, "SetEvent", HANDLE)
ResetEvent = _bind(_kernel32, "ResetEvent", HANDLE)
InitializeProcThreadAttributeList = _bind(
    _kernel32, "InitializeProcThreadAttributeList", LPVOID, DWORD, DWORD, LPVOID
)
UpdateProcThreadAttribute = _bind(
    _kernel32,
    "UpdateProcThreadAttribute",
    *(LPVOID, DWORD, c_size_t, LPVOID, c_size_t, LPVOID, LPVOID),
)
# It returns nothing, so no value means failure.
DeleteProcThreadAttributeList = _bind(
    _kernel32, "DeleteProcThreadAttributeList", LPVOID, result=None, failure=-1
)
CreateProcess = _bind(
    _kernel32,
    "CreateProcessW",
    *(LPCWSTR, LPWSTR, LPVOID, LPVOID, BOOL, DWORD, LPVOID, LPCWSTR, LPVOID, LPVOID),
)
ResumeThread = _bind(_kernel32, "ResumeThread", HANDLE, result=c_int, failure=-1)
OpenProcessToken = _bind(_advapi32, "OpenProcessToken", HANDLE, DWORD, LPVOID)
GetTokenInformation = _bind(_advapi32, "GetTokenInformation", HANDLE, c_int, LPVOID, DWORD, LPVOID)
ConvertStringSidToSid = _bind(_advapi32, "ConvertStringSidToSidW", LPCWSTR, LPVOID)
