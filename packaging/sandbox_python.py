"""The Python that runs the model's code on Windows and macOS, since a frozen app has none to lend.

It is a copy of the Python that makes the build, without pip and without any library.
"""

import shutil
import sys
import sysconfig
from pathlib import Path

from product import run

FOLDER = "sandbox-python"
PROGRAM = "python.exe" if sys.platform == "win32" else "bin/python3"
# What compiles extensions, draws with Tk, or serves Python's own upkeep.
UNWANTED = shutil.ignore_patterns(
    *("site-packages", "ensurepip", "pip*3*", "pip", "Scripts", "Tools", "conda-meta", "share"),
    *("include", "libs", "pkgconfig", "config-3*", "*.lib", "*.a", "*.pdb", "__pycache__"),
    *("tcl*", "tk*", "itcl*", "thread[0-9]*", "libtcl*", "libtk*", "wish*", "_tkinter*"),
    *("turtle*", "idle*", "test", "lib2to3", "2to3*"),
)
TRIAL = """
import bz2, ctypes, lzma, os, pyexpat, sqlite3, ssl, sys, zlib
assert os.path.samefile(sys.prefix, sys.argv[1]), "This Python works only where it was installed."
"""


def copy_into(bundle: Path) -> Path:
    target = bundle / FOLDER
    shutil.copytree(sys.base_prefix, target, symlinks=True, ignore=UNWANTED)
    if sys.platform == "win32":
        # DuckDB and others need the C++ runtime, which only an administrator can add to Windows.
        for library in Path(sysconfig.get_path("platlib")).glob("shiboken6/msvcp140*.dll"):
            shutil.copy(library, target)
    python = [target / PROGRAM, "-I", "-B"]
    run(*python, "-c", TRIAL, target)
    # The sandbox cannot write here, and installers change files' times.
    run(*python, "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", target)
    return target
