"""Tables inside PDF documents."""

import re
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError, damaged, encrypted
from desktop_agent_sandbox.tables.limits import MAX_PDF_PAGES
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Part, Sheet, sheet_of
from desktop_agent_sandbox.tables.values.cells import has_values

Rows = list[list[str]]

_SAMPLE_PAGES = 2


def _name(number: int, count: int) -> str | None:
    return f"Table {number}" if count > 1 else None


def open_pdf(path: Path) -> Any:
    import logging

    import pdfplumber

    # It warns on standard error of every oddity in a page.
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        return pdfplumber.open(path)
    except Exception as error:
        if re.search("Password|Encrypt", repr(error)):
            raise encrypted("PDF") from None
        raise damaged("PDF", error) from None


def pdf_parts(path: Path, options: Options) -> list[Part]:
    tables: list[tuple[Rows, bool]] = []
    has_text = continues = False
    with open_pdf(path) as document:
        pages = document.pages
        cut = bool(options.sample) and not options.count and len(pages) > _SAMPLE_PAGES
        if len(pages) > MAX_PDF_PAGES and not cut:
            raise TableError(f"This PDF has over {MAX_PDF_PAGES:,} pages. Split it first.")
        for page in pages[:_SAMPLE_PAGES] if cut else pages:
            has_text |= bool(page.chars)
            ruled = [rows for rows in _ruled_tables(page) if len(rows[0]) > 1]
            found = ruled or _aligned_tables(page)
            for index, rows in enumerate(found):
                if continues and not index and _runs_on(tables[-1][0], rows):
                    tables[-1][0].extend(rows)
                else:
                    tables.append((rows, bool(ruled)))
            continues = bool(found)
            page.close()
    if not has_text:
        raise NoTableError("This PDF holds pictures and no text, as a scan does. It needs OCR.")
    if not tables:
        where = " on its first pages" * cut
        raise NoTableError(f"This PDF has no table{where}. Read its text with pdfplumber.")

    def load(rows: Rows, ruled: bool) -> Sheet:
        sheet = sheet_of(rows)
        sheet.unread = None if cut else 0
        if not ruled:
            text = "Columns were guessed from how the text lines up; compare with the PDF"
            sheet.notes.append(Note("ambiguous", text))
        return sheet

    return [Part(_name(n, len(tables)), partial(load, *t)) for n, t in enumerate(tables, 1)]


def _runs_on(earlier: Rows, rows: Rows) -> bool:
    return len(rows[0]) == len(earlier[0]) and (rows[0] in earlier[:3] or has_values(rows[0]))


def _ruled_tables(page: Any) -> list[Rows]:
    return [
        [[" ".join((cell or "").split()) for cell in row] for row in table]
        for table in page.extract_tables()
    ]


def _aligned_tables(page: Any) -> list[Rows]:
    """Runs of lines with wide gaps in them, in a page that draws no grid."""
    from pdfplumber.utils.clustering import cluster_objects

    lines = [_phrases(words) for words in cluster_objects(page.extract_words(), "top", 3)]
    # One short line between two rows, such as a wrapped cell, does not end the table.
    gapped = [False, *(len(line) > 1 for line in lines), False]
    inside = [gapped[n + 1] or (gapped[n] and gapped[n + 2]) for n in range(len(lines))]
    tables = []
    for is_table, run in groupby(zip(inside, lines, strict=True), key=lambda pair: pair[0]):
        rows = _in_columns([line for _, line in run]) if is_table else []
        if len(rows) > 1 and len(rows[0]) > 1 and sum(map(has_values, rows)) * 2 >= len(rows):
            tables.append(rows)
    return tables


def _phrases(words: list[dict[str, Any]]) -> list[dict[str, Any]]:
    phrases: list[dict[str, Any]] = []
    for word in sorted(words, key=lambda word: word["x0"]):
        if phrases and word["x0"] - phrases[-1]["x1"] < 0.7 * (word["bottom"] - word["top"]):
            phrases[-1] |= {"x1": word["x1"], "text": f"{phrases[-1]['text']} {word['text']}"}
        else:
            phrases.append(dict(word))
    return phrases


def _in_columns(lines: list[list[dict[str, Any]]]) -> Rows:
    most = max(map(len, lines))
    full = [line for line in lines if len(line) == most]
    spans = [
        (min(p["x0"] for p in column), max(p["x1"] for p in column))
        for column in zip(*full, strict=True)
    ]
    rows = []
    for line in lines:
        row = [""] * most
        for phrase in line:
            overlaps = [min(x1, phrase["x1"]) - max(x0, phrase["x0"]) for x0, x1 in spans]
            index = overlaps.index(max(overlaps))
            row[index] = f"{row[index]} {phrase['text']}".strip()
        rows.append(row)
    return rows
