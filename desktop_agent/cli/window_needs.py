"""What Qt needs from a Linux system, and the command that installs it."""

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 libxcb-util1 "
    "libxcb-xkb1 fonts-dejavu-core"
)
FEDORA_PACKAGES = (
    "mesa-libEGL mesa-libGL fontconfig dbus-libs libxkbcommon-x11 xcb-util-cursor xcb-util-wm "
    "xcb-util-image xcb-util-keysyms xcb-util-renderutil"
)


def missing_library(error: Exception) -> str:
    return (
        f"The window cannot open, because a system library is missing: {error}\n"
        f"On Debian or Ubuntu: sudo apt-get install {DEBIAN_PACKAGES}\n"
        f"On Fedora: sudo dnf install {FEDORA_PACKAGES}"
    )
