"""Marks for the tests that only some systems can run."""

import ctypes
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.cdll.ntdll, "wine_get_version")

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It is about Linux")
only_on_windows = pytest.mark.skipif(not WINDOWS, reason="It is about Windows")


def needs_unix(what):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {what}")


def wine_lacks(what):
    return pytest.mark.skipif(WINE, reason=f"Wine has no {what}")


needs_links = needs_unix("links that any user may make")
needs_modes = needs_unix("modes and owners")
