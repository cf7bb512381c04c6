"""What goes into the bundle: the app, the standard library and every locked library, each whole.

Following imports would miss much. litellm, tiktoken and keyring load modules by name, and a
person's own tool may import anything. It would also take minutes.
"""

import compileall
import re
import shutil
import sys
import tomllib
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path, PurePath
from py_compile import PycInvalidationMode

from product import CHECKOUT, RELEASE_ADDRESS, WORK

# Where it goes, where it is, and PyInstaller's name for its kind.
Entry = tuple[str, str, str]

# PyInstaller's hooks know how to lay these out, and which parts are needed.
HOOKED = ("pyside6-essentials", "shiboken6", "pywin32")
# What docker, mcp and nbformat take from pywin32.
WINDOWS_MODULES = ["pywintypes", "win32api", "win32con", "win32event", "win32file", "win32job"]
WINDOWS_MODULES += ["win32pipe", "win32security", "ntsecuritycon"]
# For terminals, other toolkits and Python's own upkeep. readline and gdbm are also GPL.
UNWANTED_STANDARD = re.compile(
    r"_?(curses.*|tkinter|crypt)|_g?dbm|turtle.*|idlelib|readline|nis|ossaudiodev|lib2to3"
    r"|ensurepip|venv|pydoc_data|antigravity|this"
)
# Qt's plugins bring these in. Some of them are GPL only, and a window of widgets needs none.
UNWANTED_QT = re.compile(
    r"(?i)^(libQt6|Qt|PySide6).*(quick|qml|virtualkeyboard|pdf\b|egl(fs|device)|compositor|vnc"
    r"|linuxfb|minimalegl|vkkhr|opengl32sw|[\\/](translations|generic|tls|networkinformation)[\\/])"
)
BINARY = re.compile(r".*\.(so(\.[\d.]+)?|pyd|dll|dylib)")
NOT_FOR_RUNNING = (".pyc", ".pyi", ".pyx", ".pxd", ".c", ".h", ".cpp", ".pth", ".typed")


def own_packages() -> list[Path]:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    return [CHECKOUT / package for package in wheel["packages"]]


def own_files() -> list[Entry]:
    """Plain files, as in the wheel: the sandbox mounts some, and exports quote others."""
    stage = WORK / "own"
    shutil.rmtree(stage, ignore_errors=True)
    for package in own_packages():
        shutil.copytree(package, stage / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    if RELEASE_ADDRESS:
        (stage / "desktop_agent/service/release-address.txt").write_text(RELEASE_ADDRESS, "utf-8")
    # Installers change files' times, which would otherwise make the bytecode stale.
    unchecked = PycInvalidationMode.UNCHECKED_HASH
    if not compileall.compile_dir(stage, stripdir=stage, quiet=1, invalidation_mode=unchecked):
        sys.exit("The app's source does not compile.")
    files = filter(Path.is_file, stage.rglob("*"))
    return [(str(file.relative_to(stage)), str(file), "DATA") for file in files]


def hooked_modules() -> list[str]:
    sources = (file for package in own_packages() for file in package.rglob("*.py"))
    qt = {name for file in sources for name in re.findall(rb"PySide6\.Qt\w+", file.read_bytes())}
    return [*sorted(map(bytes.decode, qt)), *(WINDOWS_MODULES if sys.platform == "win32" else ())]


def standard_modules() -> Iterator[str]:
    for name in sorted(sys.stdlib_module_names):
        # distutils would bring setuptools, which replaces it.
        if name == "distutils" or UNWANTED_STANDARD.fullmatch(name):
            continue
        if spec := find_spec(name):
            yield name
            for folder in map(Path, spec.submodule_search_locations or ()):
                for file in sorted(folder.rglob("*.py")):
                    module = _module_name(file.relative_to(folder.parent))
                    if module and "test" not in module.split("."):
                        yield module


def unwanted_modules() -> list[str]:
    return sorted(filter(UNWANTED_STANDARD.fullmatch, sys.stdlib_module_names))


def library_files() -> list[Entry]:
    locked = re.findall(r"(?m)^([\w.-]+)==", (CHECKOUT / "requirements/app.lock").read_text())
    entries: list[Entry] = []
    for name in sorted(set(locked) - set(HOOKED)):
        # The lock also names what only other systems need.
        for library in metadata.distributions(name=name):
            entries += filter(None, map(_entry, library.files or ()))
    modules = {name for name, _, kind in entries if kind == "PYMODULE"}
    parents = {name.rsplit(".", up)[0] for name in modules for up in range(name.count(".") + 1)}
    return entries + [(namespace, "-", "PYMODULE") for namespace in sorted(parents - modules)]


def _entry(file: metadata.PackagePath) -> Entry | None:
    place, source = str(Path(file)), str(file.locate())
    if file.parts[0] == ".." or file.suffix in NOT_FOR_RUNNING:
        return None
    if file.suffix == ".py":
        module = _module_name(file)
        return (module, source, "PYMODULE") if module else None
    return place, source, "BINARY" if BINARY.fullmatch(file.name) else "DATA"


def _module_name(file: PurePath) -> str | None:
    parts = [part for part in file.with_suffix("").parts if part != "__init__"]
    return None if parts[-1] == "__main__" or "." in "".join(parts) else ".".join(parts)
