"""The app's own code that an export takes along, and the lines that load it.

The sandbox's source is read as text, since the host may not import it.
"""

import base64
import io
import re
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from desktop_agent.engines.recipe import GUEST_PACKAGE

PACKAGE = "carried"
# The names that the kernel preloads, and where each comes from.
ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
FUNCTIONS = {
    "read_table": "tables.reading",
    "read_text": "tables.text_reading",
    "read_sql": "queries.reading",
    "write_table": "tables.writing",
    "update_table": "tables.updating",
    "write_pdf": "documents.printing",
    "run_sql": "sql.running",
    "run_javascript": "javascript.running",
}
# What the sandbox changes in a library so that a file always gives the same table, and an edit
# keeps the rest of a workbook, by the words of the code that need it.
INSTALLS = {
    "duckdb": "sql.from_python",
    "concat": "codes",
    "to_excel|ExcelWriter|openpyxl|xlsxwriter|update_table": "workbook.hooks",
}
# What a module reads beside itself.
BESIDE = {"javascript/running.py": "javascript/runner.js"}
IN_PLACE_OF = {"remote/link.py": Path(__file__).with_name("direct_link.py")}
CHART_STYLE = ["kernel.style", "kernel.vega_fonts"]
FORMULA_GUARDS = "formulas.guards"
SAVES_CELLS = re.compile(r"\b(to_excel|to_csv|ExcelWriter|openpyxl|xlsxwriter)\b")
GUEST_IMPORT = re.compile(rf"from {GUEST_PACKAGE.name}\.([\w.]+) import (\([^)]*\)|.*)")

UNPACK = f"""\
def _unpack(packed):
    import atexit, base64, io, shutil, sys, tempfile, zipfile

    folder = tempfile.mkdtemp(prefix="{PACKAGE}-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(folder)
    sys.path.insert(0, folder)
"""


def preloads(code: str) -> list[str]:
    """The lines that stand in for the names and guards which `code` found ready in the sandbox."""
    words = set(re.findall(r"\w+", code))
    lines = [f"import {module} as {name}" for name, module in ALIASES.items() if name in words]
    lines += [f"from {PACKAGE}.{FUNCTIONS[name]} import {name}" for name in _functions(code)]
    if SAVES_CELLS.search(code):
        lines += [f"from {PACKAGE}.{FORMULA_GUARDS} import guard_all", "guard_all()"]
    for module in _installs(code):
        lines += [f"import {PACKAGE}.{module}", f"{PACKAGE}.{module}.install()"]
    return lines


def sources(code: str, charts: bool) -> dict[str, str]:
    """The files of the `carried` package that `code` needs, by their paths."""
    found = {"__init__.py": Path(__file__).with_name("standins.py").read_text("utf-8")}
    wanted = [FUNCTIONS[name] for name in _functions(code)] + CHART_STYLE * charts
    wanted += [FORMULA_GUARDS] * bool(SAVES_CELLS.search(code)) + _installs(code)
    while wanted:
        place = wanted.pop().replace(".", "/")
        path = f"{place}/__init__.py" if (GUEST_PACKAGE / place).is_dir() else f"{place}.py"
        if found.get(path) or not (GUEST_PACKAGE / path).is_file():
            continue
        text = IN_PLACE_OF.get(path, GUEST_PACKAGE / path).read_text("utf-8")
        found[path] = renamed(text)
        if beside := BESIDE.get(path):
            found[beside] = (GUEST_PACKAGE / beside).read_text("utf-8")
        # Left empty unless it is imported from, as it may bring what only the app needs.
        found.setdefault(Path(path).with_name("__init__.py").as_posix(), "")
        for module, names in GUEST_IMPORT.findall(text):
            wanted += [module, *(f"{module}.{name}" for name in re.findall(r"\b[a-z_]+\b", names))]
    return found


def renamed(source: str) -> str:
    """With its imports pointed at the `carried` package."""
    return source.replace(GUEST_PACKAGE.name, PACKAGE).replace("desktop_agent.connections", PACKAGE)


def packed(files: dict[str, str]) -> str:
    """The files as a ZIP archive in Base64, which is the same whenever they are."""
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        for path, text in sorted(files.items()):
            archive.writestr(ZipInfo(f"{PACKAGE}/{path}"), text, ZIP_DEFLATED, 9)
    return base64.b64encode(data.getvalue()).decode()


def _functions(code: str) -> list[str]:
    return [name for name in FUNCTIONS if re.search(rf"(?<!pd\.)\b{name}\b", code)]


def _installs(code: str) -> list[str]:
    return [module for word, module in INSTALLS.items() if re.search(rf"\b({word})\b", code)]
