"""What Qt needs from a Linux system, and the command that installs it."""

import ctypes
import os
import sys
from importlib.util import find_spec

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 libxcb-util1 "
    "libxcb-xkb1 libgomp1 fonts-dejavu-core"
)
FEDORA_PACKAGES = (
    "mesa-libEGL mesa-libGL fontconfig dbus-libs libxkbcommon-x11 xcb-util-cursor xcb-util-wm "
    "xcb-util-image xcb-util-keysyms xcb-util-renderutil"
)


def what_is_missing() -> str:
    """Asked first, because Qt aborts the process when it cannot reach the screen."""
    if sys.platform != "linux":
        return ""
    platform = os.environ.get("QT_QPA_PLATFORM")
    if not (platform or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return (
            "The window cannot open, because there is no screen: DISPLAY is not set.\n"
            "Run this in a desktop session, or see `desktop-agent --help` for the command line."
        )
    return missing_library("offscreen" if platform == "offscreen" else "xcb")


def missing_library(platform: str, outcome: str = "The window cannot open") -> str:
    pyside = find_spec("PySide6")
    assert pyside is not None
    qt = os.path.join(os.path.dirname(pyside.origin or ""), "Qt")
    try:
        ctypes.CDLL(os.path.join(qt, "plugins", "platforms", f"libq{platform}.so"))
    except OSError as error:
        return (
            f"{outcome}, because a system library is missing: {error}\n"
            f"On Debian or Ubuntu: sudo apt-get install {DEBIAN_PACKAGES}\n"
            f"On Fedora: sudo dnf install {FEDORA_PACKAGES}"
        )
    return ""
