"""Which libraries an export needs, at the versions that the sandbox had."""

import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from desktop_agent.engines.recipe import LOCK_FILE, OCR_LOCK_FILE
from desktop_agent.events import Chart
from desktop_agent.export.carrying import preloads, sources
from desktop_agent.export.record import Record
from desktop_agent_sandbox.protocol.fonts import FONTS
from desktop_agent_sandbox.protocol.steps import Environment

IMPORT = r"(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+))"
LOCKED = re.compile(r"(?m)^([\w.-]+)(==[^\\\n]+)")
LIBRARY_OF = {
    "PIL": "pillow",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "mpl_toolkits": "matplotlib",
    "openpyxl": "paper-xlsx",
    "mt940": "mt-940",
    "pdfminer": "pdfminer-six",
    "pptx": "python-pptx",
    "sklearn": "scikit-learn",
}
CHARTS = re.compile(r"\b(plt|matplotlib|seaborn|write_pdf)\b|\.(plot|hist|boxplot)\b")
# What a library loads by itself, by the sign in the code that it will.
IMPLIED = {
    r"(?s)\baltair\b.*\.save\(": "vl-convert-python",
    r"(?s)\baltair\b.*\.(show|display)\(": "ipython",
    r"\bwrite_table\b": "xlsxwriter",
    r"\b(write_pdf|update_table)\b": "lxml",
    r"(?s)pptx.*\bwrite_pdf\b|\bwrite_pdf\b.*pptx": "betteroffice-pptx",
    r"\b(read_excel|to_excel|ExcelFile|ExcelWriter)\b": "paper-xlsx",
    r"\b(to_excel|ExcelWriter)\b": "xlsxwriter",
    r"\bcalamine\b": "python-calamine",
    r"\b(read_html|read_xml|to_xml|to_excel|ExcelWriter|openpyxl|xlsxwriter)\b": "lxml",
    r"\b(kde|density|kdeplot|clustermap|spearman|kendall|interpolate)\b": "scipy",
    r"\.(df|fetchdf|to_df|to_pandas|fetchnumpy)\(": "pandas",
    r"\.(arrow|to_arrow_table|fetch_arrow_table)\(": "pyarrow",
    r"\bcarried\.ipython\(": "ipython",
}
# What a reader loads, by a file's suffix or by the format that it turned out to have.
READERS = {
    r"xls[xmb]?|ods": "python-calamine",
    r"xls": "xlrd",
    r"m?html?|mht|archive|ods|do[ct][xm]|pp[ts][xm]|statement": "lxml",
    r"statement": "mt-940",
    r"pdf": "pypdfium2",
    r"z?sav|dta|sas7bdat|xpt|spss|stata|sas": "pyreadstat",
}
OCR_LIBRARIES = {"onnxruntime", "opencv-python-headless", "rapidocr"}
# Needed only where a workbook is read or saved.
CALCULATORS = {"betteroffice-xlsx", "cellrune", "formulon", "wasmtime"}


def draws_charts(record: Record, code: str) -> bool:
    shown = (display for step in record.work for display in step.result.displays)
    return bool(CHARTS.search(code)) or any(isinstance(display, Chart) for display in shown)


def requirements(record: Record, code: str) -> list[str]:
    """The pinned libraries for `code`: the steps as they are exported, without comments."""
    charts = draws_charts(record, code)
    names = _imported(rf"\b{IMPORT}", [code, *preloads(code)])
    names |= _imported(rf"(?m)^{IMPORT}", sources(code, charts).values()) - {*READERS.values()}
    names |= {library for sign, library in IMPLIED.items() if re.search(sign, code)}
    names |= {"matplotlib"} if charts else set()
    if re.search(r"\b(read_table|read_text|run_sql|duckdb|read_excel|ExcelFile)\b", code):
        formats = _formats_read(record)
        names |= {name for kind, name in READERS.items() if re.search(rf" ({kind}) ", formats)}
    written = (file.path for step in record.work for file in step.result.files)
    if not re.search(r"(?i)xls[xm]\b", " ".join([_formats_read(record), *written])):
        names -= CALCULATORS
    # Labels come from the data, so the code does not tell which scripts they are in.
    names |= {font.package for font in FONTS if charts}
    if "pandas" in names:
        # With it, pandas keeps text in another way, and reads Parquet.
        names.add("pyarrow")
    environment = _environment(record)
    recorded = environment.packages if environment else {}
    pins = {f"{name}=={recorded[name]}" for name in names & recorded.keys()}
    pins |= locked(LOCK_FILE, names - recorded.keys())
    if " by ocr " in _formats_read(record):
        pins |= locked(OCR_LOCK_FILE, OCR_LIBRARIES)
    added = environment.added if environment else {}
    return sorted(pins | {f"{name}=={version}" for name, version in added.items()})


def locked(file: Path, names: Collection[str]) -> set[str]:
    """The pins that a lock file has for these libraries."""
    found = LOCKED.findall(file.read_text("utf-8"))
    return {name + pin.strip() for name, pin in found if name in names}


def python_version(record: Record) -> str:
    environment = _environment(record)
    parts = environment.python.split(".") if environment else map(str, sys.version_info)
    return ".".join(list(parts)[:2])


def _environment(record: Record) -> Environment | None:
    return next(filter(None, (run.end.environment for run in reversed(record.runs))), None)


def _imported(pattern: str, texts: Iterable[str]) -> set[str]:
    lists = (one or several for text in texts for one, several in re.findall(pattern, text))
    modules = {re.split(r"[. ]", each.strip())[0] for names in lists for each in names.split(",")}
    return {LIBRARY_OF.get(module, module.lower().replace("_", "-")) for module in modules}


def _formats_read(record: Record) -> str:
    words = []
    for read in (read for step in record.work for read in step.result.reads):
        # In an archive, the sheet's name holds that of the file.
        words += re.findall(r"\.(\w+)", f"{read.path} {read.sheet}")
        words += [w for n in read.notes if n.kind == "format" for w in re.findall(r"\w+", n.text)]
    return f" {' '.join(words).lower()} "
