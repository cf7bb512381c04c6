"""Comparing two versions of a file, or describing a lone one, in the way that suits its kind."""

import csv
import filecmp
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from msgspec.structs import replace

from desktop_agent_sandbox.documents.pictures import MOST_PIXELS, as_png, fitted, open_picture
from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.protocol.text import counted, file_size
from desktop_agent_sandbox.review import limits, sheets
from desktop_agent_sandbox.review.documents import compare_documents, describe_document
from desktop_agent_sandbox.review.formats import File, Format, file_at
from desktop_agent_sandbox.review.limits import Deadline, TooLarge
from desktop_agent_sandbox.review.tables import compare_tables, describe_sheets
from desktop_agent_sandbox.review.text import (
    compare_lines,
    count_changed_lines,
    count_lines,
    read_text,
    storage_changes,
)
from desktop_agent_sandbox.review.workbooks import read_workbook
from desktop_agent_sandbox.workbook.charts import Chart, read_charts
from desktop_agent_sandbox.workbook.features import (
    FORMULAS,
    Feature,
    count_features,
    lost_features,
    stores_results,
)

_TEXTS = {"delimited", "text"}
_TABLES = {"workbook", "spreadsheet", "parquet", "delimited"}
_NAMES: dict[Format, str] = {
    "workbook": "an Excel workbook",
    "spreadsheet": "an xls, xlsb or ods workbook",
    "parquet": "a Parquet table",
    "delimited": "plain text",
    "text": "plain text",
    "image": "an image",
    "document": "a document",
    "other": "of an unknown kind",
}
_FEATURES_IN_SUMMARY = 3
_RESULTS_GONE = (
    "The formulas' results are no longer stored. Your spreadsheet program recalculates them on "
    "opening. Until you save the file there, other programs see those cells as empty."
)
_THUMBNAIL_PIXELS = 640


def describe(path: Path, is_new: bool) -> Comparison:
    deadline = Deadline()
    file = file_at(path, path.suffix.lower())
    if not path.stat().st_size:
        return Comparison("other", "Empty")
    try:
        if file.format in _TABLES:
            return Comparison("table", describe_sheets(_sheets(file, deadline, values_only=True)))
        if file.format == "text":
            lines = read_text(file).lines()
            diff = compare_lines([] if is_new else lines, lines if is_new else [], deadline).diff
            return Comparison("text", counted(len(lines), "line"), diff=diff)
    except (TooLarge, csv.Error):
        if file.format in _TEXTS:
            return Comparison("other", counted(count_lines(path, deadline), "line"))
    if file.format == "document":
        return describe_document(path)
    if file.format == "image":
        size, png = _picture(path)
        before, after = (b"", png) if is_new else (png, b"")
        return Comparison("image", size, before_png=before, after_png=after)
    return Comparison("other", sizes(path))


def compare(before: Path, after: Path, listed: int) -> Comparison:
    """The comparison of two files, which lists at most `listed` cells and rows."""
    deadline = Deadline()
    suffix = (after.suffix or before.suffix).lower()
    old, new = (file_at(path, suffix) for path in (before, after))
    if old.format == new.format == "document":
        return _compare_documents(before, after, deadline)
    had, has = _features(old, deadline), _features(new, deadline)
    try:
        result = _compare_contents(old, new, bool(had[FORMULAS] or has[FORMULAS]), listed, deadline)
    except csv.Error:
        result = compare_lines(read_text(old).lines(), read_text(new).lines(), deadline)
    except TooLarge:
        if {old.format, new.format} <= _TEXTS:
            changed = count_changed_lines(before, after, Deadline())
            return Comparison("other", f"{changed}; too large to show", cut=True)
        if old.format != "workbook":
            raise
        # What it would lose is still known.
        result = Comparison("other", f"Too large to compare by cell ({sizes(before, after)})")

    features = lost_features(had, has)
    if result.kind != "table" and had[FORMULAS] > has[FORMULAS]:
        features.insert(0, counted(had[FORMULAS] - has[FORMULAS], "formula"))
    layout = (*_format_changes(old, new, result), *result.layout)
    if had[FORMULAS] and has[FORMULAS] and _lost_results(before, after):
        layout += (_RESULTS_GONE,)
    summary = _summary(result, features)
    same = not summary
    if same and filecmp.cmp(before, after, shallow=False):
        summary = "Same content"
    elif same:
        summary = f"Same {'cells' if result.kind == 'table' else 'lines'}, saved differently"
    losses = (*result.losses, *features)
    brief = result.brief or result.summary or ("No cell changed" if losses else summary)
    brief = brief[:1].upper() + brief[1:]
    return replace(result, summary=summary, brief=brief, losses=losses, layout=layout, same=same)


def _compare_documents(before: Path, after: Path, deadline: Deadline) -> Comparison:
    if filecmp.cmp(before, after, shallow=False):
        return Comparison("document", "Same content", same=True)
    result = compare_documents(before, after, deadline)
    summary = _summary(replace(result, losses=()), list(result.losses))
    brief = result.summary or ("Same text" if summary else "Same text, saved differently")
    return replace(result, summary=summary or brief, brief=brief)


def sizes(*paths: Path) -> str:
    return ", was ".join(file_size(path.stat().st_size) for path in reversed(paths))


def _sheets(file: File, deadline: Deadline, values_only: bool) -> list[sheets.StoredSheet]:
    if file.format == "workbook" and not values_only:
        return read_workbook(file.path, deadline)
    if file.format in ("workbook", "spreadsheet"):
        return sheets.read_values(file.path, deadline)
    if file.format == "parquet":
        return sheets.read_parquet(file.path, deadline)
    return sheets.read_delimited(read_text(file).content, deadline)


def _features(file: File, deadline: Deadline) -> Counter[Feature]:
    return count_features(file.path, deadline.check) if file.format == "workbook" else Counter()


def _charts(file: File) -> list[Chart]:
    if file.format != "workbook":
        return []
    with ZipFile(file.path) as archive:
        return read_charts(archive)


def _lost_results(before: Path, after: Path) -> bool:
    # The comparison may have used up its own time.
    check = Deadline().check
    return stores_results(before, check) and not stores_results(after, check)


def _compare_contents(
    old: File, new: File, has_formulas: bool, listed: int, deadline: Deadline
) -> Comparison:
    formats = {old.format, new.format}
    if formats <= _TABLES:
        large = max(file.path.stat().st_size for file in (old, new)) > limits.MAX_STYLED_BYTES
        values_only = large and not has_formulas and "workbook" in formats
        before, after = (_sheets(file, deadline, values_only) for file in (old, new))
        result = compare_tables(before, after, listed, deadline, (_charts(old), _charts(new)))
        caveat = ["The workbook is large, so its cells' formatting was not compared."]
        return replace(result, layout=(*caveat * values_only, *result.layout))
    if formats <= _TEXTS:
        return compare_lines(read_text(old).lines(), read_text(new).lines(), deadline)
    if formats == {"image"}:
        was, now = _picture(old.path), _picture(new.path)
        size = now.size if was.size == now.size else f"{now.size}, was {was.size}"
        return Comparison("image", size, before_png=was.png, after_png=now.png)
    return Comparison("other", sizes(old.path, new.path))


def _format_changes(old: File, new: File, result: Comparison) -> Iterator[str]:
    if _NAMES[old.format] != _NAMES[new.format]:
        yield f"The file was {_NAMES[old.format]}, and is now {_NAMES[new.format]}."
    if old.format == "spreadsheet":
        yield "Only values are compared in this kind of workbook. Formulas or charts may be lost."
    if {old.format, new.format} <= _TEXTS:
        before, after = read_text(old), read_text(new)
        yield from storage_changes(before, after)
        if result.kind == "table":
            was, now = (sheets.separator_name(text.content) for text in (before, after))
            if was and now and was != now:
                yield f"Cells were separated by {was}, and are now separated by {now}."


def _summary(result: Comparison, features: list[str]) -> str:
    """A line such as "2 cells; 1 formula became a value; loses 1 chart"."""
    named, more = features[:_FEATURES_IN_SUMMARY], len(features) - _FEATURES_IN_SUMMARY
    loses = "loses " + ", ".join(named) + (f" and {more} more" if more > 0 else "")
    line = "; ".join(filter(None, [result.summary, *result.losses, loses if features else ""]))
    return line[:1].upper() + line[1:]


class _Picture(NamedTuple):
    size: str
    png: bytes


def _picture(path: Path) -> _Picture:
    picture = open_picture(path.read_bytes())
    if picture.width * picture.height > MOST_PIXELS:
        raise TooLarge
    size = f"{picture.width} × {picture.height} pixels"
    return _Picture(size, as_png(fitted(picture, _THUMBNAIL_PIXELS)))
