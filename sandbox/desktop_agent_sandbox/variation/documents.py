"""Files of tables, opened so that cells can change while all the rest stays as it is."""

import io
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from desktop_agent_sandbox.tables.formats.detect import SUFFIXES, identify
from desktop_agent_sandbox.tables.formats.dialect import sniff
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.workbook.package import Package, add, cells_of, parse

# Every cell is held in memory, and a compressed file holds more of them.
MAX_BYTES, MAX_COMPRESSED_BYTES = 20_000_000, 8_000_000
# With any other ending, text is more likely prose or code than a table.
TEXT_SUFFIXES = (*SUFFIXES["CSV"], ".txt", ".dat", ".xls")

Rows = list[list[Any]]


class Sheet(NamedTuple):
    name: str
    rows: Rows


class Document(NamedTuple):
    sheets: list[Sheet]
    # The file's bytes, with these sheets in place of its own. They have the same shapes.
    written: Callable[[list[Sheet]], bytes]


def open_document(path: Path, formulas: bool = False) -> Document | None:
    """None if it cannot be changed. With `formulas`, a formula stands in place of its result."""
    # A file that any of five libraries cannot open is left as it is, and reported so.
    try:
        file = identify(path, Options())
        is_compressed = file.format in ("xlsx", "Parquet")
        if path.stat().st_size > (MAX_COMPRESSED_BYTES if is_compressed else MAX_BYTES):
            return None
        match file.format:
            case "CSV" if path.suffix.lower() in TEXT_SUFFIXES:
                return _delimited(path, file.encoding)
            case "JSON":
                return _json(path, file.encoding)
            case "xlsx":
                return _workbook(path, formulas)
            case "Parquet":
                return _parquet(path)
            case "SQLite":
                return _sqlite(path)
    except Exception:
        return None
    return None


def _delimited(path: Path, encoding: str) -> Document:
    text = path.read_bytes().decode(encoding, "surrogateescape")
    body = text.removeprefix("\ufeff")
    separator = re.escape(sniff(body[: 2**16], None).separator)
    cell = rf'( *"(?:[^"]|"")*"(?= *(?:{separator}|[\r\n]|\Z))|(?:(?!{separator})[^\r\n])*)'
    # Each cell as the quote and spaces before it, its text, and all up to the next cell.
    pieces: list[list[tuple[str, str, str]]] = [[]]
    for raw, end in re.findall(rf"{cell}( *{separator}| *\r\n| *[\r\n]| *\Z)", body):
        inner = raw.strip().removeprefix('"').removesuffix('"')
        before, _, after = raw.partition(inner) if inner else (raw, "", "")
        pieces[-1].append((before, inner, after + end))
        if end.endswith(("\r", "\n")):
            pieces.append([])

    def written(sheets: list[Sheet]) -> bytes:
        cells = (
            before + new + after
            for row, old in zip(sheets[0].rows, pieces, strict=True)
            for new, (before, _, after) in zip(row, old, strict=True)
        )
        return (text.removesuffix(body) + "".join(cells)).encode(encoding, "surrogateescape")

    return Document([Sheet("", [[inner for _, inner, _ in row] for row in pieces])], written)


def _json(path: Path, encoding: str) -> Document:
    """The values under one key, wherever it occurs, are a column."""
    text = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    try:
        records = [json.loads(text)]
    except ValueError:
        records = [json.loads(line) for line in text.splitlines() if line.strip()]
    columns: dict[str, list[Any]] = defaultdict(list)

    def rebuilt(value: Any, key: str, leaf: Callable[[str, Any], Any], keys: dict[str, str]) -> Any:
        if isinstance(value, dict):
            return {keys.get(k, k): rebuilt(each, k, leaf, keys) for k, each in value.items()}
        if isinstance(value, list):
            return [rebuilt(each, key, leaf, keys) for each in value]
        return leaf(key, value)

    rebuilt(records, "", lambda key, value: columns[key].append(value), {})

    def written(sheets: list[Sheet]) -> bytes:
        header, *rows = sheets[0].rows
        cells = dict(zip(columns, map(iter, zip(*rows, strict=True)), strict=True))
        keys = dict(zip(columns, header, strict=True))
        changed = rebuilt(records, "", lambda key, _: next(cells[key]), keys)
        lines = (json.dumps(each, ensure_ascii=text.isascii()) + "\n" for each in changed)
        return "".join(lines).encode(encoding)

    rows = [list(columns), *map(list, zip_longest(*columns.values()))]
    return Document([Sheet("", rows)], written)


def _parquet(path: Path) -> Document:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pq.ParquetFile(path).read()

    def written(sheets: list[Sheet]) -> bytes:
        _, *rows = sheets[0].rows
        columns = zip(zip(*rows, strict=True), table.schema.types, strict=True)
        arrays = [pa.array(cells, kind) for cells, kind in columns]
        pq.write_table(pa.Table.from_arrays(arrays, schema=table.schema), file := io.BytesIO())
        return file.getvalue()

    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return Document([Sheet("", [table.column_names, *map(list, rows)])], written)


def _sqlite(path: Path) -> Document:
    def quoted(name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    with closing(sqlite3.connect(path)) as database:
        content, sheets, ids = database.serialize(), [], []
        for (name,) in database.execute("select name from sqlite_master where type = 'table'"):
            found = database.execute(f"select rowid, * from {quoted(name)}")
            header, rows = [each[0] for each in found.description], found.fetchall()
            sheets.append(Sheet(name, [list(row[1:]) for row in (header, *rows)]))
            ids.append([row[0] for row in rows])

    def written(changed: list[Sheet]) -> bytes:
        with closing(sqlite3.connect(":memory:")) as copy:
            copy.deserialize(content)
            for old, new, numbers in zip(sheets, changed, ids, strict=True):
                columns = ", ".join(f"{quoted(column)} = ?" for column in old.rows[0])
                update = f"update or replace {quoted(old.name)} set {columns} where rowid = ?"
                pairs = zip(new.rows[1:], numbers, strict=True)
                copy.executemany(update, [(*row, number) for row, number in pairs][::-1])
            copy.commit()
            return copy.serialize()

    return Document(sheets, written)


def _workbook(path: Path, formulas: bool) -> Document:
    """Its XML is edited, since saving through a library would drop the formulas' results."""
    from python_calamine import CalamineWorkbook

    original = Package(path)
    places = original.sheets()
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    sheets = [
        Sheet(name, book.get_sheet_by_name(name).to_python(skip_empty_area=False))
        for name in places
    ]
    for name, rows in sheets if formulas else ():
        for row, column, cell in _cells(parse(original[places[name]]), rows):
            if cell.find("{*}f") is not None:
                rows[row][column] = f"={cell.findtext('{*}f')}"

    def written(changed: list[Sheet]) -> bytes:
        package = original.copy()
        tabs = package.xml(package.workbook).iter("{*}sheet")
        for tab, old, new in zip(tabs, sheets, changed, strict=True):
            tab.set("name", new.name)
            for row, column, cell in _cells(package.xml(places[old.name]), old.rows):
                if (was := old.rows[row][column]) != (now := new.rows[row][column]):
                    _put(cell, was, now)
        return package.content()

    return Document(sheets, written)


def _cells(sheet: Any, rows: Rows) -> Iterator[tuple[int, int, Any]]:
    """Each cell's element that lies within `rows`, after its row and column from 0."""
    for row, column, cell in cells_of(sheet):
        if row <= len(rows) and column <= len(rows[row - 1]):
            yield row - 1, column - 1, cell


def _put(cell: Any, was: Any, now: Any) -> None:
    value = cell.find("{*}v")
    if isinstance(now, str):
        cell[:] = []
        cell.set("t", "inlineStr")
        add(add(cell, "is"), "t").text = now
    elif not isinstance(now, date):
        value.text = repr(now).removesuffix(".0")
    elif cell.get("t") == "d":
        value.text = now.isoformat()
    else:
        value.text = repr(float(value.text) + (now - was).days).removesuffix(".0")
