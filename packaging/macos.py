"""The macOS disk image, and the signing of what PyInstaller has not signed."""

import os
import platform
import shutil
from pathlib import Path

from product import COMMAND, FROZEN, HERE, LICENCES, NAME, OUTPUT, VERSION, WORK, run

APP = FROZEN / f"{NAME}.app"
IDENTIFIER = "app.desktop-agent"
# A Developer ID in the keychain. Without one, the app gets a signature that names nobody.
IDENTITY = os.environ.get("MACOS_SIGNING_IDENTITY") or None
# A name given to `notarytool store-credentials`.
NOTARY_PROFILE = os.environ.get("MACOS_NOTARY_PROFILE")
# How a file of machine code begins: for one processor, or for several.
MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def adopt(python: Path) -> None:
    """Make the sandbox's Python, which lies in Resources, a part of the signed app."""
    # The app looks in Frameworks, where a signature allows nothing but code and links.
    (APP / "Contents/Frameworks" / python.name).symlink_to(f"../Resources/{python.name}")
    files = [file for file in python.rglob("*") if file.is_file() and not file.is_symlink()]
    code = [file for file in files if file.read_bytes().startswith(MACH_O)]
    _sign("sandbox-python.plist", *code)
    _sign("entitlements.plist", APP)


def _sign(entitlements: str, *files: Path) -> None:
    signer = [IDENTITY, "--timestamp", "--options=runtime"] if IDENTITY else ["-"]
    run("codesign", "--force", "--sign", *signer, "--entitlements", HERE / entitlements, *files)


def disk_image() -> Path:
    root = WORK / "dmg"
    shutil.rmtree(root, ignore_errors=True)
    # It keeps the links and attributes that the signature covers.
    run("ditto", APP, root / APP.name)
    (root / "Applications").symlink_to("/Applications")
    shutil.copyfile(LICENCES, root / LICENCES.name)
    image = OUTPUT / f"{COMMAND}-{VERSION}-macos-{platform.machine()}.dmg"
    run("hdiutil", "create", "-ov", "-format", "ULMO", "-volname", NAME, "-srcfolder", root, image)
    if IDENTITY:
        run("codesign", "--timestamp", "--sign", IDENTITY, image)
    if NOTARY_PROFILE:
        run("xcrun", "notarytool", "submit", image, "--keychain-profile", NOTARY_PROFILE, "--wait")
        run("xcrun", "stapler", "staple", image)
    return image
