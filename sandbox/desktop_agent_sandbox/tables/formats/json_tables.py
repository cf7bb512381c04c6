"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError, damaged, listed
from desktop_agent_sandbox.tables.formats.encoding import open_text
from desktop_agent_sandbox.tables.layout.header import distinct
from desktop_agent_sandbox.tables.limits import MAX_NESTING, duckdb_advice, require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Part, Sheet, require_size, sheet_of, sheet_of_columns

_MEMORY_PER_BYTE = 12
_SAMPLE_FROM_BYTES = 2**19
_BETWEEN = re.compile(r"[\s,]*")
# Strings are matched so that what is inside them is left alone.
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|(?://|```)[^\n]*|,(?=\s*[\]}])')
_DECODER = json.JSONDecoder(strict=False)


def json_parts(path: Path, encoding: str, options: Options) -> list[Part]:
    size = path.stat().st_size
    try:
        if options.sample and size > _SAMPLE_FROM_BYTES:
            if sheet := _sampled(path, encoding, options.sample, count=options.count):
                return [Part(None, lambda: sheet)]
            if not options.count and size > _SAMPLE_FROM_BYTES * 16:
                raise TableError("This JSON file is too deeply wrapped to sample. Read it whole.")
        require_memory(size * _MEMORY_PER_BYTE, duckdb_advice("read_json", path))
        with open_text(path, encoding) as file:
            documents = _documents(file.read())
        found = list(_tables(documents[0] if len(documents) == 1 else documents, ""))
    except json.JSONDecodeError as error:
        raise damaged("JSON file", f"line {error.lineno}: {error.msg}") from None
    except RecursionError:
        raise _too_deep() from None
    if not found and len(documents) == 1 and isinstance(documents[0], dict) and documents[0]:
        found = [("", documents)]
    if not found:
        raise NoTableError("This JSON file holds no records. Read it with json.load().")
    return [Part(name or None, partial(_sheet, value)) for name, value in found]


def _too_deep() -> TableError:
    return TableError(f"This JSON file nests more than {MAX_NESTING} levels deep. Flatten it.")


def _documents(text: str) -> list[Any]:
    try:
        return list(_values(iter([text])))
    except json.JSONDecodeError:
        return list(_values(iter([_COMMENT_OR_LAST_COMMA.sub(r"\1", text)])))


def _values(chunks: Iterator[str], *, in_list: bool = False) -> Iterator[Any]:
    """The values that follow one another in a text, which is fetched only as far as needed."""
    text, position = next(chunks, ""), 0
    while True:
        between = _BETWEEN.match(text, position)
        position = between.end() if between else position
        if in_list and text.startswith("]", position):
            return
        try:
            value, position = _DECODER.raw_decode(text, position)
            yield value
        except json.JSONDecodeError:
            more = next(chunks, "") if len(text) - position < 2**23 else ""
            if not more and position == len(text) and not in_list:
                return
            if not more:
                raise
            text, position = text[position:] + more, 0


def _sampled(path: Path, encoding: str, rows: int, *, count: bool) -> Sheet | None:
    """The first records of a list or of JSON Lines. None for a file of any other shape."""
    with open_text(path, encoding) as file:
        start = file.read(2**16)
        opening = re.match(r"\s*\[(?=\s*\{)", start)
        if not opening and not re.match(r"\s*\{.*\}\s*\n\s*\{", start):
            return None
        file.seek(0)
        file.read(opening.end() if opening else 0)
        values = _values(iter(partial(file.read, 2**18), ""), in_list=bool(opening))
        sheet = _sheet(list(islice(values, rows)))
        sheet.unread = sum(1 for _ in (values if count else islice(values, 1)))
    if sheet.unread and not count:
        sheet.unread = None
    return sheet


def _tables(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The parts of a document that are tables, each with the keys that lead to it."""
    if isinstance(value, list):
        if value and (not depth or isinstance(value[0], dict | list)):
            yield name, value
    elif isinstance(value, dict) and value:
        if _is_split(value) or _is_by_column(value):
            yield name, value
            return
        if depth > MAX_NESTING:
            raise _too_deep()
        inner = [
            table
            for key, item in value.items()
            for table in _tables(item, f"{name}.{key}".removeprefix("."), depth + 1)
        ]
        if not inner and _is_keyed(value):
            inner = [(name, value)]
        # The longest first, since the others tend to be links or a schema.
        yield from sorted(inner, key=lambda table: -len(table[1]))


def _is_split(value: dict[str, Any]) -> bool:
    names, rows = value.get("columns"), value.get("data")
    return (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    )


def _is_by_column(value: dict[str, Any]) -> bool:
    columns = list(value.values())
    return all(
        isinstance(c, list)
        and c
        and len(c) == len(columns[0])
        and not isinstance(c[0], dict | list)
        for c in columns
    )


def _is_keyed(value: dict[str, Any]) -> bool:
    first, *others = value.values()
    return (
        isinstance(first, dict)
        and bool(others)
        and all(isinstance(other, dict) and other.keys() & first.keys() for other in others)
    )


def _sheet(value: Any) -> Sheet:
    if isinstance(value, list):
        if all(isinstance(row, list) for row in value):
            return sheet_of([[_cell(cell) for cell in row] for row in value])
        return _of_records([row if isinstance(row, dict) else {"value": row} for row in value])
    if _is_split(value):
        names = distinct([str(name) for name in value["columns"]])
        return _of_records([dict(zip(names, row, strict=True)) for row in value["data"]])
    if _is_by_column(value):
        rows = zip(*value.values(), strict=True)
        return _of_records([dict(zip(value, row, strict=True)) for row in rows])
    # pandas writes each column as a map from row numbers to values.
    numbers = list(next(iter(value.values())))
    if numbers == [str(number) for number in range(len(numbers))]:
        return _of_records([{name: value[name].get(n) for name in value} for n in numbers])
    key = "_key" if any("key" in record for record in value.values()) else "key"
    return _of_records([{key: name} | record for name, record in value.items()])


def _of_records(records: list[dict[str, Any]]) -> Sheet:
    rows = [_flat(record, "", 1) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    require_size(len(rows), len(names))
    sheet = sheet_of_columns([_cell(row.get(name)) for row in rows] for name in names)
    sheet.names = [str(_cell(name)).strip() for name in names]
    if lists := [name for name in names if any(isinstance(row.get(name), list) for row in rows)]:
        sheet.notes.append(Note("conversion", f"{listed(lists)}: lists kept as JSON text"))
    return sheet


def _flat(record: dict[str, Any], prefix: str, depth: int) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise _too_deep()
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.", depth + 1)
        else:
            flat[prefix + key] = value
    return flat


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    # JSON can escape half of a surrogate pair, which is not text.
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()
    return value
