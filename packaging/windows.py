"""The Windows installers, made by NSIS: for one user, and for all."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

from product import BUNDLE, COMMAND, HERE, LICENCES, NAME, OUTPUT, VERSION, WORK, run

# Of a certificate in the user's store. Without one, nothing is signed.
THUMBPRINT = os.environ.get("WINDOWS_SIGNING_THUMBPRINT")
TIME_SERVER = "http://timestamp.digicert.com"
PROGRAMS = Path(os.environ.get("PROGRAMFILES(X86)", ""))
NUMBERS = (*map(int, re.findall(r"\d+", VERSION)[:3]), 0)
VERSION_RESOURCE = f"""VSVersionInfo(
    ffi=FixedFileInfo(filevers={NUMBERS}, prodvers={NUMBERS}),
    kids=[
        StringFileInfo([StringTable("040904B0", [
            StringStruct("FileDescription", "{NAME}"),
            StringStruct("FileVersion", "{VERSION}"),
            StringStruct("ProductName", "{NAME}"),
            StringStruct("ProductVersion", "{VERSION}"),
        ])]),
        VarFileInfo([VarStruct("Translation", [0x409, 0x4B0])]),
    ],
)"""


def version_resource() -> Path:
    file = WORK / "version-resource.txt"
    file.write_text(VERSION_RESOURCE, "utf-8")
    return file


def installer(all_users: bool, settings: tuple[str, ...] = ("SetCompressor /SOLID lzma",)) -> Path:
    """`settings` are commands of NSIS, which come before the script's."""
    _sign_programs()
    setup = OUTPUT / f"{COMMAND}-{VERSION}-windows{'-all-users' * all_users}-setup.exe"
    values = {
        "ALL_USERS": int(all_users),
        "VERSION": VERSION,
        "VERSION_NUMBERS": ".".join(map(str, NUMBERS)),
        "BUNDLE": BUNDLE,
        "LICENCES": LICENCES,
        "ICON": WORK / f"{COMMAND}.ico",
        "OUTPUT": setup,
    }
    makensis = shutil.which("makensis") or PROGRAMS / "NSIS/makensis.exe"
    options = [*(f"-D{k}={v}" for k, v in values.items()), *(f"-X{each}" for each in settings)]
    run(makensis, "-V2", "-WX", *options, HERE / "windows.nsi")
    _sign(setup)
    return setup


@cache
def _sign_programs() -> None:
    _sign(*BUNDLE.rglob("*.exe"))


def _sign(*files: Path) -> None:
    if THUMBPRINT:
        signtool = max(PROGRAMS.glob("Windows Kits/10/bin/*/x64/signtool.exe"), default="signtool")
        options = ["/sha1", THUMBPRINT, "/fd", "SHA256", "/tr", TIME_SERVER, "/td", "SHA256"]
        run(signtool, "sign", *options, *files)
