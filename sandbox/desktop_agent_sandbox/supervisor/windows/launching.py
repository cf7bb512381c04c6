"""Starting a process in an AppContainer, and making sure that it is in one."""

import _winapi
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ctypes import addressof, byref, c_size_t, create_string_buffer, create_unicode_buffer, sizeof
from ctypes.wintypes import DWORD, HANDLE, LPVOID
from typing import Any

from desktop_agent_sandbox.protocol.layout import FOLDER
from desktop_agent_sandbox.supervisor.windows import api

assert sys.platform == "win32"

CREATE_SUSPENDED, EXTENDED_STARTUPINFO_PRESENT = 0x4, 0x80000
HANDLE_LIST, SECURITY_CAPABILITIES = 0x20002, 0x20009
SE_GROUP_ENABLED = 0x4
TOKEN_QUERY, TOKEN_IS_APP_CONTAINER = 0x8, 29


def start_in_container(
    container: str, capabilities: Sequence[str], command: Sequence[str], handles: Sequence[int]
) -> api.ProcessInformation:
    """Start a suspended process. The container and its capabilities are given as SIDs."""
    granted = (api.SidAndAttributes * len(capabilities))(
        *(api.SidAndAttributes(_sid(each), SE_GROUP_ENABLED) for each in capabilities)
    )
    security = api.SecurityCapabilities(_sid(container), granted or None, len(granted))
    started = start_suspended(command, handles, {SECURITY_CAPABILITIES: security})
    try:
        # A system that does not know the attribute can start the program all the same.
        if not _is_contained(started.process):
            raise OSError("The system started Python outside the AppContainer, so it was ended.")
    except OSError:
        _winapi.TerminateProcess(started.process, 1)
        raise
    return started


def start_suspended(
    command: Sequence[str], handles: Sequence[int], attributes: Mapping[int, Any]
) -> api.ProcessInformation:
    """It inherits `handles` alone. The first three are its standard input, output and error."""
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    # The list only points at these, so they must outlive it.
    values = {HANDLE_LIST: (HANDLE * len(handles))(*handles), **attributes}
    size = c_size_t()
    # This call only tells the size, and always fails.
    with suppress(OSError):
        api.InitializeProcThreadAttributeList(None, len(values), 0, byref(size))
    listed = create_string_buffer(size.value)
    api.InitializeProcThreadAttributeList(listed, len(values), 0, byref(size))
    try:
        for key, value in values.items():
            api.UpdateProcThreadAttribute(listed, 0, key, byref(value), sizeof(value), None, None)
        startup = api.StartupInfo(
            size=sizeof(api.StartupInfo),
            flags=subprocess.STARTF_USESTDHANDLES,
            standard_handles=tuple(handles[:3]),
            attributes=addressof(listed),
        )
        line = create_unicode_buffer(subprocess.list2cmdline(command))
        flags = CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT | subprocess.CREATE_NO_WINDOW
        started = api.ProcessInformation()
        api.CreateProcess(
            command[0], line, None, None, True, flags, None, FOLDER, byref(startup), byref(started)
        )
    finally:
        api.DeleteProcThreadAttributeList(listed)
    return started


def _sid(text: str) -> LPVOID:
    sid = LPVOID()
    api.ConvertStringSidToSid(text, byref(sid))
    return sid


def _is_contained(process: int) -> bool:
    token, answer, size = HANDLE(), DWORD(), DWORD()
    api.OpenProcessToken(process, TOKEN_QUERY, byref(token))
    try:
        api.GetTokenInformation(
            token, TOKEN_IS_APP_CONTAINER, byref(answer), sizeof(answer), byref(size)
        )
    finally:
        _winapi.CloseHandle(token.value or 0)
    return bool(answer.value)
